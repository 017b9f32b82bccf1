"""The exact, fuzzy and embedding cascade for one phrase."""

import functools
import itertools
from collections.abc import Sequence

from rapidfuzz import fuzz, process

from udfs.concepts.cues import CONTRAST_GROUPS
from udfs.concepts.normalization import Normalizer, Token, build_key
from udfs.concepts.spelling import SpellingCorrector, has_contrasting_affix
from udfs.concepts.subphrases import AmbiguousPhraseError, SubphraseMatcher, join_words
from udfs.concepts.terms import Match, Origin, Term, TermIndex

MAX_WORD_COUNT = 60
MAX_SPELLING_COUNT = 8
NEIGHBOR_COUNT = 8
MIN_SIMILARITY = 0.9
MIN_SIMILARITY_MARGIN = 0.04
PAPER_MIN_RATIO = 0.7
PAPER_MIN_SIMILARITY = 0.6
PAPER_CANDIDATE_COUNT = 500


class ConceptCascade:
    """Matches phrases against `index`, caching each result. Not thread-safe."""

    def __init__(self, index: TermIndex, normalizer: Normalizer, preset: str = "default") -> None:
        self._index = index
        self._normalizer = normalizer
        self._preset = preset
        self._matcher = SubphraseMatcher(index, normalizer)
        self._corrector = SpellingCorrector(index)
        self._contrast_groups = [normalizer.stem_cues(group) for group in CONTRAST_GROUPS]
        self.match_phrase = functools.lru_cache(1 << 16)(self._match_phrase)
        self.get_content_key = functools.lru_cache(1 << 16)(self._get_content_key)

    def _get_content_key(self, phrase: str) -> str:
        """Return the key of the content words of `phrase`, or of its last word if it has only modifiers."""
        stems = self._normalizer.stem_text(phrase)
        return build_key([stem for stem in stems if self._matcher.is_content(stem)] or stems[-1:])

    def is_blocked(self, phrase: str, span_type: str) -> bool:
        """Return whether a term file forbids linking the content words of `phrase`."""
        return any(
            term.span_type == span_type and term.origin == Origin.USER and term.concept_index is None
            for term in self._index.find_terms([self.get_content_key(phrase)])
        )

    def _match_phrase(self, phrase: str, span_type: str | None, is_approximate: bool = True) -> Match | None:
        """Return the match among concepts for `span_type` (None for either).

        With `is_approximate` false, the cascade ends after spelling correction.
        """
        words = self._normalizer.split_words(phrase)
        if len(words) > MAX_WORD_COUNT or not (tokens := self._normalizer.create_tokens(words)):
            return None
        try:
            match = self._matcher.match_tokens(tokens, span_type)
            if match is None or len(match.term.key.split()) < len(tokens):
                match = self._match_corrected_words(words, span_type, match)
        except AmbiguousPhraseError:
            return None
        if match or not is_approximate:
            return match
        if self._preset == "paper":
            return self._match_with_paper_thresholds(tokens, span_type)
        return self._match_embedding(tokens, span_type)

    def _match_corrected_words(self, words: Sequence[str], span_type: str | None, exact: Match | None) -> Match | None:
        """Return the match of the corrected `words` if it differs from `exact` and all corrections agree on it."""
        corrections = [self._corrector.list_corrections(word) for word in words]
        if not any(corrections):
            return exact
        spellings = itertools.product(*(options or (word,) for word, options in zip(words, corrections, strict=True)))
        matches = {}
        for spelling in itertools.islice(spellings, MAX_SPELLING_COUNT):
            if match := self._matcher.match_tokens(self._normalizer.create_tokens(spelling), span_type):
                ratio = fuzz.ratio(" ".join(words), " ".join(spelling)) / 100
                matches[match.concept.concept_id] = match._replace(stage="fuzzy", score=ratio)
        if len(matches) != 1 or (exact and exact.concept.concept_id in matches):
            return exact
        (match,) = matches.values()
        if match.term.is_standalone and not match.term.is_curated:
            return exact
        return exact if exact and len(match.term.key.split()) <= len(exact.term.key.split()) else match

    def _find_neighbors(
        self, stems: Sequence[str], span_type: str | None, min_similarity: float
    ) -> list[tuple[Term, float]]:
        neighbors = self._index.find_similar_terms(sorted(set(stems)), NEIGHBOR_COUNT, min_similarity)
        return [(term, similarity) for term, similarity in neighbors if span_type in (None, term.span_type)]

    def _create_match(self, term: Term, tokens: Sequence[Token], stage: str, score: float) -> Match | None:
        if term.concept_index is None:
            return None
        return Match(self._index.get_concept(term.concept_index), term, join_words(tokens), stage, min(score, 1.0))

    def _has_contrast(self, stems: Sequence[str], term: Term) -> bool:
        """Return whether `term` says more than the phrase, or differs in polarity, a number or an affix."""
        term_stems = term.key.split()
        return (
            set(term_stems) > set(stems)
            or any(group.isdisjoint(stems) != group.isdisjoint(term_stems) for group in self._contrast_groups)
            or any(not stem.isalpha() and stem not in stems for stem in term_stems)
            or any(has_contrasting_affix(*pair) for pair in itertools.product(stems, term_stems))
        )

    def _match_embedding(self, tokens: Sequence[Token], span_type: str | None) -> Match | None:
        """Accept the nearest curated term if no other concept is almost as near."""
        stems = [token.stem for token in tokens if not token.stem[0].isdigit()]
        if len(stems) < 2 or not any(map(self._matcher.is_content, stems)):
            return None
        neighbors = self._find_neighbors(stems, span_type, MIN_SIMILARITY - MIN_SIMILARITY_MARGIN)
        neighbors = [(term, similarity) for term, similarity in neighbors if not self._has_contrast(stems, term)]
        if not neighbors:
            return None
        term, similarity = neighbors[0]
        if (
            similarity < MIN_SIMILARITY
            or term.is_standalone
            or not term.is_curated
            or not any(map(self._matcher.is_content, set(stems).intersection(term.key.split())))
            or any(
                other.concept_index != term.concept_index and similarity - other_similarity < MIN_SIMILARITY_MARGIN
                for other, other_similarity in neighbors
            )
        ):
            return None
        return self._create_match(term, tokens, "embedding", similarity)

    def _match_with_paper_thresholds(self, tokens: Sequence[Token], span_type: str | None) -> Match | None:
        """Accept any term at the published thresholds, with no guard against near twins."""
        stems = [token.stem for token in tokens if self._matcher.is_content(token.stem)]
        if not stems:
            return None
        key, neighbors = build_key(stems), self._find_neighbors(stems, span_type, PAPER_MIN_SIMILARITY)
        terms = [term for term, _ in neighbors] + self._index.find_adjacent_terms(key, PAPER_CANDIDATE_COUNT)
        keys = {
            term: term.key for term in terms if span_type in (None, term.span_type) and term.concept_index is not None
        }
        if result := process.extractOne(key, keys, scorer=fuzz.ratio, score_cutoff=100 * PAPER_MIN_RATIO):
            return self._create_match(result[2], tokens, "fuzzy", result[1] / 100)
        if neighbors:
            return self._create_match(neighbors[0][0], tokens, "embedding", neighbors[0][1])
        return None
