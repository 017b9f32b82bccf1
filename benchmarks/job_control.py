"""Starting, watching, killing and comparing runs of `full`, for the benchmarks and the tests."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset

from beam_aao.runs.directory import RunDirectory
from schemas.tables import TABLES

ROOT_DIRECTORY = Path(__file__).resolve().parents[1]
FULL_COMMAND = (sys.executable, "-m", "pipelines.full")


@contextmanager
def start_process(command: Sequence[object], **options: Any) -> Iterator[subprocess.Popen[str]]:
    """Start `command` in a process group of its own, and kill that group with SIGKILL on leaving the context."""
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, cwd=ROOT_DIRECTORY, text=True, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def time_command(command: Sequence[object]) -> float:
    """Run `command`, which must succeed, and return its duration in seconds."""
    start_time = time.monotonic()
    with start_process(command, stdout=subprocess.DEVNULL) as process:
        if process.wait():
            raise RuntimeError(f"exit status {process.returncode}: {command}")
    return time.monotonic() - start_time


def wait_until(condition: Callable[[], object], timeout_seconds: float = 300) -> None:
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the condition was still false after {timeout_seconds} seconds")
        time.sleep(0.02)


def wait_for_progress(process: subprocess.Popen[str], output_directory: Path, fraction: float = 0.0) -> None:
    """Wait until over `fraction` of the partitions in `output_directory` are finished."""

    def has_progressed() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"the run ended early, with exit status {process.returncode}")
        finished_count, total_count = RunDirectory(str(output_directory), "").count_partitions()
        return finished_count > fraction * total_count

    wait_until(has_progressed, timeout_seconds=600)


def sort_rows(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(rows, key=repr)


def read_table(output_directory: Path, name: str) -> pa.Table:
    """Read every Parquet file of a table, as users do, and not only those that the manifest lists."""
    return pyarrow.dataset.dataset(output_directory / name).to_table()


def find_different_tables(first_directory: Path, second_directory: Path) -> list[str]:
    """Return the names of the tables whose rows differ, in any order."""
    return [
        name
        for name in TABLES
        if sort_rows(read_table(first_directory, name).to_pylist())
        != sort_rows(read_table(second_directory, name).to_pylist())
    ]
