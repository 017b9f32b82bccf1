"""Choosing one record for each post id."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from udfs.posts import Post
from udfs.records.results import ParsedPost, RejectedRecord


@dataclass
class Deduplication:
    """Each record is one of `posts`, one of `conflicts`, or counted in `duplicate_count`."""

    posts: list[Post] = field(default_factory=list)
    conflicts: list[RejectedRecord] = field(default_factory=list)
    duplicate_count: int = 0


def get_retrieval_time(record: ParsedPost) -> float:
    return -math.inf if record.retrieved_at is None else record.retrieved_at


def reject_conflict(record: ParsedPost, kept: ParsedPost) -> RejectedRecord:
    return RejectedRecord(
        source_file=record.source_file,
        record_index=record.record_index,
        error_type="conflicting_id",
        error_message=(
            f"record {kept.record_index} of {kept.source_file} has the same id and different text, "
            "and no retrieval time orders the two"
        ),
        record=json.dumps({"id": record.post.post_id, "text": record.post.text}, ensure_ascii=False),
    )


def deduplicate_posts(records: Iterable[ParsedPost]) -> Deduplication:
    """Keep, for each id, the record retrieved last; on a tie, the first of `records`. Posts are sorted by id.

    Another record is a duplicate if it has the same text or was retrieved earlier, and a conflict otherwise.
    """
    records_by_id = defaultdict(list)
    for record in records:
        records_by_id[record.post.post_id].append(record)
    result = Deduplication()
    for _, versions in sorted(records_by_id.items()):
        kept = max(versions, key=get_retrieval_time)
        result.posts.append(kept.post)
        for record in versions:
            if record is kept:
                continue
            if record.post.text == kept.post.text or -math.inf < get_retrieval_time(record) < get_retrieval_time(kept):
                result.duplicate_count += 1
            else:
                result.conflicts.append(reject_conflict(record, kept))
    return result
