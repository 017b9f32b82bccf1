"""Sentence boundaries in forum text."""

import re

ABBREVIATIONS = ("dr", "drs", "mr", "mrs", "ms", "vs", "e.g", "i.e", "approx", "prof")
NOT_AFTER_ABBREVIATION = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in ABBREVIATIONS)
# A line break, or the white space after terminal punctuation and any closing quote or bracket.
BOUNDARY = re.compile(rf"(?:[!?]|\.(?i:{NOT_AFTER_ABBREVIATION}))[\"'”’)\]]{{0,3}}(?=\s)|[\n\r]")
LETTER = re.compile(r"[^\W\d_]")


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Return the half-open offsets of the sentences, which together cover all of `text` but white space.

    A fragment without a letter, such as a list number, joins the next sentence of its line.
    """
    sentences = []
    start = previous_end = 0
    for end in (*(match.end() for match in BOUNDARY.finditer(text)), len(text)):
        is_line_end = end == len(text) or text[end - 1] in "\n\r"
        if is_line_end or LETTER.search(text, previous_end, end):
            fragment = text[start:end]
            if stripped := fragment.strip():
                first = start + len(fragment) - len(fragment.lstrip())
                sentences.append((first, first + len(stripped)))
            start = end
        previous_end = end
    return sentences
