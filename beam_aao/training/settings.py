"""Training settings. Each field is also a flag of `train`."""

from dataclasses import dataclass, field
from typing import Any

from schemas.labels import PRESETS


def declare_setting(default: Any, description: str, **argument_options: Any) -> Any:
    return field(default=default, metadata={"help": description, **argument_options})


@dataclass(frozen=True)
class TrainingSettings:
    encoder: str | None = declare_setting(
        None,
        "Hugging Face encoder, model directory or checkpoint to start from (default: the bundled model; "
        "with --preset=paper, BioBERT)",
        type=str,
    )
    preset: str = declare_setting("default", "paper trains the published two-model form", choices=PRESETS)
    sentence_encoder: str = declare_setting("distilbert/distilbert-base-uncased", "the paper preset's sentence model")
    epochs: int = declare_setting(3, "passes over the data; 0 only calibrates and exports")
    learning_rate: float | None = declare_setting(None, "peak rate of the encoder (default: by its size)", type=float)
    batch_size: int = declare_setting(8000, "characters of text in one optimizer step")
    window_size: int = declare_setting(256, "maximum tokens in one encoder window")
    feed_forward_size: int | None = declare_setting(None, "prune a BERT encoder's feed-forward units to this", type=int)
    tasks: tuple[str, ...] | None = declare_setting(None, "the losses to train (default: all)", nargs="+", type=str)
    use_crf: bool = declare_setting(True, "learn tag transitions with the CRF loss")
    class_weight_power: float = declare_setting(0.3, "class weights are frequency to the power of minus this")
    swap_count: int = declare_setting(0, "copies of each labelled post with drug and symptom names swapped")
    validation_fraction: float = declare_setting(0.08, "share of threads for selection and calibration")
    teacher: str | None = declare_setting(None, "encoder to fine-tune on the labels and then distil", type=str)
    teacher_epochs: int = declare_setting(2, "passes of the teacher over the labels; 0 uses a trained model as it is")
    teacher_batch_size: int = declare_setting(12_000, "--batch_size of the teacher")
    seed: int = declare_setting(0, "seed of initialisation, data order and augmentation")
    device: str = declare_setting("auto", "auto uses a GPU if there is one", choices=("auto", "cpu", "cuda"))
