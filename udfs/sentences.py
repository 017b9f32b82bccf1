"""Sentence boundaries in forum text."""

import re

ABBREVIATIONS = ("dr", "drs", "mr", "mrs", "vs", "e.g", "i.e", "approx", "prof")
NOT_AFTER_ABBREVIATION = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in ABBREVIATIONS)
CLOSERS = r"[\"'”’)\]*]{0,3}"
# A line break, or terminal punctuation before white space. An ellipsis before a lower-case word is a pause.
BOUNDARY = re.compile(
    rf"[.!?…\n\r](?:(?<=[\n\r])|(?i:{NOT_AFTER_ABBREVIATION})(?!(?:(?<=\.\.)|(?<=…)) [a-z]){CLOSERS}(?=\s))"
)
LETTER = re.compile(r"[^\W\d_]")
ALPHANUMERIC = re.compile(r"[^\W_]")


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Return the half-open offsets of the sentences, which together cover all of `text` but white space.

    A list number joins the next sentence of its line, and a fragment of symbols alone joins the previous one.
    """
    sentences: list[tuple[int, int]] = []
    start = previous_end = 0
    for end in (*(match.end() for match in BOUNDARY.finditer(text)), len(text)):
        is_line_end = end == len(text) or text[end - 1] in "\n\r"
        if is_line_end or LETTER.search(text, previous_end, end):
            fragment = text[start:end]
            if stripped := fragment.strip():
                first = end - len(fragment.lstrip())
                last = first + len(stripped)
                if sentences and not ALPHANUMERIC.search(stripped):
                    first = sentences.pop()[0]
                sentences.append((first, last))
            start = end
        previous_end = end
    return sentences
