import random

import pytest

from tests.graphs.markup import build_post, list_edges, list_values
from udfs.temporal.extraction import extract_temporal_expressions


@pytest.mark.parametrize(
    ("marked_text", "temporal_type", "days", "anchor"),
    [
        ("[twice a day]", "frequency", 0.5, None),
        ("[twice daily]", "frequency", 0.5, None),
        ("[weekly]", "frequency", 7, None),
        ("[4x/day]", "frequency", 0.25, None),
        ("[three times per week]", "frequency", 7 / 3, None),
        ("[every other day]", "frequency", 2, None),
        ("[every 6 hours]", "frequency", 0.25, None),
        ("[every few weeks]", "frequency", None, None),
        ("[each morning]", "frequency", 1, None),
        ("20 mg [a day]", "frequency", 1, None),
        ("two pills [a week]", "frequency", 7, None),
        ("it is $40 a month and i inject [weekly]", "frequency", 7, None),
        ("i lost 4 pounds [a month]", "frequency", 30, None),
        ("taking it [daily] costs $5", "frequency", 1, None),
        ("i paid $40 [two years ago]", "point", 730, "past"),
        ("20 mg [for a day]", "duration", 1, None),
        ("[for about 3 months] after that", "duration", 90, None),
        ("[for 2-4 weeks]", "duration", 21, None),
        ("[for a year and a half]", "duration", 547.5, None),
        ("[for twenty-one days]", "duration", 21, None),
        ("[for years]", "duration", None, None),
        ("[in 6wks]", "duration", 42, None),
        ("for [the past week]", "duration", 7, None),
        ("[after two weeks]", "point", 14, "event"),
        ("[after a couple of days]", "point", 2, "event"),
        ("[within half an hour]", "point", 1 / 48, "event"),
        ("[after a few days]", "point", None, "event"),
        ("[10 days later]", "point", 10, "event"),
        ("[3 weeks in], all fine", "point", 21, "event"),
        ("[2 days before] surgery", "point", -2, "event"),
        ("on [day 4]", "point", 4, "event"),
        ("my [third week]", "point", 21, "event"),
        ("[the next morning]", "point", 1, "event"),
        ("[1.5 years ago]", "point", 547.5, "past"),
        ("[last month]", "point", 30, "past"),
        ("[yesterday]", "point", 1, "past"),
        ("[this morning]", "point", 0, "past"),
        ("[next week]", "point", 7, "future"),
        ("[2 days from now]", "point", 2, "future"),
    ],
)
def test_expressions(marked_text, temporal_type, days, anchor):
    text = marked_text.replace("[", "").replace("]", "")
    (expression,) = extract_temporal_expressions(text, 0, len(text))
    assert (expression.start, expression.end) == (marked_text.index("["), marked_text.index("]") - 1)
    assert (expression.temporal_type, expression.days, expression.anchor) == (
        temporal_type,
        pytest.approx(days),
        anchor,
    )


@pytest.mark.parametrize(
    "text",
    ["i am 45 years old", "a 3-year-old", "what a day", "good morning", "some day", "monday", "20 weeks pregnant"],
)
def test_other_uses_of_time_words(text):
    assert extract_temporal_expressions(text, 0, len(text)) == []


@pytest.mark.parametrize(
    ("text", "event_text", "onset_days"),
    [
        ("[Aspirin|A] gave me a [rash|O] after two weeks.", "rash", 14),
        ("I [took aspirin|A] and after two weeks I got a really bad [rash|O].", "rash", 14),
        ("After two weeks on [aspirin|A] I got a [rash|O].", "rash", 14),
        ("Two days after I [started aspirin|A], I got a [rash|O].", "rash", 2),
        ("I got a [rash|O] early, two days after [starting aspirin|A].", "rash", 2),
        ("I [took aspirin|A] for two weeks and got a [rash|O].", "took aspirin", None),
        ("[Aspirin|A] gave me a [rash|O] two weeks ago.", "rash", None),
        ("[Aspirin|A] gave me no [rash|O negated] after two weeks.", "rash", None),
        ("After two weeks on [aspirin|A] I am done. A [rash|O].", "aspirin", None),
    ],
)
def test_attachment_and_onset(text, event_text, onset_days):
    links = [(0, 1)] if text.index("|A") < text.index("|O") else [(1, 0)]
    tables = build_post(text, links)
    assert [source for source, _ in list_edges(tables, "FREQUENCY")] == [event_text]
    assert list_values(tables["triplets"], "onset_days") == [onset_days]


@pytest.mark.parametrize(
    "price",
    [
        *("costs $340 a month", "is $1,200/mo", "is £30 per week", "is 25€ monthly", "is $25 for 3 months"),
        *("is forty bucks a month", "costs me about 90 every month", "is $80-100 out of pocket a month"),
        "has a high monthly copay",
    ],
)
def test_billing_period_has_no_node(price):
    assert "TEMPORAL" not in list_values(build_post(f"[Wegovy|A] {price}.")["nodes"], "node_type")


def test_expression_without_an_event_in_its_sentence_has_no_node():
    assert "TEMPORAL" not in list_values(build_post("We met last week. I [walk|A].")["nodes"], "node_type")


def test_random_text_gives_ordered_disjoint_expressions():
    generator = random.Random(0)
    vocabulary = "0 2 two a half every other times x / for after ago day days week daily the next first and few in 1st"
    for _ in range(3000):
        text = " ".join(generator.choices(vocabulary.split(), k=12))
        offsets = [
            offset for item in extract_temporal_expressions(text, 0, len(text)) for offset in (item.start, item.end)
        ]
        assert offsets == sorted(offsets), text
