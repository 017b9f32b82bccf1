"""From labelled posts to a calibrated model, in memory or as a model directory."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch

from beam_aao.models.annotator import Annotator, NetworkAnnotator, TwoModelAnnotator
from beam_aao.models.directory import COMPONENTS, is_model_directory
from beam_aao.models.loading import load_annotator, resolve_device
from beam_aao.models.torch_model import TorchModel, write_model_config
from beam_aao.training.export import export_model, save_checkpoint
from beam_aao.training.fitting import TrainingData, fit_network
from beam_aao.training.settings import TrainingSettings
from beam_aao.training.validation import fit_calibration, measure_annotator, split_posts
from schemas.labels import SEGMENT_LABELS
from udfs.errors import UsageError
from udfs.label_format import LabelledPost
from udfs.model.predictions import TASKS

PAPER_SPAN_ENCODER = "dmis-lab/biobert-base-cased-v1.2"


def prepare_data(
    posts: Sequence[LabelledPost],
    settings: TrainingSettings,
    extra_posts: Sequence[LabelledPost] = (),
    unlabelled_texts: Sequence[str] = (),
    checkpoint_directory: Path | None = None,
) -> TrainingData:
    """Check `settings` and split `posts`. No text of the validation split is trained on, with any label."""
    resolve_device(settings.device)
    if unknown_tasks := set(settings.tasks or ()) - set(TASKS):
        raise UsageError(f"unknown task {min(unknown_tasks)!r}; expected some of {', '.join(TASKS)}")
    if settings.tasks and settings.preset == "paper":
        raise UsageError("--tasks cannot be combined with --preset=paper, which fixes the tasks of both networks")
    if bool(settings.teacher) != bool(unlabelled_texts):
        raise UsageError("distillation needs both --teacher and --unlabelled")
    if min(settings.epochs, settings.teacher_epochs, settings.swap_count) < 0 or settings.window_size < 16:
        raise UsageError("epochs, teacher_epochs and swap_count must be at least 0, and window_size at least 16")
    training_posts, validation_posts = split_posts([p for p in posts if p.text.strip()], settings.validation_fraction)
    validation_texts, validation_threads = {p.text for p in validation_posts}, {p.thread_id for p in validation_posts}
    training_posts += [post for post in extra_posts if post.text.strip() and post.thread_id not in validation_threads]
    training_posts = [post for post in training_posts if post.text not in validation_texts]
    if not training_posts:
        raise UsageError("no training post remains: every text also occurs in the validation split")
    labelled_texts = validation_texts | {post.text for post in training_posts}
    texts = [text for text in dict.fromkeys(unlabelled_texts) if text.strip() and text not in labelled_texts]
    return TrainingData(training_posts, validation_posts, texts, checkpoint_directory)


def fit_components(data: TrainingData, settings: TrainingSettings) -> dict[str, TorchModel]:
    """Return the trained networks by subdirectory: one, or two under the paper preset."""
    if settings.preset != "paper":
        return {"": fit_network(data, settings)}
    segment_tasks = ("narrative", *SEGMENT_LABELS)
    span_tasks = tuple(task for task in TASKS if task not in segment_tasks)
    component_settings = (
        replace(settings, encoder=settings.sentence_encoder, tasks=segment_tasks),
        replace(settings, encoder=settings.encoder or PAPER_SPAN_ENCODER, tasks=span_tasks),
    )
    return {name: fit_network(data, item) for name, item in zip(COMPONENTS, component_settings, strict=True)}


def fit_model(posts: Sequence[LabelledPost], settings: TrainingSettings) -> Annotator:
    """Train and calibrate in memory, without quantization or export."""
    data = prepare_data(posts, settings)
    annotators = [model.create_annotator(torch.bfloat16) for model in fit_components(data, settings).values()]
    annotators[-1].calibration = fit_calibration(annotators[-1], data.validation_posts)
    return annotators[0] if len(annotators) == 1 else TwoModelAnnotator(*annotators)


def replace_directory(source: Path, destination: Path) -> None:
    """Move the complete directory `source` to `destination`. A previous model is deleted only afterwards."""
    previous = source.with_name("previous")
    if destination.exists():
        shutil.rmtree(previous, ignore_errors=True)
        destination.rename(previous)
    try:
        source.rename(destination)
    finally:
        if previous.exists() and not destination.exists():
            previous.rename(destination)
    shutil.rmtree(previous, ignore_errors=True)


def train_model(
    posts: Sequence[LabelledPost],
    output_directory: Path,
    settings: TrainingSettings,
    extra_posts: Sequence[LabelledPost] = (),
    unlabelled_texts: Sequence[str] = (),
) -> dict[str, float]:
    """Train, export to 8 bits, calibrate the export, and return its metrics on the validation split.

    Intermediate state is kept in `output_directory`.checkpoints, from which the same call resumes.
    """
    output_directory = output_directory.resolve()
    if output_directory.exists() and any(output_directory.iterdir()) and not is_model_directory(output_directory):
        raise UsageError(f"{output_directory} is not empty and is not a model directory")
    checkpoint_directory = output_directory.with_name(f"{output_directory.name}.checkpoints")
    data = prepare_data(posts, settings, extra_posts, unlabelled_texts, checkpoint_directory)
    staging_directory = checkpoint_directory / "export"
    shutil.rmtree(staging_directory, ignore_errors=True)
    staging_directory.mkdir(parents=True)
    components = fit_components(data, settings)
    for name, model in components.items():
        if settings.epochs:
            save_checkpoint(model, checkpoint_directory / "final" / name)
        export_model(model, staging_directory / name)
        annotator = load_annotator(staging_directory / name, "cpu", torch.get_num_threads())
        assert isinstance(annotator, NetworkAnnotator)
        model.calibration = fit_calibration(annotator, data.validation_posts)
        write_model_config(staging_directory / name, model.describe())
    entries = components[""].describe() if "" in components else {"is_two_model": True}
    write_model_config(staging_directory, entries)
    metrics = measure_annotator(
        load_annotator(staging_directory, "cpu", torch.get_num_threads()), data.validation_posts
    )
    # Of an encoder's path only the last part is recorded: model directories are shared.
    names = {key: Path(value).name for key, value in asdict(settings).items() if isinstance(value, str)}
    write_model_config(staging_directory, entries | {"metrics": metrics, "training": asdict(settings) | names})
    replace_directory(staging_directory, output_directory)
    for path in checkpoint_directory.glob("optimizer-*"):
        path.unlink()
    return metrics
