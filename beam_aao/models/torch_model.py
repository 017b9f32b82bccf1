"""A network with its tokenizer and settings, and its conversion from and to a model directory."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel

from beam_aao.models import directory as model_format
from beam_aao.models.annotator import NetworkAnnotator
from beam_aao.models.network import NarrativeNetwork
from beam_aao.models.quantization import dequantize_state
from beam_aao.models.torch_runtime import TorchRuntime
from udfs.model.calibration import Calibration
from udfs.model.encoding import TextEncoder, WindowOptions


def remove_pooler(encoder: Any) -> Any:
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None
    return encoder


@dataclass
class TorchModel:
    network: NarrativeNetwork
    text_encoder: TextEncoder
    calibration: Calibration = field(default_factory=Calibration)

    def create_annotator(self, half_dtype: torch.dtype = torch.float16) -> NetworkAnnotator:
        return NetworkAnnotator(self.text_encoder, TorchRuntime(self.network, half_dtype), self.calibration)

    def describe(self) -> dict[str, Any]:
        """Return the entries of the configuration file that `load_torch_model` reads."""
        encoder_config = self.network.encoder.config.to_diff_dict()
        return {
            "encoder": {key: value for key, value in encoder_config.items() if not key.startswith("_")},
            "has_context": self.network.heads.has_context,
            "windows": asdict(self.text_encoder.options),
            "calibration": asdict(self.calibration),
            "transitions": self.network.transitions.tolist(),
        }


def write_model_config(directory: Path, entries: dict[str, Any]) -> None:
    """Write the configuration file, with the sizes and the hash of everything that determines a prediction."""
    config_path = directory / model_format.CONFIG_FILE
    paths = sorted(path for path in directory.rglob("*") if path.is_file() and path != config_path)
    behavior = {key: value for key, value in entries.items() if key not in ("metrics", "training")}
    digest = hashlib.sha256(json.dumps(behavior, sort_keys=True).encode())
    for path in paths:
        digest.update(path.read_bytes())
    config = {
        "format": model_format.FORMAT_NAME,
        "format_version": model_format.FORMAT_VERSION,
        "model_hash": digest.hexdigest(),
        "file_sizes": {path.relative_to(directory).as_posix(): path.stat().st_size for path in paths},
        "metrics": {},
    }
    config_path.write_text(json.dumps(config | entries, indent=1) + "\n", encoding="utf-8")


def load_torch_model(directory: Path) -> TorchModel:
    """Load a model directory, or a checkpoint directory with unquantized weights, as float32 on the CPU."""
    config = model_format.read_model_config(directory)
    encoder = remove_pooler(AutoModel.from_config(AutoConfig.for_model(**config["encoder"]), dtype=torch.float32))
    network = NarrativeNetwork(encoder, config["has_context"])
    state = dequantize_state(load_file(directory / model_format.WEIGHTS_FILE))
    network.load_state_dict(state | {"transitions": torch.tensor(config["transitions"])})
    tokenizer = Tokenizer.from_file(str(directory / model_format.TOKENIZER_FILE))
    text_encoder = TextEncoder(tokenizer, WindowOptions(**config["windows"]))
    return TorchModel(network, text_encoder, Calibration(**config["calibration"]))
