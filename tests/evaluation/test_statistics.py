from collections import Counter

import numpy as np
import pytest
from scipy.stats import binom

from beam_aao.evaluation.bootstrap import compute_intervals, resample_metrics
from beam_aao.evaluation.calibration import compute_calibration_error, summarize_calibration
from beam_aao.evaluation.comparison import Comparison
from beam_aao.evaluation.significance import compute_alpha, compute_mcnemar_test, compute_paired_t_test
from beam_aao.evaluation.tables import format_tables
from tests.evaluation.posts import index_rows

# Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011): four coders, twelve units, missing values.
RELIABILITY_DATA = ("123321412...", "1233224125.3", ".3332342251.", "12332441251.")


def test_mcnemar_matches_the_textbook_example():
    """Agresti's approval ratings: 150 and 86 discordant pairs give 16.818 with continuity correction."""
    first, second = [1] * 150 + [0] * 86 + [1] * 794, [0] * 150 + [1] * 86 + [1] * 794
    result = compute_mcnemar_test(first, second)
    assert (result["only_first"], result["only_second"]) == (150, 86)
    assert (result["chi_squared"], result["p_value"]) == pytest.approx((16.818, 4.115e-05), rel=1e-3)


@pytest.mark.parametrize("second", [[1, 0], [0, 1]])
def test_mcnemar_finds_no_difference_between_equal_counts(second):
    assert compute_mcnemar_test([1, 0], second)["p_value"] == 1


def test_paired_t_test_matches_the_sleep_data_of_student():
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    expected = {"difference": -1.58, "ci_low": -2.4599, "ci_high": -0.7001, "t": -4.0621, "p_value": 0.002833, "df": 9}
    assert compute_paired_t_test(first, second) == pytest.approx(expected, rel=1e-3)


def test_constant_difference_has_no_t_statistic():
    result = compute_paired_t_test([0.5, 0.75], [0.25, 0.5])
    assert (result["difference"], result["t"], result["ci_low"]) == (0.25, None, None)


@pytest.mark.parametrize(("is_interval", "expected"), [(False, 0.743), (True, 0.849)])
def test_alpha_matches_the_published_example(is_interval, expected):
    codings = [
        (coder, unit, int(value))
        for coder, values in enumerate(RELIABILITY_DATA)
        for unit, value in enumerate(values)
        if value != "."
    ]
    assert compute_alpha(codings, is_interval=is_interval) == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("codings", [[], [(0, 0, "a"), (0, 1, "b")], [(0, 0, "a"), (1, 0, "a"), (0, 1, "b")]])
def test_alpha_is_undefined_without_varying_pairs(codings):
    assert compute_alpha(codings) is None


@pytest.mark.parametrize("thread_size", [1, 25])
def test_bootstrap_interval_is_binomial_in_the_number_of_threads(thread_size):
    threads = [Counter({("tone", "a", "a" if index < 140 else "b"): thread_size}) for index in range(200)]
    interval = compute_intervals(resample_metrics(threads, 2000, seed=0))["tone_accuracy"]
    assert interval == pytest.approx(binom.ppf([0.025, 0.975], 200, 0.7) / 200, abs=0.006)


def test_calibration_error_weights_each_bin_by_its_size():
    scores, is_correct = np.array([0.95, 1.0, 0.9, 0.55]), np.array([True, False, True, True])
    assert compute_calibration_error(scores, is_correct) == pytest.approx(0.75 * (0.95 - 2 / 3) + 0.25 * 0.45)


def test_recall_at_a_threshold_counts_the_missed_links():
    links = [("L", "L", 0.9), ("L", "L", 0.8), (None, "L", 0.85), ("L", "L", 0.6), ("L", None, None)]
    tables = summarize_calibration([Comparison("link", gold, predicted, (), score) for gold, predicted, score in links])
    rows = index_rows(tables["thresholds"], "min_score")
    assert [rows[0.8][name] for name in ("predicted", "precision", "recall")] == pytest.approx([3, 2 / 3, 0.5])
    assert rows[0.95]["precision"] is None


def test_markdown_escapes_control_characters_and_separators():
    tables = {"empty": [], "scores": [{"source": "a|\x1b[2J\n", "f1": 0.5}, {"f1": 1e-6}]}
    assert format_tables(tables, "markdown").splitlines() == [
        "## scores",
        "",
        "| source       | f1      |",
        "| ------------ | ------- |",
        r"| a\|\x1b[2J\n | 0.500   |",
        "|              | 1.0e-06 |",
    ]
