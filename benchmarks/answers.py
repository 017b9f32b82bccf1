"""Time each named query and the report on a run, start-up included: `python -m benchmarks.answers DIR`."""

import sys
import tempfile
from pathlib import Path

from beam_aao.queries.catalog import QUERIES
from benchmarks.measurement import measure_command


def main(directory: str) -> None:
    for name in QUERIES:
        print(f"{name}: {measure_command('query', directory, name).seconds:.2f} s", flush=True)
    with tempfile.TemporaryDirectory() as output_directory:
        path = Path(output_directory, "report.html")
        seconds = measure_command("report", directory, f"--output={path}").seconds
        print(f"report: {seconds:.1f} s, {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(sys.argv[1])
