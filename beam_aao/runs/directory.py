"""The output directory during a run, as the workers use it.

<table>/part-<fingerprint>-<task>.parquet   shards; deterministic names, written atomically
_staging/run.json                           the description of the unfinished run
_staging/attempts/<attempt id>              exists while that launch may write
_staging/rows/                              bucket files
_staging/receipts/<task>.json               written after all other files of the task
manifest.json                               written last
"""

import re
import time
import uuid
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

from beam_aao.runs import storage
from beam_aao.runs.manifest import STAGING_NAME
from beam_aao.runs.receipts import COUNTS, REJECTIONS, Receipt
from schemas.tables import REJECTED_RECORDS, TABLES
from udfs.errors import UsageError

# Matches a shard, and the temporary file of one.
SHARD_PATTERN = re.compile(r"\w+/\.?part-[0-9a-f]{12}-[\w-]+\.parquet(\.\w+\.tmp)?")
PARTITION_TASK_PATTERN = re.compile(r"posts-\d+-of-(\d+)")
ROW_COUNT_NAMES = {name: f"{name.removesuffix('s')}_count" for name in TABLES} | {"rejected_records": "rejected_count"}


def format_task_name(kind: str, index: int, count: int) -> str:
    return f"{kind}-{index:05d}-of-{count:05d}"


@dataclass(frozen=True)
class RunDirectory:
    """One launch's view of the output directory `path`, for the settings that have `fingerprint`."""

    path: str
    fingerprint: str
    attempt_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    start_time: float = field(default_factory=time.time)

    @property
    def staging_path(self) -> str:
        return f"{self.path}/{STAGING_NAME}"

    @property
    def rows_path(self) -> str:
        return f"{self.staging_path}/rows"

    @property
    def attempt_path(self) -> str:
        return f"{self.staging_path}/attempts/{self.attempt_id}"

    def check_attempt(self) -> None:
        """Stop a worker whose launch has failed or has been superseded, before it writes."""
        if not storage.has_file(self.attempt_path):
            raise UsageError(f"this run has stopped, or a later run has taken over {self.path}")

    def list_table_files(self) -> list[str]:
        return [f"{table}/{name}" for table in TABLES for name in storage.list_files(f"{self.path}/{table}")]

    def list_finished_tasks(self) -> list[str]:
        names = storage.list_files(f"{self.staging_path}/receipts")
        return [name.removesuffix(".json") for name in names if name.endswith(".json")]

    def count_partitions(self) -> tuple[int, int]:
        """Return the number of finished partitions of posts and their total, which is 0 until one has finished."""
        matches = [match for name in self.list_finished_tasks() if (match := PARTITION_TASK_PATTERN.fullmatch(name))]
        return len(matches), int(matches[0][1]) if matches else 0

    def read_receipt(self, task_name: str) -> Receipt | None:
        """Return the receipt of `task_name`, or None if the task is unfinished or one of its files is missing."""
        try:
            receipt = Receipt.decode(storage.read_bytes(f"{self.staging_path}/receipts/{task_name}.json"))
        except FileNotFoundError:
            return None
        paths = [f"{self.path}/{shard}" for shard in receipt.shards]
        paths += [f"{self.rows_path}/{file.name}" for file in receipt.bucket_files]
        return receipt if all(map(storage.has_file, paths)) else None

    def write_receipt(self, task_name: str, receipt: Receipt) -> None:
        self.check_attempt()
        storage.write_bytes(f"{self.staging_path}/receipts/{task_name}.json", receipt.encode())

    def write_shard(self, table_name: str, task_name: str, table: pa.Table, receipt: Receipt) -> None:
        """Write `table` as a shard of `table_name`, and add its path and counts to `receipt`."""
        shard = f"{table_name}/part-{self.fingerprint}-{task_name}.parquet"
        buffer = pa.BufferOutputStream()
        pq.write_table(table, buffer, compression="zstd")
        storage.write_bytes(f"{self.path}/{shard}", buffer.getvalue().to_pybytes())
        receipt.shards.append(shard)
        receipt.totals[COUNTS][ROW_COUNT_NAMES[table_name]] += table.num_rows
        if table_name == REJECTED_RECORDS.name:
            receipt.totals[REJECTIONS].update(table["error_type"].to_pylist())

    def write_tables(self, task_name: str, tables: dict[str, pa.Table], receipt: Receipt) -> None:
        """Write each of `tables` that has rows."""
        self.check_attempt()
        for table_name, table in tables.items():
            if table.num_rows:
                self.write_shard(table_name, task_name, table, receipt)
