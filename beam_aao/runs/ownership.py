"""What the launcher does with the output directory before a run: lock it, then start, resume, reuse or refuse."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from beam_aao.readers.paths import resolve_links
from beam_aao.runs import storage
from beam_aao.runs.directory import SHARD_PATTERN, RunDirectory
from beam_aao.runs.manifest import MANIFEST_NAME, STAGING_NAME, read_manifest
from beam_aao.runs.settings import RunSettings
from schemas.tables import TABLES
from udfs.errors import UsageError

DESCRIPTION_NAME = "run.json"
LOCK_NAME = ".beam-aao.lock"
REPORT_NAME = "report.html"
STAGING_SUBDIRECTORIES = ("attempts", "receipts", "rows")
OVERWRITE_HINT = "pass --overwrite to replace it, or choose another --output"


@contextmanager
def lock_directory(path: str) -> Iterator[None]:
    """Hold an exclusive lock on a local directory. The operating system releases it if the process is killed.

    Cloud Storage has no such lock; there the later run takes over, through `RunDirectory.check_attempt`.
    """
    if storage.is_cloud_path(path):
        yield
        return
    lock = filelock.FileLock(Path(path, LOCK_NAME), blocking=False)
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout as error:
        raise UsageError(f"another run is writing to {path}; wait for it, or choose another --output") from error
    except OSError as error:
        raise UsageError(f"cannot write to --output {path}: {error.strerror}") from error
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot delete an open file
            Path(path, LOCK_NAME).unlink()
        lock.release()


def is_run_file(output_directory: str, path: str) -> bool:
    """Return whether a run writes `path`. Any other file in `output_directory` may be one of its inputs."""
    name = resolve_links(path).removeprefix(f"{output_directory}/")
    is_shard = name.partition("/")[0] in TABLES and bool(SHARD_PATTERN.fullmatch(name))
    return is_shard or name in (MANIFEST_NAME, REPORT_NAME) or name.startswith(f"{STAGING_NAME}/")


def check_foreign_files(directory: RunDirectory, settings: RunSettings, overwrite: bool) -> None:
    """Refuse a directory in which the run would replace, or mix its shards with, files that it did not write."""
    written_paths = tuple(resolve_links(f"{directory.path}/{name}") + "/" for name in (*TABLES, STAGING_NAME))
    for input_file in settings.input_files:
        if resolve_links(input_file.path).startswith(written_paths) or is_run_file(directory.path, input_file.path):
            raise UsageError(f"--input {input_file.path} is in a directory that the run writes; change --output")
    for name in storage.list_files(directory.staging_path):
        if not name.startswith((".", DESCRIPTION_NAME, *(f"{child}/" for child in STAGING_SUBDIRECTORIES))):
            raise UsageError(f"{directory.staging_path}/{name} was not written by beam-aao; choose another --output")
    for name in directory.list_table_files():
        if SHARD_PATTERN.fullmatch(name) or "/." in name:
            continue
        if not name.endswith(".parquet"):
            raise UsageError(f"{directory.path}/{name} was not written by beam-aao; move it, or change --output")
        if not overwrite:
            raise UsageError(f"{directory.path}/{name} was not written by beam-aao; {OVERWRITE_HINT}")


def read_finished_run(directory: RunDirectory, settings: RunSettings) -> dict[str, Any]:
    """Return the manifest in `directory`, provided that it describes a complete run with `settings`."""
    try:
        manifest = read_manifest(directory.path)
    except UsageError as error:
        raise UsageError(f"{error}; {OVERWRITE_HINT}") from error
    if differences := settings.find_differences(manifest):
        raise UsageError(f"{directory.path} has a finished run with other {', '.join(differences)}; {OVERWRITE_HINT}")
    shards = {shard for table_shards in manifest["shards"].values() for shard in table_shards}
    if missing_shards := shards - set(directory.list_table_files()):
        raise UsageError(f"{directory.path} has a finished run that lacks {min(missing_shards)}; {OVERWRITE_HINT}")
    return manifest


def clear_directory(directory: RunDirectory, has_manifest: bool) -> None:
    """Delete the previous run: first what marks it as finished or resumable, then its shards."""
    storage.delete_file(f"{directory.staging_path}/{DESCRIPTION_NAME}")
    if has_manifest:
        storage.delete_file(f"{directory.path}/{MANIFEST_NAME}")
    storage.delete_directory(directory.staging_path)
    table_files = directory.list_table_files()
    if has_manifest and any(map(SHARD_PATTERN.fullmatch, table_files)):
        storage.delete_file(f"{directory.path}/{REPORT_NAME}")  # it describes the deleted tables
    for name in table_files:
        if SHARD_PATTERN.fullmatch(name) or name.endswith(".parquet"):
            storage.delete_file(f"{directory.path}/{name}")


def claim_directory(directory: RunDirectory, settings: RunSettings, overwrite: bool) -> bool:
    """Prepare `directory` for a new or resumed run. Return False if it already has that run, finished."""
    has_manifest = storage.has_file(f"{directory.path}/{MANIFEST_NAME}")
    check_foreign_files(directory, settings, overwrite)
    if has_manifest and not overwrite:
        read_finished_run(directory, settings)
        storage.delete_directory(directory.staging_path)  # left by a kill just after the manifest was written
        return False

    description_path = f"{directory.staging_path}/{DESCRIPTION_NAME}"
    has_description = storage.has_file(description_path)
    differences = settings.find_differences(json.loads(storage.read_bytes(description_path)) if has_description else {})
    if differences and not overwrite:
        if has_description and directory.count_partitions()[0]:
            changed = ", ".join(differences)
            raise UsageError(f"{directory.path} has an unfinished run with other {changed}; {OVERWRITE_HINT}")
        if not has_description and any(map(SHARD_PATTERN.fullmatch, directory.list_table_files())):
            raise UsageError(f"{directory.path} has the tables of a run but no {MANIFEST_NAME}; {OVERWRITE_HINT}")
    if differences or has_manifest:
        clear_directory(directory, has_manifest)
        storage.write_bytes(description_path, json.dumps(settings.description).encode())
    storage.delete_directory(f"{directory.staging_path}/attempts")
    storage.write_bytes(directory.attempt_path, b"\n")
    return True
