import pytest

from tests.graphs.markup import build_post, list_edges, list_values


@pytest.mark.parametrize(
    ("text", "direction", "method"),
    [
        ("[Aspirin|A] gave me a [rash|O].", "action_to_outcome", "marker"),
        ("A [rash|O] caused by [aspirin|A].", "action_to_outcome", "marker"),
        ("I [took aspirin|A] because of a [headache|O].", "outcome_to_action", "marker"),
        ("I had a [headache|O], so I [took aspirin|A].", "outcome_to_action", "marker"),
        ("I got a [rash|O] after [taking aspirin|A].", "action_to_outcome", "marker"),
        ("After the [fall|O] I [saw a doctor|A].", "outcome_to_action", "marker"),
        ("I [went to the ER|A] with [chest pain|O].", "outcome_to_action", "marker"),
        ("I [went to the ER|A] and then my [blood sugar was 120|O].", "action_to_outcome", "marker"),
        ("I [went to the ER|A] and then my [blood sugar was 38|O].", "outcome_to_action", "marker"),
        ("I [took glucose|A] in the ambulance with a [blood sugar of 38|O].", "outcome_to_action", "marker"),
        ("I [take metformin ER|A] and have [cramps|O].", "action_to_outcome", "proximity"),
        ("I have a [rash|O]. I [take aspirin|A].", "action_to_outcome", "proximity"),
        ("I had a [seizure|O]. We [called 911|A].", "outcome_to_action", "proximity"),
    ],
)
def test_direction_signals(text, direction, method):
    triplets = build_post(text, preset="paper")["triplets"]
    assert list_values(triplets, "direction", "link_method") == [(direction, method)]


def test_rules_replace_the_models_links():
    tables = build_post("[Aspirin|A] gave me a [rash|O].", [(1, 0)], preset="paper")
    assert list_values(tables["triplets"], "direction", "link_method", "score") == [
        ("action_to_outcome", "marker", 0.57)
    ]


@pytest.mark.parametrize(("distance", "expected"), [(100, [("Aspirin.", "Rash")]), (101, [])])
def test_proximity_window_is_100_tokens(distance, expected):
    text = f"[Aspirin.|A] {'word ' * (distance - 1)}[Rash|O]"
    assert list_edges(build_post(text, preset="paper"), "RESULTS_IN") == expected


def test_proximity_links_add_to_the_models_only_on_request():
    text = "[Aspirin|A] and a [rash|O]. Some more words. [Cough|O]. [Lisinopril|A].\n> [Fever|O]"
    assert list_edges(build_post(text, [(0, 1)]), "RESULTS_IN") == [("Aspirin", "rash")]
    expected = [("Aspirin", "rash"), ("Lisinopril", "Cough")]
    assert list_edges(build_post(text, [(0, 1)], proximity_links=True), "RESULTS_IN") == expected


def test_orphan_outcome_is_the_narrators_unless_it_has_an_agent_or_is_quoted():
    tables = build_post("[Fever|O generic]. [She|G] has a [cough|O other @1].\n> [Rash|O]", preset="paper")
    assert list_edges(tables, "EXPERIENCES") == [(None, "Fever"), ("She", "cough")]


def test_dose_belongs_to_the_nearest_outcome():
    tables = build_post("I [take aspirin|A] 81 mg for [angina|O].", preset="paper")
    assert list_edges(tables, "HAS_VALUE") == [("angina", "81 mg")]
