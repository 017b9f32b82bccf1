"""The filters that run before the model."""

import hashlib
import re
from datetime import datetime

from udfs.records.dates import parse_timestamp
from udfs.records.fields import COMMUNITY_PREFIX
from udfs.records.options import ReadOptions


def create_keyword_pattern(keyword: str) -> str:
    """Return the pattern of a whole word or phrase, in which a final * stands for any ending."""
    words = r"\s+".join(map(re.escape, keyword.removesuffix("*").split()))
    return words if keyword.endswith("*") else rf"{words}(?!\w)"


class PostFilter:
    """The filters of `options`. A post that lacks the field which a filter tests is excluded."""

    def __init__(self, options: ReadOptions) -> None:
        self.communities = frozenset(COMMUNITY_PREFIX.sub("", name).casefold() for name in options.communities)
        self.since, self.until = parse_timestamp(options.since), parse_timestamp(options.until)
        self.sample_fraction = options.sample_fraction
        alternatives = "|".join(map(create_keyword_pattern, options.keywords))
        self.keyword_pattern = re.compile(rf"(?<!\w)(?:{alternatives})", re.IGNORECASE) if alternatives else None

    def accepts_community(self, community: str | None) -> bool:
        return not self.communities or (community or "").casefold() in self.communities

    def accepts_date(self, created_at: datetime | None) -> bool:
        if created_at is None:
            return self.since is None and self.until is None
        return (self.since is None or self.since <= created_at) and (self.until is None or created_at < self.until)

    def accepts_id(self, post_id: str) -> bool:
        """Sample by a hash of the id, so that a smaller sample is a subset of a larger one."""
        if self.sample_fraction >= 1:
            return True
        digest = hashlib.blake2b(post_id.encode(), digest_size=8, person=b"sample").digest()
        return int.from_bytes(digest) < self.sample_fraction * 2**64

    def accepts_text(self, text: str) -> bool:
        return self.keyword_pattern is None or bool(self.keyword_pattern.search(text))
