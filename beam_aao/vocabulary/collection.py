"""Merging of vocabulary sources into one table of concepts and terms."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from beam_aao.vocabulary.entries import Entry, SourceTerm
from udfs.concepts.cues import MODIFIERS, NEGATIONS
from udfs.concepts.normalization import Normalizer, build_key
from udfs.concepts.terms import CHEMICAL_TYPES, SPAN_TYPE_BY_CONCEPT_TYPE, Concept, Origin, Term

MIN_PUBLISHED_LENGTH = 4  # shorter terms are abbreviations with many senses
COMMON_WORD_FREQUENCY = 1000  # occurrences in the English word list


class TermCollection:
    """The first source to define a term or a concept id keeps it.

    Within a source, a concept's name takes precedence over synonyms, and a term of two concepts is ambiguous.
    """

    def __init__(self, normalizer: Normalizer, word_frequencies: Mapping[str, int]) -> None:
        self.concepts: list[Concept] = []
        self.concept_indices: dict[str, int] = {}
        self.terms: dict[tuple[str, str], Term] = {}  # by (key, span_type)
        self.term_words: dict[str, bool] = {}  # whether each word occurs in a curated term
        self.english_words = word_frequencies.keys()
        self.normalizer = normalizer
        self._modifiers, self._negations = normalizer.stem_cues(MODIFIERS), normalizer.stem_cues(NEGATIONS)
        self._common_stems = {
            normalizer.stem_word(word) for word, count in word_frequencies.items() if count >= COMMON_WORD_FREQUENCY
        }

    def get_key(self, text: str) -> str:
        return build_key(self.normalizer.stem_text(text))

    def add_source(self, entries: Iterable[Entry], origin: Origin, merges_by_name: bool = False) -> None:
        """With `merges_by_name`, an entry whose name is a term of an earlier source adds synonyms to that concept."""
        names: dict[tuple[str, str], Term] = {}
        synonyms: dict[tuple[str, str], Term] = {}
        for entry in entries:
            name = entry.concept.name.lower()
            concept_index = self._add_concept(entry.concept, merges_by_name)
            source_terms = {name: SourceTerm(name)} | {term.text.lower(): term for term in entry.terms}
            for text, source_term in source_terms.items():
                if term := self._create_term(source_term, concept_index, text == name, origin):
                    terms = names if text == name else synonyms
                    previous = terms.setdefault(term[:2], term)
                    if previous.concept_index != concept_index:
                        terms[term[:2]] = previous._replace(concept_index=None)
        synonyms.update(names)
        synonyms.update(self.terms)
        self.terms = synonyms

    def _add_concept(self, concept: Concept, merges_by_name: bool) -> int:
        """Return the index of `concept`. An earlier concept of the same name that lacks a CUI adopts its CUI."""
        if (concept_index := self.concept_indices.get(concept.concept_id)) is not None:
            return concept_index
        key = self.get_key(concept.name)
        term = self.terms.get((key, SPAN_TYPE_BY_CONCEPT_TYPE[concept.concept_type]))
        if term and term.concept_index is not None:
            existing = self.concepts[term.concept_index]
            if merges_by_name and not (term.is_curated and term.is_standalone):
                concept_index = term.concept_index
            elif concept.cui and not (existing.cui or merges_by_name) and self.get_key(existing.name) == key:
                self.concepts[term.concept_index] = replace(existing, cui=concept.cui)
                concept_index = term.concept_index
        if concept_index is None:
            concept_index = len(self.concepts)
            self.concepts.append(concept)
        self.concept_indices[concept.concept_id] = concept_index
        return concept_index

    def _create_term(self, source_term: SourceTerm, concept_index: int, is_name: bool, origin: Origin) -> Term | None:
        """Return None for an empty term, and for a published synonym that reads as ordinary English."""
        concept_type = self.concepts[concept_index].concept_type
        words = self.normalizer.split_words(source_term.text)
        stems = {token.stem for token in self.normalizer.create_tokens(words)}
        key, is_standalone = build_key(stems), source_term.is_standalone
        if not stems:
            return None
        span_type = SPAN_TYPE_BY_CONCEPT_TYPE[concept_type]
        content_stems = stems - self._modifiers
        if origin == Origin.PUBLISHED:
            # "Dizzy spells" and "fentanyl patch" belong to the curated concepts of "dizzy" and "fentanyl".
            shorter_term = self.terms.get((build_key(content_stems), span_type)) if content_stems != stems else None
            if shorter_term and shorter_term.is_curated and (concept_type == "drug" or not is_name):
                return None
            is_common = stems <= self._common_stems
            is_standalone = is_common or (len(stems) == 1 and not self.english_words.isdisjoint(words))
            is_ordinary = is_standalone if concept_type in CHEMICAL_TYPES else is_common and len(stems) == 1
            if len(key) < MIN_PUBLISHED_LENGTH or (is_ordinary and not is_name):
                return None
        elif origin == Origin.LEXICON and content_stems <= self._negations:
            is_standalone = True  # the words of "can't eat" occur in many other phrases
        for word in words:
            self.term_words.setdefault(word, origin != Origin.PUBLISHED)
        return Term(key, span_type, concept_index, source_term.brand, is_standalone, origin.value)
