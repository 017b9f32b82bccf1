"""Fit udfs/measurements/weights.tsv on the `measurements` of label files, and on invented_measurements.txt.

Usage: python -m scripts.fit_measurements LABELS.jsonl [LABELS.jsonl ...]
"""

import random
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from udfs.casing import lower_text
from udfs.label_format import read_label_file
from udfs.measurements.classifier import CLASSES, WEIGHTS_PATH, TypeClassifier
from udfs.measurements.features import NumberContext
from udfs.measurements.numbers import find_numbers
from udfs.measurements.units import list_allowed_types

MIN_FEATURE_COUNT = 4
L2_PENALTY = 1.0
INVENTED_PATH = Path(__file__).with_name("invented_measurements.txt")
SAMPLES_PER_SENTENCE, SAMPLES_PER_TEMPLATE = 2, 40
CHOICES = re.compile(r"\{([^}]*)\}")
MARKUP = re.compile(r"\[([^|]+)\|(\w+)\]")

type Record = dict[str, Any]


def parse_template(template: str, generator: random.Random) -> Record:
    text, measurements = CHOICES.sub(lambda match: generator.choice(match[1].split(";")), template), []
    while match := MARKUP.search(text):
        text = text[: match.start()] + match[1] + text[match.end() :]
        offsets = {"start": match.start(), "end": match.start() + len(match[1])}
        measurements.append(offsets | {"measurement_type": match[2]})
    return {"text": text, "measurements": measurements}


def read_invented_records() -> list[Record]:
    generator = random.Random(0)
    return [
        parse_template(line, generator)
        for line in INVENTED_PATH.read_text(encoding="utf-8").splitlines()
        if not line.startswith("#")
        for _ in range(SAMPLES_PER_TEMPLATE if "{" in line else SAMPLES_PER_SENTENCE)
    ]


def generate_examples(record: Record) -> Iterator[tuple[list[str], int]]:
    """Yield the features and the class index of each number that the classifier would be asked about."""
    text = lower_text(record["text"])
    context = NumberContext(text, find_numbers(text))
    diastolic_index = None
    for index, number in enumerate(context.numbers):
        if index != diastolic_index and list_allowed_types(number):
            overlapping = (
                item for item in record["measurements"] if item["start"] < number.end and number.start < item["end"]
            )
            label = next((item["measurement_type"] for item in overlapping), "none")
            diastolic_index = index + 1 if label == "bp" and number.diastolic_value else None
            yield context.extract_features(index), CLASSES.index(label)


def fit_classifier(records: Iterable[Record]) -> TypeClassifier:
    """Fit on `records`, which must have an example of each of CLASSES."""
    features, labels = zip(*(example for record in records for example in generate_examples(record)), strict=True)
    vectorizer = CountVectorizer(analyzer=list, min_df=MIN_FEATURE_COUNT)
    model = LogisticRegression(alpha=L2_PENALTY, fit_intercept=False, max_iter=500)
    model.fit(vectorizer.fit_transform(features), labels)
    return TypeClassifier({name: row for row, name in enumerate(vectorizer.get_feature_names_out())}, model.coef_.T)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    labelled_records = [post.record for path in sys.argv[1:] for post in read_label_file(path)]
    fit_classifier(labelled_records + read_invented_records()).write(WEIGHTS_PATH)
