"""Texts as words, tokens and encoder windows.

Tags are predicted for words, which do not depend on the tokenizer. A teacher's probabilities therefore apply to a
student with another vocabulary, and a span never ends inside a word.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from tokenizers import Tokenizer

from udfs.sentences import split_sentences

WORD = re.compile(r"\w+|\S")


@dataclass(frozen=True)
class WindowOptions:
    """`size` is the maximum token count of a window, and includes special tokens and `overlap` tokens of context."""

    size: int = 256
    overlap: int = 16
    is_per_sentence: bool = False


@dataclass(slots=True)
class Window:
    """Encoder input. The states of `input_ids[start:end]` are kept; the other tokens are context."""

    input_ids: np.ndarray
    start: int
    end: int


@dataclass(slots=True)
class EncodedText:
    """Each array has one half-open range a row, in code points (`*_offsets`), tokens or words."""

    word_offsets: np.ndarray
    word_tokens: np.ndarray
    sentence_offsets: np.ndarray
    sentence_words: np.ndarray
    sentence_tokens: np.ndarray
    windows: list[Window]
    token_count: int


def create_range_array(ranges: Sequence[tuple[int, int]]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(ranges), np.int64, 2 * len(ranges)).reshape(-1, 2)


def find_words(text: str) -> np.ndarray:
    return create_range_array([match.span() for match in WORD.finditer(text)])


def map_ranges(ranges: np.ndarray, item_offsets: np.ndarray) -> np.ndarray:
    """Return, for each range of code points, the non-empty range of indices of the items that it overlaps."""
    starts = np.minimum(item_offsets[:, 1].searchsorted(ranges[:, 0], "right"), len(item_offsets) - 1)
    return np.stack([starts, np.maximum(item_offsets[:, 0].searchsorted(ranges[:, 1]), starts + 1)], 1)


def plan_windows(sentence_starts: np.ndarray, token_count: int, capacity: int) -> list[int]:
    """Return the end of each window. Windows have similar sizes, and cut only a sentence longer than `capacity`."""
    ends, start = [], 0
    while token_count - start > capacity:
        remaining_count = token_count - start
        target = start + remaining_count / math.ceil(remaining_count / capacity)
        first, last = sentence_starts.searchsorted([start, start + capacity], "right")
        candidates = sentence_starts[first:last]
        start = int(candidates[np.abs(candidates - target).argmin()] if len(candidates) else math.ceil(target))
        ends.append(start)
    return [*ends, token_count]


class TextEncoder:
    def __init__(self, tokenizer: Tokenizer, options: WindowOptions) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a post is text
        probe = tokenizer.encode("a")
        first = probe.special_tokens_mask.index(0)
        last = first + probe.special_tokens_mask.count(0)
        self.prefix_ids, self.placeholder_ids, self.suffix_ids = (
            probe.ids[:first],
            probe.ids[first:last],
            probe.ids[last:],
        )
        self.tokenizer, self.options = tokenizer, options

    def encode(self, text: str, sentences: Sequence[tuple[int, int]] | None = None) -> EncodedText:
        """Encode `text`, which must not be blank. `sentences` replaces the sentence splitter's result."""
        # The batch call releases the GIL.
        encoding = self.tokenizer.encode_batch([text], add_special_tokens=False)[0]
        # A text of characters that the tokenizer drops still needs one token state.
        token_ids = encoding.ids or self.placeholder_ids[:1]
        token_offsets = create_range_array(encoding.offsets or [(0, len(text))])
        word_offsets = find_words(text)
        sentence_offsets = create_range_array(sentences or split_sentences(text))
        sentence_tokens = map_ranges(sentence_offsets, token_offsets)
        return EncodedText(
            word_offsets=word_offsets,
            word_tokens=map_ranges(word_offsets, token_offsets),
            sentence_offsets=sentence_offsets,
            sentence_words=map_ranges(sentence_offsets, word_offsets),
            sentence_tokens=sentence_tokens,
            windows=self.build_windows(token_ids, sentence_tokens[:, 0]),
            token_count=len(token_ids),
        )

    def build_windows(self, token_ids: list[int], sentence_starts: np.ndarray) -> list[Window]:
        prefix_length, options = len(self.prefix_ids), self.options
        capacity = options.size - options.overlap - prefix_length - len(self.suffix_ids)
        ends = plan_windows(sentence_starts, len(token_ids), capacity)
        if options.is_per_sentence:
            ends = sorted({*ends, *sentence_starts.tolist()} - {0})
        windows = []
        for start, end in zip([0, *ends], ends, strict=False):
            overlap = min(start, options.overlap)
            input_ids = np.array([*self.prefix_ids, *token_ids[start - overlap : end], *self.suffix_ids])
            windows.append(Window(input_ids, prefix_length + overlap, prefix_length + overlap + end - start))
        return windows
