"""The last step of a run: check the accounting, and write the manifest from the receipts."""

import json
import time
from datetime import UTC, datetime

from beam_aao.runs import storage
from beam_aao.runs.directory import ROW_COUNT_NAMES, SHARD_PATTERN, RunDirectory
from beam_aao.runs.manifest import FORMAT_NAME, FORMAT_VERSION, MANIFEST_NAME, read_manifest
from beam_aao.runs.receipts import CONTENT_STATUSES, COUNTS, REJECTIONS, Receipt, merge_receipts
from beam_aao.runs.settings import RunSettings
from beam_aao.runs.staging import check_rejected_share
from schemas.tables import TABLES
from udfs.errors import UsageError

RECORD_COUNT_NAMES = ("post_count", "rejected_count", "duplicate_count", "filtered_count")


def check_input_rejections(receipt: Receipt, settings: RunSettings, directory: RunDirectory) -> None:
    first_path, other_count = settings.input_files[0].path, len(settings.input_files) - 1
    source = f"{first_path} and {other_count} more" if other_count else first_path
    check_rejected_share(source, receipt.totals[COUNTS]["input_count"], receipt.totals[REJECTIONS], directory)


def format_time(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")


def build_manifest(receipt: Receipt, settings: RunSettings, start_time: float) -> dict[str, object]:
    count_names = ("input_count", *RECORD_COUNT_NAMES, *ROW_COUNT_NAMES.values())
    end_time = time.time()
    return {
        "format": FORMAT_NAME,
        "format_version": FORMAT_VERSION,
        "fingerprint": settings.fingerprint,
        COUNTS: {name: receipt.totals[COUNTS][name] for name in count_names},
        **{section: dict(sorted(receipt.totals[section].items())) for section in (REJECTIONS, CONTENT_STATUSES)},
        "timings": {
            "started_at": format_time(start_time),
            "finished_at": format_time(end_time),
            "elapsed_seconds": round(end_time - start_time, 3),
        },
        **settings.description,
        "shards": {name: sorted(shard for shard in receipt.shards if shard.startswith(f"{name}/")) for name in TABLES},
    }


def complete_run(receipt: Receipt, settings: RunSettings, directory: RunDirectory) -> None:
    """Write the manifest from `receipt`, the merged receipts of all tasks, and delete the staging files."""
    manifest_path = f"{directory.path}/{MANIFEST_NAME}"
    if storage.has_file(manifest_path) and read_manifest(directory.path)["fingerprint"] == settings.fingerprint:
        return  # this step is being retried, or a later launch of the same run has finished
    directory.check_attempt()
    receipt = merge_receipts([receipt])  # a copy: Beam forbids modifying an element
    counts = receipt.totals[COUNTS]
    if counts["input_count"] != sum(counts[name] for name in RECORD_COUNT_NAMES):
        raise RuntimeError(f"input_count is not the sum of {', '.join(RECORD_COUNT_NAMES)}: {dict(counts)}")
    check_input_rejections(receipt, settings, directory)

    for name, table in TABLES.items():
        if not counts[ROW_COUNT_NAMES[name]]:
            directory.write_shard(name, "empty", table.arrow_schema.empty_table(), receipt)
    table_files = set(directory.list_table_files())
    if missing_shards := set(receipt.shards) - table_files:
        raise UsageError(f"{directory.path}/{min(missing_shards)} was deleted during the run; repeat the command")
    for name in filter(SHARD_PATTERN.fullmatch, table_files - set(receipt.shards)):
        storage.delete_file(f"{directory.path}/{name}")
    manifest = build_manifest(receipt, settings, directory.start_time)
    storage.write_bytes(manifest_path, json.dumps(manifest, indent=2).encode() + b"\n")
    storage.delete_directory(directory.staging_path)
