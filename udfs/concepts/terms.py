"""Concepts, their terms, and the interface of an index of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Protocol

ACTION_TYPES = (
    *("drug", "supplement", "substance", "procedure", "therapy", "test", "device"),
    *("diet", "food", "exercise", "care", "behavior"),
)
OUTCOME_TYPES = ("symptom", "disease", "finding")
# The span type that may link to each concept type.
SPAN_TYPE_BY_CONCEPT_TYPE = dict.fromkeys(ACTION_TYPES, "ACTION") | dict.fromkeys(OUTCOME_TYPES, "OUTCOME")
# Concept types whose names denote a chemical. Similar names imply nothing about them.
CHEMICAL_TYPES = ("drug", "supplement", "substance")


@dataclass(frozen=True, slots=True)
class Concept:
    """`ingredients` holds the (concept_id, name) pairs of a combination drug."""

    concept_id: str
    name: str
    concept_type: str
    cui: str | None = None
    concept_class: str | None = None
    ingredients: tuple[tuple[str, str], ...] = ()


class Origin(IntEnum):
    """Where a term comes from, in ascending order of precedence."""

    PUBLISHED = 0
    LEXICON = 1
    USER = 2


class Term(NamedTuple):
    """An indexed term. `concept_index` is None if the term is ambiguous between concepts.

    `is_standalone` restricts the term to phrases with no other content word ("cold", but not "cold weather").
    """

    key: str
    span_type: str
    concept_index: int | None
    brand: str | None
    is_standalone: bool
    origin: int

    @property
    def is_curated(self) -> bool:
        return self.origin > Origin.PUBLISHED


class Match(NamedTuple):
    """A phrase's concept. `text` holds the words of the phrase that matched."""

    concept: Concept
    term: Term
    text: str
    stage: str
    score: float


class TermIndex(Protocol):
    def get_concept(self, concept_index: int) -> Concept: ...

    def find_terms(self, keys: Collection[str]) -> list[Term]:
        """Return the terms whose key is in `keys`."""

    def find_adjacent_terms(self, key: str, count: int) -> list[Term]:
        """Return up to `count` terms on each side of `key` in sort order."""

    def find_similar_terms(self, stems: Sequence[str], count: int, min_similarity: float) -> list[tuple[Term, float]]:
        """Return up to `count` terms with their cosine similarity to `stems`, most similar first."""

    def has_word(self, word: str) -> bool:
        """Return whether `word` is an English word or occurs in a term."""

    def list_words(self, initial: str, length: int, is_curated: bool) -> list[str]:
        """Return the words of curated terms, or of published names, with the given first letter and length."""
