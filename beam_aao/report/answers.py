"""The report's figures: exact rows for each position of the score control, with a sample of their evidence."""

from collections.abc import Sequence
from typing import Any

from beam_aao.queries.catalog import QUERIES, Parameters, Query, read_sql
from beam_aao.queries.database import Run
from beam_aao.queries.scripts import build_numbered_evidence, format_variables
from beam_aao.report.highlighting import format_excerpt

type Row = dict[str, Any]

OVERVIEW_QUERIES = (
    Query("totals", "headline counts", ("measure",), package=__name__),
    Query("labels", "sentences by stage and emotion", ("task", "label"), package=__name__),
    Query("periods", "posts by month or year", ("period", "community"), package=__name__),
)
MAX_ROW_COUNTS = {"risk_signals": 300, "trends": 300, "unlinked_phrases": 100, "thread_graph": 100}
DEFAULT_MAX_ROW_COUNT = 800
# A query with more evidence than EVIDENCE_BUDGET is sampled, and its first rows get the largest samples.
EVIDENCE_BUDGET = 1500
MIN_SAMPLE_SIZE = 2
MAX_SAMPLE_SIZE = 20


def compute_answer(run: Run, query: Query, evidence_indices: dict[int, int]) -> Row:
    """Run `query`. Append new sampled evidence to `selected_evidence`, and its index to `evidence_indices`."""
    max_row_count = MAX_ROW_COUNTS.get(query.name, DEFAULT_MAX_ROW_COUNT)
    rows = run.fetch_rows(f"{query.sql} SELECT * FROM result LIMIT {max_row_count}")
    # Sampling by a hash is reproducible, and selects mostly the same evidence at every threshold.
    samples = run.fetch_rows(f"""
        CREATE OR REPLACE TEMP TABLE candidates AS
        SELECT row_number, hash(post_id, segment_index, node_ids, claim, score) AS evidence_hash,
            post_id, segment_index, node_ids, claim, score
        FROM ({build_numbered_evidence(query)}) WHERE row_number <= {max_row_count};
        SELECT count(*) AS count, min(evidence_hash, {EVIDENCE_BUDGET}) AS hashes
        FROM (SELECT DISTINCT row_number, evidence_hash FROM candidates) GROUP BY row_number ORDER BY row_number
    """)
    is_sampled = sum(sample["count"] for sample in samples) > EVIDENCE_BUDGET
    known_count = len(evidence_indices)
    for row_number, (row, sample) in enumerate(zip(rows, samples, strict=True), 1):
        sample_size = max(MIN_SAMPLE_SIZE, min(MAX_SAMPLE_SIZE, EVIDENCE_BUDGET // (3 * row_number)))
        hashes = sorted(sample["hashes"])[: sample_size if is_sampled else None]
        row["evidence"] = [evidence_indices.setdefault(value, len(evidence_indices)) for value in hashes]
        row["evidence_count"] = sample["count"]
    new_hashes = ",".join(map(str, list(evidence_indices)[known_count:]))
    run.connection.execute(
        """INSERT INTO selected_evidence
        SELECT DISTINCT * EXCLUDE (row_number) FROM candidates
        WHERE evidence_hash IN (SELECT unnest(CAST(? AS UBIGINT[])))""",
        [f"[{new_hashes}]"],
    )
    return {"rows": rows} | run.fetch_rows("SELECT count(*) AS row_count FROM result")[0]


def fetch_excerpts(run: Run, evidence_indices: dict[int, int]) -> list[Row]:
    rows = run.fetch_rows(f"""{read_sql("excerpts")}
        SELECT evidence_hash, post_id, community, strftime(created_at, '%Y-%m-%d') AS date, claim,
            round(score, 2) AS score, sentences, spans
        FROM selected_evidence JOIN excerpts ON evidence_id = selected_evidence.rowid JOIN counted_posts USING (post_id)
    """)
    excerpts = {}
    for row in rows:
        row["parts"] = format_excerpt(row.pop("sentences"), row.pop("spans"))
        excerpts[row.pop("evidence_hash")] = row
    return [excerpts[evidence_hash] for evidence_hash in evidence_indices]


def compute_answers(run: Run, thresholds: Sequence[float]) -> tuple[dict[str, list[Row]], list[Row]]:
    """Return each query's answer at each of `thresholds`, and the excerpts that their rows index.

    The setup script must have run. A query that ignores the threshold has a single answer.
    """
    run.connection.execute("""CREATE OR REPLACE TEMP TABLE selected_evidence (
        evidence_hash UBIGINT, post_id VARCHAR, segment_index BIGINT, node_ids VARCHAR[], claim VARCHAR, score DOUBLE
    )""")
    evidence_indices: dict[int, int] = {}
    answers: dict[str, list[Row]] = {}
    for query in (*OVERVIEW_QUERIES, *QUERIES.values()):
        answers[query.name] = []
        for threshold in thresholds if "min_score" in query.sql else thresholds[:1]:
            run.connection.execute(format_variables(Parameters(min_score=threshold)))
            answers[query.name].append(compute_answer(run, query, evidence_indices))
    return answers, fetch_excerpts(run, evidence_indices)
