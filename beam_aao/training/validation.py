"""The validation split, and what is fitted on it: the choice of epoch and the calibration."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
from sklearn.linear_model import LogisticRegression

from beam_aao.evaluation.alignment import align_spans
from beam_aao.evaluation.metrics import compute_metrics
from beam_aao.evaluation.post_comparison import derive_link_effect
from beam_aao.models.annotator import Annotator, NetworkAnnotator
from schemas.labels import SEGMENT_LABELS, SPAN_LABELS
from udfs.annotations import Link
from udfs.errors import UsageError
from udfs.label_format import LabelledPost
from udfs.model.calibration import Calibration, apply_weights, compute_span_features
from udfs.model.decoding import decode_annotation, find_link_candidates

# For each task, its selection metric and that metric's weight.
SELECTION_METRICS = {
    "tags": ("span_exact_f1", 4.0),
    "link": ("link_f1", 4.0),
    "antecedent": ("antecedent_f1", 1.0),
    "narrative": ("narrative_f1", 1.0),
    **{task: (f"{task}_macro_f1", 0.5) for task in (*SEGMENT_LABELS, *SPAN_LABELS)},
}
MIN_CALIBRATION_CLASS_COUNT = 30
LINK_THRESHOLDS = np.arange(0.35, 0.61, 0.025)


def split_posts(posts: Sequence[LabelledPost], fraction: float) -> tuple[list[LabelledPost], list[LabelledPost]]:
    """Return the training and validation posts. No thread is in both, and the split does not depend on the seed."""
    threads = sorted({post.thread_id for post in posts}, key=lambda thread: hashlib.sha256(thread.encode()).digest())
    if len(threads) < 2:
        raise UsageError(f"the labels have {len(threads)} thread with text; a validation split needs at least 2")
    if not 0 < fraction < 1:
        raise UsageError(f"validation_fraction={fraction} must be between 0 and 1")
    held_out = set(threads[: max(1, round(fraction * len(threads)))])
    return [p for p in posts if p.thread_id not in held_out], [p for p in posts if p.thread_id in held_out]


def measure_annotator(annotator: Annotator, posts: Sequence[LabelledPost]) -> dict[str, float]:
    return compute_metrics([post.annotation for post in posts], annotator.annotate([post.text for post in posts]))


def compute_selection_score(metrics: dict[str, float], tasks: Sequence[str]) -> float:
    selected = [SELECTION_METRICS[task] for task in tasks if SELECTION_METRICS.get(task, ("",))[0] in metrics]
    return fmean([metrics[name] for name, _ in selected], [weight for _, weight in selected]) if selected else 0.0


def fit_weights(rows: list[tuple[np.ndarray, bool]], default: tuple[float, ...]) -> tuple[float, ...]:
    """Fit a logistic regression to (features, is_correct) rows. Return `default` where they are too few."""
    correct_count = sum(is_correct for _, is_correct in rows)
    if min(correct_count, len(rows) - correct_count) < MIN_CALIBRATION_CLASS_COUNT:
        return default
    regression = LogisticRegression().fit(*map(np.array, zip(*rows, strict=True)))
    return tuple(round(float(weight), 5) for weight in (*regression.coef_[0], *regression.intercept_))


def fit_calibration(annotator: NetworkAnnotator, posts: Sequence[LabelledPost]) -> Calibration:
    """Fit the scores of spans (exact offsets), links and triplets, and the link threshold with the best F1."""
    rows: dict[str, list[tuple[np.ndarray, bool]]] = {"span": [], "link": [], "triplet": []}
    posts = [post for post in posts if "spans" in post.layers]
    for post, inference in zip(posts, annotator.infer([post.text for post in posts]), strict=True):
        gold, predicted = post.annotation, decode_annotation(inference, annotator.calibration)
        span_features = compute_span_features(inference.prediction.spans, inference.prediction.probabilities["tags"])
        gold_spans = {(span.span_type, span.start, span.end) for span in gold.spans}
        for features, span in zip(span_features, predicted.spans, strict=True):
            rows["span"].append((features, (span.span_type, span.start, span.end) in gold_spans))
        if "links" not in post.layers or not predicted.spans:
            continue
        gold_indices, candidates = align_spans(gold, predicted), find_link_candidates(inference, span_features)
        gold_effects = {(link.source_index, link.target_index): derive_link_effect(gold, link) for link in gold.links}
        for index, (source, target) in enumerate(candidates.ends.tolist()):
            key = (gold_indices.get(source, -1), gold_indices.get(target, -1))
            rows["link"].append((candidates.link_features[index], key in gold_effects))
            is_same_effect = gold_effects.get(key) == derive_link_effect(predicted, Link(source, target))
            rows["triplet"].append((candidates.triplet_features[index], is_same_effect))
    previous = annotator.calibration
    calibration = Calibration(
        fit_weights(rows["span"], previous.span_weights),
        fit_weights(rows["link"], previous.link_weights),
        fit_weights(rows["triplet"], previous.triplet_weights),
        previous.link_threshold,
    )
    if calibration.link_weights is previous.link_weights:
        return calibration
    features, is_correct = map(np.array, zip(*rows["link"], strict=True))
    is_kept = apply_weights(features, calibration.link_weights) >= LINK_THRESHOLDS[:, None]
    f1_scores = (is_kept & is_correct).sum(1) / (is_kept.sum(1) + sum(len(post.annotation.links) for post in posts))
    return replace(calibration, link_threshold=round(float(LINK_THRESHOLDS[f1_scores.argmax()]), 3))
