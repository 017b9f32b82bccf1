"""Peak memory of `full` over all its processes, on a tenth of an input and on all of it.

python -m benchmarks.peak_memory --input posts.jsonl.zst [other flags of full]
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from beam_aao.runs.manifest import read_manifest
from benchmarks.job_control import FULL_COMMAND, start_process

SAMPLE_SECONDS = 0.1


def measure_peak_memory(flags: Sequence[str]) -> int:
    """Run `full`, print its figures, and return the largest sum of resident set sizes, in bytes."""
    peak_size, start_time = 0, time.monotonic()
    with tempfile.TemporaryDirectory() as output_directory:
        with start_process([*FULL_COMMAND, *flags, "--output", output_directory], stdout=subprocess.DEVNULL) as process:
            launcher = psutil.Process(process.pid)
            while process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    members = [launcher, *launcher.children(recursive=True)]
                    peak_size = max(peak_size, sum(member.memory_info().rss for member in members))
                time.sleep(SAMPLE_SECONDS)
        post_count = read_manifest(output_directory)["counts"]["post_count"]
    print(f"{post_count:,} posts: peak {peak_size / 2**20:,.0f} MiB, {time.monotonic() - start_time:,.0f} s")
    return peak_size


if __name__ == "__main__":
    tenth_size = measure_peak_memory([*sys.argv[1:], "--sample_fraction=0.1"])
    print(f"growth: {measure_peak_memory(sys.argv[1:]) / tenth_size - 1:.1%}")
