import numpy as np
import pytest
import torch
from torchcrf import CRF

from schemas.labels import SPAN_LABELS, TAGS
from udfs.annotations import Span
from udfs.effects import derive_effect
from udfs.model.calibration import compute_effect_probabilities, compute_span_features
from udfs.model.decoding import follow_antecedent_chains
from udfs.model.viterbi import START_CONSTRAINTS, TRANSITION_CONSTRAINTS, decode_tags, extract_spans


@pytest.mark.parametrize("seed", range(5))
def test_batched_viterbi_equals_pytorch_crf(seed):
    generator = np.random.default_rng(seed)
    lengths = generator.integers(1, 30, 20)
    emissions, transitions = generator.normal(size=(20, 30, len(TAGS))), generator.normal(size=(len(TAGS), len(TAGS)))
    mask = np.arange(30) < lengths[:, None]
    crf = CRF(len(TAGS), batch_first=True).double()
    crf.start_transitions.data = torch.tensor(START_CONSTRAINTS)
    crf.end_transitions.data.zero_()
    crf.transitions.data = torch.tensor(transitions + TRANSITION_CONSTRAINTS)
    expected = np.concatenate(crf.decode(torch.tensor(emissions), torch.tensor(mask)))
    assert decode_tags(emissions[mask], lengths, transitions).tolist() == expected.tolist()


def test_adjacent_spans_stay_apart():
    assert extract_spans(np.array([1, 3, 4, 3, 0, 5, 6])).tolist() == [[0, 0, 1], [1, 1, 3], [1, 3, 4], [2, 5, 7]]


def test_span_features_measure_boundaries_and_presence():
    probabilities = np.zeros((3, len(TAGS)))
    probabilities[0, 3], probabilities[1, 4], probabilities[2, 4] = 0.9, 0.6, 0.5
    features = compute_span_features(np.array([[1, 0, 2]]), probabilities)
    assert 1 / (1 + np.exp(-features[0])) == pytest.approx([0.3, 0.9])


def test_antecedent_chains_are_followed_and_cycles_become_unresolved():
    spans = [Span("ACTION", 0, 1, 0, antecedent_indices=indices) for indices in (None, (0,), (1,), (4,), (3,))]
    follow_antecedent_chains(spans)
    assert [span.antecedent_indices for span in spans[:4]] == [None, (0,), (0,), ()]


def test_effect_probability_sums_the_labels_with_the_same_effect():
    probabilities = {task: np.eye(len(values))[[0, 0]] for task, values in SPAN_LABELS.items()}
    probabilities["action_type"][0, :3] = 0.5, 0.3, 0.2  # start, use, stop
    result = compute_effect_probabilities(probabilities, np.array([0]), np.array([1]), np.array([False]))
    assert result == pytest.approx([0.8])


@pytest.mark.parametrize(
    "case",
    [
        "hypothetical stop affirmed adverse TRIGGERS hypothetical",
        "affirmed skip affirmed adverse TRIGGERS change_cause",
        "negated stop affirmed adverse TRIGGERS indication",
        "affirmed decrease affirmed adverse RESULTS_IN after_discontinuation",
        "negated use affirmed adverse RESULTS_IN after_discontinuation",
        "affirmed test affirmed adverse RESULTS_IN finding",
        "affirmed start affirmed adverse RESULTS_IN adverse_event",
        "affirmed use negated adverse RESULTS_IN no_adverse_event",
        "affirmed increase affirmed beneficial RESULTS_IN benefit",
        "affirmed use negated beneficial RESULTS_IN no_benefit",
        "affirmed use affirmed neutral RESULTS_IN other",
        "negated stop affirmed adverse RESULTS_IN other",
    ],
)
def test_effect(case):
    action_assertion, action_type, outcome_assertion, valence, link_type, expected = case.split()
    action = {"assertion": action_assertion, "action_type": action_type}
    assert derive_effect(action, {"assertion": outcome_assertion, "valence": valence}, link_type) == expected
