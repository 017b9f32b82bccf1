"""Writing a network as two ONNX graphs that share one file of 8-bit weights."""

import copy
import json
import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import AttentionInterface

from beam_aao.models import directory as model_format
from beam_aao.models.network import NarrativeNetwork
from beam_aao.models.quantization import quantize_network
from beam_aao.models.torch_model import TorchModel, write_model_config
from beam_aao.models.torch_runtime import move_arrays
from udfs.model.head_inputs import build_head_inputs, concatenate_head_inputs
from udfs.model.predictions import HEAD_ITEMS
from udfs.model.viterbi import extract_spans

# Encoders whose attention needs no mask when a window has no padding.
FUSABLE_ENCODERS = ("bert", "distilbert", "electra", "roberta", "xlm-roberta")
EXAMPLE_TEXT = "I took it. I felt sick. I left."
EXAMPLE_TAGS = (1, 3, 4, 0, 1, 0, 5, 0, 1, 3, 0)


def export_attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, *args: Any, **kwargs: Any
) -> tuple[Tensor, None]:
    """Emit ONNX Runtime's fused attention operator for inputs shaped (batch, head, token, channel)."""
    head_count = query.size(1)
    inputs = [tensor.transpose(1, 2).flatten(2) for tensor in (query, key, value)]
    operator = "com.microsoft::MultiHeadAttention"
    attributes: dict[str, Any] = {"num_heads": head_count}
    return torch.onnx.ops.symbolic(
        operator, inputs, attributes, dtype=query.dtype, shape=inputs[0].shape, version=1
    ), None


AttentionInterface.register("fused_export", export_attention)


class EncoderGraph(nn.Module):
    def __init__(self, network: NarrativeNetwork) -> None:
        super().__init__()
        self.encoder, self.tag_head = network.encoder, network.tag_head

    def forward(self, tensors: list[Tensor]) -> tuple[Tensor, Tensor]:
        states = self.encoder(input_ids=tensors[0][None]).last_hidden_state[0]
        return states, self.tag_head(states)


class HeadsGraph(nn.Module):
    def __init__(self, network: NarrativeNetwork, input_names: list[str]) -> None:
        super().__init__()
        self.heads, self.input_names = network.heads, input_names

    def forward(self, tensors: list[Tensor]) -> list[Tensor]:
        inputs = dict(zip(self.input_names, tensors, strict=True))
        logits = self.heads(inputs["states"], inputs)
        return [logits[head].softmax(1) for head in HEAD_ITEMS]


def write_graph(graph: nn.Module, example: dict[str, Tensor], output_names: list[str], path: Path) -> None:
    """Export `graph` with a dynamic first dimension on each input, and its weights left in the weights file."""
    program = torch.onnx.export(
        graph.eval(),
        (list(example.values()),),
        input_names=list(example),
        output_names=output_names,
        dynamic_shapes=([{0: torch.export.Dim.DYNAMIC}] * len(example),),
        opset_version=21,
        optimize=False,  # constant folding would expand and rename the quantized weights
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    with (path.parent / model_format.WEIGHTS_FILE).open("rb") as weights:
        header_size = int.from_bytes(weights.read(8), "little")
        header = json.loads(weights.read(header_size))
    for tensor in model.graph.initializer:
        if tensor.name in header:
            start, end = header[tensor.name]["data_offsets"]
            onnx.external_data_helper.set_external_data(
                tensor, model_format.WEIGHTS_FILE, 8 + header_size + start, end - start
            )
            tensor.ClearField("raw_data")
    # The exporter's metadata holds stack traces, with paths of the exporting machine.
    items: list[Any] = [model, model.graph, *model.graph.node, *model.graph.value_info, *model.graph.input]
    for item in items:
        item.ClearField("metadata_props")
    path.write_bytes(model.SerializeToString())


def write_weights(network: NarrativeNetwork, model: TorchModel, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    state = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items() if name != "transitions"}
    save_file(state, directory / model_format.WEIGHTS_FILE)
    (directory / model_format.WEIGHTS_FILE).chmod(0o644)
    model.text_encoder.tokenizer.save(str(directory / model_format.TOKENIZER_FILE), pretty=False)


def save_checkpoint(model: TorchModel, directory: Path) -> None:
    """Write float16 weights, which `train --encoder` can continue from or export."""
    write_weights(copy.deepcopy(model.network).half(), model, directory)
    write_model_config(directory, model.describe() | {"is_checkpoint": True})


def export_model(model: TorchModel, directory: Path) -> None:
    network = copy.deepcopy(model.network).cpu().eval()
    if network.encoder.config.model_type in FUSABLE_ENCODERS:
        network.encoder.set_attn_implementation("fused_export")
    quantize_network(network)
    write_weights(network, model, directory)

    text = model.text_encoder.encode(EXAMPLE_TEXT)
    inputs = build_head_inputs(text, extract_spans(torch.tensor(EXAMPLE_TAGS).numpy()))
    states = torch.zeros(2 * text.token_count, network.encoder.config.hidden_size)
    example = {"states": states} | move_arrays(concatenate_head_inputs([inputs, inputs]), states.device)
    input_ids = torch.from_numpy(text.windows[0].input_ids)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        encoder_path, heads_path = (
            directory / model_format.ENCODER_GRAPH_FILE,
            directory / model_format.HEADS_GRAPH_FILE,
        )
        write_graph(EncoderGraph(network), {"input_ids": input_ids}, ["states", "emissions"], encoder_path)
        write_graph(
            HeadsGraph(network, list(example)), example, [f"{head}_probabilities" for head in HEAD_ITEMS], heads_path
        )
    write_model_config(directory, model.describe())
