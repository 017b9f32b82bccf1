"""The exact stage: selection of the term that covers most of a phrase ("metformin" in "stopped taking metformin")."""

from collections.abc import Iterator, Sequence

from udfs.concepts.cues import MODIFIERS, NEGATIONS, STATE_WORDS
from udfs.concepts.normalization import Normalizer, Token, build_key
from udfs.concepts.terms import Concept, Match, Term, TermIndex

MAX_SUBPHRASE_LENGTH = 6

type Indices = tuple[int, ...]


def generate_subphrases(indices: Indices) -> Iterator[tuple[Indices, bool]]:
    """Yield (subphrase, has_gap): each contiguous range of `indices`, also with one interior element omitted."""
    for start in range(len(indices)):
        for end in range(start + 1, min(start + MAX_SUBPHRASE_LENGTH, len(indices)) + 1):
            yield indices[start:end], False
            for gap in range(start + 1, end - 1):
                yield indices[start:gap] + indices[gap + 1 : end], True


def join_words(tokens: Sequence[Token]) -> str:
    return " ".join(dict.fromkeys(token.word for token in tokens))


def is_class(concept: Concept) -> bool:
    """Return whether `concept` stands for its whole class, as "insulin" does beside "Lantus"."""
    return concept.concept_class is not None and concept.concept_class.lower().removesuffix("s") == (
        concept.name.lower().removesuffix("s")
    )


class SubphraseMatcher:
    def __init__(self, index: TermIndex, normalizer: Normalizer) -> None:
        self._index = index
        self._modifiers, self._negations, self._state_stems = (
            frozenset(stem for word in words for stem in normalizer.stem_text(word))
            for words in (MODIFIERS, NEGATIONS, STATE_WORDS)
        )

    def is_content(self, stem: str) -> bool:
        return stem not in self._modifiers and not stem[0].isdigit()

    def match_tokens(self, tokens: Sequence[Token], span_type: str | None) -> Match | None:
        """Return the best term of `span_type` (None for either) in `tokens`, or None if there is none or a tie."""
        stems = [token.stem for token in tokens]
        all_indices = tuple(range(len(stems)))
        content_indices = tuple(index for index in all_indices if self.is_content(stems[index]))
        subphrases = {build_key(stems): (all_indices, False)}
        for indices in dict.fromkeys((all_indices, content_indices)):
            for subphrase, has_gap in generate_subphrases(indices):
                key = build_key([stems[index] for index in subphrase])
                if key not in subphrases or subphrases[key][1] > has_gap:
                    subphrases[key] = subphrase, has_gap
        content_stems = {stems[index] for index in content_indices}
        candidates = []
        for term in self._index.find_terms(subphrases):
            indices, has_gap = subphrases[term.key]
            term_stems = term.key.split()
            unmatched_stems = content_stems.difference(term_stems)
            if (
                span_type in (None, term.span_type)
                and (term.is_curated or not (has_gap or content_stems.isdisjoint(term_stems)))
                and (not unmatched_stems or self._allows_context(term, unmatched_stems, stems[: indices[0]], span_type))
            ):
                is_specific = term.concept_index is None or not is_class(self._index.get_concept(term.concept_index))
                rank = (-len(unmatched_stems), len(term_stems), not has_gap, term.origin, is_specific)
                candidates.append(((*rank, not term.is_standalone, term.span_type, -indices[0]), term, indices))
        if not candidates:
            return None
        _, term, indices = max(candidates, key=lambda candidate: candidate[0])
        if term.concept_index is None:
            return None
        concept = self._index.get_concept(term.concept_index)
        for _, other_term, other_indices in candidates:
            if other_term.concept_index not in (None, term.concept_index) and set(indices).isdisjoint(other_indices):
                other = self._index.get_concept(other_term.concept_index)
                if concept.concept_type == other.concept_type == "drug" and not (is_class(concept) or is_class(other)):
                    return None  # the phrase names two drugs
        return Match(concept, term, join_words([tokens[index] for index in indices]), "exact", 1.0)

    def _allows_context(
        self, term: Term, unmatched_stems: set[str], preceding_stems: Sequence[str], span_type: str | None
    ) -> bool:
        """Return whether `term` keeps its meaning in a phrase that has further content words."""
        if term.is_standalone:
            return False
        if term.span_type == "OUTCOME":
            return self._negations.isdisjoint(preceding_stems[-2:])
        return span_type is not None or self._state_stems.isdisjoint(unmatched_stems)
