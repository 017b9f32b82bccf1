"""The stored form of a rejected record."""

import json
import re
from contextlib import suppress

from udfs.records.cleaning import clean_text
from udfs.records.columns import get_layout
from udfs.records.fields import format_scalar
from udfs.records.masking import mask_community, mask_text
from udfs.records.options import ReadOptions

# Only these fields are stored, because any other column may name the author.
STORED_FIELDS = ("id", "thread_id", "parent_id", "community", "created_at", "title", "text", "selftext")
MAX_STORED_LENGTH = 2_000
# A member of a JSON object. A string that is cut off, or runs into another object, loses its incomplete last word.
JSON_MEMBER = re.compile(r'"(\w{1,40})"\s*:\s*(?:([\d.]++)|"((?:[^"\\{]|\\.)*+)("(?=\s*[,}]))?)')
NESTED_OBJECT = re.compile(r'[:\[]\s*\{\s*"')  # its "id" or "title" may be the author's
DATE_START = re.compile(r"\d+(?:[ /.:-]|\Z)")  # where cells have shifted, the date column may hold the author


def remove_last_word(text: str) -> str:
    return text[: max(text.rfind(" "), 0)]


def recover_fields(line: str) -> dict[str, str]:
    """Return the members that can be read from a line of invalid JSON, up to its first nested object."""
    fields: dict[str, str] = {}
    for name, number, string, closing_quote in JSON_MEMBER.findall(
        NESTED_OBJECT.split(line.lstrip("[ "), maxsplit=1)[0]
    ):
        with suppress(ValueError):
            escaped = string if closing_quote else remove_last_word(string)
            fields.setdefault(name, number or json.loads(f'"{escaped}"', strict=False))
    return fields


def format_rejected_record(record: object, options: ReadOptions) -> str:
    """Return a JSON object of the recognised fields of `record` (an object or an unparsed line), masked."""
    if isinstance(record, str):
        record = recover_fields(record[: 10 * MAX_STORED_LENGTH])
    if not isinstance(record, dict):
        return "{}"
    layout = get_layout(record, options)
    author = layout.get_value(record, "author")
    stored = {}
    for field in STORED_FIELDS:
        value = layout.get_value(record, field)
        if value is not None and not isinstance(value, dict | list):
            text = format_scalar(value)
            if field == "created_at" and not DATE_START.match(text):
                continue
            if len(text) > MAX_STORED_LENGTH:
                text = remove_last_word(text[:MAX_STORED_LENGTH])
            text = mask_text(clean_text(text, layout.has_markdown), author if isinstance(author, str) else None)
            stored[field] = mask_community(text) if field == "community" else text
    return json.dumps(stored, ensure_ascii=False)
