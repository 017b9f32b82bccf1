"""Compare a cluster runner's tables with DirectRunner's: undisturbed, after a failed bundle, and after a kill.

    python -m benchmarks.compare_runners flink|portable --input posts.jsonl.zst --max_posts 2000 [other flags of full]

`flink` needs scripts/install_flink.sh. `portable` is Beam's portable runner with two worker processes.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.job_control import (
    FULL_COMMAND,
    ROOT_DIRECTORY,
    find_different_tables,
    start_process,
    time_command,
    wait_for_progress,
)

CLUSTER_COMMAND = (sys.executable, "-m", "benchmarks.cluster_processes")


def get_flink_flags() -> list[str] | None:
    """Return the flags of an embedded Flink cluster, or None if Java 17 or the job server is missing."""
    result = subprocess.run([ROOT_DIRECTORY / "scripts" / "flink_flags.sh"], capture_output=True, text=True)
    return None if result.returncode else result.stdout.splitlines()


@contextmanager
def start_job(runner: str, flags: Sequence[object], fault_path: Path) -> Iterator[subprocess.Popen[str]]:
    """Start a cluster and a job on it, and yield the launcher. Leaving the context kills all their processes."""
    environment = os.environ | {"FAULT_FILE": str(fault_path)}
    if runner == "flink":
        flink_flags = get_flink_flags() or sys.exit("Flink is not installed; run scripts/install_flink.sh")
        with start_process([*CLUSTER_COMMAND, "full", *flink_flags, *flags], env=environment) as launcher:
            yield launcher
        return
    with start_process([*CLUSTER_COMMAND, "job_server"], env=environment, stdout=subprocess.PIPE) as job_server:
        assert job_server.stdout
        portable_flags = [
            "--runner=PortableRunner",
            f"--job_endpoint=localhost:{int(job_server.stdout.readline())}",
            "--environment_type=beam:env:harness_subprocess_python:v1",
            f"--environment_config={shlex.join(['exec', *CLUSTER_COMMAND, 'worker'])}",
            "--direct_num_workers=2",
            "--shared_filesystem",
        ]
        with start_process([*FULL_COMMAND, *portable_flags, *flags]) as launcher:
            yield launcher


def run_scenario(runner: str, flags: Sequence[object], output_directory: Path, *, kill: bool, fault: bool) -> None:
    """Run a job to its end: after a first job that was killed if `kill`, and with a failing bundle if `fault`."""
    flags, fault_path = [*flags, "--output", output_directory], output_directory.with_suffix(".fault")
    if kill:
        with start_job(runner, flags, fault_path) as launcher:
            wait_for_progress(launcher, output_directory, 0.2)
        if (output_directory / "manifest.json").exists():
            raise RuntimeError("the job finished before the kill")
    if fault:
        fault_path.touch()
    with start_job(runner, flags, fault_path) as launcher:
        if launcher.wait():
            raise RuntimeError(f"the job failed with exit status {launcher.returncode}")
    if fault_path.exists():
        raise RuntimeError("no bundle failed")


def compare_runners(runner: str, flags: Sequence[str], directory: Path) -> bool:
    time_command([*FULL_COMMAND, *flags, "--output", directory / "direct"])
    differences = {}
    for name, kill, fault in (("undisturbed", False, False), ("retried", False, True), ("resubmitted", True, False)):
        run_scenario(runner, flags, directory / name, kill=kill, fault=fault)
        differences[name] = find_different_tables(directory / "direct", directory / name)
    for name, tables in differences.items():
        print(f"{runner}, {name}: different tables: {', '.join(tables) or 'none'}")
    return not any(differences.values())


if __name__ == "__main__":
    if sys.argv[1:2] not in (["flink"], ["portable"]):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary_directory:
        sys.exit(not compare_runners(sys.argv[1], sys.argv[2:], Path(temporary_directory)))
