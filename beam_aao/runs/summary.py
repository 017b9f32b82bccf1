"""The summary that `full` prints at the end of a run."""

import shlex
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from beam_aao.runs import storage
from beam_aao.runs.manifest import read_manifest

EXAMPLE_EFFECTS = ("adverse_event", "benefit", "change_cause", "indication")
EXAMPLE_COLUMNS = ("action_subject", "action_action_type", "action_concept_name", "outcome_concept_name", "effect")
EXAMPLE_SHARD_COUNT = 8


def format_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def format_examples(directory: str, manifest: dict[str, Any]) -> list[str]:
    """Return the best-scored triplet of each effect. It is shown by its concepts, so no post text reaches a log."""
    rows = []
    for shard in manifest["shards"]["triplets"][:EXAMPLE_SHARD_COUNT]:
        file = pq.ParquetFile(pa.BufferReader(storage.read_bytes(f"{directory}/{shard}")))
        rows += file.read([*EXAMPLE_COLUMNS, "score"]).drop_null().to_pylist()
    best_rows = {row["effect"]: row for row in sorted(rows, key=lambda row: row["score"])}
    examples = [best_rows[effect] for effect in EXAMPLE_EFFECTS if effect in best_rows]
    return ["  {} | {} {} | {} ({})".format(*row.values()) for row in examples]


def format_summary(directory: str) -> str:
    manifest = read_manifest(directory)
    counts = manifest["counts"]
    lines = [
        "Read {input_count:,} records: {post_count:,} posts, {rejected_count:,} rejected, "
        "{duplicate_count:,} duplicates, {filtered_count:,} filtered.".format(**counts)
    ]
    if manifest["options"]["max_posts"] == counts["post_count"]:
        lines.append("Reading stopped at --max_posts.")
    if manifest["rejections"]:
        lines.append(f"Rejected, and listed in rejected_records: {format_counts(manifest['rejections'])}.")
    if statuses := {status: count for status, count in manifest["content_statuses"].items() if status != "ok"}:
        lines.append(f"Posts whose content_status is not ok: {format_counts(statuses)}.")
    lines.append(
        "Found {triplet_count:,} triplets, {node_count:,} nodes, {edge_count:,} edges and {measurement_count:,} "
        "measurements in {graph_count:,} threads.".format(**counts)
    )
    if examples := format_examples(directory, manifest):
        lines += ["Examples, as agent | action | outcome (effect):", *examples]
    quoted_directory = shlex.quote(directory)
    lines += [
        f"Tables: {directory} (written in {manifest['timings']['elapsed_seconds']:,.1f} s)",
        f"Next:   beam-aao report {quoted_directory}",
        f"        beam-aao query {quoted_directory}",
    ]
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines)
