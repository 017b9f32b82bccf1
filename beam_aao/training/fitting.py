"""Fitting one network to labels and, optionally, to a teacher's probabilities."""

import hashlib
import pickle
import random
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch
from tqdm import tqdm

from beam_aao.models.annotator import group_texts
from beam_aao.models.loading import resolve_device
from beam_aao.models.torch_model import TorchModel
from beam_aao.training.augmentation import swap_names
from beam_aao.training.initialization import create_model, prune_feed_forward
from beam_aao.training.optimization import optimize_model
from beam_aao.training.settings import TrainingSettings
from beam_aao.training.targets import Example, create_labelled_example, create_teacher_example
from beam_aao.training.validation import compute_selection_score, measure_annotator
from udfs.label_format import LabelledPost
from udfs.model.predictions import TASKS

TEACHER_WINDOW_SIZE = 512


@dataclass
class TrainingData:
    training_posts: list[LabelledPost]
    validation_posts: list[LabelledPost]
    unlabelled_texts: list[str]
    checkpoint_directory: Path | None

    @cached_property
    def content_hash(self) -> str:
        digest = hashlib.sha256()
        for item in (*(post.record for post in (*self.training_posts, *self.validation_posts)), *self.unlabelled_texts):
            digest.update(repr(item).encode())
        return digest.hexdigest()

    def get_checkpoint_path(self, kind: str, settings: TrainingSettings) -> Path | None:
        """The name depends on the data and on `settings`, so a changed command never resumes another's state."""
        if self.checkpoint_directory is None:
            return None
        return (
            self.checkpoint_directory
            / f"{kind}-{hashlib.sha256(f'{self.content_hash}{settings}'.encode()).hexdigest()[:16]}"
        )


def label_with_teacher(data: TrainingData, settings: TrainingSettings) -> list[Example]:
    teacher_settings = TrainingSettings(
        encoder=settings.teacher,
        epochs=settings.teacher_epochs,
        batch_size=settings.teacher_batch_size,
        window_size=TEACHER_WINDOW_SIZE,
        class_weight_power=settings.class_weight_power,
        swap_count=settings.swap_count,
        seed=settings.seed,
        device=settings.device,
    )
    cache_path = data.get_checkpoint_path("teacher-labels", teacher_settings)
    if cache_path and cache_path.exists():
        return pickle.loads(cache_path.read_bytes())
    teacher = fit_network(data, teacher_settings)
    annotator = teacher.create_annotator(torch.bfloat16)
    tqdm.write(f"teacher on the validation split: {measure_annotator(annotator, data.validation_posts)}", sys.stderr)

    def label_group(texts: list[str]) -> list[Example]:
        return [create_teacher_example(*item) for item in zip(texts, annotator.infer_group(texts), strict=True)]

    groups = list(group_texts(data.unlabelled_texts, annotator.runtime.group_size))
    with ThreadPoolExecutor(2) as executor:  # one thread decodes while the other waits for the device
        results = tqdm(executor.map(label_group, groups), "teacher labelling", len(groups), mininterval=5)
        examples = [example for group in results for example in group]
    if cache_path:
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        cache_path.with_suffix(".tmp").write_bytes(pickle.dumps(examples))
        cache_path.with_suffix(".tmp").replace(cache_path)
    return examples


def augment_posts(posts: Sequence[LabelledPost], settings: TrainingSettings) -> list[LabelledPost]:
    generator = random.Random(settings.seed)
    return [*posts, *(swap_names(post, generator) for post in posts for _ in range(settings.swap_count))]


def fit_network(data: TrainingData, settings: TrainingSettings) -> TorchModel:
    model = create_model(settings)
    if not settings.epochs:
        model.network.to(resolve_device(settings.device))
        return model
    if settings.feed_forward_size:
        prune_feed_forward(model, settings.feed_forward_size, [post.text for post in data.training_posts])
    examples = label_with_teacher(data, settings) if settings.teacher else []
    examples += [
        create_labelled_example(post, model.text_encoder) for post in augment_posts(data.training_posts, settings)
    ]
    model.network.to(resolve_device(settings.device))
    if not settings.use_crf:
        model.network.transitions.data.zero_()

    def score_model() -> float:
        metrics = measure_annotator(model.create_annotator(torch.bfloat16), data.validation_posts)
        return compute_selection_score(metrics, settings.tasks or TASKS)

    torch.manual_seed(settings.seed)
    optimize_model(
        model, examples, settings, score_model, data.get_checkpoint_path("optimizer", replace(settings, device="auto"))
    )
    return model
