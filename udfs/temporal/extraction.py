"""The temporal expressions of a text, with their length in days."""

import re
from dataclasses import dataclass

from udfs.number_words import parse_number_word
from udfs.temporal import patterns

CONTEXT_LENGTH = 48
RELATIVE_POINTS = {"event": ("event", 1), "same": ("event", 0), "past": ("past", 1), "future": ("future", 1)}


@dataclass(slots=True)
class TemporalExpression:
    """`days` is None for a vague amount ("for months"), and negative for a point before its anchoring event."""

    start: int
    end: int
    temporal_type: str
    days: float | None
    anchor: str | None = None


def parse_count(word: str) -> float:
    return float(word) if word[0].isdigit() else patterns.COUNT_WORDS.get(word) or parse_number_word(word)


def parse_quantity(match: re.Match[str]) -> float | None:
    """Return the value of a QUANTITY: the midpoint of a range, and None for "a few"."""
    if match["low"]:
        return (parse_count(match["low"]) + parse_count(match["high"] or match["low"])) / 2 + 0.5 * bool(match["half"])
    word = match["word"] or match["article"]
    return parse_count(word) if word else None


def parse_repetitions(match: re.Match[str] | None) -> float:
    word = match and (match["times"] or match["count"])
    return max(parse_count(word), 1) if word else 1


def parse_frequency(text: str, window_start: int, keyword: re.Match[str]) -> TemporalExpression | None:
    match = patterns.FREQUENCY_BEFORE.search(text, window_start, keyword.start())
    if not match:
        return None
    unit_count = 2 if match["other"] else parse_quantity(match) or (None if keyword["plural"] else 1)
    if keyword["plural"] and unit_count is None and "every" not in match[0]:  # "days/weeks"
        return None
    days = unit_count and unit_count * patterns.UNIT_DAYS[keyword["unit"]] / parse_repetitions(match)
    return TemporalExpression(match.start(), keyword.end(), "frequency", days)


def parse_relative_time(text: str, window_start: int, keyword: re.Match[str]) -> TemporalExpression | None:
    """Parse "last week", "the next day", "third month" and the like."""
    match = patterns.RELATIVE_BEFORE.search(text, window_start, keyword.start())
    if keyword["plural"] or not match:
        return None
    unit_days, offsets = patterns.UNIT_DAYS[keyword["unit"]], (match.start(), keyword.end())
    if match["duration"]:
        return TemporalExpression(*offsets, "duration", unit_days)
    if match["present"]:
        return TemporalExpression(*offsets, "point", 0.0 if unit_days <= 1 else None, "past")
    if word := match["ordinal"]:
        count = int(word[:-2]) if word[0].isdigit() else patterns.ORDINALS.index(word) + 1
        return TemporalExpression(*offsets, "point", count * unit_days, "event")
    anchor, count = RELATIVE_POINTS[str(match.lastgroup)]
    return TemporalExpression(*offsets, "point", count * unit_days, anchor)


def parse_amount(text: str, window_start: int, keyword: re.Match[str]) -> TemporalExpression | None:
    """Parse "for two weeks", "after a month", "3 days ago", "20 mg a day" and the like."""
    before = patterns.QUANTITY_BEFORE.search(text, window_start, keyword.start())
    after = patterns.QUANTITY_AFTER.match(text, keyword.end())
    if not after or after["age"] or keyword["unit"] in patterns.PARTS_OF_DAY:
        return None
    count = parse_quantity(before) if before else None
    if count is None and not keyword["plural"]:
        return None
    days = None if count is None else (count + 0.5 * bool(after["half"])) * patterns.UNIT_DAYS[keyword["unit"]]
    offsets = before.start() if before else keyword.start(), after.end()
    preposition = before["preposition"] if before else None
    if after["past"] or after["future"]:
        return TemporalExpression(*offsets, "point", days, "past" if after["past"] else "future")
    if preposition in ("for", "over", "during"):
        return TemporalExpression(offsets[0], after.end("half") if after["half"] else keyword.end(), "duration", days)
    if after["later"] or preposition in ("after", "within"):
        return TemporalExpression(*offsets, "point", days, "event")
    if after["earlier"]:
        return TemporalExpression(*offsets, "point", days and -days, "event")
    if before and before["article"] and not preposition:
        if patterns.AMOUNT_BEFORE_ARTICLE.search(text, window_start, before.start()):
            return TemporalExpression(*offsets, "frequency", days)
        if keyword["unit"] in ("day", "night"):  # "what a day"
            return None
    return TemporalExpression(*offsets, "duration", days) if before else None


def parse_index(text: str, window_start: int, keyword: re.Match[str]) -> TemporalExpression | None:
    """Parse "day 4" and "week three"."""
    match = patterns.INDEX_AFTER.match(text, keyword.end())
    if not match or keyword["plural"] or keyword["unit"] not in ("day", "week", "wk", "month"):
        return None
    days = parse_count(match["index"]) * patterns.UNIT_DAYS[keyword["unit"]]
    return TemporalExpression(keyword.start(), match.end(), "point", days, "event")


def parse_expression(text: str, window_start: int, keyword: re.Match[str]) -> TemporalExpression | None:
    word = keyword[0]
    if word in patterns.RELATIVE_DAYS:
        anchor, days = patterns.RELATIVE_DAYS[word]
        return TemporalExpression(*keyword.span(), "point", days, anchor)
    if word in patterns.ADVERB_DAYS:
        match = patterns.REPETITIONS_BEFORE.search(text, window_start, keyword.start())
        days = patterns.ADVERB_DAYS[word] / parse_repetitions(match)
        return TemporalExpression((match or keyword).start(), keyword.end(), "frequency", days)
    arguments = text, window_start, keyword
    return (
        parse_frequency(*arguments)
        or parse_relative_time(*arguments)
        or parse_amount(*arguments)
        or parse_index(*arguments)
    )


def is_billing_period(text: str, window_start: int, expression: TemporalExpression) -> bool:
    """Return whether `expression` is the period of a price ("$40 a month"), which dates no event."""
    return expression.temporal_type != "point" and bool(
        patterns.PRICE_BEFORE.search(text, window_start, expression.start)
        or patterns.PRICE_AFTER.match(text, expression.end)
    )


def extract_temporal_expressions(text: str, start: int, end: int) -> list[TemporalExpression]:
    """Return the disjoint expressions in `start:end` of the lower-case `text`, in order."""
    expressions = []
    for keyword in patterns.KEYWORD.finditer(text, start, end):
        window_start = max(start, keyword.start() - CONTEXT_LENGTH)
        if keyword.start() >= start and (expression := parse_expression(text, window_start, keyword)):
            if not is_billing_period(text, window_start, expression):
                expressions.append(expression)
            start = expression.end
    return expressions
