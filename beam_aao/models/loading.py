"""Loading a model directory onto a device. The CPU path does not import torch."""

import ctypes
import importlib.util
import sys
from functools import cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from beam_aao.models.annotator import Annotator, NetworkAnnotator, TwoModelAnnotator
from beam_aao.models.directory import COMPONENTS, DEFAULT_MODEL_DIRECTORY, TOKENIZER_FILE, read_model_config
from udfs.errors import UsageError
from udfs.model.calibration import Calibration
from udfs.model.encoding import TextEncoder, WindowOptions

DEVICES = ("auto", "cpu", "cuda")


@cache
def is_cuda_available() -> bool:
    """Check for the driver first, because importing torch takes seconds."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return importlib.util.find_spec("torch") is not None and importlib.import_module("torch").cuda.is_available()


def resolve_device(device: str) -> str:
    if device not in DEVICES:
        raise UsageError(f"device={device!r} is invalid; expected one of {', '.join(DEVICES)}")
    resolved = "cuda" if device != "cpu" and is_cuda_available() else "cpu"
    if device == "cuda" and resolved != "cuda":
        raise UsageError("device=cuda needs an NVIDIA GPU and the `gpu` extra, and no usable GPU was found")
    return resolved


def load_annotator(model_directory: str | Path | None = None, device: str = "auto", thread_count: int = 1) -> Annotator:
    """Return a thread-safe annotator. `thread_count` is the number of CPU threads that one call uses."""
    directory = Path(model_directory or DEFAULT_MODEL_DIRECTORY)
    config = read_model_config(directory)
    if config.get("is_two_model"):
        return TwoModelAnnotator(*(load_annotator(directory / name, device, thread_count) for name in COMPONENTS))
    if resolve_device(device) == "cuda":
        from beam_aao.models.torch_model import load_torch_model

        model = load_torch_model(directory)
        model.network.cuda().encoder.half()
        return model.create_annotator()
    if config.get("is_checkpoint"):
        raise UsageError(f"{directory} is a checkpoint; export it with `train --encoder {directory} --epochs 0`")
    from beam_aao.models.onnx_runtime import OnnxRuntime

    return NetworkAnnotator(
        TextEncoder(Tokenizer.from_file(str(directory / TOKENIZER_FILE)), WindowOptions(**config["windows"])),
        OnnxRuntime(directory, np.array(config["transitions"]), thread_count),
        Calibration(**config["calibration"]),
    )
