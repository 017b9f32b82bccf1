"""Merging of vocabulary sources into one table of concepts and terms."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from beam_aao.vocabulary.entries import Entry, SourceTerm
from udfs.concepts.normalization import Normalizer, build_key
from udfs.concepts.terms import CHEMICAL_TYPES, SPAN_TYPE_BY_CONCEPT_TYPE, Concept, Term

MIN_UNCURATED_LENGTH = 4  # shorter terms are abbreviations with many senses
COMMON_WORD_FREQUENCY = 1000  # occurrences in the word list; about the 18,000 most frequent words


class TermCollection:
    """Sources are added in order of precedence: the first one to define a term or a concept id keeps it.

    Within a source, a concept's name takes precedence over synonyms, and a term of two concepts is ambiguous.
    """

    def __init__(self, normalizer: Normalizer, word_frequencies: Mapping[str, int]) -> None:
        self.concepts: list[Concept] = []
        self.terms: dict[tuple[str, str], Term] = {}
        self.term_words: dict[str, bool] = {}  # word -> is_curated
        self.english_words = word_frequencies.keys()
        self._normalizer = normalizer
        self._common_stems = {
            normalizer.stem_word(word) for word, count in word_frequencies.items() if count >= COMMON_WORD_FREQUENCY
        }
        self._concept_indices: dict[str, int] = {}

    def add_source(self, entries: Iterable[Entry], *, is_curated: bool, merges_by_name: bool = False) -> None:
        """With `merges_by_name`, an entry whose name is a term of an earlier source adds synonyms to that concept."""
        names: dict[tuple[str, str], Term] = {}
        synonyms: dict[tuple[str, str], Term] = {}
        for entry in entries:
            name = entry.concept.name
            concept_index = self._add_concept(entry.concept, merges_by_name)
            concept_type = self.concepts[concept_index].concept_type
            source_terms = {name.lower(): SourceTerm(name)} | {term.text.lower(): term for term in entry.terms}
            for text, source_term in source_terms.items():
                is_name = text == name.lower()
                if term := self._create_term(source_term, concept_index, concept_type, is_name, is_curated):
                    terms = names if is_name else synonyms
                    previous = terms.setdefault(term[:2], term)
                    if previous.concept_index != concept_index:
                        terms[term[:2]] = previous._replace(concept_index=None)
        synonyms.update(names)
        synonyms.update(self.terms)
        self.terms = synonyms

    def _add_concept(self, concept: Concept, merges_by_name: bool) -> int:
        if (concept_index := self._concept_indices.get(concept.concept_id)) is not None:
            return concept_index
        key = build_key(self._normalizer.stem_text(concept.name))
        term = self.terms.get((key, SPAN_TYPE_BY_CONCEPT_TYPE[concept.concept_type]))
        if term and term.concept_index is not None:
            existing = self.concepts[term.concept_index]
            if concept.cui and not existing.cui and build_key(self._normalizer.stem_text(existing.name)) == key:
                self.concepts[term.concept_index] = replace(existing, cui=concept.cui)
                concept_index = term.concept_index
            elif merges_by_name:
                concept_index = term.concept_index
        if concept_index is None:
            concept_index = len(self.concepts)
            self.concepts.append(concept)
        self._concept_indices[concept.concept_id] = concept_index
        return concept_index

    def _create_term(
        self, source_term: SourceTerm, concept_index: int, concept_type: str, is_name: bool, is_curated: bool
    ) -> Term | None:
        """Return None for a term that is empty, or that is not curated and reads as ordinary English."""
        words = self._normalizer.split_words(source_term.text)
        stems = {token.stem for token in self._normalizer.create_tokens(words)}
        key, is_standalone = build_key(stems), source_term.is_standalone
        if not stems:
            return None
        if not is_curated:
            is_common = stems <= self._common_stems
            is_english = len(stems) == 1 and any(word in self.english_words for word in words)
            is_trade_name = concept_type in CHEMICAL_TYPES and not is_name
            if (
                len(key) < MIN_UNCURATED_LENGTH
                or (is_common and len(stems) == 1)
                or (is_trade_name and (is_common or is_english))
            ):
                return None
            is_standalone = is_common or is_english
        for word in words:
            self.term_words.setdefault(word, is_curated)
        span_type = SPAN_TYPE_BY_CONCEPT_TYPE[concept_type]
        return Term(key, span_type, concept_index, source_term.brand, is_standalone, is_curated)
