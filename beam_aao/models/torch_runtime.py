"""The torch runtime: half precision on a GPU, and float32 on the CPU for training."""

from collections.abc import Sequence

import numpy as np
import torch

from beam_aao.models.network import NarrativeNetwork, batch_windows
from udfs.model.encoding import EncodedText
from udfs.model.head_inputs import HeadInputs, concatenate_head_inputs, count_items
from udfs.model.predictions import HEAD_ITEMS

TOKEN_BUDGETS = {"cpu": 1024, "cuda": 16_384}
GROUP_SIZES = {"cpu": 30_000, "cuda": 200_000}
MIN_TOKEN_BUDGET = 512

# cuDNN builds an attention plan for each new input shape, and almost every batch here has a new shape.
torch.backends.cuda.enable_cudnn_sdp(False)


def move_arrays(arrays: dict[str, np.ndarray], device: torch.device) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(values).to(device) for name, values in arrays.items()}


class TorchRuntime:
    def __init__(self, network: NarrativeNetwork, half_dtype: torch.dtype = torch.float16) -> None:
        self.network, self.device, self.half_dtype = network.eval(), network.transitions.device, half_dtype
        self.token_budget, self.group_size = TOKEN_BUDGETS[self.device.type], GROUP_SIZES[self.device.type]
        self.transitions = network.transitions.detach().cpu().numpy()

    @torch.inference_mode()
    def encode(self, texts: Sequence[EncodedText]) -> tuple[torch.Tensor, np.ndarray]:
        while True:
            try:
                with torch.autocast("cuda", self.half_dtype, enabled=self.device.type == "cuda"):
                    states, emissions = self.network.encode(batch_windows(texts, self.token_budget))
                return states, emissions.cpu().numpy()
            except torch.OutOfMemoryError:
                if self.token_budget <= MIN_TOKEN_BUDGET:
                    raise
                self.token_budget, self.group_size = self.token_budget // 2, self.group_size // 2

    @torch.inference_mode()
    def classify(self, states: torch.Tensor, inputs: Sequence[HeadInputs]) -> list[dict[str, np.ndarray]]:
        counts = count_items(inputs)
        try:
            logits = self.network.heads(states.float(), move_arrays(concatenate_head_inputs(inputs), self.device))
        except torch.OutOfMemoryError:
            if not (half := len(inputs) // 2):
                raise
            boundary = counts["token"][:half].sum()
            return self.classify(states[:boundary], inputs[:half]) + self.classify(states[boundary:], inputs[half:])
        columns = [
            np.split(logits[head].softmax(1).cpu().numpy(), np.cumsum(counts[item][:-1]))
            for head, item in HEAD_ITEMS.items()
        ]
        return [dict(zip(HEAD_ITEMS, row, strict=True)) for row in zip(*columns, strict=True)]
