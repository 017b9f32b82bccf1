"""Timestamps as archives, databases and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from dateutil import parser

from udfs.errors import UsageError
from udfs.records.fields import NULL_VALUES, format_scalar
from udfs.records.limits import RecordError

NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d\d?)?")
GROUPED_NUMBER = re.compile(r"(\d{1,3}([,. '’\xa0\u202f])\d{3}(?:\2\d{3}){2,})([.,]\d+)?")
YEAR_LAST_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?!\d)")
ZONE_PREFIX = re.compile(r"(?:GMT|UTC)(?=[+-]\d)| \([A-Za-z ]+\)\Z")
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
ZONE_OFFSET_HOURS = {
    "UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "AEST": 10, "AEDT": 11,
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
MAX_DATE_LENGTH = 80
MIN_UNIX_SECONDS = 10**8  # March 1973; a smaller number is a count or an age, not a time
MISSING_YEAR = 4  # a leap year, so that every day and month is valid in it


class AmbiguousDateError(UsageError):
    """A date whose day and month can be exchanged."""


def infer_date_order(text: str) -> str | None:
    """Return the order of day and month where `text` admits only one."""
    if not (match := YEAR_LAST_DATE.search(text[:MAX_DATE_LENGTH])):
        return None
    first, second = int(match[1]), int(match[3])
    return "mdy" if first <= 12 < second else "dmy" if second <= 12 < first or match[2] == "." else None


def convert_number(number: float) -> datetime | None:
    """Interpret a number by its magnitude: year, spreadsheet serial, YYYYMMDD, or Unix time in s, ms, µs or ns."""
    if number == 0:
        return None
    if 1970 <= number <= 2100:
        return datetime(int(number), 1, 1, tzinfo=UTC)
    if 20_000 <= number <= 80_000:
        return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if 19_700_101 <= number <= 21_001_231:
        return datetime.strptime(str(int(number)), "%Y%m%d").replace(tzinfo=UTC)
    if 1.97e13 <= number <= 2.11e13:
        return datetime.strptime(str(int(number)), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    if number < MIN_UNIX_SECONDS:
        raise ValueError
    divisor = next((divisor for divisor in (1, 10**3, 10**6) if number < 1e10 * divisor), 10**9)
    return datetime.fromtimestamp(number / divisor, UTC)


def get_zone_offset(name: str | None, offset_seconds: int | None) -> int:
    return offset_seconds if offset_seconds is not None else ZONE_OFFSET_HOURS[name or "UTC"] * 3600


def parse_date_text(text: str, date_order: str | None) -> datetime | None:
    if len(text) > MAX_DATE_LENGTH:
        raise ValueError
    if match := GROUPED_NUMBER.fullmatch(text):
        text = match[1].replace(match[2], "") + (match[3] or "")
    if NUMBER.fullmatch(text):
        return convert_number(float(text.replace(",", ".")))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    is_day_first = False
    if match := YEAR_LAST_DATE.search(text):
        order = date_order if match[2] == "." and date_order else infer_date_order(text) or date_order
        if order is None and int(match[1]) != int(match[3]) and int(match[1]) <= 12:
            raise AmbiguousDateError(f"the date {match[0]!r} is ambiguous; pass --date_order=mdy or --date_order=dmy")
        if date_order not in (None, order) or (order is None and int(match[1]) > 12):
            raise ValueError
        is_day_first = order == "dmy"
    timestamp = parser.parse(
        ZONE_PREFIX.sub("", text), default=datetime(MISSING_YEAR, 1, 1), dayfirst=is_day_first, tzinfos=get_zone_offset
    )
    if timestamp.year < 1900:
        raise ValueError
    return timestamp


def parse_timestamp(value: object, date_order: str | None = None) -> datetime | None:
    """Return `value` in UTC, or None for a null. A timestamp without a zone is taken to be in UTC."""
    try:
        timestamp: datetime | None
        if isinstance(value, date):
            timestamp = value if isinstance(value, datetime) else datetime.combine(value, time())
        elif (text := format_scalar(value).strip().removeprefix("'")).lower() in NULL_VALUES:
            return None
        else:
            timestamp = parse_date_text(text, date_order)
        return timestamp and (timestamp.astimezone(UTC) if timestamp.tzinfo else timestamp.replace(tzinfo=UTC))
    except AmbiguousDateError:
        raise
    except ValueError, OverflowError, KeyError, OSError:
        message = "the date is not a recognised timestamp; --created_at_column='' reads the file without dates"
        raise RecordError("invalid_date", message) from None
