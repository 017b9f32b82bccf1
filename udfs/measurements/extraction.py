"""The measurements of a text."""

from dataclasses import dataclass

from udfs.measurements.classifier import TypeClassifier, load_classifier
from udfs.measurements.features import NumberContext
from udfs.measurements.numbers import find_numbers
from udfs.measurements.roles import is_below_absolute_range, is_stated_change
from udfs.measurements.units import UnitResolver, list_allowed_types, standardize_value

MIN_PROBABILITY = 0.6
# A reading that is named outright ("my blood sugar was 38") has that type, and needs less support from its context.
NAMED_TYPES = ("glucose", "a1c", "bp")
MIN_NAMED_PROBABILITY = 0.25


@dataclass(slots=True)
class Measurement:
    """The offsets cover the number and any unit that is written after it."""

    start: int
    end: int
    measurement_type: str
    value: float
    diastolic_value: float | None
    unit: str
    is_unit_inferred: bool
    standard_value: float
    standard_unit: str
    is_change: bool
    score: float


def classify_numbers(context: NumberContext, classifier: TypeClassifier) -> dict[int, tuple[str, float]]:
    """Return the type and the probability of each number that is a measurement, by its index."""
    predictions: dict[int, tuple[str, float]] = {}
    diastolic_index = None
    for index, number in enumerate(context.numbers):
        if index != diastolic_index and (allowed_types := list_allowed_types(number)):
            named_type = context.find_naming_cue(index)
            if is_named := named_type in NAMED_TYPES and named_type in allowed_types:
                allowed_types = [str(named_type)]
            measurement_type, probability = classifier.predict_type(context.extract_features(index), allowed_types)
            if probability >= (MIN_NAMED_PROBABILITY if is_named else MIN_PROBABILITY):
                predictions[index] = measurement_type, probability
                diastolic_index = index + 1 if measurement_type == "bp" else None
    return predictions


def extract_measurements(text: str, classifier: TypeClassifier | None = None) -> list[Measurement]:
    """Return the measurements of the lower-case `text` in order. `classifier` defaults to the bundled one."""
    numbers = find_numbers(text)
    if all(number.is_excluded for number in numbers):
        return []
    context = NumberContext(text, numbers)
    predictions = classify_numbers(context, classifier or load_classifier())
    resolver = UnitResolver(context, {index: prediction[0] for index, prediction in predictions.items()})
    measurements = []
    for index, (measurement_type, probability) in predictions.items():
        number, is_pressure = numbers[index], measurement_type == "bp"
        last_number = numbers[index + 1] if is_pressure else number
        is_change = is_stated_change(text, number.start, number.unit_end, measurement_type)
        unit = resolver.resolve_unit(index, is_change)
        standard_value, standard_unit = standardize_value(number.value, unit, is_change)
        measurements.append(
            Measurement(
                number.start,
                last_number.unit_end,
                measurement_type,
                number.value,
                number.diastolic_value if is_pressure else None,
                unit,
                last_number.unit is None,
                standard_value,
                standard_unit,
                is_change or is_below_absolute_range(text, number.start, measurement_type, standard_value),
                probability,
            )
        )
    return measurements
