"""Merging of vocabulary sources into one table of concepts and terms."""

from collections.abc import Iterable, Mapping, Sequence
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
        self.term_words: dict[str, bool | None] = {}  # curated (True), in a published name (False), or neither
        self.english_words = word_frequencies.keys()
        self.normalizer = normalizer
        self._modifiers, self._negations = normalizer.stem_cues(MODIFIERS), normalizer.stem_cues(NEGATIONS)
        # The most frequent English word of each stem.
        self._english_forms = {
            normalizer.stem_word(word): word for word in sorted(word_frequencies, key=word_frequencies.__getitem__)
        }
        self._common_stems = {
            stem for stem, word in self._english_forms.items() if word_frequencies[word] >= COMMON_WORD_FREQUENCY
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
        """Return None for a term that is empty, or that is published and unsafe or redundant."""
        concept_type = self.concepts[concept_index].concept_type
        words = self.normalizer.split_words(source_term.text)
        stems = {token.stem for token in self.normalizer.create_tokens(words)}
        key, is_standalone = build_key(stems), source_term.is_standalone
        if origin == Origin.PUBLISHED:
            is_standalone = stems <= self._common_stems or key in self._english_forms
            if self._is_redundant(stems, concept_type, is_name) or self._is_unsafe(key, words, concept_type, is_name):
                return None
        elif stems - self._modifiers <= self._negations:
            is_standalone = True  # the words of "can't eat" occur in many other phrases
        if not stems:
            return None
        # Misspellings are corrected to the words of curated terms and of names, not to obscure synonyms.
        is_curated = origin != Origin.PUBLISHED
        for word in words:
            if self.term_words.get(word) is None:
                self.term_words[word] = is_curated if is_curated or is_name else None
        span_type = SPAN_TYPE_BY_CONCEPT_TYPE[concept_type]
        return Term(key, span_type, concept_index, source_term.brand, is_standalone, origin.value)

    def _is_redundant(self, stems: set[str], concept_type: str, is_name: bool) -> bool:
        """Return whether a published term only adds modifiers to a curated one ("dizzy spells", "fentanyl patch")."""
        if stems.isdisjoint(self._modifiers) or (is_name and concept_type != "drug"):
            return False
        term = self.terms.get((build_key(stems - self._modifiers), SPAN_TYPE_BY_CONCEPT_TYPE[concept_type]))
        return term is not None and term.is_curated

    def _is_unsafe(self, key: str, words: Sequence[str], concept_type: str, is_name: bool) -> bool:
        """Return whether a published term is an abbreviation or would match ordinary English."""
        if len(key) < MIN_PUBLISHED_LENGTH:
            return True
        is_trade_name = concept_type in CHEMICAL_TYPES and not is_name
        if (english_form := self._english_forms.get(key)) is None:
            return is_trade_name and self._common_stems.issuperset(key.split())
        # The finding "clubbing" has the stem of the more frequent "club".
        is_same_word = any(word.removesuffix("s") == english_form.removesuffix("s") for word in words)
        return not is_same_word or is_trade_name or (key in self._common_stems and not is_name)
