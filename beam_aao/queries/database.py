"""A DuckDB connection with one view for each table of a finished run."""

import glob
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from beam_aao.runs import storage
from beam_aao.runs.manifest import read_manifest
from schemas.tables import TABLES
from udfs.errors import UsageError

DOWNLOAD_THREAD_COUNT = 8


@dataclass(frozen=True)
class Run:
    """An open run. `directory` is spelled as the user gave it."""

    directory: str
    manifest: dict[str, Any]
    connection: duckdb.DuckDBPyConnection

    def fetch_table(self, sql: str) -> pa.Table:
        """Run the statements in `sql` and return the rows of the last one."""
        relation = self.connection.sql(sql)
        return pa.table({}) if relation is None else relation.to_arrow_table()

    def fetch_rows(self, sql: str) -> list[dict[str, Any]]:
        return self.fetch_table(sql).to_pylist()

    def stream_rows(self, sql: str) -> pa.RecordBatchReader:
        """Like `fetch_table`, in bounded batches. The connection runs no other statement until the reader ends."""
        relation = self.connection.sql(sql)
        return pa.table({}).to_reader() if relation is None else relation.to_arrow_reader(10_000)


def list_shards(directory: str, manifest: dict[str, Any]) -> dict[str, list[str]]:
    """Return the paths of each table's shards. A file that `manifest` does not list is no part of the run."""
    root, paths = storage.normalize_path(directory), {}
    for name in TABLES:
        if not (shards := manifest.get("shards", {}).get(name)):
            raise UsageError(f"the manifest of {directory} lists no shard of the table {name}")
        if missing_shards := set(shards) - {f"{name}/{file}" for file in storage.list_files(f"{root}/{name}")}:
            raise UsageError(f"{directory} is incomplete: the shard {min(missing_shards)!r} is missing")
        paths[name] = [f"{root}/{shard}" for shard in shards]
    return paths


def localize_shards(paths: list[str], download_directory: Path) -> list[str]:
    """Return local paths of the shards, after downloading any in Cloud Storage: DuckDB would need an extension."""
    if not storage.is_cloud_path(paths[0]):
        return paths
    local_paths = [download_directory / f"{index}.parquet" for index in range(len(paths))]
    download_directory.mkdir()
    with ThreadPoolExecutor(DOWNLOAD_THREAD_COUNT) as executor:
        list(executor.map(lambda source, target: target.write_bytes(storage.read_bytes(source)), paths, local_paths))
    return list(map(str, local_paths))


@contextmanager
def open_run(directory: str) -> Iterator[Run]:
    """Open a local or gs:// run. A DuckDB error inside the context is raised as UsageError."""
    manifest = read_manifest(directory)
    with tempfile.TemporaryDirectory(prefix="beam-aao-") as temporary_directory:
        config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": temporary_directory}
        try:
            with duckdb.connect(config=config) as connection:
                connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                connection.execute("SET parquet_metadata_cache = true")  # A script scans each shard several times.
                for name, paths in list_shards(directory, manifest).items():
                    patterns = list(map(glob.escape, localize_shards(paths, Path(temporary_directory, name))))
                    connection.read_parquet(patterns, hive_partitioning=False).create_view(name)
                yield Run(directory, manifest, connection)
        except duckdb.Error as error:
            raise UsageError(f"cannot query {directory}: {' '.join(str(error).split('\n\n')[0].split())}") from error
