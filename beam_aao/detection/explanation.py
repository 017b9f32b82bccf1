"""The `explain` command: tables of word weights, and for one text a page with shaded words."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from beam_aao.detection.datasets import check_training_classes, read_detection_posts, read_texts
from beam_aao.detection.detectors import create_detector, is_trainable
from beam_aao.detection.importance import (
    SEPARATOR,
    Explanation,
    aggregate_weights,
    explain_text,
    has_words,
    select_extremes,
    subtract_weights,
)
from beam_aao.evaluation.options import StudyOptions
from beam_aao.evaluation.pages import write_page
from beam_aao.evaluation.splits import Split
from beam_aao.evaluation.tables import Tables
from beam_aao.models.annotator import Annotator
from udfs.errors import UsageError


@dataclass(frozen=True)
class ExplainOptions:
    """The flags of `explain`, by name."""

    text: str | None = None
    texts: str | None = None
    max_texts: int | None = None
    max_length: int = 10_000  # LIME holds every sample, and a dense matrix of samples by distinct words
    samples: int = 5000
    features: int = 25
    top: int = 10
    min_texts: int = 1
    output: str = "explanation.html"


def select_texts(options: ExplainOptions, seed: int) -> tuple[list[str], int]:
    """Return the texts to explain, and the number skipped for having no word or exceeding `max_length`."""
    all_texts = read_texts(options.texts) if options.texts else [options.text or ""]
    if not (texts := [text for text in all_texts if has_words(text) and len(text) <= options.max_length]):
        raise UsageError(
            f"{options.texts or '--text'} has no text with a word within --max_length={options.max_length}"
        )
    return random.Random(seed).sample(texts, min(options.max_texts or len(texts), len(texts))), len(all_texts) - len(
        texts
    )


def fit_detectors(options: StudyOptions) -> dict[str, Annotator]:
    if len(options.systems) > 2 or len(set(options.systems)) < len(options.systems):
        raise UsageError(f"--detectors takes one detector or two different ones, not {list(options.systems)}")
    systems = [create_detector(name, options) for name in options.systems]
    posts = []
    if trainable_names := [name for name in options.systems if is_trainable(name)]:
        if not options.labels:
            raise UsageError(f"the detector {trainable_names[0]!r} needs --labels to train on")
        posts = read_detection_posts(options.labels)
        check_training_classes([Split(trainable_names[0], posts, [])], options.labels)
    return {system.name: system.fit(posts) for system in systems}


def summarize_explanations(explanations: dict[str, list[Explanation]], options: ExplainOptions) -> Tables:
    words = {name: aggregate_weights(items, options.min_texts) for name, items in explanations.items()}
    tables: Tables = {
        "importance": [
            {"detector": name} | row
            for name, rows in words.items()
            for row in select_extremes(rows.values(), "mean_weight", options.top)
        ]
    }
    if len(words) == 2:
        # min_texts has to hold for one detector only: a word that is rarer for the other keeps its weight there.
        all_words = [aggregate_weights(items, 1) for items in explanations.values()]
        rows = [row for row in subtract_weights(*all_words) if any(row["word"] in item for item in words.values())]
        tables["difference"] = select_extremes(rows, "difference", options.top)
    return tables


def explain_texts(annotator: Annotator, texts: Sequence[str], options: ExplainOptions, seed: int) -> list[Explanation]:
    progress = tqdm(texts, unit="text", disable=None, leave=False)
    return [explain_text(annotator, text, options.samples, options.features, seed) for text in progress]


def explain_detectors(options: ExplainOptions, study_options: StudyOptions) -> Tables:
    if options.samples < 2:
        raise UsageError(f"--samples must be at least 2, not {options.samples}")
    texts, skipped_count = select_texts(options, study_options.seed)
    explanations = {
        name: explain_texts(annotator, texts, options, study_options.seed)
        for name, annotator in fit_detectors(study_options).items()
    }
    summary = [{"explained_texts": len(texts), "skipped_texts": skipped_count}]
    if options.text:
        page_items = {name: items[0] for name, items in explanations.items()}
        write_page("explanation.html", Path(options.output), explanations=page_items, tokens=SEPARATOR.split(texts[0]))
        return {
            "prediction": [
                {"detector": name, "narrative_score": item.score, "page": options.output}
                for name, item in page_items.items()
            ]
        } | summarize_explanations(explanations, options)
    return {"texts": summary} | summarize_explanations(explanations, options)
