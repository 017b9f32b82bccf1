"""Peak memory of `full` over all its processes, on a tenth of an input and on all of it.

python -m benchmarks.peak_memory --input posts.jsonl.zst [other flags of full]
"""

import sys
import tempfile
from collections.abc import Sequence

from beam_aao.runs.manifest import read_manifest
from benchmarks.measurement import measure_command


def measure_peak_memory(flags: Sequence[str]) -> int:
    """Run `full`, print its figures, and return the largest sum of resident set sizes, in bytes."""
    with tempfile.TemporaryDirectory() as output_directory:
        run = measure_command("full", *flags, "--output", output_directory)
        post_count = read_manifest(output_directory)["counts"]["post_count"]
    print(f"{post_count:,} posts: peak {run.peak_size / 2**20:,.0f} MiB, {run.seconds:,.0f} s")
    return run.peak_size


if __name__ == "__main__":
    tenth_size = measure_peak_memory([*sys.argv[1:], "--sample_fraction=0.1"])
    print(f"growth: {measure_peak_memory(sys.argv[1:]) / tenth_size - 1:.1%}")
