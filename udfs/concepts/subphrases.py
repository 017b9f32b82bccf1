"""The exact stage: selection of the term that covers most of a phrase ("metformin" in "stopped taking metformin")."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from udfs.concepts.cues import BROAD_OUTCOMES, EVERYDAY_TYPES, MODIFIERS, NEGATIONS, STATE_WORDS
from udfs.concepts.normalization import Normalizer, Token, build_key
from udfs.concepts.terms import Concept, Match, Term, TermIndex

MAX_SUBPHRASE_LENGTH = 6

type Indices = tuple[int, ...]


class AmbiguousPhraseError(Exception):
    """The phrase matches terms but no single concept, so later stages must not guess one."""


class Candidate(NamedTuple):
    rank: tuple[int, ...]
    term: Term
    concept: Concept | None
    indices: Indices


@functools.lru_cache(1 << 12)
def list_subphrases(*index_lists: Indices) -> list[tuple[Indices, bool]]:
    """Return (subphrase, has_gap) for each range of each list, then for the ranges without one interior element."""
    ranges = [
        indices[start:end]
        for indices in index_lists
        for start in range(len(indices))
        for end in range(start + 1, min(start + MAX_SUBPHRASE_LENGTH, len(indices)) + 1)
    ]
    gapped_ranges = [indices[:gap] + indices[gap + 1 :] for indices in ranges for gap in range(1, len(indices) - 1)]
    contiguous = {*index_lists, *ranges}
    subphrases = dict.fromkeys([*index_lists, *ranges, *gapped_ranges])
    return [(indices, indices not in contiguous) for indices in subphrases if indices]


def join_words(tokens: Sequence[Token]) -> str:
    return " ".join(dict.fromkeys(token.word for token in tokens))


def is_single_drug(concept: Concept | None) -> bool:
    """Return whether `concept` is a drug other than one that stands for its class, such as "insulin"."""
    if concept is None or concept.concept_type != "drug":
        return False
    return concept.name.lower().removesuffix("s") != (concept.concept_class or "").lower().removesuffix("s")


class SubphraseMatcher:
    def __init__(self, index: TermIndex, normalizer: Normalizer) -> None:
        self._index = index
        self._modifiers = normalizer.stem_cues(MODIFIERS)
        self._negations = normalizer.stem_cues(NEGATIONS)
        self._broad_keys = {build_key(normalizer.stem_text(text)) for text in BROAD_OUTCOMES}
        self._state_stems = normalizer.stem_cues(STATE_WORDS)

    def is_content(self, stem: str) -> bool:
        return stem not in self._modifiers and not stem[0].isdigit()

    def match_tokens(self, tokens: Sequence[Token], span_type: str | None) -> Match | None:
        """Return the best term of `span_type` (None for either) in `tokens`.

        Raise AmbiguousPhraseError if that term has no single concept, or if the phrase names two drugs.
        """
        candidates = list(self._generate_candidates([token.stem for token in tokens], span_type))
        if not candidates:
            return None
        if any(item.term.span_type == "OUTCOME" and item.term.key not in self._broad_keys for item in candidates):
            candidates = [item for item in candidates if item.term.key not in self._broad_keys]
        best = max(candidates, key=lambda candidate: candidate.rank)
        if best.concept is None or any(
            is_single_drug(best.concept)
            and is_single_drug(other.concept)
            and other.concept != best.concept
            and set(best.indices).isdisjoint(other.indices)
            for other in candidates
        ):
            raise AmbiguousPhraseError
        return Match(best.concept, best.term, join_words([tokens[index] for index in best.indices]), "exact", 1.0)

    def _generate_candidates(self, stems: Sequence[str], span_type: str | None) -> Iterator[Candidate]:
        all_indices = tuple(range(len(stems)))
        word_indices = tuple(index for index in all_indices if not stems[index][0].isdigit())
        content_indices = tuple(index for index in word_indices if stems[index] not in self._modifiers)
        subphrases = {
            build_key([stems[index] for index in indices]): (indices, has_gap)
            for indices, has_gap in reversed(list_subphrases(all_indices, word_indices, content_indices))
        }
        content_stems = {stems[index] for index in content_indices}
        for term in self._index.find_terms(subphrases):
            indices, has_gap = subphrases[term.key]
            term_stems = term.key.split()
            is_loose = has_gap or content_stems.isdisjoint(term_stems)
            if span_type not in (None, term.span_type) or (is_loose and not term.is_curated):
                continue
            unmatched_stems = content_stems.difference(term_stems)
            if unmatched_stems and not self._allows_context(term, unmatched_stems, stems[: indices[0]], span_type):
                continue
            concept = None if term.concept_index is None else self._index.get_concept(term.concept_index)
            coverage = -len(unmatched_stems), len(term_stems), not has_gap
            precedence = term.origin, not term.is_standalone, term.span_type == "OUTCOME", is_single_drug(concept)
            yield Candidate((*coverage, *precedence, -indices[0]), term, concept, indices)

    def _allows_context(
        self, term: Term, unmatched_stems: set[str], preceding_stems: Sequence[str], span_type: str | None
    ) -> bool:
        """Return whether `term` keeps its meaning in a phrase that has further content words."""
        if term.is_standalone:
            return False
        if term.span_type == "OUTCOME":
            return self._negations.isdisjoint(preceding_stems[-2:])
        if span_type is not None or term.concept_index is None:
            return True
        # Nothing says that the phrase is a health action, and foods and activities occur in any text.
        is_clinical = self._index.get_concept(term.concept_index).concept_type not in EVERYDAY_TYPES
        return is_clinical and self._state_stems.isdisjoint(unmatched_stems)
