"""The named queries and their parameters. Importing this module loads no query engine."""

from dataclasses import dataclass
from importlib.resources import files

DEFAULT_MIN_SCORE = 0.8


def read_sql(name: str, package: str = __name__) -> str:
    return (files(package) / "sql" / f"{name}.sql").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Query:
    """A SQL file in `package` that creates the tables `evidence` and `result`, which join on `key_columns`.

    Besides the keys, `evidence` has `post_id`, `author_key`, `segment_index`, `node_ids`, `claim` and `score`.
    `flags` names the optional filters that the SQL applies.
    """

    name: str
    summary: str
    key_columns: tuple[str, ...]
    flags: tuple[str, ...] = ()
    min_authors: int = 1
    caveat: str = ""
    package: str = __name__

    @property
    def sql(self) -> str:
        return read_sql(self.name, self.package)


@dataclass(frozen=True)
class Parameters:
    """The SQL variables. A filter is a tuple of names as the tables spell them, or None to select everything."""

    drugs: tuple[str, ...] | None = None
    outcomes: tuple[str, ...] | None = None
    communities: tuple[str, ...] | None = None
    threads: tuple[str, ...] | None = None
    by_class: bool = False
    min_score: float = DEFAULT_MIN_SCORE
    min_authors: int = 1


CONCEPT_FLAGS = ("drug", "outcome", "by_class")
QUERIES = {
    query.name: query
    for query in (
        Query(
            "adverse_events",
            "authors per drug and adverse event, with the reporting odds ratio",
            ("drug", "event"),
            CONCEPT_FLAGS,
            min_authors=3,
            caveat="The ratio compares how often an event is reported; it is not an incidence or a risk.",
        ),
        Query(
            "change_reasons",
            "why people stop, skip or reduce a treatment, what followed, and what they switched to",
            ("treatment", "change", "reason"),
            CONCEPT_FLAGS,
        ),
        Query(
            "treatments",
            "what people tried for a condition, and the share who said that it helped",
            ("condition", "treatment"),
            CONCEPT_FLAGS,
            caveat="The share is of authors who gave a verdict; it is not an efficacy.",
        ),
        Query(
            "risk_signals",
            "posts that may describe a dangerous act, ranked; a screening aid, not a diagnosis",
            ("post_id", "rule"),
            CONCEPT_FLAGS,
            caveat="This is a screening aid, not a diagnosis.",
        ),
        Query("trends", "posts and authors by month and community", ("month", "community"), CONCEPT_FLAGS),
        Query("unlinked_phrases", "frequent actions and outcomes that have no concept", ("node_type", "phrase")),
        Query(
            "thread_graph",
            "a thread's graph, merged by concept",
            ("thread_id", "source", "source_state", "edge_type", "target", "target_state"),
            ("thread",),
        ),
    )
}


def describe_queries() -> str:
    return "named queries:\n" + "".join(f"  {name:18}{query.summary}\n" for name, query in QUERIES.items())
