"""Training examples: a text with a probability distribution for each labelled row. An unlabelled row is all zeros."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from schemas.labels import CHANGE_ACTION_TYPES, SEGMENT_LABELS, SPAN_ATTRIBUTES, SPAN_LABELS, SPAN_TYPES, TAGS
from udfs.label_format import LabelledPost
from udfs.model import head_inputs
from udfs.model.decoding import Inference
from udfs.model.encoding import EncodedText, TextEncoder, create_range_array, map_ranges
from udfs.model.predictions import BACKWARD_LINK, FORWARD_LINK, NO_LINK, Prediction

APPLICABLE_TYPES = {
    task: np.array([task in SPAN_ATTRIBUTES[span_type] for span_type in SPAN_TYPES]) for task in SPAN_LABELS
}
IS_CHANGE_TYPE = np.isin(SPAN_LABELS["action_type"], CHANGE_ACTION_TYPES)


@dataclass(slots=True)
class Example:
    """Holds no token ids, so it serves any tokenizer. `is_labelled` is false for a teacher's targets."""

    text: str
    sentences: list[tuple[int, int]] | None
    targets: Prediction
    is_labelled: bool


def encode_labels(labels: Sequence[dict[str, str]], task: str, values: tuple[str, ...]) -> np.ndarray:
    return np.array([[item.get(task) == value for value in values] for item in labels], np.float16)


def encode_tags(spans: np.ndarray, word_count: int) -> np.ndarray:
    tags = np.zeros(word_count, int)
    for type_index, start, end in spans.tolist():
        tags[start:end], tags[start] = 2 * type_index + 2, 2 * type_index + 1
    return np.eye(len(TAGS), dtype=np.float16)[tags]


def encode_references(references: dict[int, tuple[int, ...] | int], slots: np.ndarray, null_count: int) -> np.ndarray:
    """Return the targets for `references`, which maps a span to a null class or to the spans that it refers to."""
    targets, radius = np.zeros((len(slots), null_count + slots.shape[1]), np.float16), slots.shape[1] // 2
    for index, reference in references.items():
        if isinstance(reference, int):
            targets[index, reference] = 1
            continue
        columns = [other - index + radius for other in reference if abs(other - index) <= radius]
        columns = [null_count + column for column in columns if slots[index, column] >= 0]
        targets[index, columns] = 1 / max(1, len(columns))
    return targets


def encode_post(post: LabelledPost, text: EncodedText) -> Prediction:
    annotation = post.annotation
    span_words = map_ranges(
        create_range_array([(span.start, span.end) for span in annotation.spans]), text.word_offsets
    )
    spans = np.column_stack(
        [np.array([SPAN_TYPES.index(span.span_type) for span in annotation.spans], int), span_words]
    )
    inputs = head_inputs.build_head_inputs(text, spans)
    events = {index: span for index, span in enumerate(annotation.spans) if span.span_type != "AGENT"}
    agents: dict[int, tuple[int, ...] | int] = {
        index: 0 if span.agent_index is None else (span.agent_index,) for index, span in events.items()
    }
    antecedents: dict[int, tuple[int, ...] | int] = {
        index: 0 if span.antecedent_indices is None else span.antecedent_indices or 1 for index, span in events.items()
    }
    link_classes = {(link.source_index, link.target_index): FORWARD_LINK for link in annotation.links}
    link_classes |= {(link.target_index, link.source_index): BACKWARD_LINK for link in annotation.links}
    pair_classes = [link_classes.get((first, second), NO_LINK) for first, second in inputs["pairs"].tolist()]
    layers = {
        ("narrative", "narrative"): np.eye(2)[[int(annotation.is_narrative)]],
        ("spans", "tags"): encode_tags(spans, len(text.word_offsets)),
        ("links", "link"): np.eye(3)[pair_classes] * head_inputs.find_link_pairs(inputs)[:, None],
        ("agents", "agent"): encode_references(agents, inputs["agent_slots"], head_inputs.AGENT_NULL_COUNT),
        ("antecedents", "antecedent"): encode_references(
            antecedents, inputs["antecedent_slots"], head_inputs.ANTECEDENT_NULL_COUNT
        ),
    }
    targets = {task: values.astype(np.float16) * (layer in post.layers) for (layer, task), values in layers.items()}
    for task, values in SEGMENT_LABELS.items():
        targets[task] = encode_labels([segment.labels for segment in annotation.segments], task, values)
    for task, values in SPAN_LABELS.items():
        targets[task] = encode_labels([span.labels for span in annotation.spans] or [{}], task, values)
    return Prediction(spans, targets)


def create_labelled_example(post: LabelledPost, text_encoder: TextEncoder) -> Example:
    sentences = [(segment.start, segment.end) for segment in post.annotation.segments]
    return Example(post.text, sentences, encode_post(post, text_encoder.encode(post.text, sentences)), True)


def create_teacher_example(text: str, inference: Inference) -> Example:
    """Keep the teacher's probabilities for the rows that a label file would label."""
    probabilities, span_types = inference.prediction.probabilities, inference.inputs["span_types"]
    masks = {task: is_applicable[span_types] for task, is_applicable in APPLICABLE_TYPES.items()}
    masks["change_reason"] &= IS_CHANGE_TYPE[probabilities["action_type"].argmax(1)]
    masks["agent"] = masks["antecedent"] = span_types != head_inputs.AGENT_TYPE
    masks["link"] = head_inputs.find_link_pairs(inference.inputs)
    targets = {
        task: (values * masks[task][:, None] if task in masks else values).astype(np.float16)
        for task, values in probabilities.items()
    }
    return Example(text, None, Prediction(inference.prediction.spans, targets), False)
