"""McNemar's test, paired t intervals and Krippendorff's alpha."""

from collections.abc import Hashable, Sequence
from statistics import fmean

from beam_aao.evaluation.tables import Row

type Coding = tuple[Hashable, Hashable, Hashable]  # coder, unit, value


def compute_mcnemar_test(first_hits: Sequence[int], second_hits: Sequence[int]) -> Row:
    """Test with continuity correction whether two systems get equally many of the same items right."""
    from statsmodels.stats.contingency_tables import mcnemar

    pairs = list(zip(first_hits, second_hits, strict=True))
    first_count, second_count = pairs.count((1, 0)), pairs.count((0, 1))
    statistic, p_value = 0.0, 1.0  # the corrected statistic is positive even for equal counts
    if first_count != second_count:
        result = mcnemar([[0, first_count], [second_count, 0]], exact=False, correction=True)
        statistic, p_value = float(result.statistic), float(result.pvalue)
    return {"only_first": first_count, "only_second": second_count, "chi_squared": statistic, "p_value": p_value}


def compute_paired_t_test(first: Sequence[float], second: Sequence[float]) -> Row:
    """Return the mean of `first` minus `second` with its 95% interval. A constant difference has no t statistic."""
    from scipy.stats import ttest_rel

    differences = [a - b for a, b in zip(first, second, strict=True)]
    values: Sequence[float | None] = [None] * 4
    if max(differences) - min(differences) > 1e-12:
        result = ttest_rel(first, second)
        values = [float(value) for value in (*result.confidence_interval(0.95), result.statistic, result.pvalue)]
    columns = dict(zip(("ci_low", "ci_high", "t", "p_value"), values, strict=True))
    return {"difference": fmean(differences)} | columns | {"df": len(differences) - 1}


def compute_alpha(codings: Sequence[Coding], *, is_interval: bool = False) -> float | None:
    """Return Krippendorff's alpha for nominal or interval values, or None if the pairable values do not vary."""
    from nltk.metrics import AnnotationTask, binary_distance, interval_distance

    unit_values: dict[Hashable, list[Hashable]] = {}
    for _, unit, value in codings:
        unit_values.setdefault(unit, []).append(value)
    if len({value for values in unit_values.values() if len(values) > 1 for value in values}) < 2:
        return None
    return float(AnnotationTask(codings, interval_distance if is_interval else binary_distance).alpha())
