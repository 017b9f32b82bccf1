"""The first pass of a run: input files become bucket files of posts, and shards of rejected records."""

import itertools
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import pyarrow as pa

from beam_aao.readers.author_key import load_author_key
from beam_aao.readers.inputs import InputFile, read_posts
from beam_aao.runs.buckets import BucketWriter
from beam_aao.runs.directory import RunDirectory, format_task_name
from beam_aao.runs.receipts import COUNTS, Receipt
from beam_aao.runs.settings import SAMPLE_NAME, SAMPLE_PATH, RunSettings
from schemas.tables import REJECTED_RECORDS
from udfs.errors import UsageError
from udfs.posts import Post
from udfs.records.results import FilteredRecords, ParsedPost, ReadResult, RejectedRecord

BUCKET_COUNT = 4096
# Bytes held before a file is written. The buffer of posts grows with each file, so a large input makes few files.
MIN_BUFFER_SIZE, MAX_BUFFER_SIZE = 2 << 20, 64 << 20
BUFFER_GROWTH_FACTOR = 1.1
MIN_TASK_SIZE = 1 << 20  # smaller files share a task, so that each partition reads few bucket files
MAX_SHARED_TASK_COUNT = 256
MIN_FILE_REJECTED_COUNT = 10  # a file with fewer rejected records is judged only as part of the whole input
ATTEMPT_CHECK_SECONDS = 2.0


class ReadTask(NamedTuple):
    name: str
    file_indices: list[int]


def plan_read_tasks(input_files: Sequence[InputFile], max_posts: int | None) -> list[ReadTask]:
    """Group consecutive files into tasks. With `max_posts` there is one task, which can count posts in input order."""
    total_size = sum(file.size for file in input_files)
    task_size = max(MIN_TASK_SIZE, total_size // MAX_SHARED_TASK_COUNT) if max_posts is None else total_size + 1
    groups: list[list[int]] = []
    group_size = task_size
    for file_index, file in enumerate(input_files):
        if group_size + file.size >= task_size:
            groups.append([])
            group_size = 0
        groups[-1].append(file_index)
        group_size += file.size
    return [ReadTask(format_task_name("input", index, len(groups)), group) for index, group in enumerate(groups)]


def encode_post(parsed: ParsedPost, file_index: int) -> list[Any]:
    fields = {name: getattr(parsed.post, name) for name in Post.__slots__}
    fields["created_at"] = parsed.post.created_at and parsed.post.created_at.isoformat()
    return [file_index, parsed.record_index, parsed.source_file, parsed.retrieved_at, fields]


def decode_posts(rows: Iterable[list[Any]]) -> Iterator[ParsedPost]:
    """Yield the posts of `rows` in input order."""
    for _, record_index, source_file, retrieved_at, fields in sorted(rows, key=lambda row: row[:2]):
        fields["created_at"] = fields["created_at"] and datetime.fromisoformat(fields["created_at"])
        fields["quoted_ranges"] = tuple(map(tuple, fields["quoted_ranges"]))
        yield ParsedPost(Post(**fields), source_file, record_index, retrieved_at)


def build_rejected_table(records: Sequence[RejectedRecord]) -> pa.Table:
    schema = REJECTED_RECORDS.arrow_schema
    return pa.table({name: [getattr(record, name) for record in records] for name in schema.names}, schema=schema)


def check_rejected_share(source: str, input_count: int, rejections: Counter[str], directory: RunDirectory) -> None:
    """Refuse `source` if most of its records were rejected: that points to a wrong file or column, not to noise."""
    if 2 * rejections.total() > input_count:
        causes = ", ".join(f"{count:,} {error_type}" for error_type, count in rejections.most_common(3))
        raise UsageError(
            f"{source}: {rejections.total():,} of {input_count:,} records were rejected ({causes}); "
            f"they are listed in {directory.path}/{REJECTED_RECORDS.name}"
        )


class Stager:
    """Runs one read task."""

    def __init__(self, task: ReadTask, settings: RunSettings, directory: RunDirectory) -> None:
        self.task, self.settings, self.directory = task, settings, directory
        self.author_key = load_author_key(settings.author_key_path, settings.author_key_hash)
        self.receipt = Receipt()
        self.post_writer = BucketWriter(directory.rows_path, BUCKET_COUNT)
        self.buffer_size = MIN_BUFFER_SIZE
        self.rejected_records: list[RejectedRecord] = []
        self.rejected_size = 0
        self.post_ids: set[str] = set()  # filled only with max_posts
        self.is_limit_reached = False

    def run(self) -> Receipt:
        for file_index in self.task.file_indices:
            if not self.is_limit_reached:
                self.stage_file(file_index)
        self.flush_rejected_records()
        self.post_writer.flush()
        self.receipt.bucket_files = self.post_writer.files
        self.directory.write_receipt(self.task.name, self.receipt)
        return self.receipt

    def read_file(self, path: str) -> Iterator[ReadResult]:
        local_path = str(SAMPLE_PATH) if path == SAMPLE_NAME else path
        results = read_posts(local_path, self.settings.read_options, self.author_key)
        return results if self.settings.max_posts is None else itertools.takewhile(self.is_within_limit, results)

    def is_within_limit(self, result: ReadResult) -> bool:
        if isinstance(result, ParsedPost):
            self.post_ids.add(result.post.post_id)
            self.is_limit_reached = len(self.post_ids) - 1 == self.settings.max_posts
        return not self.is_limit_reached

    def stage_file(self, file_index: int) -> None:
        path = self.settings.input_files[file_index].path
        counts, rejections = Counter[str](), Counter[str]()
        next_check_time = time.monotonic() + ATTEMPT_CHECK_SECONDS
        for result in self.read_file(path):
            if isinstance(result, FilteredRecords):
                counts.update(input_count=result.count, filtered_count=result.count)
            elif isinstance(result, RejectedRecord):
                counts["input_count"] += 1
                rejections[result.error_type] += 1
                self.add_rejected_record(result)
            else:
                counts["input_count"] += 1
                self.add_post(result, file_index)
            if time.monotonic() > next_check_time:
                self.directory.check_attempt()
                next_check_time = time.monotonic() + ATTEMPT_CHECK_SECONDS
        self.receipt.totals[COUNTS].update(counts)
        if rejections.total() >= MIN_FILE_REJECTED_COUNT:
            self.flush_rejected_records()
            check_rejected_share(path, counts["input_count"], rejections, self.directory)

    def add_post(self, parsed: ParsedPost, file_index: int) -> None:
        self.post_writer.add_row(parsed.post.post_id, encode_post(parsed, file_index))
        if self.post_writer.buffered_size >= self.buffer_size:
            self.post_writer.flush()
            self.buffer_size = min(MAX_BUFFER_SIZE, int(BUFFER_GROWTH_FACTOR * self.buffer_size))

    def add_rejected_record(self, record: RejectedRecord) -> None:
        self.rejected_records.append(record)
        self.rejected_size += len(repr(record))
        if self.rejected_size >= MIN_BUFFER_SIZE:
            self.flush_rejected_records()

    def flush_rejected_records(self) -> None:
        tables = {REJECTED_RECORDS.name: build_rejected_table(self.rejected_records)}
        self.directory.write_tables(f"{self.task.name}-{len(self.receipt.shards):05d}", tables, self.receipt)
        self.rejected_records, self.rejected_size = [], 0


def stage_input(task: ReadTask, settings: RunSettings, directory: RunDirectory) -> Receipt:
    """Return the receipt of `task`, running it unless an earlier attempt finished it."""
    return directory.read_receipt(task.name) or Stager(task, settings, directory).run()
