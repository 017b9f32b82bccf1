"""Clinical categories: the ADA's for glucose and HbA1c, and those of the 2017 ACC/AHA guideline for blood pressure."""

from math import inf

# The first category whose upper bound exceeds the value applies. The bounds are in mmol/L and in percent.
UPPER_BOUNDS = {
    "glucose": (
        (2.8, "severe_hypoglycemia"),
        (3.0, "level_2_hypoglycemia"),
        (3.9, "level_1_hypoglycemia"),
        (11.2, "in_range"),
        (inf, "hyperglycemia"),
    ),
    "a1c": ((5.7, "normal"), (6.5, "prediabetes"), (inf, "diabetes")),
}
# The first category that either the systolic or the diastolic value reaches applies.
PRESSURE_LOWER_BOUNDS = (
    (180, 120, "hypertensive_crisis"),
    (140, 90, "stage_2_hypertension"),
    (130, 80, "stage_1_hypertension"),
    (120, inf, "elevated"),
    (0, 0, "normal"),
)
EMERGENCY_SEVERITIES = ("severe_hypoglycemia", "hypertensive_crisis")


def classify_severity(measurement_type: str, standard_value: float, diastolic_value: float | None) -> str | None:
    """Return the category of a reading; None for a dose or a weight.

    Glucose is rounded to one decimal place first, because the guidelines equate 70 mg/dL with 3.9 mmol/L.
    """
    if diastolic_value is not None:
        return next(
            name
            for systolic, diastolic, name in PRESSURE_LOWER_BOUNDS
            if standard_value >= systolic or diastolic_value >= diastolic
        )
    value = round(standard_value, 1) if measurement_type == "glucose" else standard_value
    return next((name for bound, name in UPPER_BOUNDS.get(measurement_type, ()) if value < bound), None)
