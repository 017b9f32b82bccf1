"""Whether a value is an actual one, a difference, or a goal or other hypothetical value."""

import re

APPROXIMATOR = (
    r"(?:about|around|almost|nearly|over|roughly|approx\.?|approximately|like|maybe|only|just|another|under|a total of"
    r"|at least|more than|close to|an extra|a good|a whole|the|those|that|last|first|same|~) ?"
)
RANGE_START = r"(?:[0-9.]{1,6} ?(?:-|to|or) ?)"
CHANGE_VERB = (
    r"los[te]s?|losing|loose|(?:re)?gain(?:ed|ing|s)?(?: back)?|drop(?:ped|s|ping)?|shed|put (?:back )?on|rose|rises?"
    r"|fell|jumped|(?:raise|lower|increase|decrease)(?:[sd]|ed)(?: me| it)?"
)
CHANGE_NOUN = r"loss|gain|drop|rise|jump|increase|decrease|difference|improvement|reduction|swing|variation|deviation"
CHANGE_BEFORE = re.compile(
    rf"(?:\b(?:{CHANGE_VERB}|down|up|by|(?:{CHANGE_NOUN}) of|factor (?:is|of)) |(?<![\w.] )(?<![\w.])[-+])"
    rf"(?:{APPROXIMATOR}){{0,3}}{RANGE_START}?$"
)
# "Put on 300 mg" and "increased 10 mg to 20 mg" state doses.
DOSE_CHANGE_BEFORE = re.compile(rf"\bby (?:{APPROXIMATOR}){{0,3}}{RANGE_START}?$")
# "Woke up 140" and "ended up 250" state readings.
PHRASAL_VERB = re.compile(rf"\b(?:w[ao]k(?:e|es|ing)|end(?:ed|s)?) up (?:{APPROXIMATOR}){{0,3}}$")
CHANGE_AFTER = re.compile(
    r"(?: ?(?:-|to|or) ?[0-9.]{1,6}(?: ?(?:lbs?|pounds|kgs?|mmol(?:/l)?|mg/dl))?)?[ -]?"
    r"(?:points?|pts|(?:down|up)(?! (?:from|to))|lost|gone|gained|lighter|heavier|higher|lower|less|overweight|to go"
    rf"|to lose|(?:weight )?(?:{CHANGE_NOUN}))\b"
)
# Below these standard values a number is a difference, unless it is a child's weight.
MIN_ABSOLUTE_VALUES = {"glucose": 1.0, "a1c": 3.0, "weight": 30.0}
BODY_WEIGHT_CUE = re.compile(r"\b(?:weigh(?:s|ed|ing)?|baby|born|birth|toddler|son|daughter)\b")
CLAUSE_START = re.compile(
    r"(?s:.*)(?:[.!?;](?![0-9])|[,\n]|\b(?:but|and (?:i|my|it|now)|because|so|now|currently|yet)\b)"
)
# These hold whatever the model says of the surrounding event.
GOAL_BEFORE = re.compile(
    r"\b(?:(?<!\bas )if|unless|in case|u?gw|(?<!reached my )(?<!hit my )(?<!met my )(?:goals?|targets?)"
    r"|aim(?:ing|s)?|threshold|cut-?off|ideal(?:ly)?|defined as"
    r"|(?:want|wants|hope|hoping|trying|like|need|needs) (?:\w+ ){0,3}to (?:be|get|stay|keep|reach|hit)|should|supposed"
    r"|(?:afraid|scared|terrified) (?:of|that|it))\b[^0-9]{0,45}"
    r"(?:[0-9./]{1,7} ?(?:-|to|or|and) ?(?:\w+ )?)?$"
)
GOAL_AFTER = re.compile(
    r"[^,.!?;\n]{0,12}?\b(?:(?:is|as) (?:my|the|a|an) (?:goal|target|cut-?off|threshold|emergency|crisis)"
    r"|(?:is|are) considered|would (?:be|mean)|counts as)\b"
)
# These hold unless the value lies within an affirmed event.
GENERAL_BEFORE = re.compile(
    r"\b(?:you|your|anything|anyone|someone|people|normal(?: range)? is|considered|would|could|might|can|want|wants"
    r"|hope|never|keep|recommend\w*)\b"
)
CONTEXT_LENGTH = 80


def is_stated_change(text: str, start: int, end: int, measurement_type: str) -> bool:
    """Return whether the lower-case `text` words the value at `start:end` as a difference: "down 40 points"."""
    window = text, max(start - CONTEXT_LENGTH // 2, 0), start
    if measurement_type in ("dose", "bp"):
        return bool(DOSE_CHANGE_BEFORE.search(*window))
    return bool(CHANGE_AFTER.match(text, end) or (CHANGE_BEFORE.search(*window) and not PHRASAL_VERB.search(*window)))


def is_below_absolute_range(text: str, start: int, measurement_type: str, standard_value: float) -> bool:
    """Return whether the value at `start` is too small to be anything but a difference."""
    if standard_value >= MIN_ABSOLUTE_VALUES.get(measurement_type, 0):
        return False
    window = text, max(start - CONTEXT_LENGTH // 2, 0), start + CONTEXT_LENGTH // 4
    return not (measurement_type == "weight" and BODY_WEIGHT_CUE.search(*window))


def find_clause_start(text: str, offset: int) -> int:
    window_start = max(offset - CONTEXT_LENGTH, 0)
    match = CLAUSE_START.match(text, window_start, offset)
    return match.end() if match else window_start


def is_goal(text: str, start: int, end: int) -> bool:
    """Return whether the value at `start:end` of the lower-case `text` is a goal, a threshold or a condition."""
    return bool(GOAL_AFTER.match(text, end) or GOAL_BEFORE.search(text, find_clause_start(text, start), start))


def is_general(text: str, start: int) -> bool:
    """Return whether the clause before `start` in the lower-case `text` is advice, a wish or a general claim."""
    return bool(GENERAL_BEFORE.search(text, find_clause_start(text, start), start))
