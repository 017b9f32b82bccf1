"""The model that training starts from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer

from beam_aao.models.directory import DEFAULT_MODEL_DIRECTORY, is_model_directory, read_model_config
from beam_aao.models.network import NarrativeNetwork, batch_windows
from beam_aao.models.torch_model import TorchModel, load_torch_model, remove_pooler
from beam_aao.training.settings import TrainingSettings
from udfs.errors import UsageError
from udfs.model.encoding import TextEncoder, WindowOptions

PRUNING_TEXT_COUNT = 64


def create_model(settings: TrainingSettings) -> TorchModel:
    torch.manual_seed(settings.seed)
    source = settings.encoder or str(DEFAULT_MODEL_DIRECTORY)
    if is_model_directory(source):
        if read_model_config(source).get("is_two_model"):
            raise UsageError(f"{source} holds two models; start from its `spans` or `segments` subdirectory")
        return load_torch_model(Path(source))
    encoder = remove_pooler(AutoModel.from_pretrained(source, dtype=torch.float32))
    is_paper = settings.preset == "paper"
    size = min(settings.window_size, encoder.config.max_position_embeddings - 2)
    windows = WindowOptions(size, overlap=0 if is_paper else size // 16, is_per_sentence=is_paper)
    text_encoder = TextEncoder(AutoTokenizer.from_pretrained(source).backend_tokenizer, windows)
    return TorchModel(NarrativeNetwork(encoder, has_context=not is_paper), text_encoder)


@torch.no_grad()
def prune_feed_forward(model: TorchModel, unit_count: int, texts: Sequence[str]) -> None:
    """Keep in each layer the `unit_count` units whose contribution to the output varies most on `texts`."""
    encoder = model.network.eval().encoder
    if encoder.config.model_type != "bert" or not 0 < unit_count <= encoder.config.intermediate_size:
        raise UsageError(f"feed_forward_size={unit_count} needs a BERT encoder with at least that many units")
    activations: dict[Any, list[torch.Tensor]] = {layer.intermediate: [] for layer in encoder.encoder.layer}
    hooks = [
        module.register_forward_hook(lambda module, _, output: activations[module].append(output[0]))
        for module in activations
    ]
    model.network.encode(batch_windows([model.text_encoder.encode(text) for text in texts[:PRUNING_TEXT_COUNT]], 1))
    for hook, layer in zip(hooks, encoder.encoder.layer, strict=True):
        hook.remove()
        values, expansion, projection = (
            torch.cat(activations[layer.intermediate]),
            layer.intermediate.dense,
            layer.output.dense,
        )
        order = (values.std(0) * projection.weight.norm(dim=0)).argsort(descending=True)
        kept, removed = order[:unit_count], order[unit_count:]
        projection.bias += projection.weight[:, removed] @ values.mean(0)[removed]
        expansion.weight, expansion.bias = nn.Parameter(expansion.weight[kept]), nn.Parameter(expansion.bias[kept])
        projection.weight = nn.Parameter(projection.weight[:, kept])
    encoder.config.intermediate_size = unit_count
