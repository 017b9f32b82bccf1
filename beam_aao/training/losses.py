"""The multitask loss: weighted cross-entropy with labels or a teacher's probabilities, plus the CRF likelihood."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torchcrf import CRF

from beam_aao.models.network import NarrativeNetwork
from beam_aao.training.batches import Batch
from beam_aao.training.settings import TrainingSettings
from beam_aao.training.targets import Example
from schemas.labels import SEGMENT_LABELS, SPAN_LABELS, TAGS
from udfs.model.predictions import NO_LINK, TASKS

LOSS_WEIGHTS = dict.fromkeys(TASKS, 0.4) | {"tags": 3.0, "link": 2.0, "antecedent": 1.0, "agent": 0.3, "narrative": 0.2}
PAPER_LOSS_WEIGHTS = {"stage": 1.0, "emotion": 0.8, "stance": 0.8, "tone": 0.8}


def compute_class_weights(examples: Sequence[Example], task: str, power: float) -> np.ndarray:
    """Return weights proportional to frequency ** -power, whose mean over the labelled rows is 1."""
    counts = 1 + sum(example.targets.probabilities[task].sum(0, np.float64) for example in examples)
    return counts**-power * np.sum(counts) / np.sum(counts ** (1 - power))


class MultitaskLoss:
    def __init__(self, network: NarrativeNetwork, examples: Sequence[Example], settings: TrainingSettings) -> None:
        self.network, self.device = network, network.transitions.device
        weights = LOSS_WEIGHTS | (PAPER_LOSS_WEIGHTS if settings.preset == "paper" else {})
        self.loss_weights = {task: weights[task] for task in settings.tasks or TASKS}
        labelled = [example for example in examples if example.is_labelled]
        self.class_weights = {
            task: torch.tensor(compute_class_weights(labelled, task, settings.class_weight_power))
            .float()
            .to(self.device)
            for task in (*SEGMENT_LABELS, *SPAN_LABELS)
        }
        self.crf = None
        if settings.use_crf and "tags" in self.loss_weights:
            # Sequences start and end at arbitrary words, so only the transitions between tags are learned.
            self.crf = CRF(len(TAGS), batch_first=True).to(self.device).requires_grad_(False)
            self.crf.start_transitions.zero_()
            self.crf.end_transitions.zero_()
            self.crf.transitions = network.transitions

    def compute(self, batch: Batch) -> Tensor:
        inputs, targets, is_labelled = (
            {name: tensor.to(self.device) for name, tensor in tensors.items()}
            for tensors in (batch.inputs, batch.targets, batch.is_labelled)
        )
        crf_rows = batch.crf_rows.to(self.device)
        with torch.autocast("cuda", torch.bfloat16, enabled=self.device.type == "cuda"):
            states, emissions = self.network.encode(batch.windows)
            logits = self.network.heads(states, inputs) | {"tags": emissions}
        losses = []
        for task, loss_weight in self.loss_weights.items():
            target = targets[task].float()
            # Links are sparse among pairs: their loss is divided by about the number of events.
            row_count = 2.5 * (target.sum() - target[:, NO_LINK].sum()) + 4 if task == "link" else target.sum()
            if task in self.class_weights:  # a teacher's probabilities already reflect the class weights
                target = torch.where(is_labelled[task][:, None], target * self.class_weights[task], target)
            losses.append(-loss_weight * (target * logits[task].float().log_softmax(1)).sum() / row_count.clamp(min=1))
        if self.crf is not None and len(crf_rows):
            tags, mask = targets["tags"][crf_rows].argmax(2), torch.ones_like(crf_rows, dtype=torch.bool)
            losses.append(-self.crf(emissions[crf_rows], tags, mask) / len(emissions))
        return torch.stack(losses).sum()
