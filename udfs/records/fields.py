"""Typed access to a record's fields, whose types differ between formats and between years."""

import math
import re
from typing import NamedTuple

from udfs.records.cleaning import remove_invalid_characters
from udfs.records.columns import Layout, Record
from udfs.records.limits import MAX_FIELD_LENGTH, RecordError

NULL_VALUES = frozenset({"", "-", "nan", "nat", "none", "null", "n/a", "#n/a", "na", "<na>", "\\n", "[deleted]"})
# How R, pandas and databases write a missing cell.
MISSING_CELLS = frozenset({"NA", "NaN", "nan", "NULL", "null", "<NA>", "\\N"})
# The keys that name an author or a community which is stored as an object.
NAME_KEYS = ("display_name", "username", "screen_name", "name", "id")
REDDIT_PREFIXES = ("t1_", "t3_")
COMMUNITY_PREFIX = re.compile(r"\A/?r/", re.IGNORECASE)
BASE_36_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


class PostIds(NamedTuple):
    post_id: str | None
    thread_id: str | None
    parent_id: str | None


def format_scalar(value: object) -> str:
    """Return a cell's value as a string. Null and NaN are empty, and 12.0 is "12"."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def get_string(record: Record, layout: Layout, field: str) -> str:
    value = layout.get_value(record, field)
    if isinstance(value, str):
        return value
    if isinstance(value, dict) and field in ("author", "community"):
        value = next((value[key] for key in NAME_KEYS if key in value), None)
    if isinstance(value, dict | list):
        raise RecordError("invalid_field", f"the {field} field is a {type(value).__name__}; expected a string")
    return format_scalar(value)


def get_text_field(record: Record, layout: Layout, field: str) -> str:
    """Return a title or a body. Submissions, also in a table with comments, have cells that are missing by design."""
    value = get_string(record, layout, field)
    return "" if "selftext" in layout.columns and value in MISSING_CELLS else value


def get_name(record: Record, layout: Layout, field: str) -> str | None:
    """Return an id or a name, or None where the record has none."""
    if field not in layout.columns:
        return None
    name = get_string(record, layout, field).strip()
    if len(name) > MAX_FIELD_LENGTH:
        raise RecordError(
            "invalid_field", f"the {field} field has {len(name):,} characters; the limit is {MAX_FIELD_LENGTH:,}"
        )
    is_null = not name if field == "id" else name.lower() in NULL_VALUES
    return None if is_null else remove_invalid_characters(name)


def get_community(record: Record, layout: Layout) -> str | None:
    community = get_name(record, layout, "community")
    return community and COMMUNITY_PREFIX.sub("", community)


def is_reddit_comment(record: Record, layout: Layout) -> bool:
    if not layout.is_reddit or "text" not in layout.columns:
        return False
    if get_name(record, layout, "parent_id"):
        return True
    title, text, selftext = (get_text_field(record, layout, field) for field in ("title", "text", "selftext"))
    if text and "selftext" in layout.columns:
        return text != selftext
    if text and layout.has_comment_text:
        return True
    post_id, thread_id = (add_reddit_prefix("t3_", get_name(record, layout, field)) for field in ("id", "thread_id"))
    is_in_other_thread = bool(post_id and thread_id and post_id != thread_id)
    return not selftext and (is_in_other_thread or not title)


def encode_base_36(number: int) -> str:
    quotient, remainder = divmod(number, 36)
    return (encode_base_36(quotient) if quotient else "") + BASE_36_DIGITS[remainder]


def add_reddit_prefix(prefix: str, identifier: str | None) -> str | None:
    return identifier if identifier is None or identifier.startswith(REDDIT_PREFIXES) else prefix + identifier


def get_ids(record: Record, layout: Layout) -> PostIds:
    """Return the record's ids. Those of Reddit's own records get their t1_ or t3_ prefix."""
    post_id, thread_id, parent_id = (get_name(record, layout, field) for field in ("id", "thread_id", "parent_id"))
    if not layout.is_reddit:
        return PostIds(post_id, thread_id, parent_id)
    thread_id = add_reddit_prefix("t3_", thread_id)
    if not is_reddit_comment(record, layout):
        return PostIds(add_reddit_prefix("t3_", post_id), thread_id, None)
    # Some archives store the parent's base-36 id as an integer.
    parent_number = layout.get_value(record, "parent_id")
    if isinstance(parent_number, int | float) and 0 <= parent_number < 2**63 and f"t3_{parent_id}" != thread_id:
        parent_id = encode_base_36(int(parent_number))
    parent_id = add_reddit_prefix("t3_" if f"t3_{parent_id}" == thread_id else "t1_", parent_id)
    if thread_id is None and parent_id and parent_id.startswith("t3_"):
        thread_id = parent_id
    return PostIds(add_reddit_prefix("t1_", post_id), thread_id, parent_id)
