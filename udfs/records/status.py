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


def get_removal_status(text: str) -> str | None:
    """Return "deleted" or "removed" if `text` is Reddit's marker for a text that is gone."""
    match = REMOVAL_MARKER.fullmatch(text)
    return match[1].lower() if match else None


def is_bot_author(author: str | None) -> bool:
    return bool(author and BOT_AUTHOR.fullmatch(author))


def has_bot_signature(text: str) -> bool:
    last_line = text.rstrip().rpartition("\n")[2]
    return not last_line.startswith(">") and bool(BOT_SIGNATURE.search(last_line[-SIGNATURE_LENGTH:]))


def get_content_status(text: str, removal_status: str | None, is_bot: bool) -> str:
    """Return the status. "bot" and "non_english" take precedence, because they keep a text from the model."""
    if not text.strip():
        return removal_status or "empty"
    if is_bot or has_bot_signature(text):
        return "bot"
    return "non_english" if is_non_english(text) else removal_status or "ok"
