"""Logistic regression from a number's features to what it measures. scripts/fit_measurements.py fits the weights."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

WEIGHTS_PATH = Path(__file__).with_name("weights.tsv")
CLASSES = ("none", "glucose", "a1c", "bp", "dose", "weight")
WEIGHT_SCALE = 100  # weights are stored as integers, in hundredths


@dataclass(frozen=True)
class TypeClassifier:
    """`weights` has a row for each feature, at its index in `feature_rows`, and a column for each of CLASSES."""

    feature_rows: dict[str, int]
    weights: np.ndarray

    def predict_type(self, features: Iterable[str], allowed_types: Iterable[str]) -> tuple[str, float]:
        """Return the most probable of `allowed_types`, and its probability among these and "none"."""
        rows = [row for row in map(self.feature_rows.get, features) if row is not None]
        odds = dict(zip(CLASSES, np.exp(self.weights[rows].sum(axis=0)).tolist(), strict=True))
        allowed_odds = {name: odds[name] for name in allowed_types}
        best_type = max(allowed_odds, key=allowed_odds.__getitem__)
        return best_type, odds[best_type] / (odds["none"] + sum(allowed_odds.values()))

    def write(self, path: Path) -> None:
        integers = np.rint(self.weights * WEIGHT_SCALE).astype(int)
        lines: list[tuple[str, ...]] = [("feature", *CLASSES)]
        lines += [(name.replace("\n", "\\n"), *map(str, integers[row])) for name, row in self.feature_rows.items()]
        path.write_text("".join("\t".join(line) + "\n" for line in lines), encoding="utf-8")


@cache
def load_classifier(path: Path = WEIGHTS_PATH) -> TypeClassifier:
    lines = path.read_text(encoding="utf-8").splitlines()[1:]
    feature_rows = {line.partition("\t")[0].replace("\\n", "\n"): row for row, line in enumerate(lines)}
    weights = np.loadtxt(lines, delimiter="\t", usecols=range(1, len(CLASSES) + 1), comments=None)
    return TypeClassifier(feature_rows, weights / WEIGHT_SCALE)
