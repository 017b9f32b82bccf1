"""Replacement of author names, handles, e-mail addresses and phone numbers.

The placeholders have the form of what they replace, so masking a text twice changes nothing.
"""

import hmac
import re
from collections.abc import Collection

HANDLE_PLACEHOLDER = "someone"
EMAIL_PLACEHOLDER = "someone@example.com"
PHONE_PLACEHOLDER = "555-555-0100"
AUTHOR_HASH_LENGTH = 20
MIN_NAME_LENGTH = 6
ANONYMOUS_AUTHORS = frozenset({"[removed]", "deleted", "anonymous", "guest", "unknown"})

EMAIL = re.compile(r"(?<![\w.+%\\-])[\w.+%\\-]++@(?:[^\W_][\w-]{0,62}+\.){1,8}[A-Za-z]{2,24}+(?!\w)")
# In "10 units @bedtime" the sign means "at".
AT_WORDS = "bed|bedtime|breakfast|dinner|home|least|lunch|midnight|morning|night|noon|once|school|the|times|work"
AT_HANDLE = re.compile(rf"(?<![\w@])@(?!(?i:{AT_WORDS})\b)[^\W\d](?:\\?\w|[.-](?=\w)){{2,}}+")
# In "10 u/day" the letter means "units".
UNIT_DENOMINATORS = (
    "day|days|daily|hour|hours|hrs|week|meal|night|dose|carb|carbs|min|mmol|kilo|[0-9]{1,3}(?:g|gm|grams|carbs)"
)
REDDIT_HANDLE = re.compile(
    rf"((?<![^\W_])u/(?!(?:{UNIT_DENOMINATORS})(?![\w-]))|reddit\.com/user/|(?<!\w)/user/|(?<!\w)r/u_)"
    r"(?:\\?[A-Za-z0-9_-]){3,}+",
    re.IGNORECASE,
)
PROFILE_COMMUNITY = re.compile(r"\Au[_/].+")
DISTINCTIVE_NAME = re.compile(r"[A-Za-z]\d|\d[A-Za-z]|_|[a-z]-?[A-Z]")
NAME_TOKEN = re.compile(r"(?:\\?[\w-]|\.(?=\w))++")
PHONE_DIGITS = re.compile(r"\d(?:[ ().-]{0,2}\d){6}")
PHONE_CUES = r"call|phone|tel|telephone|text|whatsapp|cell|mobile|contact|reach|fax"
PHONE = re.compile(
    rf"""
    (?P<cue>\b(?:{PHONE_CUES})(?:\ (?:me|us|him|her|at|on|is|no|number))*+[ .:\#]{{1,4}})
        (?:[2-9]\d\d[-.]\d{{4}}|\d{{7,13}}|\d{{5}}\ \d{{5}}|\d{{3}}[-. ]\d{{3}}[-. ]\d{{4}})(?![-.]?\d)
    | (?<![\w/=+%])(?:
        \+[1-9](?:[ -]?(?:\(\d{{1,4}}\)|\d)){{9,14}}
        | \+[1-9]\d{{0,2}}(?:\.\d{{2,4}}){{3,5}}
        | (?<!\d\.)(?:\([2-9]\d\d\)[ -]?|[2-9]\d\d[-. ])\d{{3}}[-. ]\d{{4}}
        | (?<=\b1\.)[2-9]\d\d\.\d{{3}}\.\d{{4}}
        | (?<![.\#-])1?[2-9]\d\d-?[2-9]\d\d-?\d{{4}}
        | (?<![.:,-])(?:\(?0[1-9]\d{{0,3}}\)?[ -]\d{{3,4}}[ -]?\d{{3,4}}(?<=[\d ()-]{{11}})|07\d{{9}})
        | 0[1-9](?:[ .]\d\d){{4}}
    )(?![\w/]|\ ?(?:mg|mcg|iu|ml|units?|k?cals?|calories|steps)\b)
    """,
    re.VERBOSE | re.IGNORECASE,
)
DIGIT_GROUP = re.compile(r"\d+")


def hash_author(author: str | None, author_key: bytes) -> str | None:
    """Return the keyed hash of the case-folded name, or None for an unknown author."""
    name = (author or "").casefold().removeprefix("/").removeprefix("u/")
    if not name or name in ANONYMOUS_AUTHORS:
        return None
    return hmac.digest(author_key, name.encode(), "sha256").hex()[:AUTHOR_HASH_LENGTH]


def replace_phone_number(match: re.Match[str]) -> str:
    groups = DIGIT_GROUP.findall(match[0])
    is_dose_series = len(groups) > 1 and all(group[0] != "0" and int(group) % 25 == 0 for group in groups)
    return (
        match[0] if is_dose_series or match[0].endswith(PHONE_PLACEHOLDER) else (match["cue"] or "") + PHONE_PLACEHOLDER
    )


def mask_names(text: str, names: Collection[str | None]) -> str:
    """Mask each of the authors' `names` that cannot be an ordinary word."""

    def replace_name(match: re.Match[str]) -> str:
        token = match[0].replace("\\", "")
        is_name = token in names and len(token) >= MIN_NAME_LENGTH and DISTINCTIVE_NAME.search(token)
        return HANDLE_PLACEHOLDER if is_name else match[0]

    return NAME_TOKEN.sub(replace_name, text)


def mask_text(text: str, author: str | None = None) -> str:
    if "@" in text:
        text = AT_HANDLE.sub(f"@{HANDLE_PLACEHOLDER}", EMAIL.sub(EMAIL_PLACEHOLDER, text))
    if "/" in text:
        text = REDDIT_HANDLE.sub(rf"\1{HANDLE_PLACEHOLDER}", text)
    if PHONE_DIGITS.search(text):
        text = PHONE.sub(replace_phone_number, text)
    return mask_names(text, (author,)) if author and author in text else text


def mask_community(community: str | None) -> str | None:
    """Mask the community of a post on a Reddit profile page, which is named after its owner."""
    return community and PROFILE_COMMUNITY.sub(f"u_{HANDLE_PLACEHOLDER}", community)
