"""Narrative detectors by name."""

from functools import partial

from beam_aao.detection.classical import create_pipelines, fit_classical_detector
from beam_aao.evaluation.experiments import System, create_neural_system
from beam_aao.evaluation.options import StudyOptions
from udfs.errors import UsageError

CLASSICAL_NAMES = tuple(create_pipelines())


def is_trainable(name: str) -> bool:
    return name.partition(":")[0] != "model"


def create_detector(name: str, options: StudyOptions) -> System:
    """`name` is a classical detector, `encoder:NAME` to fine-tune, or `model[:DIR]`, which is used as it is."""
    kind, _, argument = name.partition(":")
    if name in CLASSICAL_NAMES:
        return System(name, partial(fit_classical_detector, name=name, seed=options.seed))
    if kind == "encoder" and argument:
        return create_neural_system(name, options, encoder=argument, tasks=("narrative",))
    if kind == "model":
        from beam_aao.models.loading import load_annotator, read_model_config

        settings = {"model_hash": read_model_config(argument or None)["model_hash"]}
        return System(name, lambda _: load_annotator(argument or None, options.device), settings)
    expected_names = ", ".join((*CLASSICAL_NAMES, "encoder:NAME", "model", "model:DIR"))
    raise UsageError(f"unknown detector {name!r}; expected one of {expected_names}")
