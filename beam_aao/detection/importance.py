"""Word importance: LIME for one text, GALE's average over a set, and the difference between two detectors."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import batched
from statistics import fmean

import numpy as np
from lime.lime_text import LimeTextExplainer
from tqdm import tqdm

from beam_aao.evaluation.tables import Row
from beam_aao.models.annotator import Annotator

SEPARATOR = re.compile(r"(\W+)")  # LIME's default
MIN_WEIGHT = 0.001  # the paper's cut-off
BATCH_SIZE = 256


@dataclass(frozen=True)
class Explanation:
    """The narrative score of a text, and the LIME weight of its most important words, largest magnitude first."""

    score: float
    weights: dict[str, float]


def has_words(text: str) -> bool:
    return bool(SEPARATOR.sub("", text))


def explain_text(annotator: Annotator, text: str, sample_count: int, feature_count: int, seed: int) -> Explanation:
    def predict_probabilities(samples: Sequence[str]) -> np.ndarray:
        batches = list(batched(dict.fromkeys(map(str, samples)), BATCH_SIZE, strict=False))
        with ThreadPoolExecutor(os.process_cpu_count()) as executor:
            results = tqdm(executor.map(annotator.annotate, batches), total=len(batches), disable=None, leave=False)
            scores = {
                sample: annotation.narrative_score
                for batch, annotations in zip(batches, results, strict=True)
                for sample, annotation in zip(batch, annotations, strict=True)
            }
        return np.array([(1 - scores[sample], scores[sample]) for sample in samples])

    explainer = LimeTextExplainer(random_state=seed, feature_selection="highest_weights")
    result = explainer.explain_instance(
        text, predict_probabilities, num_features=feature_count, num_samples=sample_count
    )
    return Explanation(float(result.predict_proba[1]), {str(word): float(weight) for word, weight in result.as_list()})


def aggregate_weights(explanations: Iterable[Explanation], min_text_count: int) -> dict[str, Row]:
    """Return each lower-cased word's importance over the texts in which its weight reaches MIN_WEIGHT.

    `importance` is GALE's average of the absolute weights. `mean_weight` keeps their signs, as the paper's tables do.
    """
    weights = defaultdict(list)
    for explanation in explanations:
        text_weights: dict[str, float] = defaultdict(float)
        for word, weight in explanation.weights.items():
            text_weights[word.lower()] += weight
        for word, weight in text_weights.items():
            if abs(weight) >= MIN_WEIGHT:
                weights[word].append(weight)
    return {
        word: {"word": word, "mean_weight": fmean(values), "importance": fmean(map(abs, values)), "texts": len(values)}
        for word, values in weights.items()
        if len(values) >= min_text_count
    }


def subtract_weights(first: Mapping[str, Row], second: Mapping[str, Row]) -> list[Row]:
    """Return the difference of the mean weights of each word. A word that one detector does not use has weight 0."""
    rows = []
    for word in {**first, **second}:
        a, b = (words[word]["mean_weight"] if word in words else 0.0 for words in (first, second))
        rows.append({"word": word, "first": a, "second": b, "difference": a - b})
    return rows


def select_extremes(rows: Iterable[Row], column: str, count: int) -> list[Row]:
    """Return the `count` rows with the highest and the `count` rows with the lowest `column`, in descending order."""
    ordered_rows = sorted(rows, key=lambda row: -row[column])
    return ordered_rows[:count] + ordered_rows[count:][-count:]
