"""The inference steps that both runtimes share: encode, tag, classify, decode."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from udfs.annotations import Annotation
from udfs.model.calibration import Calibration
from udfs.model.decoding import Inference, decode_annotation
from udfs.model.encoding import EncodedText, TextEncoder
from udfs.model.head_inputs import HeadInputs, build_head_inputs
from udfs.model.predictions import Prediction, compute_softmax
from udfs.model.viterbi import decode_tags, extract_spans


class Annotator(Protocol):
    def annotate(self, texts: Sequence[str]) -> list[Annotation]:
        """Return one annotation for each text. A blank text has an empty annotation."""


class Runtime(Protocol):
    """Runs the network. `group_size` is the number of characters whose token states are held at once."""

    group_size: int
    transitions: np.ndarray

    def encode(self, texts: Sequence[EncodedText]) -> tuple[Any, np.ndarray]:
        """Return the token states, in a form that only `classify` reads, and the emissions of all words."""

    def classify(self, states: Any, inputs: Sequence[HeadInputs]) -> list[dict[str, np.ndarray]]:
        """Return each text's class probabilities by head."""


def group_texts(texts: Sequence[str], group_size: int) -> Iterator[list[str]]:
    group, size = [], 0
    for text in texts:
        group.append(text)
        if (size := size + len(text)) >= group_size:
            yield group
            group, size = [], 0
    if group:
        yield group


@dataclass
class NetworkAnnotator:
    text_encoder: TextEncoder
    runtime: Runtime
    calibration: Calibration

    def infer_group(self, texts: Sequence[str]) -> list[Inference]:
        encoded = [self.text_encoder.encode(text) for text in texts]
        states, emissions = self.runtime.encode(encoded)
        sentence_words = np.concatenate([text.sentence_words for text in encoded])
        tags = decode_tags(emissions, sentence_words[:, 1] - sentence_words[:, 0], self.runtime.transitions)
        boundaries = np.cumsum([len(text.word_offsets) for text in encoded[:-1]], dtype=int)
        spans = [extract_spans(text_tags) for text_tags in np.split(tags, boundaries)]
        inputs = [build_head_inputs(*item) for item in zip(encoded, spans, strict=True)]
        probabilities = self.runtime.classify(states, inputs)
        for heads, tag_probabilities in zip(
            probabilities, np.split(compute_softmax(emissions), boundaries), strict=True
        ):
            heads["tags"] = tag_probabilities
        predictions = [Prediction(*item) for item in zip(spans, probabilities, strict=True)]
        return [Inference(*item) for item in zip(encoded, inputs, predictions, strict=True)]

    def infer(self, texts: Sequence[str]) -> Iterator[Inference]:
        """Yield the class probabilities for each of `texts`, none of which may be blank."""
        for group in group_texts(texts, self.runtime.group_size):
            yield from self.infer_group(group)

    def annotate(self, texts: Sequence[str]) -> list[Annotation]:
        inferences = self.infer([text for text in texts if text.strip()])
        return [
            decode_annotation(next(inferences), self.calibration) if text.strip() else Annotation() for text in texts
        ]


@dataclass
class TwoModelAnnotator:
    """The published form: one model labels sentences, and another tags spans."""

    segments: Annotator
    spans: Annotator

    def annotate(self, texts: Sequence[str]) -> list[Annotation]:
        return [
            replace(classified, spans=tagged.spans, links=tagged.links)
            for classified, tagged in zip(self.segments.annotate(texts), self.spans.annotate(texts), strict=True)
        ]
