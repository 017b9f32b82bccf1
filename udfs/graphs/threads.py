"""The `graphs` table: per-thread summaries that can be merged in any order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from schemas.labels import SEGMENT_LABELS
from schemas.tables import GRAPHS

COUNTED_TABLES = {"post_count": "posts", "node_count": "nodes", "edge_count": "edges", "triplet_count": "triplets"}
DOMINANT_TASKS = ("emotion", "stance", "tone")
UNKNOWN_TIME = 2**63  # sorts after every timestamp


class FirstPost(NamedTuple):
    """A candidate for the opening post. The smallest tuple wins; `post_id` is unique, so it settles every tie."""

    is_reply: bool
    differs_from_thread_id: bool
    created_microseconds: int
    post_id: str
    community: str | None
    stages: list[str | None]


@dataclass(slots=True)
class ThreadSummary:
    """`counts` is keyed by the count columns of `graphs` and by "task:label" for the sentence labels."""

    thread_id: str = ""
    first_post: FirstPost | None = None
    author_hashes: set[str] = field(default_factory=set)
    counts: dict[str, int] = field(default_factory=dict)

    def add_counts(self, counts: Iterable[tuple[str, int]]) -> None:
        for key, count in counts:
            self.counts[key] = self.counts.get(key, 0) + count

    def update_first_post(self, candidate: FirstPost | None) -> None:
        if candidate is not None and (self.first_post is None or candidate[:4] < self.first_post[:4]):
            self.first_post = candidate


def iterate_rows(table: pa.Table, *names: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(table[name].to_pylist() for name in names), strict=True)


def summarize_posts(tables: Mapping[str, pa.Table]) -> list[ThreadSummary]:
    """Return one summary for each thread in a result of `build_tables`."""
    posts = tables["posts"]
    thread_ids = dict(iterate_rows(posts, "post_id", "thread_id"))
    summaries = {thread_id: ThreadSummary(thread_id) for thread_id in thread_ids.values()}
    for column, table_name in COUNTED_TABLES.items():
        for thread_id, count in Counter(tables[table_name]["thread_id"].to_pylist()).items():
            summaries[thread_id].counts[column] = count

    stages: dict[str, list[str | None]] = {post_id: [] for post_id in thread_ids}
    for post_id, stage in iterate_rows(tables["segments"], "post_id", "stage"):
        stages[post_id].append(stage)
    label_rows = Counter(iterate_rows(tables["segments"], "post_id", "is_quoted", *DOMINANT_TASKS))
    for (post_id, is_quoted, *labels), count in label_rows.items():
        if not is_quoted:
            keys = (f"{task}:{label}" for task, label in zip(DOMINANT_TASKS, labels, strict=True))
            summaries[thread_ids[post_id]].add_counts((key, count) for key in keys)

    posts = posts.append_column("time", posts["created_at"].cast(pa.int64()))
    for post_id, parent_id, community, author_hash, time in iterate_rows(
        posts, "post_id", "parent_id", "community", "author_hash", "time"
    ):
        summary = summaries[thread_ids[post_id]]
        is_reply, time = parent_id not in (None, post_id), UNKNOWN_TIME if time is None else time
        summary.update_first_post(
            FirstPost(is_reply, post_id != summary.thread_id, time, post_id, community, stages[post_id])
        )
        if author_hash is not None:
            summary.author_hashes.add(author_hash)
    return list(summaries.values())


def merge_summaries(summaries: Iterable[ThreadSummary]) -> ThreadSummary:
    """Return the summary of disjoint parts of one thread. The arguments are not modified."""
    merged = ThreadSummary()
    for summary in summaries:
        merged.thread_id = summary.thread_id or merged.thread_id
        merged.update_first_post(summary.first_post)
        merged.author_hashes |= summary.author_hashes
        merged.add_counts(summary.counts.items())
    return merged


def find_dominant_label(summary: ThreadSummary, task: str) -> str | None:
    """Return the most frequent label of `task`, the first declared on a tie; None for a thread without sentences."""
    label = max(SEGMENT_LABELS[task], key=lambda label: summary.counts.get(f"{task}:{label}", 0))
    return label if f"{task}:{label}" in summary.counts else None


def format_summary(summary: ThreadSummary) -> dict[str, Any]:
    first_post = summary.first_post
    return {
        "thread_id": summary.thread_id,
        "community": first_post.community if first_post else None,
        "author_count": len(summary.author_hashes),
        "stages": first_post.stages if first_post and not first_post.is_reply else None,
        **{column: summary.counts.get(column, 0) for column in COUNTED_TABLES},
        **{f"dominant_{task}": find_dominant_label(summary, task) for task in DOMINANT_TASKS},
    }


def build_graphs_table(summaries: Iterable[ThreadSummary]) -> pa.Table:
    """Return one row for each of `summaries`, which must be of distinct threads."""
    return pa.Table.from_pylist([format_summary(summary) for summary in summaries], schema=GRAPHS.arrow_schema)
