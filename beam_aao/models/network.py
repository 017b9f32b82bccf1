"""The network, defined once: a Hugging Face encoder, a tagger with CRF transitions, and the heads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from beam_aao.models.heads import Heads, gather_rows
from schemas.labels import TAGS
from udfs.model.encoding import EncodedText


@dataclass
class WindowBatches:
    """Padded batches of windows, as (input_ids, attention_mask).

    `token_rows` indexes the kept tokens in the flattened batches, and `word_rows` each word's first kept token.
    """

    batches: list[tuple[Tensor, Tensor]]
    token_rows: Tensor
    word_rows: Tensor


def batch_windows(texts: Sequence[EncodedText], token_budget: int) -> WindowBatches:
    """Group the windows of `texts` by length into batches of about `token_budget` tokens, padding included."""
    windows = [window for text in texts for window in text.windows]
    order = sorted(range(len(windows)), key=lambda index: -len(windows[index].input_ids))
    batches, rows, row_count, start = [], {}, 0, 0
    while start < len(order):
        length = len(windows[order[start]].input_ids)
        indices = order[start : start + max(1, token_budget // length)]
        input_ids = np.full((len(indices), length), -1)
        for batch_row, index in enumerate(indices):
            window = windows[index]
            input_ids[batch_row, : len(window.input_ids)] = window.input_ids
            rows[index] = np.arange(window.start, window.end) + row_count + batch_row * length
        batches.append((torch.from_numpy(np.maximum(input_ids, 0)), torch.from_numpy(input_ids >= 0)))
        row_count, start = row_count + input_ids.size, start + len(indices)
    offsets = np.cumsum([0, *(text.token_count for text in texts[:-1])])
    word_rows = np.concatenate([text.word_tokens[:, 0] + offset for text, offset in zip(texts, offsets, strict=True)])
    token_rows = np.concatenate([rows[index] for index in range(len(windows))])
    return WindowBatches(batches, torch.from_numpy(token_rows), torch.from_numpy(word_rows))


class NarrativeNetwork(nn.Module):
    def __init__(self, encoder: Any, has_context: bool = True) -> None:
        super().__init__()
        self.encoder = encoder
        self.tag_head = nn.Linear(encoder.config.hidden_size, len(TAGS))
        self.transitions = nn.Parameter(torch.zeros(len(TAGS), len(TAGS)))
        self.heads = Heads(encoder.config.hidden_size, has_context)

    def encode(self, windows: WindowBatches) -> tuple[Tensor, Tensor]:
        """Return the states of all tokens and the emissions of all words, in the order of the texts."""
        device = self.transitions.device
        outputs = [
            self.encoder(input_ids=input_ids.to(device), attention_mask=mask.to(device)).last_hidden_state.flatten(0, 1)
            for input_ids, mask in windows.batches
        ]
        states = gather_rows(torch.cat(outputs), windows.token_rows.to(device))
        return states, gather_rows(self.tag_head(states), windows.word_rows.to(device)).float()
