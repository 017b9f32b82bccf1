"""The `content_status` of a post: deleted, removed, empty, written by a bot, or in another language."""

import re

from udfs.records.language import is_non_english

REMOVAL_MARKER = re.compile(
    r"\s*\\?\[ ?(deleted|removed)(?: by (?:user|reddit|moderators?)\b[^\]\n]{0,200})? ?\\?\]\s*", re.IGNORECASE
)
BOT_AUTHOR = re.compile(r"automoderator|remindmebot|sneakpeekbot|wikitextbot|totesmessenger|.+-modteam", re.IGNORECASE)
BOT_SIGNATURE = re.compile(
    r"I am a bot, and this action was performed automatically|\^\(?I(?: \^*am|'m) \^*a \^*bot\b", re.IGNORECASE
)
SIGNATURE_LENGTH = 400
# A greeting that does not open the text follows another speaker's words.
LATE_GREETING = re.compile(r".{20}\sThank you for (?:posting|your submission)")
FIRST_PERSON = re.compile(r"\b(?:I|i|[Mm]y|me)\b")


def get_removal_status(text: str) -> str | None:
    """Return "deleted" or "removed" if `text` is Reddit's marker for a text that is gone."""
    match = REMOVAL_MARKER.fullmatch(text)
    return match[1].lower() if match else None


def is_bot_author(author: str | None) -> bool:
    return bool(author and BOT_AUTHOR.fullmatch(author))


def has_bot_signature(text: str) -> bool:
    """Return whether `text` ends as a bot's comment does, and neither quotes it nor contains a person's story."""
    match = BOT_SIGNATURE.search(text, max(len(text) - SIGNATURE_LENGTH, text.rstrip().rfind("\n"), 0))
    if match is None:
        return False
    is_quoted = text[: match.start()].rpartition("\n")[2].startswith(">")
    message = text[: match.start()] + text[match.end() :]
    return not (is_quoted or FIRST_PERSON.search(message) or LATE_GREETING.search(message))


def get_content_status(text: str, removal_status: str | None, is_bot: bool) -> str:
    """Return the status. "bot" and "non_english" take precedence, because they keep a text from the model."""
    if not text.strip():
        return removal_status or "empty"
    if is_bot or has_bot_signature(text):
        return "bot"
    return "non_english" if is_non_english(text) else removal_status or "ok"
