"""Training and testing a system on a split. Results are stored, so that a study can resume or run in parts."""

import hashlib
import json
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import quote

from beam_aao.evaluation.bootstrap import (
    Confusions,
    Intervals,
    compute_intervals,
    count_thread_confusions,
    resample_metrics,
    sum_confusions,
)
from beam_aao.evaluation.comparison import compare_annotations
from beam_aao.evaluation.metrics import ClassCounts, count_classes, summarize_confusions
from beam_aao.evaluation.options import StudyOptions
from beam_aao.evaluation.post_comparison import list_span_hits
from beam_aao.evaluation.splits import Split, count_leakage
from beam_aao.evaluation.tables import Tables
from beam_aao.models.annotator import Annotator
from udfs.errors import UsageError
from udfs.label_format import LabelledPost

TRAINING_OPTIONS = ("preset", "encoder", "sentence_encoder", "epochs", "learning_rate", "seed")


@dataclass(frozen=True)
class System:
    """A way to obtain an annotator from training posts. `settings` holds whatever else its result depends on."""

    name: str
    fit: Callable[[Sequence[LabelledPost]], Annotator]
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    """The outcome of one experiment. It holds counts only, and no post text."""

    fingerprint: str
    settings: Mapping[str, Any]
    confusion_rows: list[tuple[str, str | None, str | None, int]]
    intervals: Intervals
    span_hits: list[int]

    @property
    def confusions(self) -> Confusions:
        return Counter({(task, gold, predicted): count for task, gold, predicted, count in self.confusion_rows})

    @property
    def metrics(self) -> dict[str, float]:
        return summarize_confusions(self.confusions)

    @property
    def classes(self) -> dict[str, dict[str, ClassCounts]]:
        return count_classes(self.confusions)


type Results = dict[str, dict[str, Result]]  # by system name, then split name


def create_neural_system(name: str, options: StudyOptions, **overrides: Any) -> System:
    """Return a system that trains as `train` does, with `overrides` of its TrainingSettings."""
    settings = {key: getattr(options, key) for key in TRAINING_OPTIONS}
    settings = {key: value for key, value in (settings | overrides).items() if value is not None}
    if "encoder" not in settings:  # `train` would start from the bundled model, which may know the test posts
        raise UsageError(f"the system {name!r} needs --encoder, such as distilbert/distilbert-base-uncased")

    def fit_annotator(posts: Sequence[LabelledPost]) -> Annotator:
        from beam_aao.training.settings import TrainingSettings
        from beam_aao.training.trainer import fit_model

        with redirect_stdout(sys.stderr):  # standard output is for the tables
            return fit_model(posts, TrainingSettings(device=options.device, **settings))

    return System(name, fit_annotator, settings)


def compute_fingerprint(system: System, split: Split, options: StudyOptions) -> str:
    records = [[post.record for post in posts] for posts in (split.train_posts, split.test_posts)]
    content = json.dumps([system.settings, options.seed, options.resamples, records], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()


def run_experiment(system: System, split: Split, options: StudyOptions, fingerprint: str) -> Result:
    predictions = system.fit(split.train_posts).annotate([post.text for post in split.test_posts])
    comparisons = [
        compare_annotations(post.annotation, prediction, post.layers)
        for post, prediction in zip(split.test_posts, predictions, strict=True)
    ]
    threads = count_thread_confusions(split.test_posts, comparisons)
    return Result(
        fingerprint,
        system.settings,
        [(*key, count) for key, count in sum_confusions(threads).items()],
        compute_intervals(resample_metrics(threads, options.resamples, options.seed)),
        list_span_hits(split.test_posts, predictions),
    )


def load_or_run_experiment(name: str, system: System, split: Split, options: StudyOptions) -> Result:
    """Reuse the stored result if its posts, labels and settings are the same."""
    fingerprint = compute_fingerprint(system, split, options)
    path = Path(options.output, f"{quote(name, safe='')}.json") if options.output else None
    if path and path.exists() and (stored := json.loads(path.read_bytes()))["fingerprint"] == fingerprint:
        return Result(**stored)
    print(f"running {name!r} on {len(split.train_posts)} training posts", file=sys.stderr)
    result = run_experiment(system, split, options, fingerprint)
    if path:
        path.with_suffix(".tmp").write_text(json.dumps(asdict(result), separators=(",", ":")))
        path.with_suffix(".tmp").replace(path)
    return result


def run_study(
    systems: Sequence[System], splits: Sequence[Split], options: StudyOptions, summarize: Callable[[Results], Tables]
) -> Tables:
    """Run each system on each split, and return the summary. With `options.only`, only store the results it matches."""
    experiments = {f"{system.name}.{split.name}": (system, split) for split in splits for system in systems}
    names = [name for name in experiments if any(fnmatchcase(name, pattern) for pattern in options.only or ["*"])]
    if options.only and not (names and options.output):
        raise UsageError(f"--only needs --output and a pattern that matches one of {list(experiments)}")
    if options.output:
        Path(options.output).mkdir(parents=True, exist_ok=True)
    results: Results = {system.name: {} for system in systems}
    for name in names:
        system, split = experiments[name]
        results[system.name][split.name] = load_or_run_experiment(name, system, split, options)
    if options.only:
        return {"stored": [{"experiment": name} for name in names]}
    return summarize(results) | {"leakage": [count_leakage(split) for split in splits]}
