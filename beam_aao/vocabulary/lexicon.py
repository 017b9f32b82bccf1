"""The project's lay lexicon, data/lexicon/*.tsv. docs/vocabularies.md describes the format."""

import csv
import itertools
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from beam_aao.vocabulary.entries import Entry, SourceTerm, create_local_id
from udfs.concepts.terms import Concept

DATA_DIRECTORY = Path(__file__).parent / "data"


def expand_pattern(pattern: str, macros: Mapping[str, str]) -> Iterator[str]:
    """Yield every expansion of the `{a|b}` alternatives and `$name` macros of `pattern`."""
    pattern = re.sub(r"\$(\w+)", lambda match: "{" + macros[match[1]] + "}", pattern)
    for parts in itertools.product(*(part.split("|") for part in re.split(r"[{}]", pattern))):
        yield "".join(parts)


def split_list(cell: str) -> list[str]:
    return cell.split("; ") if cell else []


def read_lexicon() -> Iterator[Entry]:
    macros = json.loads((DATA_DIRECTORY / "macros.json").read_bytes())
    rows: list[dict[str, str]] = []
    for path in sorted((DATA_DIRECTORY / "lexicon").glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as lines:
            rows.extend(csv.DictReader(lines, delimiter="\t", restval=""))
    concept_ids = {row["name"]: row["cui"] or create_local_id("AAO", row["name"]) for row in rows}
    for row in rows:
        name = row["name"]
        ingredients = tuple((concept_ids[part], part) for part in name.split(" / ")) if " / " in name else ()
        terms = [
            SourceTerm(text, is_standalone=pattern.startswith("~"))
            for pattern in split_list(row["terms"])
            for text in expand_pattern(pattern.removeprefix("~"), macros)
        ]
        for brand in split_list(row["brands"]):
            spellings = brand.removeprefix("~").split("|")
            terms.extend(SourceTerm(spelling, spellings[0], brand.startswith("~")) for spelling in spellings)
        concept = Concept(concept_ids[name], name, row["type"], row["cui"] or None, row["class"] or None, ingredients)
        yield Entry(concept, terms)
