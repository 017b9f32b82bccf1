"""The normalised post that every input format is converted to."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(slots=True)
class Post:
    """One post. `quoted_ranges` holds the half-open offsets of text that the writer quotes from someone else."""

    post_id: str
    text: str
    thread_id: str
    parent_id: str | None = None
    community: str | None = None
    author_hash: str | None = None
    created_at: datetime | None = None
    content_status: str = "ok"
    quoted_ranges: tuple[tuple[int, int], ...] = ()

    @property
    def analyzable_text(self) -> str:
        """The text that the model reads: empty for bot boilerplate and for other languages."""
        return "" if self.content_status in ("bot", "non_english") else self.text
