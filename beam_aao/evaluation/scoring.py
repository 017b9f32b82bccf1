"""`evaluate` itself, which scores one set of predictions, and `evaluate compare`, which scores two."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from beam_aao.evaluation.bootstrap import (
    compute_intervals,
    count_thread_confusions,
    get_interval_columns,
    resample_metrics,
    sum_confusions,
)
from beam_aao.evaluation.calibration import summarize_calibration
from beam_aao.evaluation.comparison import Comparison
from beam_aao.evaluation.metrics import ConfusionKey, count_classes, summarize_confusions
from beam_aao.evaluation.post_comparison import compare_posts, list_span_hits
from beam_aao.evaluation.predictions import fill_predictions, load_predictions, load_system_predictions, read_gold_posts
from beam_aao.evaluation.significance import compute_mcnemar_test
from beam_aao.evaluation.tables import Row, Tables
from udfs.errors import UsageError
from udfs.label_format import LabelledPost

# Clark and Joshi's five dimensions of narrative blindness, and the metrics that measure each.
BLINDNESS_METRICS = {
    "structural": ("stage_macro_f1", "span_exact_f1"),
    "agentive": ("span_exact_agent_f1", "subject_macro_f1"),
    "causal": ("link_f1", "link_direction_accuracy", "segment_direction_accuracy"),
    "temporal": ("inverted_link_direction_accuracy",),
    "interpretive": ("emotion_macro_f1", "stance_macro_f1", "tone_macro_f1"),
}
# The errors of these tasks repeat those of span_exact, link and link_direction.
DERIVED_TASKS = ("span_overlap", "segment_direction", "inverted_link_direction")


def summarize_with_classes(confusions: Mapping[ConfusionKey, int]) -> dict[str, float]:
    tasks = count_classes(confusions)
    class_scores = {f"{task}/{name}": counts.f1 for task in tasks for name, counts in tasks[task].items()}
    return summarize_confusions(confusions) | class_scores


def compare_all_posts(gold: Sequence[LabelledPost], predicted: Sequence[LabelledPost]) -> list[list[Comparison]]:
    comparisons = [compare_posts(*pair) for pair in zip(gold, predicted, strict=True)]
    if not any(comparisons):
        raise UsageError("--labels has no label to score: no is_narrative, sentence label, span or link")
    return comparisons


def list_errors(gold: Sequence[LabelledPost], comparisons: Sequence[list[Comparison]]) -> list[Row]:
    """Return the wrong decisions, the most confident first."""
    errors: list[Row] = [
        {
            "post_id": post.post_id,
            "task": item.task,
            "gold": item.gold,
            "predicted": item.predicted,
            "score": item.score,
            "ranges": [{"start": r.start, "end": r.end, "text": post.text[r.start : r.end]} for r in item.items],
        }
        for post, post_comparisons in zip(gold, comparisons, strict=True)
        for item in post_comparisons
        if item.gold != item.predicted and item.task not in DERIVED_TASKS
    ]
    return sorted(errors, key=lambda error: -(error["score"] or 0))


def count_posts(gold: Sequence[LabelledPost], predictions: Mapping[str, LabelledPost]) -> Row:
    return {
        "post_count": len(gold),
        "thread_count": len({post.thread_id for post in gold}),
        "missing_prediction_count": len(gold) - len(predictions),
        "changed_text_count": sum(predictions.get(post.post_id, post).text != post.text for post in gold),
    }


def score_model(
    labels: str,
    model: str | None = None,
    predictions: str | None = None,
    errors: str | None = None,
    preset: str = "default",
    device: str = "auto",
    resamples: int = 1000,
    seed: int = 0,
) -> Tables:
    """Return the metrics overall and by class, calibration and narrative blindness. Write the errors to `errors`."""
    if model and predictions:
        raise UsageError("--model and --predictions exclude each other; `evaluate compare` scores two systems")
    if errors and Path(errors).resolve() in [Path(path).resolve() for path in (labels, predictions) if path]:
        raise UsageError(f"--errors {errors} would overwrite an input file")
    gold = read_gold_posts(labels)
    predicted = load_predictions(gold, model, predictions, device, preset)
    comparisons = compare_all_posts(gold, fill_predictions(gold, predicted))
    if errors:
        Path(errors).write_text("".join(json.dumps(error) + "\n" for error in list_errors(gold, comparisons)))
    threads = count_thread_confusions(gold, comparisons)
    confusions = sum_confusions(threads)
    intervals = compute_intervals(resample_metrics(threads, resamples, seed, summarize_with_classes))
    metric_rows = {
        name: {"metric": name, "value": value} | get_interval_columns(intervals, name)
        for name, value in summarize_confusions(confusions).items()
    }
    return {
        "posts": [count_posts(gold, predicted)],
        "metrics": list(metric_rows.values()),
        "classes": [
            {"task": task, "class": name} | counts.format_columns() | get_interval_columns(intervals, f"{task}/{name}")
            for task, classes in sorted(count_classes(confusions).items())
            for name, counts in sorted(classes.items())
        ],
        **summarize_calibration([item for post_comparisons in comparisons for item in post_comparisons]),
        "narrative_blindness": [
            {"dimension": dimension} | metric_rows[name]
            for dimension, names in BLINDNESS_METRICS.items()
            for name in names
            if name in metric_rows
        ],
    }


def compare_systems(
    labels: str, first: str, second: str, device: str = "auto", resamples: int = 1000, seed: int = 0
) -> Tables:
    """Return both systems' metrics, paired bootstrap intervals of `first` minus `second`, and McNemar's test."""
    gold = read_gold_posts(labels)
    counts, metrics, resampled_metrics, span_hits = [], [], [], []
    for system in (first, second):
        predictions = load_system_predictions(gold, system, device)
        predicted = fill_predictions(gold, predictions)
        threads = count_thread_confusions(gold, compare_all_posts(gold, predicted))
        counts.append({"system": system} | count_posts(gold, predictions))
        metrics.append(summarize_confusions(sum_confusions(threads)))
        resampled_metrics.append(resample_metrics(threads, resamples, seed))
        span_hits.append(list_span_hits(gold, [post.annotation for post in predicted]))
    intervals = compute_intervals(
        {name: a[name] - b[name] for name in a if name in b} for a, b in zip(*resampled_metrics, strict=True)
    )
    rows = [
        {"metric": name, "first": value, "second": metrics[1][name], "difference": value - metrics[1][name]}
        | get_interval_columns(intervals, name)
        for name, value in metrics[0].items()
        if name in metrics[1]
    ]
    return {"posts": counts, "metrics": rows, "mcnemar": [compute_mcnemar_test(*span_hits)]}
