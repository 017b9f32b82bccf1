"""The fuzzy stage: spelling correction of words that are neither English nor part of a term."""

import functools
import itertools

from rapidfuzz import process
from rapidfuzz.distance import OSA

from udfs.concepts.cues import CONTRASTING_AFFIXES, SIMILAR_INITIALS
from udfs.concepts.terms import TermIndex

MIN_WORD_LENGTH = 5
MAX_WORD_LENGTH = 30


def get_max_distance(word: str, is_curated: bool) -> int:
    """Return the permitted edit distance. It is lower for the dense long tail of names that were not curated."""
    if is_curated:
        return 1 if len(word) < 8 else 2
    return 0 if len(word) < 8 else 1


def has_contrasting_affix(word: str, candidate: str) -> bool:
    """Return whether the words differ in an affix that changes the meaning, such as hypo- and hyper-."""
    for pattern in CONTRASTING_AFFIXES:
        first, second = pattern.search(word), pattern.search(candidate)
        if first and second and first[0] != second[0]:
            return True
    return False


class SpellingCorrector:
    def __init__(self, index: TermIndex) -> None:
        self._index = index
        self._list_words = functools.cache(index.list_words)
        self.list_corrections = functools.lru_cache(1 << 16)(self._list_corrections)

    def _list_corrections(self, word: str) -> tuple[str, ...]:
        """Return all indexed words at the least edit distance from `word`; none if it needs or has no correction."""
        if not (MIN_WORD_LENGTH <= len(word) <= MAX_WORD_LENGTH and word.isalpha()) or self._index.has_word(word):
            return ()
        distances = {}
        for is_curated, initial in itertools.product((True, False), SIMILAR_INITIALS.get(word[0], word[0])):
            max_distance = get_max_distance(word, is_curated)
            for length in range(len(word) - max_distance, len(word) + max_distance + 1) if max_distance else ():
                choices = self._list_words(initial, length, is_curated)
                for choice, distance, _ in process.extract(
                    word, choices, scorer=OSA.distance, score_cutoff=max_distance
                ):
                    if not has_contrasting_affix(word, choice):
                        distances[choice] = distance
        min_distance = min(distances.values(), default=0)
        return tuple(sorted(choice for choice, distance in distances.items() if distance == min_distance))
