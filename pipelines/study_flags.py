"""The flags that `evaluate` and `explain` share."""

import argparse
from collections.abc import Iterable
from typing import Any

from schemas.labels import PRESETS

DETECTOR_NAMES = (
    "always_narrative, naive_bayes, logistic_regression, svm, svm_trigram, encoder:NAME to fine-tune a Hugging Face "
    "encoder, model for the default model, or model:DIR"
)
SYSTEM_HELP = "a prediction file, a run directory, model for the default model, or model:DIR"


def parse_count(value: str, minimum: int = 1) -> int:
    if not value.isdecimal() or not minimum <= int(value) < 2**32:
        raise argparse.ArgumentTypeError(f"expected an integer from {minimum} to {2**32 - 1}, not {value!r}")
    return int(value)


def parse_rate(value: str) -> float:
    if not 0 < float(value) < 1:
        raise argparse.ArgumentTypeError(f"expected a number between 0 and 1, not {value!r}")
    return float(value)


COUNT: dict[str, Any] = {"type": parse_count, "metavar": "N"}
NON_NEGATIVE: dict[str, Any] = {"type": lambda value: parse_count(value, 0), "metavar": "N"}
NAMES: dict[str, Any] = {"nargs": "+", "metavar": "NAME", "dest": "systems"}
# A key is the flag, followed by a colon and a qualifier where commands give one flag different meanings.
FLAGS: dict[str, dict[str, Any]] = {
    "run_directory": {"metavar": "DIR", "help": "the output directory of `full`"},
    "first": {"help": SYSTEM_HELP},
    "second": {"help": SYSTEM_HELP},
    "sheets": {"nargs": "+", "metavar": "CSV", "help": "one filled ratings.csv for each rater"},
    "export_file": {"metavar": "FILE", "help": "Label Studio's export in its JSON format"},
    "--labels": {"required": True, "metavar": "FILE", "help": "a label file"},
    "--labels:detection": {
        "required": True,
        "metavar": "FILE",
        "help": "a CSV of text, label, source; or a label file",
    },
    "--test_labels": {"metavar": "FILE", "help": "test on this file instead of a held-out share of --labels"},
    "--test_labels:leakage": {"required": True, "metavar": "FILE", "help": "the label file to test on"},
    "--test_share": {"type": float, "metavar": "SHARE", "help": "share of the groups held out (default: 0.1)"},
    "--model": {"metavar": "DIR", "help": "a model directory (default: the bundled model)"},
    "--predictions": {"metavar": "PATH", "help": "score a run directory or a prediction file instead of a model"},
    "--errors": {"metavar": "FILE", "help": "write the wrong decisions as JSON Lines, the most confident first"},
    "--preset": {"choices": PRESETS, "help": "the default design or the paper's (default: default)"},
    "--device": {"choices": ("auto", "cpu", "cuda"), "help": "where a model runs (default: auto)"},
    "--seed": NON_NEGATIVE | {"help": "seed of splits, samples and training (default: 0)"},
    "--resamples": NON_NEGATIVE | {"help": "bootstrap resamples of the threads; 0 for no intervals (default: 1000)"},
    "--folds": COUNT | {"help": "number of grouped folds (default: 5)"},
    "--max_posts": COUNT | {"help": "use a random sample of N labelled posts"},
    "--systems": NAMES | {"help": "any of crf, no_crf and tfidf"},
    "--detectors": NAMES | {"help": DETECTOR_NAMES},
    "--encoder": {
        "metavar": "NAME",
        "help": "the Hugging Face encoder, by name or directory, that training starts from",
    },
    "--sentence_encoder": {"metavar": "NAME", "help": "the paper preset's sentence model (default: that of `train`)"},
    "--epochs": COUNT | {"help": "training epochs (default: that of `train`)"},
    "--learning_rate": {"type": parse_rate, "metavar": "RATE", "help": "the encoder's (default: that of `train`)"},
    "--output:results": {"metavar": "DIR", "help": "store each experiment's result here, and reuse stored results"},
    "--only": {"nargs": "+", "metavar": "GLOB", "help": "only store the matching experiments, named SYSTEM.SPLIT"},
    "--output:directory": {"required": True, "metavar": "DIR", "help": "the directory to write"},
    "--output:labels": {"required": True, "metavar": "FILE", "help": "the label file to create"},
    "--graph_count": COUNT | {"help": "number of graphs (default: 100)"},
    "--input": {"required": True, "nargs": "+", "metavar": "GLOB", "help": "posts, in any format that `full` reads"},
    "--exclude": {"nargs": "+", "metavar": "FILE", "help": "label files whose posts are left out"},
    "--task_count": COUNT | {"help": "number of least certain posts to export (default: 200)"},
    "--annotator": COUNT | {"help": "import only this Label Studio user id (default: each task's latest annotation)"},
    "--format": {"choices": ("markdown", "json"), "default": "markdown", "help": "of the tables (default: markdown)"},
}
TRAINING_FLAGS = ("--epochs", "--learning_rate", "--device", "--seed")


def add_flags(parser: argparse.ArgumentParser, keys: Iterable[str]) -> None:
    """Add the FLAGS named by `keys`. One that is not given stays out of the namespace: the callee has its default."""
    for key in keys:
        settings: dict[str, Any] = {"default": argparse.SUPPRESS} | FLAGS[key]
        parser.add_argument(key.partition(":")[0], **settings)
