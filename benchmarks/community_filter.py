"""Compare picking one community out of a Reddit archive with decompressing the archive alone.

python benchmarks/community_filter.py                                   a generated archive of 10 million comments
python benchmarks/community_filter.py --archive RC_2023-01.zst --community diabetes
"""

import argparse
import json
import random
import string
import tempfile
import time
from collections.abc import Callable
from compression import zstd
from itertools import accumulate
from pathlib import Path

from beam_aao.readers.inputs import read_posts
from beam_aao.readers.json_values import BLOCK_SIZE
from beam_aao.readers.streams import open_input
from udfs.records.options import ReadOptions
from udfs.records.results import FilteredRecords

FRAME_RECORD_COUNT = 100_000
COMMUNITY_COUNT = 5_000  # the selected community has 0.02% of the comments
NULL_FIELDS = """
    approved_at_utc approved_by associated_award author_flair_background_color author_flair_css_class
    author_flair_template_id author_flair_text author_flair_text_color banned_at_utc banned_by collapsed_reason
    collapsed_reason_code comment_type distinguished likes mod_note mod_reason_by mod_reason_title num_reports
    removal_reason report_reasons top_awarded_type unrepliable_reason
"""


def write_archive(path: Path, record_count: int, community: str) -> None:
    """Write comments of about 1.3 kB in Reddit's layout, as repetitions of one zstd frame with a long window."""
    generator = random.Random(0)

    def create_word(length: int) -> str:
        return "".join(generator.choices(string.ascii_lowercase, k=length))

    words = [create_word(generator.randint(2, 8)) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    communities = [community, *(create_word(10) for _ in range(COMMUNITY_COUNT - 1))]
    lines = []
    for index in range(FRAME_RECORD_COUNT):
        subreddit, comment_id, link_id = generator.choice(communities), create_word(7), create_word(6)
        body = generator.choices(words, cum_weights=weights, k=int(generator.expovariate(1 / 35)) + 1)
        record = dict.fromkeys(NULL_FIELDS.split()) | {
            "all_awardings": [],
            "author": create_word(12),
            "author_fullname": f"t2_{create_word(8)}",
            "body": f"I think that {' '.join(body)} was the one for you.",
            "created_utc": 1_700_000_000 + index // 80,
            "gildings": {},
            "id": comment_id,
            "link_id": f"t3_{link_id}",
            "name": f"t1_{comment_id}",
            "parent_id": f"t1_{create_word(7)}",
            "permalink": f"/r/{subreddit}/comments/{link_id}/{'_'.join(body[:6])}/{comment_id}/",
            "retrieved_on": 1_700_090_000 + index // 70,
            "score": generator.randint(-5, 200),
            "subreddit": subreddit,
            "subreddit_name_prefixed": f"r/{subreddit}",
            "subreddit_type": "public",
        }
        lines.append(json.dumps(record, separators=(",", ":")) + "\n")
    parameter = zstd.CompressionParameter
    options = {parameter.compression_level: 9, parameter.window_log: 27, parameter.enable_long_distance_matching: 1}
    frame = zstd.compress("".join(lines).encode(), options=options)
    with path.open("wb") as file:
        for _ in range(max(record_count // FRAME_RECORD_COUNT, 1)):
            file.write(frame)


def decompress_archive(path: str) -> str:
    with open_input(path) as stream:
        return f"{sum(map(len, iter(lambda: stream.read(BLOCK_SIZE), b''))) / 1e6:,.0f} MB"


def filter_archive(path: str, community: str) -> str:
    selected_count = filtered_count = 0
    for result in read_posts(path, ReadOptions(communities=(community,)), b"benchmark"):
        if isinstance(result, FilteredRecords):
            filtered_count += result.count
        else:
            selected_count += 1
    return f"{selected_count:,} of {selected_count + filtered_count:,} records"


def measure_seconds(label: str, function: Callable[[], str]) -> tuple[float, float]:
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    summary = function()
    wall_seconds, cpu_seconds = time.perf_counter() - wall_start, time.process_time() - cpu_start
    print(f"{label}: {summary} in {wall_seconds:.1f} s ({cpu_seconds:.1f} s of CPU)")
    return wall_seconds, cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--archive", help="a real archive (default: a generated one)")
    parser.add_argument("--community", default="diabetes")
    parser.add_argument("--record_count", type=int, default=10_000_000, help="of the generated archive")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        path = flags.archive or f"{directory}/RC_generated.zst"
        if not flags.archive:
            write_archive(Path(path), flags.record_count, flags.community)
        baseline = measure_seconds("decompression", lambda: decompress_archive(path))
        filtered = measure_seconds("community filter", lambda: filter_archive(path, flags.community))
    print(f"relative speed: {baseline[0] / filtered[0]:.2f} ({baseline[1] / filtered[1]:.2f} by CPU time)")


if __name__ == "__main__":
    main()
