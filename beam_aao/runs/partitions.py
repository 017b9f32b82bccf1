"""The second pass of a run: partitions of posts, which are the unit of parallel work and of resume."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa

from beam_aao.runs.buckets import BucketFile, BucketWriter, ByteRange, read_rows, select_ranges
from beam_aao.runs.deduplication import Deduplication, deduplicate_posts
from beam_aao.runs.directory import RunDirectory, format_task_name
from beam_aao.runs.receipts import CONTENT_STATUSES, COUNTS, Receipt
from beam_aao.runs.staging import BUCKET_COUNT, build_rejected_table, decode_posts
from schemas.tables import GRAPHS, POSTS, REJECTED_RECORDS
from udfs.graphs.threads import FirstPost, ThreadSummary, build_graphs_table, merge_summaries, summarize_posts

# The scales of count_partitions, in bytes. 200 posts make 8 partitions, 1 million words 64, and 1 billion words 2,048.
POST_PARTITION_SCALE = 2_500
THREAD_PARTITION_SCALE = 50_000
THREAD_BUCKET_COUNT = 256


@dataclass(frozen=True)
class Partition:
    """A hash range of post ids or thread ids, and the staged rows that belong to it."""

    name: str
    ranges: list[ByteRange]

    @property
    def size(self) -> int:
        return sum(end - start for _, start, end in self.ranges)


def count_partitions(staged_size: int, scale: int, bucket_count: int) -> int:
    """Return a power of two, at most `bucket_count`, for `staged_size` bytes. The worker count plays no part.

    Count and size both grow as the square root of the input, so a small input uses every worker, and a large one
    neither fills the memory nor makes tiny shards.
    """
    count = max(1, math.ceil(math.sqrt(staged_size / scale)))
    return min(bucket_count, 1 << (count - 1).bit_length())


def split_files(kind: str, files: list[BucketFile], scale: int, bucket_count: int) -> list[Partition]:
    """Return the non-empty partitions, largest first: assigned round-robin, they give workers equal loads."""
    count = count_partitions(sum(file.offsets[-1] for file in files), scale, bucket_count)
    range_lists = [ranges for index in range(count) if (ranges := select_ranges(files, index, count))]
    partitions = [
        Partition(format_task_name(kind, index, len(range_lists)), ranges) for index, ranges in enumerate(range_lists)
    ]
    return sorted(partitions, key=lambda partition: -partition.size)


def plan_post_partitions(files: list[BucketFile]) -> list[Partition]:
    return split_files("posts", files, POST_PARTITION_SCALE, BUCKET_COUNT)


def plan_thread_partitions(files: list[BucketFile]) -> list[Partition]:
    return split_files("threads", files, THREAD_PARTITION_SCALE, THREAD_BUCKET_COUNT)


def read_post_partition(partition: Partition, directory: RunDirectory) -> Deduplication:
    directory.check_attempt()
    return deduplicate_posts(decode_posts(read_rows(directory.rows_path, partition.ranges)))


def write_post_partition(
    name: str, tables: dict[str, pa.Table], deduplication: Deduplication, directory: RunDirectory
) -> Receipt:
    """Write a partition's shards and stage its thread summaries, then mark it as finished."""
    receipt = Receipt()
    receipt.totals[COUNTS]["duplicate_count"] = deduplication.duplicate_count
    receipt.totals[CONTENT_STATUSES].update(tables[POSTS.name]["content_status"].to_pylist())
    conflicts = {REJECTED_RECORDS.name: build_rejected_table(deduplication.conflicts)}
    directory.write_tables(name, tables | conflicts, receipt)
    writer = BucketWriter(directory.rows_path, THREAD_BUCKET_COUNT)
    for summary in summarize_posts(tables):
        row = [summary.thread_id, summary.first_post, sorted(summary.author_hashes), summary.counts]
        writer.add_row(summary.thread_id, row)
    writer.flush()
    receipt.bucket_files = writer.files
    directory.write_receipt(name, receipt)
    return receipt


def merge_thread_rows(rows: Iterable[list]) -> list[ThreadSummary]:
    summaries = defaultdict(list)
    for thread_id, first_post, author_hashes, counts in rows:
        summaries[thread_id].append(ThreadSummary(thread_id, FirstPost(*first_post), set(author_hashes), counts))
    return [merge_summaries(summaries[thread_id]) for thread_id in sorted(summaries)]


def write_thread_partition(partition: Partition, directory: RunDirectory) -> Receipt:
    receipt = Receipt()
    graphs = build_graphs_table(merge_thread_rows(read_rows(directory.rows_path, partition.ranges)))
    directory.write_tables(partition.name, {GRAPHS.name: graphs}, receipt)
    return receipt
