"""Time each named query and the report on a run, start-up included: `python -m scripts.benchmark_answers DIR`."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from beam_aao.queries.catalog import QUERIES


def get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_command(label: str, *arguments: str) -> None:
    start_time, start_cpu_seconds = time.perf_counter(), get_child_cpu_seconds()
    subprocess.run([sys.executable, "-m", *arguments], check=True, capture_output=True)
    elapsed_seconds, cpu_seconds = time.perf_counter() - start_time, get_child_cpu_seconds() - start_cpu_seconds
    print(f"{label:36}{elapsed_seconds:6.2f} s elapsed{cpu_seconds:7.2f} s CPU")


def main(directory: str) -> None:
    for name in QUERIES:
        time_command(name, "pipelines.query", directory, name)
    time_command("adverse_events --drug metformin", "pipelines.query", directory, "adverse_events", "--drug=metformin")
    with tempfile.TemporaryDirectory() as output_directory:
        path = Path(output_directory, "report.html")
        time_command("report", "pipelines.report", directory, f"--output={path}")
        print(f"report size: {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(sys.argv[1])
