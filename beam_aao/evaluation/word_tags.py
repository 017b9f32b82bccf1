"""Spans as BIO tags over words and punctuation marks, independent of any encoder's tokenizer."""

import re
from collections.abc import Sequence

from beam_aao.evaluation.alignment import find_overlapping_indices
from udfs.annotations import Annotation, Segment

WORD = re.compile(r"\w+|\S")


def find_words(text: str) -> list[re.Match[str]]:
    return list(WORD.finditer(text))


def tag_words(words: Sequence[re.Match[str]], annotation: Annotation) -> list[str]:
    ranges = [Segment(*word.span()) for word in words]
    tags = ["O"] * len(words)
    for span in annotation.spans:
        for position, index in enumerate(find_overlapping_indices(span, ranges)):
            tags[index] = f"{'I' if position else 'B'}-{span.span_type}"
    return tags
