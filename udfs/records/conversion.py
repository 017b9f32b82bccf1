"""Conversion of one flat record to a post."""

import hashlib
import re
from contextlib import suppress

from udfs.errors import UsageError
from udfs.posts import Post
from udfs.records.cleaning import clean_text, find_quoted_ranges
from udfs.records.columns import Layout, Record, get_layout
from udfs.records.dates import AmbiguousDateError, parse_timestamp
from udfs.records.fields import MISSING_CELLS, get_community, get_ids, get_name, get_text_field, is_reddit_comment
from udfs.records.filters import PostFilter
from udfs.records.limits import RecordError, check_text_length
from udfs.records.masking import AUTHOR_HASH_LENGTH, hash_author, mask_community, mask_text
from udfs.records.options import ReadOptions
from udfs.records.rejection import format_rejected_record
from udfs.records.results import FilteredRecords, ParsedPost, ReadResult, RejectedRecord
from udfs.records.status import get_content_status, get_removal_status, is_bot_author

AUTHOR_HASH = re.compile(rf"[0-9a-f]{{{AUTHOR_HASH_LENGTH}}}")


def join_text(title: str, body: str, has_markdown: bool) -> tuple[str, str | None]:
    """Return the cleaned title and body as one text, and the status of a body or title that is gone."""
    check_text_length(title + body)
    title_status, body_status = get_removal_status(title), get_removal_status(body)
    body = "" if body_status else clean_text(body, has_markdown)
    title = "" if title_status else clean_text(title, has_markdown=False).strip()
    text = f"{title}\n\n{body}" if title and body.strip() else title or body
    return text, body_status or title_status


def build_post(
    post_id: str, text: str, removal_status: str | None, author: str | None = None, is_bot: bool = False
) -> Post:
    text = mask_text(text, author)
    status = get_content_status(text, removal_status, is_bot or is_bot_author(author))
    return Post(post_id, text, post_id, content_status=status, quoted_ranges=find_quoted_ranges(text))


def create_post(post_id: str, text: str) -> Post:
    """Return the post of a record with plain `id` and `text` fields. Raise UsageError for a text past the limit."""
    return build_post(post_id, *join_text("", text, has_markdown=False))


def get_text(record: Record, layout: Layout) -> tuple[str, str | None]:
    body, selftext = get_text_field(record, layout, "text"), get_text_field(record, layout, "selftext")
    for name in () if body or selftext else layout.other_text_columns:
        if isinstance(record[name], str) and record[name].strip() and record[name] not in MISSING_CELLS:
            raise RecordError("ambiguous_text", f"the text is empty, but {name!r} is not; pass --text_column")
    if is_reddit_comment(record, layout):
        return join_text("", body, has_markdown=True)
    body = body or selftext
    title = get_text_field(record, layout, "title") if layout.includes_title or not body else ""
    return join_text(title, body, layout.has_markdown)


class RecordConverter:
    """Converts the records of one file. `file_digest` keeps generated ids distinct between files."""

    def __init__(self, source_file: str, file_digest: bytes, options: ReadOptions, author_key: bytes) -> None:
        self.source_file = source_file
        self.file_digest = file_digest
        self.options = options
        self.author_key = author_key
        self.date_order = options.date_order
        self.post_filter = PostFilter(options)

    def convert_record(self, record: object, record_index: int) -> ReadResult:
        """Return the result for `record`, which is a RecordError where the file's parser has already failed."""
        if isinstance(record, RecordError):
            return self.reject_record(record.record, record_index, record)
        try:
            return self.parse_post(record, record_index) or FilteredRecords(1)
        except RecordError as error:
            return self.reject_record(record, record_index, error)

    def reject_record(self, record: object, record_index: int, error: RecordError) -> RejectedRecord:
        stored_record = format_rejected_record(record, self.options)
        return RejectedRecord(self.source_file, record_index, error.error_type, str(error), stored_record)

    def parse_post(self, record: object, record_index: int) -> ParsedPost | None:
        """Return the post, or None as soon as a filter excludes it."""
        if not isinstance(record, dict):
            raise RecordError("not_an_object", f"the record is of type {type(record).__name__}; expected an object")
        layout = get_layout(record, self.options)
        if not layout.has_text:
            raise RecordError("missing_text", "the record has no text field")
        community = get_community(record, layout)
        if not self.post_filter.accepts_community(community):
            return None
        created_at = parse_timestamp(layout.get_value(record, "created_at"), self.date_order)
        if not self.post_filter.accepts_date(created_at):
            return None
        post_id, thread_id, parent_id = get_ids(record, layout)
        self.check_single_post(record, layout, record_index)
        text, removal_status = get_text(record, layout)
        post_id = post_id or self.generate_id(record_index, text)
        if not (self.post_filter.accepts_id(post_id) and self.post_filter.accepts_text(text)):
            return None

        author = get_name(record, layout, "author")
        post = build_post(post_id, text, removal_status, author, is_bot=layout.get_value(record, "is_bot") is True)
        post.thread_id, post.parent_id = thread_id or post_id, parent_id
        post.community, post.created_at = mask_community(community), created_at
        stored_hash = get_name(record, layout, "keyed_author_hash") or ""
        post.author_hash = stored_hash if AUTHOR_HASH.fullmatch(stored_hash) else hash_author(author, self.author_key)
        return ParsedPost(post, self.source_file, record_index, self.get_retrieval_time(record, layout))

    def check_single_post(self, record: Record, layout: Layout, record_index: int) -> None:
        """Refuse a file that repeats a submission beside each of its comments, unless --text_column selects one."""
        if self.options.text_column or "selftext" not in layout.columns or not layout.is_reddit:
            return
        text, selftext = get_text_field(record, layout, "text"), get_text_field(record, layout, "selftext")
        if text and selftext and text != selftext and is_reddit_comment(record, layout):
            raise UsageError(
                f"{self.source_file}: record {record_index} has a comment in {layout.columns['text']!r} and a "
                f"submission in {layout.columns['selftext']!r}; select one with --text_column and --id_column"
            )

    def generate_id(self, record_index: int, text: str) -> str:
        digest = hashlib.blake2b(f"{record_index} {text}".encode(), digest_size=10, key=self.file_digest)
        return f"p_{digest.hexdigest()}"

    def get_retrieval_time(self, record: Record, layout: Layout) -> float | None:
        with suppress(RecordError, AmbiguousDateError):  # without it, duplicates are reported as unordered
            if timestamp := parse_timestamp(layout.get_value(record, "retrieved_at"), self.date_order):
                return timestamp.timestamp()
        return None
