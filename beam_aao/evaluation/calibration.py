"""How well scores agree with the share of right predictions."""

from collections.abc import Sequence

import numpy as np

from beam_aao.evaluation.comparison import Comparison
from beam_aao.evaluation.tables import Tables

CALIBRATED_TASKS = ("span_exact", "link", "triplet")
THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
BIN_COUNT = 10


def compute_calibration_error(scores: np.ndarray, is_correct: np.ndarray) -> float:
    """Return the expected calibration error (ECE) over BIN_COUNT bins of equal width."""
    bins = np.minimum((scores * BIN_COUNT).astype(int), BIN_COUNT - 1)
    return float(np.abs(np.bincount(bins, weights=scores - is_correct)).sum() / len(scores))


def summarize_calibration(comparisons: Sequence[Comparison]) -> Tables:
    """Return the ECE of each task, and its precision and recall at THRESHOLDS. Unscored predictions are left out."""
    tables: Tables = {"calibration": [], "thresholds": []}
    for task in CALIBRATED_TASKS:
        items = [item for item in comparisons if item.task == task]
        scored_items = [item for item in items if item.score is not None]
        if not scored_items:
            continue
        gold_count = sum(item.gold is not None for item in items)
        scores = np.array([item.score for item in scored_items])
        is_correct = np.array([item.gold == item.predicted for item in scored_items])
        tables["calibration"].append(
            {
                "task": task,
                "predicted": len(scores),
                "mean_score": float(scores.mean()),
                "precision": float(is_correct.mean()),
                "ece": compute_calibration_error(scores, is_correct),
            }
        )
        for threshold in THRESHOLDS:
            kept = is_correct[scores >= threshold]
            tables["thresholds"].append(
                {
                    "task": task,
                    "min_score": threshold,
                    "predicted": len(kept),
                    "precision": float(kept.mean()) if len(kept) else None,
                    "recall": int(kept.sum()) / max(1, gold_count),
                }
            )
    return tables
