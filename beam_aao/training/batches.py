"""Seeded batches of examples."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from beam_aao.models.network import WindowBatches, batch_windows
from beam_aao.models.torch_runtime import move_arrays
from beam_aao.training.targets import Example
from udfs.model.encoding import TextEncoder
from udfs.model.head_inputs import build_head_inputs, concatenate_head_inputs
from udfs.model.predictions import TASKS

# The share of tokens of a teacher-labelled text that is replaced by noise, so that repeated epochs differ.
TOKEN_NOISE_RATE = 0.03
CRF_SEQUENCE_LENGTH = 16


@dataclass
class Batch:
    """`crf_rows` indexes the words with labelled tags, as sequences of CRF_SEQUENCE_LENGTH."""

    windows: WindowBatches
    inputs: dict[str, torch.Tensor]
    targets: dict[str, torch.Tensor]
    is_labelled: dict[str, torch.Tensor]
    crf_rows: torch.Tensor


def plan_epoch(examples: Sequence[Example], batch_size: int, generator: random.Random) -> list[list[int]]:
    """Return the example indices of each batch, which has about `batch_size` characters."""
    batches: list[list[int]] = [[]]
    size = 0
    for index in generator.sample(range(len(examples)), len(examples)):
        if size >= batch_size:
            batches.append([])
            size = 0
        batches[-1].append(index)
        size += len(examples[index].text)
    return batches


@dataclass
class BatchDataset(torch.utils.data.Dataset[Batch]):
    """Tokenizes on access, so that loader processes do it while the GPU trains."""

    examples: Sequence[Example]
    plan: list[list[int]]
    text_encoder: TextEncoder
    token_budget: int

    def __getitem__(self, step: int) -> Batch:
        examples = [self.examples[index] for index in self.plan[step]]
        texts = [self.text_encoder.encode(example.text, example.sentences) for example in examples]
        generator = np.random.default_rng(step)
        for example, text in zip(examples, texts, strict=True):
            for window in () if example.is_labelled else text.windows:
                kept_ids = window.input_ids[window.start : window.end]
                kept_ids[generator.random(len(kept_ids)) < TOKEN_NOISE_RATE] = 0
        inputs = [build_head_inputs(text, example.targets.spans) for example, text in zip(examples, texts, strict=True)]
        targets, is_labelled = {}, {}
        for task in TASKS:
            arrays = [example.targets.probabilities[task] for example in examples]
            targets[task] = np.concatenate(arrays)
            is_labelled[task] = np.repeat([example.is_labelled for example in examples], list(map(len, arrays)))
        # pytorch-crf loops over time steps in Python, so many short sequences train much faster than sentences do.
        rows = np.flatnonzero(is_labelled["tags"] & targets["tags"].any(1))
        crf_rows = rows[: len(rows) - len(rows) % CRF_SEQUENCE_LENGTH].reshape(-1, CRF_SEQUENCE_LENGTH)
        cpu = torch.device("cpu")
        return Batch(
            batch_windows(texts, self.token_budget),
            move_arrays(concatenate_head_inputs(inputs), cpu),
            move_arrays(targets, cpu),
            move_arrays(is_labelled, cpu),
            torch.from_numpy(crf_rows),
        )
