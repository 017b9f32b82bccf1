"""The CPU runtime: the 8-bit export on ONNX Runtime, without torch.

Each call holds one window or one post. Activations are quantized with one scale for each call, so a batch would
make a post's result depend on its neighbours. One window a call also needs no padding.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from beam_aao.models.directory import ENCODER_GRAPH_FILE, HEADS_GRAPH_FILE
from udfs.model.encoding import EncodedText
from udfs.model.head_inputs import HeadInputs
from udfs.model.predictions import HEAD_ITEMS

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library is imported

import onnxruntime


def create_session(path: Path, thread_count: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    options.enable_mem_pattern = False  # a pattern is stored for each input shape
    options.log_severity_level = 3
    # The fused SkipLayerNormalization kernel is scalar, and several times slower than Add and LayerNormalization.
    return onnxruntime.InferenceSession(
        path, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


class OnnxRuntime:
    group_size = 30_000

    def __init__(self, directory: Path, transitions: np.ndarray, thread_count: int) -> None:
        self.transitions = transitions
        self.encoder = create_session(directory / ENCODER_GRAPH_FILE, thread_count)
        self.heads = create_session(directory / HEADS_GRAPH_FILE, thread_count)

    def encode_text(self, text: EncodedText) -> tuple[np.ndarray, np.ndarray]:
        kept_outputs = [
            [output[window.start : window.end] for output in self.encoder.run(None, {"input_ids": window.input_ids})]
            for window in text.windows
        ]
        states, emissions = map(np.concatenate, zip(*kept_outputs, strict=True))
        return states, emissions[text.word_tokens[:, 0]]

    def encode(self, texts: Sequence[EncodedText]) -> tuple[Sequence[np.ndarray], np.ndarray]:
        states, emissions = zip(*map(self.encode_text, texts), strict=True)
        return states, np.concatenate(emissions)

    def classify(self, states: Sequence[np.ndarray], inputs: Sequence[HeadInputs]) -> list[dict[str, np.ndarray]]:
        return [
            dict(zip(HEAD_ITEMS, self.heads.run(None, {"states": text_states} | text_inputs), strict=True))
            for text_states, text_inputs in zip(states, inputs, strict=True)
        ]
