"""The SQLite database of an index. It is opened read-only and memory-mapped, so workers share its pages."""

import contextlib
import functools
import json
import sqlite3
import weakref
from collections.abc import Collection, Sequence
from pathlib import Path

from beam_aao.vocabulary.collection import TermCollection
from beam_aao.vocabulary.vectors import VectorIndex
from udfs.concepts.spelling import MIN_WORD_LENGTH
from udfs.concepts.terms import Concept, Term

DATABASE_FILE = "terms.sqlite"
SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE concepts (id INTEGER PRIMARY KEY, concept_id, name, concept_type, cui, concept_class, ingredients);
CREATE TABLE terms (id INTEGER PRIMARY KEY, key, span_type, concept_index, brand, is_standalone, origin);
CREATE INDEX terms_by_key ON terms (key);
CREATE TABLE words (length, word, is_curated, PRIMARY KEY (length, word)) WITHOUT ROWID;
"""
TERM_COLUMNS = ", ".join(Term._fields)


def format_concept(concept: Concept) -> tuple[str | None, ...]:
    ingredients = json.dumps(concept.ingredients)
    return concept.concept_id, concept.name, concept.concept_type, concept.cui, concept.concept_class, ingredients


def write_database(path: Path, collection: TermCollection, terms: Sequence[Term]) -> None:
    """A term's id is its index in `terms`. `words.is_curated` is null for a word that is never a correction."""
    concept_rows = ((index, *format_concept(concept)) for index, concept in enumerate(collection.concepts))
    english_words = (word.replace("'", "") for word in collection.english_words if len(word) >= MIN_WORD_LENGTH)
    words = dict.fromkeys(english_words) | collection.term_words
    word_rows = ((len(word), word, words[word]) for word in sorted(sorted(words), key=len))
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(SCHEMA)
        connection.executemany("INSERT INTO concepts VALUES (?, ?, ?, ?, ?, ?, ?)", concept_rows)
        term_rows = ((index, *term) for index, term in enumerate(terms))
        connection.executemany("INSERT INTO terms VALUES (?, ?, ?, ?, ?, ?, ?)", term_rows)
        connection.executemany("INSERT INTO words VALUES (?, ?, ?)", word_rows)


def format_placeholders(values: Collection[object]) -> str:
    return ",".join("?" * len(values))


class DatabaseIndex:
    """The TermIndex of an index directory. Not thread-safe."""

    def __init__(self, directory: Path, device: str) -> None:
        self._directory, self._device = directory, device
        uri = f"{(directory / DATABASE_FILE).resolve().as_uri()}?mode=ro&immutable=1"
        self._connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
        weakref.finalize(self, self._connection.close)
        self._connection.execute(f"PRAGMA mmap_size = {1 << 40}")
        self._read_cached_concept = functools.lru_cache(1 << 15)(self._read_concept)

    @functools.cached_property
    def _vector_index(self) -> VectorIndex:
        return VectorIndex(self._directory, self._device)

    def _read_concept(self, concept_index: int) -> Concept:
        row = self._connection.execute("SELECT * FROM concepts WHERE id = ?", (concept_index,)).fetchone()
        _, concept_id, name, concept_type, cui, concept_class, ingredients = row
        return Concept(concept_id, name, concept_type, cui, concept_class, tuple(map(tuple, json.loads(ingredients))))

    def _select_terms(self, condition: str, parameters: Sequence[object]) -> list[Term]:
        rows = self._connection.execute(f"SELECT {TERM_COLUMNS} FROM terms WHERE {condition}", parameters)
        return list(map(Term._make, rows))

    def get_concept(self, concept_index: int) -> Concept:
        return self._read_cached_concept(concept_index)

    def find_terms(self, keys: Collection[str]) -> list[Term]:
        return self._select_terms(f"key IN ({format_placeholders(keys)})", list(keys))

    def find_adjacent_terms(self, key: str, count: int) -> list[Term]:
        preceding_terms = self._select_terms("key < ? ORDER BY key DESC LIMIT ?", (key, count))
        return preceding_terms + self._select_terms("key >= ? ORDER BY key LIMIT ?", (key, count))

    def find_similar_terms(self, stems: Sequence[str], count: int, min_similarity: float) -> list[tuple[Term, float]]:
        return [
            (self._select_terms("id = ?", (term_id,))[0], similarity)
            for term_id, similarity in self._vector_index.search_terms(stems, count).items()
            if similarity >= min_similarity
        ]

    def has_word(self, word: str) -> bool:
        query = "SELECT 1 FROM words WHERE length = ? AND word = ?"
        return self._connection.execute(query, (len(word), word)).fetchone() is not None

    def list_words(self, initial: str, length: int, is_curated: bool) -> list[str]:
        query = "SELECT word FROM words WHERE length = ? AND word >= ? AND word < ? AND is_curated = ?"
        return [word for (word,) in self._connection.execute(query, (length, initial, f"{initial}~", is_curated))]
