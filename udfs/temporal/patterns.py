"""Patterns of temporal expressions in lower-case text.

A KEYWORD is found first. Each `*_BEFORE` pattern ends where the keyword starts, and each `*_AFTER` starts at its end.
"""

import re

from udfs.number_words import NUMBER_WORD

UNIT_DAYS = {
    **dict.fromkeys(("minute", "min"), 1 / 1440),
    **dict.fromkeys(("hour", "hr"), 1 / 24),
    **dict.fromkeys(("day", "night", "morning", "evening"), 1.0),
    **dict.fromkeys(("week", "wk"), 7.0),
    "fortnight": 14.0,
    **dict.fromkeys(("month", "mo", "mth"), 30.0),
    **dict.fromkeys(("year", "yr"), 365.0),
    "decade": 3650.0,
}
PARTS_OF_DAY = ("morning", "evening")
ADVERB_DAYS = {
    **dict.fromkeys(("daily", "nightly", "everyday"), 1.0),
    **dict.fromkeys(("biweekly", "fortnightly"), 14.0),
    **dict.fromkeys(("yearly", "annually"), 365.0),
    "hourly": 1 / 24,
    "weekly": 7.0,
    "monthly": 30.0,
}
RELATIVE_DAYS = {
    "yesterday": ("past", 1.0),
    "today": ("past", 0.0),
    "tonight": ("future", 0.0),
    "tomorrow": ("future", 1.0),
}
COUNT_WORDS = {"once": 1, "twice": 2, "thrice": 3, "a": 1, "an": 1, "couple": 2, "other": 2, "half": 0.5}
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")

UNITS, ADVERBS = "|".join(UNIT_DAYS), "|".join((*ADVERB_DAYS, *RELATIVE_DAYS))
INITIALS = "".join(sorted({word[0] for word in (*UNIT_DAYS, *ADVERB_DAYS, *RELATIVE_DAYS)}))  # rejects offsets early
KEYWORD = re.compile(rf"(?=[{INITIALS}])(?<![a-z])(?:(?P<unit>{UNITS})(?P<plural>s)?|{ADVERBS})\b")
NUMBER = rf"(?:[0-9]{{1,3}}(?:\.[0-9]{{1,2}})?|{NUMBER_WORD})"
QUANTITY = (
    rf"(?:(?P<low>{NUMBER})(?:(?: ?[-–] ?| to | or )(?P<high>{NUMBER}))?(?P<half> and a half| 1/2|½)?\+?(?:[ -]?ish)?"
    r"|(?:a )?(?P<word>couple|half)(?: of| an?)?|(?P<article>an?)|(?:a )?(?:few|several|many|some))"
)
START = r"(?<![\w.$])(?=\w)"
APPROXIMATOR = (
    r"(?:(?:about|around|almost|nearly|over|under|only|just|roughly|like|maybe|approximately|approx|another|at least"
    r"|less than|more than|a good|the|first|past|last|next) |~ ?)"
)
REPETITIONS = rf"(?:(?P<times>once|twice|thrice)|(?P<count>{NUMBER})(?:(?:-| to | or ){NUMBER})? ?(?:x|×|times?))"
REPETITIONS_BEFORE = re.compile(rf"{START}{REPETITIONS} ?$")
FREQUENCY_BEFORE = re.compile(
    rf"{START}(?:{REPETITIONS} ?(?:an? |per |each |every |/ ?)?|(?:every|each) (?:single )?|per )"
    rf"(?:(?P<other>other) |(?<=every ){QUANTITY} ?)?$|/ ?$"
)
# "20 mg a day" and "two pills a week", as opposed to "for a day".
AMOUNT_BEFORE_ARTICLE = re.compile(
    rf"(?:[0-9][a-z]{{0,5}}|\b{NUMBER_WORD})(?: (?!(?:for|in|about|and)\b)[a-z]+){{0,2}} $"
)
# A price next to a frequency or a duration: "$40 a month", "costs 40 per month", "monthly copay".
PRICE_BEFORE = re.compile(
    rf"(?:(?:[$£€] ?|\b(?:costs?|costing|pays?|paying|paid|copay)(?: me| us| is)? {APPROXIMATOR}{{0,2}})"
    r"[0-9][0-9,.–-]*k?|[0-9] ?[$£€]|(?<![a-z])(?:dollars?|bucks|euros?|quid|usd|cad|aud|gbp|eur))"
    r"(?:\+|-?ish| or so| out of pocket| copay)? ?$"
)
PRICE_AFTER = re.compile(
    r" (?:cost|price|co-?pay|fee|payment|premium|bill|subscription)s?\b(?! (?:me|us|about|[$£€0-9]))"
)
QUANTITY_BEFORE = re.compile(
    rf"{START}(?:(?P<preposition>after|within|for|in|over|during) {APPROXIMATOR}{{0,3}})?"
    rf"(?:{QUANTITY}(?: (?:more|full|whole|straight|long|short))?[ -]?)?$"
)
QUANTITY_AFTER = re.compile(
    r"(?P<half> and a half)?(?: or so)?(?:[ -](?:(?P<past>ago|back\b(?! (?:on|to|in|at)\b))|(?P<future>from now)"
    r"|(?P<later>later|after(?:wards?)?|into|post|in(?= ?(?:[,.!?;]|$|(?:and|i|now|but|my|it)\b)))"
    r"|(?P<earlier>before|prior|earlier)|(?P<age>old|young|of age|pregnant))\b)?"
)
RELATIVE_BEFORE = re.compile(
    rf"\b(?:(?P<duration>(?:the|this) (?:last|past)|for the first|all)"
    r"|(?P<event>(?:the|that) (?:very )?(?:next|following))"
    rf"|(?P<same>(?:the|that) same)|(?P<past>last)|(?P<future>next)|(?P<present>this)"
    rf"|(?P<ordinal>{'|'.join(ORDINALS)}|[0-9]{{1,2}}(?:st|nd|rd|th))) $"
)
INDEX_AFTER = re.compile(rf" #?(?P<index>[0-9]{{1,3}}|{NUMBER_WORD})\b(?![.,:][0-9]| ?(?:mg|lb|kg|unit|time|[ap]m\b))")
