"""Receipts: the record that a task has finished, with the files that it wrote and its counts."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from beam_aao.runs.buckets import BucketFile

COUNTS, REJECTIONS, CONTENT_STATUSES = "counts", "rejections", "content_statuses"


@dataclass
class Receipt:
    """`shards` are relative to the output directory. `totals` is keyed by the section names above."""

    shards: list[str] = field(default_factory=list)
    bucket_files: list[BucketFile] = field(default_factory=list)
    totals: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def encode(self) -> bytes:
        return json.dumps(vars(self)).encode()

    @classmethod
    def decode(cls, content: bytes) -> Self:
        fields = json.loads(content)
        totals = defaultdict(Counter, {section: Counter(values) for section, values in fields["totals"].items()})
        return cls(fields["shards"], [BucketFile(*file) for file in fields["bucket_files"]], totals)


def merge_receipts(receipts: Iterable[Receipt]) -> Receipt:
    merged = Receipt()
    for receipt in receipts:
        merged.shards += receipt.shards
        merged.bucket_files += receipt.bucket_files
        for section, values in receipt.totals.items():
            merged.totals[section].update(values)
    return merged
