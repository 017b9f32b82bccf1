"""A user's term file, which adds to or overrides the other sources."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from beam_aao.vocabulary.collection import TermCollection
from beam_aao.vocabulary.entries import create_local_id
from udfs.concepts.terms import SPAN_TYPE_BY_CONCEPT_TYPE, Concept, Origin, Term
from udfs.errors import UsageError

COLUMNS = ("term", "concept_id", "cui", "concept_name", "concept_type", "concept_class", "brand")
NO_CONCEPT_ID = "none"
SPAN_TYPES = ("ACTION", "OUTCOME")


@dataclass(frozen=True, slots=True)
class TermRow:
    """A row of a term file. `location` names its file and line; an absent cell is empty."""

    location: str
    term: str
    concept_id: str = ""
    cui: str = ""
    concept_name: str = ""
    concept_type: str = ""
    concept_class: str = ""
    brand: str = ""


def read_term_file(path: str | Path) -> list[TermRow]:
    from beam_aao.readers.tabular import read_numbered_rows

    rows = []
    for line_number, cells in read_numbered_rows(path, COLUMNS):
        row = TermRow(f"{path}, line {line_number}", *(cells.get(column, "") for column in COLUMNS))
        row = replace(row, cui=row.cui.upper(), concept_type=row.concept_type.lower())
        if not row.term:
            raise UsageError(f"{row.location}: the term column is missing or empty")
        if row.cui and not re.fullmatch(r"C\d{7}", row.cui):
            raise UsageError(f"{row.location}: cui {row.cui!r} is not a C followed by 7 digits")
        if row.concept_type and row.concept_type not in SPAN_TYPE_BY_CONCEPT_TYPE:
            expected = ", ".join(SPAN_TYPE_BY_CONCEPT_TYPE)
            raise UsageError(f"{row.location}: unknown concept_type {row.concept_type!r}; expected one of {expected}")
        rows.append(row)
    if not rows:
        raise UsageError(f"{path} contains no term")
    return rows


def resolve_concept(collection: TermCollection, row: TermRow, name_indices: dict[str, int]) -> int:
    """Return the index of the concept that `row` refers to, after creating it or applying the row's attributes."""
    name, explicit_id = row.concept_name or row.term, row.concept_id or row.cui
    index = collection.concept_indices.get(explicit_id) if explicit_id else name_indices.get(name.lower())
    if index is None:
        if not row.concept_type:
            raise UsageError(f"{row.location}: concept {explicit_id or name!r} is new, so concept_type is required")
        concept_id = explicit_id or create_local_id("USER", name)
        index = collection.concept_indices.setdefault(concept_id, len(collection.concepts))
        if index == len(collection.concepts):
            collection.concepts.append(Concept(concept_id, name, row.concept_type))
    concept = collection.concepts[index]
    concept_type = row.concept_type or concept.concept_type
    if SPAN_TYPE_BY_CONCEPT_TYPE[concept_type] != SPAN_TYPE_BY_CONCEPT_TYPE[concept.concept_type]:
        raise UsageError(
            f"{row.location}: {concept.name!r} has concept_type {concept.concept_type}, which cannot change to "
            f"{concept_type}; give the row a new concept_id"
        )
    collection.concepts[index] = concept = replace(
        concept,
        name=row.concept_name if explicit_id and row.concept_name else concept.name,
        cui=row.cui or concept.cui,
        concept_type=concept_type,
        concept_class=row.concept_class or concept.concept_class,
    )
    name_indices[concept.name.lower()] = index
    return index


def apply_term_rows(collection: TermCollection, rows: Sequence[TermRow]) -> None:
    """Replace every sense of each row's term. The name of a row's concept becomes a term too, unless it is one."""
    if not rows:
        return
    name_indices = {concept.name.lower(): index for index, concept in reversed(list(enumerate(collection.concepts)))}
    terms: dict[tuple[str, str], Term] = {}
    for row in rows:
        if not (key := collection.get_key(row.term)):
            raise UsageError(f"{row.location}: term {row.term!r} consists of stop words or punctuation")
        index, span_types, name = None, list(SPAN_TYPES), ""
        if row.concept_id.lower() != NO_CONCEPT_ID:
            index = resolve_concept(collection, row, name_indices)
            concept = collection.concepts[index]
            span_types, name = [SPAN_TYPE_BY_CONCEPT_TYPE[concept.concept_type]], concept.name
        for span_type in SPAN_TYPES:
            collection.terms.pop((key, span_type), None)
        for span_type in span_types:
            term = Term(key, span_type, index, row.brand or None, False, Origin.USER.value)
            if terms.setdefault((key, span_type), term).concept_index != index:
                raise UsageError(f"{row.location}: an earlier row maps term {row.term!r} to another concept")
            if name_key := collection.get_key(name):
                collection.terms.setdefault((name_key, span_type), term._replace(key=name_key, brand=None))
        collection.term_words.update(dict.fromkeys(collection.normalizer.split_words(f"{row.term} {name}"), True))
    collection.terms.update(terms)
