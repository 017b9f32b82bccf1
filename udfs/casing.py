"""Case folding that keeps offsets."""


def lower_text(text: str) -> str:
    """Return `text` in lower case with the same length. U+0130 is the only code point that `str.lower` expands."""
    return text.replace("\u0130", "i").lower()
