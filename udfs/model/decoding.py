"""From class probabilities to an annotation."""

from dataclasses import dataclass

import numpy as np

from schemas.labels import CHANGE_ACTION_TYPES, SEGMENT_LABELS, SPAN_ATTRIBUTES, SPAN_LABELS, SPAN_TYPES
from udfs.annotations import Annotation, Link, Segment, Span
from udfs.model.calibration import (
    Calibration,
    apply_weights,
    compute_effect_probabilities,
    compute_logit,
    compute_span_features,
)
from udfs.model.encoding import EncodedText
from udfs.model.head_inputs import (
    AGENT_NULL_COUNT,
    AGENT_RADIUS,
    ANTECEDENT_NULL_COUNT,
    ANTECEDENT_RADIUS,
    OUTCOME_TYPE,
    HeadInputs,
    find_link_pairs,
)
from udfs.model.predictions import BACKWARD_LINK, FORWARD_LINK, Prediction

MIN_LINK_PROBABILITY = 0.15
MIN_ANTECEDENT_PROBABILITY = 0.25


@dataclass(slots=True)
class Inference:
    """A prediction with the inputs that its rows refer to."""

    text: EncodedText
    inputs: HeadInputs
    prediction: Prediction


@dataclass(slots=True)
class LinkCandidates:
    """`ends` has rows (source span, target span). The features are the inputs of the calibration."""

    ends: np.ndarray
    link_features: np.ndarray
    triplet_features: np.ndarray


def select_labels(probabilities: np.ndarray, values: tuple[str, ...]) -> tuple[list[str], list[float]]:
    return [values[index] for index in probabilities.argmax(1).tolist()], probabilities.max(1).tolist()


def decode_segments(inference: Inference) -> list[Segment]:
    segments = [Segment(start, end) for start, end in inference.text.sentence_offsets.tolist()]
    for task, values in SEGMENT_LABELS.items():
        labels, scores = select_labels(inference.prediction.probabilities[task], values)
        for segment, label, score in zip(segments, labels, scores, strict=True):
            segment.labels[task], segment.scores[task] = label, score
    return segments


def decode_antecedents(probabilities: np.ndarray) -> list[tuple[int, ...] | None]:
    """Return each span's most probable antecedent, if the spans together outweigh both null classes."""
    candidates = probabilities[:, ANTECEDENT_NULL_COUNT:]
    specific, unresolved = probabilities[:, 0], probabilities[:, 1]
    best_indices = np.arange(len(candidates)) + candidates.argmax(1) - ANTECEDENT_RADIUS
    is_resolved = (1 - specific - unresolved > unresolved) & (candidates.max(1) >= MIN_ANTECEDENT_PROBABILITY)
    return [
        None if is_specific else (index,) if has_antecedent else ()
        for is_specific, has_antecedent, index in zip(
            (specific >= 0.5).tolist(), is_resolved.tolist(), best_indices.tolist(), strict=True
        )
    ]


def decode_spans(inference: Inference, scores: np.ndarray) -> list[Span]:
    probabilities, word_offsets = inference.prediction.probabilities, inference.text.word_offsets
    span_types, first_words, end_words = inference.prediction.spans.T
    attributes = {task: select_labels(probabilities[task], values) for task, values in SPAN_LABELS.items()}
    agent_classes = probabilities["agent"].argmax(1).tolist()
    antecedents = decode_antecedents(probabilities["antecedent"])
    antecedent_scores = probabilities["antecedent"][:, ANTECEDENT_NULL_COUNT:].max(1).tolist()
    columns = (word_offsets[first_words, 0], word_offsets[end_words - 1, 1], inference.inputs["span_segments"], scores)
    spans = []
    for index, (type_index, *fields) in enumerate(zip(*(c.tolist() for c in (span_types, *columns)), strict=False)):
        span = Span(SPAN_TYPES[type_index], *fields)
        for task in SPAN_ATTRIBUTES[span.span_type]:
            if task != "change_reason" or span.labels["action_type"] in CHANGE_ACTION_TYPES:
                span.labels[task], span.scores[task] = attributes[task][0][index], attributes[task][1][index]
        if span.labels:
            span.antecedent_indices, span.scores["antecedent"] = antecedents[index], antecedent_scores[index]
            if agent_classes[index] >= AGENT_NULL_COUNT:
                span.agent_index = index + agent_classes[index] - AGENT_NULL_COUNT - AGENT_RADIUS
        spans.append(span)
    follow_antecedent_chains(spans)
    return spans


def follow_antecedent_chains(spans: list[Span]) -> None:
    """Replace an antecedent that has one itself by the end of the chain, so that no chain or cycle remains."""
    for index, span in enumerate(spans):
        visited = {index}
        while span.antecedent_indices and (following := spans[span.antecedent_indices[0]].antecedent_indices):
            visited.add(span.antecedent_indices[0])
            span.antecedent_indices = () if following[0] in visited else following


def find_link_candidates(inference: Inference, span_features: np.ndarray) -> LinkCandidates:
    probabilities = inference.prediction.probabilities
    forward, backward = probabilities["link"][:, FORWARD_LINK], probabilities["link"][:, BACKWARD_LINK]
    best = np.maximum(forward, backward)
    rows = np.flatnonzero(find_link_pairs(inference.inputs) & (best >= MIN_LINK_PROBABILITY))
    pairs = inference.inputs["pairs"][rows]
    ends = np.where((backward > forward)[rows, None], pairs[:, ::-1], pairs)
    is_trigger = inference.inputs["span_types"][ends[:, 0]] == OUTCOME_TYPE
    actions, outcomes = np.where(is_trigger[:, None], ends[:, ::-1], ends).T
    presence = np.log1p(np.exp(-span_features[ends, 1])).sum(1)
    effect = np.log(compute_effect_probabilities(probabilities, actions, outcomes, is_trigger))
    features = np.stack([compute_logit(best[rows]), -presence, np.log(pairs[:, 1] - pairs[:, 0]), effect], 1)
    return LinkCandidates(ends, features[:, :-1], features)


def decode_links(candidates: LinkCandidates, calibration: Calibration) -> list[Link]:
    scores = apply_weights(candidates.link_features, calibration.link_weights)
    triplet_scores = np.minimum(scores, apply_weights(candidates.triplet_features, calibration.triplet_weights))
    return [
        Link(source, target, score, triplet_score)
        for (source, target), score, triplet_score in zip(
            candidates.ends.tolist(), scores.tolist(), triplet_scores.tolist(), strict=True
        )
        if score >= calibration.link_threshold
    ]


def decode_annotation(inference: Inference, calibration: Calibration) -> Annotation:
    prediction = inference.prediction
    narrative_score = float(prediction.probabilities["narrative"][0, 1])
    annotation = Annotation(narrative_score >= 0.5, narrative_score, decode_segments(inference))
    if len(prediction.spans):
        span_features = compute_span_features(prediction.spans, prediction.probabilities["tags"])
        annotation.spans = decode_spans(inference, apply_weights(span_features, calibration.span_weights))
        annotation.links = decode_links(find_link_candidates(inference, span_features), calibration)
    return annotation
