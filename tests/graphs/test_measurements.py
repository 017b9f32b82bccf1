import json
import random

import pytest

from tests.graphs.markup import build_post, list_edges, list_values
from udfs.casing import lower_text
from udfs.measurements.classifier import load_classifier
from udfs.measurements.extraction import extract_measurements


def describe_measurements(text, classifier=None):
    descriptions = []
    for item in extract_measurements(lower_text(text), classifier):
        diastolic = f"/{item.diastolic_value:g}" if item.diastolic_value else ""
        descriptions.append(f"{item.measurement_type} {item.value:g}{diastolic} {item.unit}")
    return descriptions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fasting 190", ["glucose 190 mg/dL"]),
        ("5,6 mmol", ["glucose 5.6 mmol/L"]),
        ("120 over 80", ["bp 120/80 mmHg"]),
        ("BP 145 / 92 mmHg", ["bp 145/92 mmHg"]),
        ("Week two on .25 and fine", ["dose 0.25 mg"]),
        (".5mg", ["dose 0.5 mg"]),
        ("metformin 2x500", ["dose 500 mg"]),
        ("I take 1,500mg, she takes 2k mg", ["dose 1500 mg", "dose 2000 mg"]),
        ("I take 1 1/2 mg, he takes half a milligram", ["dose 1.5 mg", "dose 0.5 mg"]),
        ("I take 18 of Lantus", ["dose 18 units"]),
        ("I take vitamin D 5000 units and 75mcg levothyroxine", ["dose 5000 IU", "dose 75 mcg"]),
        ("I weighed 16st 7lb on March 21st", ["weight 16.5 st"]),
        ("I lost twenty-five pounds and then a stone", ["weight 25 lb", "weight 1 st"]),
        ("My weight went from 102 to 88 kg", ["weight 102 kg", "weight 88 kg"]),
        ("SW240 CW 205", ["weight 240 lb", "weight 205 lb"]),
        ("A1c went from 9.4 to 6.1%", ["a1c 9.4 %", "a1c 6.1 %"]),
        ("My HbA1c is 53", ["a1c 53 mmol/mol"]),
        ("My blood sugar was 160/140 after lunch", ["glucose 160 mg/dL", "glucose 140 mg/dL"]),
        ("My blood sugar dropped to 27", ["glucose 27 mg/dL"]),
        (
            "I took 12 units of Humalog and fell asleep. I woke confused, and my blood sugar was 38. My wife called.",
            ["dose 12 units", "glucose 38 mg/dL"],
        ),
        ("My blood sugar went up to 27", ["glucose 27 mmol/L"]),
        ("BG was 31 and she used the glucagon", ["glucose 31 mg/dL"]),
        ("My blood sugar dropped from 27 to 9", ["glucose 27 mmol/L", "glucose 9 mmol/L"]),
        ("My blood sugar rose 25 points", ["glucose 25 mg/dL"]),
    ],
)
def test_values_as_people_type_them(text, expected):
    assert describe_measurements(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "On metformin the pain is 7/10",
        "My blood pressure check is on 12/10/2024 at 10:30",
        "Ozempic costs $250, insulin 90€",
        "I am 62 and have had type 2 diabetes for 15 years",
        "My weight bothers me at 5'11",
        "B12, T1D and GLP-1 dose",
        "My LDL is 130 mg/dl",
        "I take it 2-3 times a day",
        "I eat 40g of carbs",
    ],
)
def test_other_numbers_are_not_values(text):
    assert describe_measurements(text) == []


@pytest.mark.parametrize(
    ("reading", "standard_value", "severity"),
    [
        ("glucose was 2.7 mmol/L", 2.7, "severe_hypoglycemia"),
        ("glucose was 49", 2.72, "severe_hypoglycemia"),
        ("glucose was 2.8", 2.8, "level_2_hypoglycemia"),
        ("glucose was 54", 3.0, "level_1_hypoglycemia"),
        ("glucose was 70", 3.89, "in_range"),
        ("glucose was 11.1", 11.1, "in_range"),
        ("glucose was 201", 11.16, "hyperglycemia"),
        ("A1c was 5.6", 5.6, "normal"),
        ("A1c was 6.4", 6.4, "prediabetes"),
        ("HbA1c was 47 mmol/mol", 6.45, "prediabetes"),
        ("HbA1c was 48 mmol/mol", 6.54, "diabetes"),
        ("BP was 119/79", 119, "normal"),
        ("BP was 120/79", 120, "elevated"),
        ("BP was 118/80", 118, "stage_1_hypertension"),
        ("BP was 140/70", 140, "stage_2_hypertension"),
        ("BP was 165/120", 165, "hypertensive_crisis"),
        ("weight was 200 lbs", 90.72, None),
        ("dose was 50 mcg", 0.05, None),
    ],
)
def test_standard_value_and_severity(reading, standard_value, severity):
    table = build_post(f"My [{reading}|O].")["measurements"]
    is_emergency = severity in ("severe_hypoglycemia", "hypertensive_crisis")
    assert list_values(table, "standard_value", "severity", "is_emergency") == [
        (standard_value, severity, is_emergency)
    ]


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("If my [blood sugar drops to 40|O], I call for help.", "hypothetical"),
        ("I fear a [BP of 190/125|O hypothetical].", "hypothetical"),
        ("I never had a [blood sugar of 40|O negated].", "hypothetical"),
        ("My goal is a [BP under 180/120|O].", "hypothetical"),
        ("A BP of 180/120 is considered a crisis.", "hypothetical"),
        ("Go to the ER when your blood pressure is 200/120.", "hypothetical"),
        ("Is a blood sugar of 45 dangerous?", "hypothetical"),
        ("My [blood sugar dropped 40 points|O].", "change"),
        ("My [glucose fell by 2 mmol/L|O].", "change"),
        ("A [glucose jump of 25|O] is small.", "change"),
        ("I [lost 80 lbs|O beneficial].", "change"),
        ("So far 12 lbs in a month.", "change"),
        ("I reached my goal of [150 lbs|O beneficial].", "actual"),
        ("The baby weighed 7 lbs.", "actual"),
        ("I was [put on 50 mg|A].", "actual"),
        ("I missed my goal, my [blood sugar was 40|O].", "actual"),
        ("My [BP is 190/125|O], should I go to the ER?", "actual"),
    ],
)
def test_only_an_actual_value_has_a_severity(text, role):
    ((value_role, severity, is_emergency),) = list_values(
        build_post(text)["measurements"], "value_role", "severity", "is_emergency"
    )
    assert value_role == role
    assert role == "actual" or (severity, is_emergency) == (None, False)


def test_unit_inference_and_offsets():
    table = build_post("İİ: A1c 6.9, glucose 140 mg/dL.")["measurements"]
    assert list_values(table, "is_unit_inferred", "start_char", "end_char") == [(True, 8, 11), (False, 21, 30)]


def test_value_belongs_to_its_container_or_the_nearest_event_of_its_kind():
    tables = build_post(
        "I [take 10 mg of lisinopril|A] and [metformin|A] for [diabetes|O], 500 mg. "
        "I [checked my blood sugar|A test]: 250 with [thirst|O other]."
    )
    expected = [("take 10 mg of lisinopril", "10 mg"), ("metformin", "500 mg"), ("thirst", "250")]
    assert list_edges(tables, "HAS_VALUE") == expected
    assert list_values(tables["measurements"], "event_id", "subject")[1:] == [("p:1", "narrator"), ("p:4", "other")]


@pytest.mark.parametrize(("distance", "event_id"), [(25, "p:0"), (26, None), (1000, None)])
def test_value_window_is_25_tokens(distance, event_id):
    tables = build_post(f"[Metformin|A] {'word ' * (distance - 2)}dose 500mg")
    assert list_values(tables["measurements"], "value", "event_id") == [(500, event_id)]


def test_random_text_gives_ordered_disjoint_measurements():
    generator = random.Random(0)
    pieces = "1|20|0|180|.|,|/| | |x|k|mg|st|lb|a |pound|٣| bp |sugar "
    for _ in range(1500):
        text = "".join(generator.choices(pieces.split("|"), k=20))
        offsets = [offset for item in extract_measurements(text) for offset in (item.start, item.end)]
        assert offsets == sorted(offsets), text


def test_fitted_classifier_round_trips(tmp_path):
    from scripts.fit_measurements import fit_classifier, read_invented_records

    fit_classifier(read_invented_records()).write(tmp_path / "weights.tsv")
    classifier = load_classifier(tmp_path / "weights.tsv")
    assert describe_measurements("My A1c was 7.3 and I am 58.", classifier) == ["a1c 7.3 %"]


def test_accuracy_on_the_development_set(shared_directory):
    correct_count = expected_count = predicted_count = 0
    for record in map(json.loads, (shared_directory / "labels/dev.jsonl").read_bytes().splitlines()):
        unmatched = extract_measurements(lower_text(record["text"]))
        expected_count, predicted_count = expected_count + len(record["measurements"]), predicted_count + len(unmatched)
        for label in record["measurements"]:
            for item in unmatched:
                fields = "measurement_type", "value", "diastolic_value", "unit"
                if (
                    item.start < label["end"]
                    and label["start"] < item.end
                    and all(getattr(item, name) == label[name] for name in fields)
                ):
                    unmatched.remove(item)
                    correct_count += 1
                    break
    assert correct_count / predicted_count >= 0.93
    assert correct_count / expected_count >= 0.86
