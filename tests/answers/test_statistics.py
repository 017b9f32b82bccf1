import random

import pytest
from scipy.stats import binomtest
from statsmodels.stats.contingency_tables import Table2x2

from tests.answers.runs import create_adverse_event, create_post, write_run


def get_cells(row):
    return [row[name] for name in "abcd"]


def test_reporting_odds_ratio_has_the_known_cells_and_statsmodels_interval(run_directory, run_query):
    (row,) = run_query(run_directory, "adverse_events", "--drug=Ozempic", "--outcome=nausea")
    assert (row["drug"], row["event"], row["author_count"], get_cells(row)) == (
        "semaglutide",
        "Nausea",
        9,
        [9, 5, 6, 12],
    )
    assert row["ror"] == pytest.approx(3.6)
    assert (row["ror_lower"], row["ror_upper"]) == pytest.approx(Table2x2([[9, 5], [6, 12]]).oddsratio_confint())
    assert row in run_query(run_directory, "adverse_events")


@pytest.mark.parametrize("seed", range(3))
def test_cells_equal_set_arithmetic_when_authors_report_several_drugs(seed, tmp_path, run_query):
    generator = random.Random(seed)
    reports = [
        (
            f"author{generator.randrange(25)}",
            generator.choice(["metformin", "semaglutide", "sumatriptan"]),
            generator.choice(["nausea", "diarrhea", "migraine"]),
        )
        for _ in range(45)
    ]
    posts = [
        create_adverse_event(drug, event, f"Day {index}.", author=author)
        for index, (author, drug, event) in enumerate(reports)
    ]
    rows = run_query(write_run(tmp_path, posts), "adverse_events", "--min_authors=1")
    assert len(rows) == len({report[1:] for report in reports})
    for row in rows:
        drug_authors = {author for author, drug, _ in reports if drug == row["drug"]}
        event_authors = {author for author, _, event in reports if event == row["event"].lower()}
        cases = {author for author, *pair in reports if pair == [row["drug"], row["event"].lower()]}
        neither = {author for author, *_ in reports} - drug_authors - event_authors
        cells = [len(cases), len(drug_authors - cases), len(event_authors - drug_authors), len(neither)]
        assert get_cells(row) == cells
        a, b, c, d = (cell + 0.5 * (0 in cells) for cell in cells)
        expected = Table2x2([[a, b], [c, d]])
        assert (row["ror"], row["ror_lower"], row["ror_upper"]) == pytest.approx(
            (expected.oddsratio, *expected.oddsratio_confint())
        )


def test_zero_cell_is_corrected_and_missing_comparator_gives_no_ratio(tmp_path, run_query):
    posts = [
        create_adverse_event("metformin", "nausea"),
        create_adverse_event("ozempic", "diarrhea", community="other"),
    ]
    directory = write_run(tmp_path, posts)
    assert run_query(directory, "adverse_events", "--min_authors=1")[0]["ror"] == pytest.approx(1.5 * 1.5 / 0.25)
    (row,) = run_query(directory, "adverse_events", "--min_authors=1", "--community=diabetes")
    assert (row["ror"], row["ror_lower"], row["ror_upper"]) == (None, None, None)


@pytest.mark.parametrize(("min_score", "rated_count"), [(0.7, 13), (0.9, 8)])
def test_share_helped_has_scipy_wilson_interval(min_score, rated_count, run_directory, run_query):
    (row,) = run_query(run_directory, "treatments", "--outcome=migraines", f"--min_score={min_score}")
    assert (row["treatment"], row["author_count"], row["rated_count"], row["helped_count"]) == (
        "sumatriptan",
        13,
        rated_count,
        8,
    )
    assert row["helped_share"] == pytest.approx(8 / rated_count)
    assert (row["share_lower"], row["share_upper"]) == pytest.approx(
        binomtest(8, rated_count).proportion_ci(method="wilson")
    )


def test_last_verdict_of_an_author_counts_and_no_verdict_gives_no_share(tmp_path, run_query):
    start = "I [take sumatriptan|use sumatriptan] for [migraine|adverse migraine]."
    posts = [
        create_post(f"{start} It doesn't [help|beneficial negated ^1] now.", "1>0 0>2", author="a", month=3),
        create_post(f"{start} It [helps|beneficial ^1].", "1>0 0>2", author="a", month=1),
        create_post("I [take metformin|use metformin] for [migraine|adverse migraine].", "1>0"),
    ]
    rows = run_query(write_run(tmp_path, posts), "treatments")
    assert [(row["treatment"], row["author_count"], row["rated_count"], row["helped_share"]) for row in rows] == [
        ("sumatriptan", 1, 1, 0),
        ("metformin", 1, 0, None),
    ]
