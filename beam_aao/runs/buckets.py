"""Staging files: JSON rows grouped by a hash of their key, so that a range of buckets is one range of bytes.

Rows are exchanged through these files and only their offsets cross a Beam shuffle, because the local runner holds
every shuffle in memory.
"""

import itertools
import json
import uuid
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from beam_aao.runs import storage
from udfs.errors import UsageError


class BucketFile(NamedTuple):
    """Bucket `index` occupies the bytes from `offsets[index]` to `offsets[index + 1]` of the file `name`."""

    name: str
    offsets: list[int]


class ByteRange(NamedTuple):
    name: str
    start: int
    end: int


class BucketWriter:
    """Buffers rows, and writes them to a file below `directory` on each `flush`."""

    def __init__(self, directory: str, bucket_count: int) -> None:
        self.directory = directory
        self.buckets: list[list[bytes]] = [[] for _ in range(bucket_count)]
        self.buffered_size = 0
        self.files: list[BucketFile] = []

    def add_row(self, key: str, row: object) -> None:
        line = json.dumps(row, separators=(",", ":")).encode() + b"\n"
        self.buckets[zlib.crc32(key.encode()) % len(self.buckets)].append(line)
        self.buffered_size += len(line)

    def flush(self) -> None:
        if not self.buffered_size:
            return
        name = f"{uuid.uuid4().hex}.jsonl"  # unique, so that a retried bundle never replaces a file in use
        offsets = list(itertools.accumulate((sum(map(len, lines)) for lines in self.buckets), initial=0))
        storage.write_bytes(f"{self.directory}/{name}", b"".join(itertools.chain.from_iterable(self.buckets)))
        self.files.append(BucketFile(name, offsets))
        self.buckets = [[] for _ in self.buckets]
        self.buffered_size = 0


def select_ranges(files: Iterable[BucketFile], index: int, count: int) -> list[ByteRange]:
    """Return the non-empty ranges of partition `index` of `count`, which must divide the files' bucket count."""
    ranges = []
    for name, offsets in files:
        width = (len(offsets) - 1) // count
        ranges.append(ByteRange(name, offsets[index * width], offsets[(index + 1) * width]))
    return [byte_range for byte_range in ranges if byte_range.start < byte_range.end]


def read_rows(directory: str, ranges: Iterable[ByteRange]) -> Iterator[Any]:
    for name, start, end in ranges:
        content = storage.read_bytes(f"{directory}/{name}", start, end)
        if len(content) != end - start:
            raise UsageError(f"staging file {directory}/{name} is truncated; delete {directory} and run again")
        yield from map(json.loads, content.splitlines())
