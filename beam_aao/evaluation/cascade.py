"""The share of actions and outcomes that each stage of the concept cascade resolves."""

from collections import Counter, defaultdict

import pyarrow.compute as pc

from beam_aao.evaluation.run_tables import open_table
from beam_aao.evaluation.tables import Tables
from schemas.labels import MATCH_STAGES


def measure_cascade(run_directory: str) -> Tables:
    counts: Counter[str | None] = Counter()
    score_sums: dict[str | None, float] = defaultdict(float)
    is_event = pc.field("node_type").isin(["ACTION", "OUTCOME"])
    for batch in open_table(run_directory, "nodes").to_batches(["match_stage", "match_score"], filter=is_event):
        for stage, score in zip(*batch.to_pydict().values(), strict=True):
            counts[stage] += 1
            score_sums[stage] += score or 0
    rows = [
        {
            "stage": stage or "unlinked",
            "nodes": counts[stage],
            "share": counts[stage] / max(1, counts.total()),
            "mean_score": score_sums[stage] / counts[stage] if stage and counts[stage] else None,
        }
        for stage in (*MATCH_STAGES, None)
    ]
    return {"cascade": rows}
