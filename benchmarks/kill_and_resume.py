"""Kill `full` with SIGKILL at 70% of its time, repeat the command, and compare with an uninterrupted run.

python -m benchmarks.kill_and_resume --input posts.jsonl.zst --max_posts 5500 [other flags of full]
"""

import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.job_control import FULL_COMMAND, find_different_tables, start_process, time_command

KILL_FRACTION = 0.7


def measure_resume(flags: Sequence[str], directory: Path) -> bool:
    full_seconds = time_command([*FULL_COMMAND, *flags, "--output", directory / "uninterrupted"])
    command = [*FULL_COMMAND, *flags, "--output", directory / "resumed"]
    with start_process(command):
        time.sleep(KILL_FRACTION * full_seconds)
    if (directory / "resumed" / "manifest.json").exists():
        sys.exit("the second run finished before the kill; use a larger input")
    rerun_seconds = time_command(command)
    different_tables = find_different_tables(directory / "uninterrupted", directory / "resumed")
    print(f"uninterrupted: {full_seconds:.1f} s; rerun: {rerun_seconds:.1f} s ({rerun_seconds / full_seconds:.0%})")
    print(f"different tables: {', '.join(different_tables) or 'none'}")
    return not different_tables


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        sys.exit(not measure_resume(sys.argv[1:], Path(temporary_directory)))
