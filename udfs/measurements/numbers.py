"""The numbers of a text that may be clinical values, each with the unit that is written after it."""

import re
from dataclasses import dataclass

from udfs.number_words import NUMBER_WORD, parse_number_word

UNIT_PATTERNS = {
    "mg/dL": r"mg ?(?:/|per )? ?dl",
    "mmol/mol": r"mmol ?/ ?mol",
    "mmol/L": r"mmol ?/ ?l",
    "mmol": r"mmols?",
    "mmHg": r"mm ?hg",
    "%": r"%|per ?cent",
    "mg": r"mg(?:m|r|['’]?s)?|mil{1,2}igrams?",
    "mcg": r"mcgs?|[uµμ]g|micrograms?",
    "g": r"g|gms?|grams?",
    "mL": r"mls?|cc|millilit(?:er|re)s?",
    "IU": r"i\.?us?|ui",
    "units": r"u|units?",
    "lb": r"lbs?|ibs?|pounds?|pds|#",
    "kg": r"kgs?|kilos?|kilograms?",
    "st": r"st|stones?",
}
UNIT_NAMES = tuple(UNIT_PATTERNS)
UNIT_GROUPS = "|".join(f"({pattern})" for pattern in UNIT_PATTERNS.values())
UNIT = re.compile(rf"(?:\+|-?ish)?[^\S\n]?-? ?(?:(?:more|extra|whole) )?(?:{UNIT_GROUPS})(?![a-wyz])")
DIGITS = re.compile(
    r"""(?=[0-9.])(?:
      (?:(?<![\w.])|(?<=[a-z])(?=\.(?:25|50?|75)(?![0-9])))\.[0-9]{1,3}     # ".25", but not the end of "...5"
    | (?:(?<!\w)|(?<=x)|(?<=\b[schgl]w)|(?<=[a-z]{4})(?=[0-9.]{1,6}mg))     # not within "a1c" or "b12"
      (?: (?P<whole>[0-9]{1,2}[ ])?(?P<fraction>1/[24]|3/4)(?=[ ]?(?:mg|lb|pound|unit|kg|ml))
        | (?P<grouped>[1-9][0-9]{0,2},[0-9]{3})(?!,[0-9])
        | 0,[0-9]{1,3} | (?<![0-9],)[0-9]{1,3},[0-9](?!,[0-9])              # decimal comma
        | [0-9]{1,6}(?:\.[0-9]{1,3})?(?P<thousands>k\b)? )
    )(?![0-9])""",
    re.VERBOSE,
)
WORD_UNIT = re.compile(r"pounds?|lbs?|stones?|kilos?|kgs?|units?|milligrams?|mgs?")
WORDS_BEFORE_UNIT = re.compile(rf"\b(?:(?P<half>half an?)|an?|(?P<word>{NUMBER_WORD}))(?= (?:more )?$)")
# Prices, times of day, dates, heights and ordinals.
EXCLUDED_BEFORE = re.compile(r"(?:[$£€] ?|[0-9]:|[0-9]['’] ?|\b[0-9]{1,2}/[0-9]{1,2}/|\btype ?|\bglp-|\bcovid-)$")
EXCLUDED_AFTER = re.compile(
    r"""[ ]?[$£€](?![ ]?[0-9]) | :[0-9] | ['’][ ]?[0-9] | /[0-9]{1,2}/(?:19|20)?[0-9]{2}\b | (?:nd|rd|th)\b
    | (?:[ ]?(?:-|to|or)[ ]?[0-9]{1,4}(?=[ ]?(?:times|cal|min|hour)))?
      [ -]?(?:years?|yrs?|y/?o|months?|weeks?|wks?|days?|hours?|hrs?|minutes?|mins?|times|dollars|bucks|calories
             |k?cals?|carbs|steps|miles|bpm|cm|[ap]m(?![a-z]))\b""",
    re.VERBOSE,
)
RATING = re.compile(r" ?(?:/|out of) ?10(?![0-9]|\.[0-9]| ?(?:mg|lb|kg|unit))")
PRESSURE_SEPARATOR = re.compile(r"(?:['’]?s|ish)? ?(?:[/\\]|over) ?")
STONE_SEPARATOR = re.compile(r" ?(?:st|stones?)\.? ?(?:and )?")
STONE_CONTINUATION = re.compile(r"stone|st ?[0-9]{1,2} ?(?:lb|pound)")
POUNDS_PER_STONE = 14


@dataclass(slots=True)
class Number:
    """`diastolic_value` is set where this number and the next could be a blood pressure."""

    start: int
    end: int
    value: float
    unit: str | None = None
    unit_end: int = 0
    is_excluded: bool = False
    diastolic_value: float | None = None


def parse_digits(match: re.Match[str]) -> float:
    if match["fraction"]:
        numerator, denominator = match["fraction"].split("/")
        return int(match["whole"] or 0) + int(numerator) / int(denominator)
    if match["thousands"]:
        return 1000 * float(match[0].removesuffix("k"))
    return float(match[0].replace(",", "" if match["grouped"] else "."))


def find_word_numbers(text: str) -> list[Number]:
    """Return the numbers in words, which count only before a unit: "ten pounds", "half a milligram"."""
    numbers = []
    for unit in WORD_UNIT.finditer(text):
        start = unit.start()
        if text[start - 2 : start - 1].isalpha() and (
            match := WORDS_BEFORE_UNIT.search(text, max(start - 20, 0), start)
        ):
            value = parse_number_word(match["word"]) if match["word"] else 0.5 if match["half"] else 1
            if UNIT.match(text, match.end()):
                numbers.append(Number(match.start(), match.end(), float(value)))
    return numbers


def is_ordinal(text: str, number: Number) -> bool:
    """Return whether `number` is the "21st" of a date rather than a weight in stones."""
    if number.value not in (1, 21, 31) or not text.startswith("st", number.end):
        return False
    return not STONE_CONTINUATION.match(text, number.end)


def annotate_number(text: str, number: Number) -> None:
    """Set the unit of `number`, and whether it is a price, date, age, rating or the like."""
    start, end = number.start, number.end
    number.unit_end = end
    if (unit := UNIT.match(text, end)) and unit.lastindex and not is_ordinal(text, number):
        number.unit, number.unit_end = UNIT_NAMES[unit.lastindex - 1], unit.end()
    else:
        is_rating = number.value <= 10 and RATING.match(text, end)
        number.is_excluded = bool(
            is_rating
            or unit
            or EXCLUDED_AFTER.match(text, end)
            or EXCLUDED_BEFORE.search(text, max(start - 7, 0), start)
        )


def find_numbers(text: str) -> list[Number]:
    """Return the numbers of the lower-case `text` in order. "12 st 7 lb" is one number, in stones."""
    found = [Number(match.start(), match.end(), parse_digits(match)) for match in DIGITS.finditer(text)]
    numbers: list[Number] = []
    for number in sorted(found + find_word_numbers(text), key=lambda number: number.start):
        annotate_number(text, number)
        if numbers and not number.is_excluded:
            previous = numbers[-1]
            gap = text, previous.end, number.start
            is_remainder = number.unit in ("lb", None) and number.value < POUNDS_PER_STONE
            if previous.unit == "st" and is_remainder and STONE_SEPARATOR.fullmatch(*gap):
                previous.value = round(previous.value + number.value / POUNDS_PER_STONE, 2)
                previous.end = previous.unit_end = number.unit_end
                continue
            is_pressure = 60 <= previous.value <= 300 and 25 <= number.value <= min(previous.value - 10, 200)
            if is_pressure and number.unit in ("mmHg", None) and PRESSURE_SEPARATOR.fullmatch(*gap):
                previous.diastolic_value = number.value
        numbers.append(number)
    return numbers
