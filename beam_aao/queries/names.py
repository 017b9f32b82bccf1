"""Resolution of the drug, outcome, community and thread names that a user types."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NoReturn

from rapidfuzz import fuzz, process

from beam_aao.queries.catalog import read_sql
from beam_aao.queries.database import Run
from beam_aao.queries.scripts import format_literal
from beam_aao.vocabulary.lexicon import read_lexicon
from udfs.errors import UsageError

# People leave these words out of a class name: "GLP-1", "SGLT2".
CLASS_SUFFIX_PATTERN = re.compile(r"(?<=\d) (receptor )?(agonists|inhibitors)$")
SUGGESTION_COUNT = 5
MIN_SUGGESTION_SIMILARITY = 65


def normalize_name(name: str) -> str:
    """Return a key that ignores letter case, punctuation, spaces and a plural s."""
    return re.sub(r"[\W_]+", "", name.casefold()).removesuffix("s")


def raise_unknown_name(flag: str, name: str, candidates: Iterable[str], run: Run) -> NoReturn:
    matches = process.extract(
        name,
        sorted(candidates),
        scorer=fuzz.WRatio,
        processor=str.casefold,
        limit=SUGGESTION_COUNT,
        score_cutoff=MIN_SUGGESTION_SIMILARITY,
    )
    suggestion = f"; did you mean {', '.join(repr(match[0]) for match in matches)}?" if matches else ""
    raise UsageError(f"--{flag} {name!r} does not occur in {run.directory}{suggestion}")


def index_aliases(rows: Iterable[Mapping[str, str]]) -> dict[str, set[str]]:
    names_by_key = defaultdict(set)
    for row in rows:
        names_by_key[normalize_name(row["alias"])].add(row["name"])
        names_by_key[normalize_name(CLASS_SUFFIX_PATTERN.sub("", row["alias"]))].add(row["name"])
    return names_by_key


def find_lexicon_names(name: str) -> list[str]:
    """Return the concepts of which `name` is a term in the lexicon. It may be a brand that no post of the run uses."""
    key = normalize_name(name)
    return [
        concept_name
        for entry in read_lexicon()
        if any(normalize_name(term.text) == key for term in entry.terms)
        for concept_name in [name for _, name in entry.concept.ingredients] or [entry.concept.name]
    ]


def resolve_concepts(run: Run, flag: str, names: Sequence[str], by_class: bool = False) -> tuple[str, ...]:
    """Return the concept names (class names, with `by_class`) that `names` stand for. `flag` is drug or outcome."""
    node_type = "ACTION" if flag == "drug" else "OUTCOME"
    variables = f"SET VARIABLE node_type = '{node_type}'; SET VARIABLE by_class = {by_class};"
    rows = run.fetch_rows(variables + read_sql("aliases"))
    names_by_key = index_aliases(rows)
    resolved: set[str] = set()
    for name in names:
        spellings = [name] if normalize_name(name) in names_by_key else find_lexicon_names(name)
        matches = {match for spelling in spellings for match in names_by_key.get(normalize_name(spelling), ())}
        if not matches:
            raise_unknown_name(flag, name, {row["alias"] for row in rows if row["is_suggested"]}, run)
        resolved |= matches
    return tuple(sorted(resolved))


def resolve_communities(run: Run, names: Sequence[str]) -> tuple[str, ...]:
    communities = run.fetch_table("SELECT DISTINCT community FROM posts WHERE community IS NOT NULL")[0].to_pylist()
    resolved = set()
    for name in names:
        key = name.casefold().lstrip("/").removeprefix("r/")
        if not (matches := {item for item in communities if item.casefold().lstrip("/").removeprefix("r/") == key}):
            raise_unknown_name("community", name, communities, run)
        resolved |= matches
    return tuple(sorted(resolved))


def resolve_threads(run: Run, thread_ids: Sequence[str]) -> tuple[str, ...]:
    for thread_id in thread_ids:
        if not run.fetch_rows(f"SELECT 1 FROM posts WHERE thread_id = {format_literal(thread_id)} LIMIT 1"):
            raise UsageError(f"--thread {thread_id!r} does not occur in {run.directory}; see the table graphs")
    return tuple(thread_ids)
