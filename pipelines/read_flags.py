"""The flags that name input columns and filter posts."""

import argparse
import codecs
import re
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from typing import Any

from udfs.errors import UsageError
from udfs.records.options import COLUMN_FIELDS, DATE_ORDERS, ReadOptions

DATE_ONLY = re.compile(r"\d{4}-?\d\d-?\d\d")


def add_read_flags(parser: argparse.ArgumentParser) -> None:
    columns = parser.add_argument_group("input columns", "Usual names are recognised. An empty NAME disables a column.")
    for field in COLUMN_FIELDS:
        columns.add_argument(f"--{field}_column", metavar="NAME", help=f"the column with the post's {field}")
    columns.add_argument("--encoding", default=ReadOptions.encoding, help="of text files (default: %(default)s)")
    columns.add_argument("--date_order", choices=DATE_ORDERS, help="for dates such as 01/02/2024")

    filters = parser.add_argument_group("filters", "They run before the model. Lists take spaces or commas.")
    filters.add_argument("--communities", nargs="+", action="extend", metavar="NAME", help="keep these communities")
    filters.add_argument(
        "--keywords", nargs="+", action="extend", metavar="WORD", help="keep posts with any of these; WORD* is a prefix"
    )
    filters.add_argument("--since", metavar="DATE", help="keep posts from this ISO 8601 date or time on (UTC)")
    filters.add_argument("--until", metavar="DATE", help="keep posts up to the end of this date, or before this time")
    filters.add_argument(
        "--sample_fraction", type=float, default=1.0, metavar="FRACTION", help="keep a deterministic sample of posts"
    )


def split_list(flag: str, values: list[str] | None) -> tuple[str, ...]:
    items = tuple(item.strip() for value in values or () for item in value.split(",") if item.strip(" *"))
    if values and not items:
        raise UsageError(f"{flag} is empty")
    return items


def parse_time_bound(flag: str, value: str | None) -> str | None:
    if value is None:
        return None
    try:
        bound = datetime.fromisoformat(value)
        if flag == "--until" and DATE_ONLY.fullmatch(value):
            bound += timedelta(days=1)
        return bound.replace(tzinfo=bound.tzinfo or UTC).astimezone(UTC).isoformat()
    except ValueError, OverflowError:
        raise UsageError(f"{flag}={value} is not an ISO 8601 date such as 2024-01-31") from None


def build_read_options(namespace: argparse.Namespace) -> ReadOptions:
    """Return the validated options of the flags that `add_read_flags` added."""
    since, until = parse_time_bound("--since", namespace.since), parse_time_bound("--until", namespace.until)
    if since and until and since >= until:
        raise UsageError(f"--since={namespace.since} is not before --until={namespace.until}")
    if not 0 < namespace.sample_fraction <= 1:
        raise UsageError(f"--sample_fraction={namespace.sample_fraction} must be above 0 and at most 1")
    try:
        "".encode(namespace.encoding)
    except LookupError:
        raise UsageError(f"--encoding={namespace.encoding} is not a known text encoding") from None
    values: dict[str, Any] = {field.name: getattr(namespace, field.name) for field in fields(ReadOptions)} | {
        "encoding": codecs.lookup(namespace.encoding).name,
        "communities": split_list("--communities", namespace.communities),
        "keywords": split_list("--keywords", namespace.keywords),
        "since": since,
        "until": until,
    }
    return ReadOptions(**values)
