"""8-bit forms of linear and embedding layers, whose buffers are the tensors of a model directory."""

import torch
from torch import Tensor, nn

# Without VNNI, x86 adds two uint8 * int8 products in 16 bits, which can saturate unless weights have 7 bits.
INTEGER_PRODUCT_LIMIT, STORAGE_LIMIT = 63, 127


def quantize_tensor(values: Tensor, dimension: int, limit: int) -> tuple[Tensor, Tensor]:
    """Return int8 values within ±`limit`, and one scale for each slice across `dimension`."""
    scales = values.abs().amax(dimension, keepdim=True).clamp(min=1e-8) / limit
    return (values / scales).round().to(torch.int8).contiguous(), scales


class QuantizedLinear(nn.Module):
    """With `is_integer`, the export multiplies in 8 bits. Otherwise ONNX Runtime expands the weights on loading."""

    def __init__(self, layer: nn.Linear, is_integer: bool) -> None:
        super().__init__()
        self.is_integer, self.bias = is_integer, layer.bias
        columns, scales = quantize_tensor(
            layer.weight.data.T, 0, INTEGER_PRODUCT_LIMIT if is_integer else STORAGE_LIMIT
        )
        self.columns, self.scales = nn.Buffer(columns), nn.Buffer(scales[0])

    def forward(self, inputs: Tensor) -> Tensor:
        if self.is_integer:
            return torch.onnx.ops.symbolic(
                "com.microsoft::DynamicQuantizeMatMul",
                [inputs, self.columns, self.scales, None, self.bias],
                dtype=inputs.dtype,
                shape=[*inputs.shape[:-1], self.columns.size(1)],
                version=1,
            )
        outputs = inputs @ (self.columns.float() * self.scales)
        return outputs if self.bias is None else outputs + self.bias


class QuantizedEmbedding(nn.Module):
    def __init__(self, layer: nn.Embedding) -> None:
        super().__init__()
        rows, scales = quantize_tensor(layer.weight.data, 1, STORAGE_LIMIT)
        self.rows, self.scales = nn.Buffer(rows), nn.Buffer(scales)

    def forward(self, indices: Tensor) -> Tensor:
        return nn.functional.embedding(indices, self.rows).float() * nn.functional.embedding(indices, self.scales)


def quantize_network(network: nn.Module) -> None:
    """Replace the layers of `network` in place. The result can be exported, but not run in torch."""
    for name, layer in list(network.named_modules()):
        is_in_encoder = name.startswith("encoder.")
        if type(layer) is nn.Linear:
            network.set_submodule(name, QuantizedLinear(layer, is_integer=is_in_encoder))
        elif type(layer) is nn.Embedding and is_in_encoder:
            network.set_submodule(name, QuantizedEmbedding(layer))


def dequantize_state(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the state of the float32 network. Tensors that are not quantized pass through."""
    result = {}
    for key, tensor in state.items():
        layer, _, name = key.rpartition(".")
        if name in ("columns", "rows"):
            weight = tensor * state[f"{layer}.scales"]
            result[f"{layer}.weight"] = weight.T if name == "columns" else weight
        elif name != "scales":
            result[key] = tensor
    return result
