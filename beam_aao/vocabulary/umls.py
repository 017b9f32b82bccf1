"""Entries from the MRCONSO and MRSTY tables of a UMLS release."""

import itertools
import operator
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from beam_aao.vocabulary.entries import Entry, SourceTerm
from beam_aao.vocabulary.umls_files import Part, find_parts, read_rows
from udfs.concepts.terms import Concept
from udfs.errors import UsageError

# A concept with several semantic types takes the first concept type that applies.
SEMANTIC_TYPES = {
    "supplement": "T127",
    "drug": "T121 T195 T200 T125 T129",
    "substance": "T131",
    "food": "T168",
    "device": "T074 T203",
    "test": "T059 T060",
    "procedure": "T061",
    "care": "T058",
    "behavior": "T055 T056",
    "symptom": "T184",
    "disease": "T047 T048 T191 T046 T037 T019 T020 T190",
    "finding": "T033 T034 T201",
}
CONCEPT_TYPES = {code: concept_type for concept_type, codes in SEMANTIC_TYPES.items() for code in codes.split()}
CONCEPT_TYPE_RANKS = {concept_type: rank for rank, concept_type in enumerate(SEMANTIC_TYPES)}
MRCONSO_FIELD_COUNT, MRSTY_FIELD_COUNT = 18, 6
CUI, LANGUAGE, TERM_STATUS, STRING_TYPE, IS_PREFERRED, SOURCE, STRING, SUPPRESS = 0, 1, 2, 4, 6, 11, 14, 16
MAX_TERM_LENGTH = 80
QUALIFIER_PATTERN = re.compile(
    r"(?:,? NOS|, unspecified| \((?:finding|disorder|procedure|substance|product|diagnosis|symptom|medication)\))$"
)


def read_concept_types(parts: Sequence[Part], semantic_types: Collection[str]) -> dict[str, str]:
    """Return the concept type by CUI. `semantic_types` holds codes or names; if empty, all supported ones count."""
    selected = {semantic_type.lower() for semantic_type in semantic_types}
    concept_types: dict[str, str] = {}
    found_types: set[str] = set()
    for cui, code, _, name, *_ in read_rows(parts, MRSTY_FIELD_COUNT):
        if code in CONCEPT_TYPES and (not selected or code.lower() in selected or name.lower() in selected):
            found_types.update((code.lower(), name.lower()))
            options = CONCEPT_TYPES[code], concept_types.get(cui, CONCEPT_TYPES[code])
            concept_types[cui] = min(options, key=CONCEPT_TYPE_RANKS.__getitem__)
    supported_codes = {code.lower() for code in CONCEPT_TYPES}
    if unknown := [item for item in semantic_types if item.lower() not in found_types | supported_codes]:
        raise UsageError(
            f"semantic type {unknown[0]!r} is not in MRSTY or is not supported; "
            f"expected one of {', '.join(sorted(CONCEPT_TYPES))} or its name"
        )
    return concept_types


def generate_entries(parts: Sequence[Part], concept_types: dict[str, str], sources: Collection[str]) -> Iterator[Entry]:
    selected_sources, entry_count = {source.upper() for source in sources}, 0
    found_sources: set[str] = set()
    for cui, group in itertools.groupby(read_rows(parts, MRCONSO_FIELD_COUNT), operator.itemgetter(CUI)):
        rows = [row for row in group if row[LANGUAGE] == "ENG" and row[SUPPRESS] == "N"]
        found_sources.update(row[SOURCE] for row in rows)
        if cui not in concept_types:
            continue
        selected_rows = [row for row in rows if not selected_sources or row[SOURCE] in selected_sources]
        texts = [QUALIFIER_PATTERN.sub("", row[STRING]) for row in selected_rows if len(row[STRING]) <= MAX_TERM_LENGTH]
        if texts:
            # The name comes from the selected sources too, because the licence of another may not cover it.
            preferred = max(
                selected_rows,
                key=lambda row: (row[TERM_STATUS] == "P", row[STRING_TYPE] == "PF", row[IS_PREFERRED] == "Y"),
            )
            concept = Concept(cui, QUALIFIER_PATTERN.sub("", preferred[STRING]), concept_types[cui], cui)
            entry_count += 1
            yield Entry(concept, [SourceTerm(text) for text in texts])
    if missing_sources := selected_sources - found_sources:
        raise UsageError(f"MRCONSO has no English row of source {', '.join(sorted(missing_sources))}")
    if not entry_count:
        raise UsageError("no UMLS term matches the selected sources and semantic types")


def read_umls(
    release_path: Path, sources: Collection[str] = (), semantic_types: Collection[str] = ()
) -> Iterator[Entry]:
    """Validate the release's files and read MRSTY at once. The returned iterator reads MRCONSO."""
    term_parts = find_parts(release_path, "MRCONSO.RRF")
    return generate_entries(
        term_parts, read_concept_types(find_parts(release_path, "MRSTY.RRF"), semantic_types), sources
    )
