"""The options that control how records are read and filtered."""

from dataclasses import dataclass

COLUMN_FIELDS = ("text", "title", "id", "thread_id", "parent_id", "community", "author", "created_at", "retrieved_at")
DATE_ORDERS = ("mdy", "dmy")


@dataclass(frozen=True)
class ReadOptions:
    """Column names, decoding and filters. All values are JSON-serialisable.

    A column of None is recognised by its usual names, and a column of "" is not read.
    `since` (inclusive) and `until` (exclusive) are ISO 8601 timestamps, in UTC unless they have an offset.
    """

    text_column: str | None = None
    title_column: str | None = None
    id_column: str | None = None
    thread_id_column: str | None = None
    parent_id_column: str | None = None
    community_column: str | None = None
    author_column: str | None = None
    created_at_column: str | None = None
    retrieved_at_column: str | None = None
    encoding: str = "utf-8"
    date_order: str | None = None
    communities: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    sample_fraction: float = 1.0
