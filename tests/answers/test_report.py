import json
import random
import shutil
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from beam_aao.queries.catalog import QUERIES
from beam_aao.queries.database import open_run
from beam_aao.report import answers
from beam_aao.report.highlighting import format_excerpt, split_text
from beam_aao.report.page import build_data
from pipelines import report
from scripts.screenshot_report import open_report, set_viewport, start_browser
from tests.answers.conftest import HOSTILE_COMMUNITY
from tests.answers.runs import write_run

VIEWS = ("overview", "stories", "matrix", *QUERIES, "method")


@pytest.fixture(scope="module")
def report_path(run_directory):
    report.main([run_directory])
    return Path(run_directory, "report.html")


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium or chromedriver is not on PATH")
    with start_browser() as driver:
        yield driver


@pytest.fixture
def show_view(browser, report_path):
    """Return a function that shows a view. After the test, check that there was no console message and no request."""
    set_viewport(browser, 1280, 800)
    yield lambda view, path=report_path: open_report(browser, path, view)
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
    assert [url for url in urls if not url.startswith(("data:", "chrome:")) and "/report.html" not in url] == []


def find_element(browser, selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def get_texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
    )


def press_keys(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def search_for(browser, text):
    find_element(browser, "#search").send_keys(Keys.CONTROL + "a", Keys.NULL, Keys.DELETE, text)


@pytest.mark.parametrize("width", [1280, 360])
def test_every_view_fits_the_screen_and_opens_evidence(width, browser, show_view):
    set_viewport(browser, width, 800)
    for view in VIEWS:
        show_view(view)
        assert browser.execute_script("return document.documentElement.scrollWidth") == width
        if view not in ("stories", "method"):
            find_element(browser, "#totals button" if view == "overview" else f"#table-{view} tbody button").send_keys(
                Keys.ENTER
            )
            assert get_texts(browser, "dialog[open] blockquote")
            press_keys(browser, Keys.ESCAPE)
    assert "Causal links (F1)0.61" in get_texts(browser, "#view-method .facts div")


def test_overview_has_exact_counts_and_its_bars_open_evidence(browser, show_view):
    show_view("overview")
    assert get_texts(browser, "#totals strong") == ["48", "45", "36", "48", "61"]
    ActionChains(browser).move_to_element(find_element(browser, "#chart-emotion .point")).pause(0.3).click().perform()
    WebDriverWait(browser, 10, 0.05).until(lambda _: get_texts(browser, "dialog[open] h2") == ["Fear"])
    press_keys(browser, Keys.ESCAPE)
    find_element(browser, "#rejects button").click()
    assert get_texts(browser, "dialog footer") == ["posts.jsonl, record 7"]


def test_search_sort_and_evidence_by_keyboard(browser, show_view):
    show_view("adverse_events")
    press_keys(browser, "/", "ozempic")
    assert get_texts(browser, "#table-adverse_events tbody .name") == ["Nausea", "Diarrhea"]
    press_keys(browser, Keys.TAB * 3, Keys.ENTER)
    assert get_texts(browser, "#table-adverse_events tbody .name") == ["Diarrhea", "Nausea"]
    press_keys(browser, Keys.TAB * 3, Keys.ENTER)
    assert get_texts(browser, "dialog blockquote") == ["ozempic gave me diarrhea."] * 5
    find_element(browser, "dialog a").send_keys(Keys.ENTER)
    WebDriverWait(browser, 10, 0.05).until(lambda _: get_texts(browser, "#story mark") == ["ozempic", "diarrhea"])
    search_for(browser, "")


def test_minimum_score_changes_the_counts(browser, show_view):
    show_view("treatments")
    assert get_texts(browser, "#table-treatments td.number") == ["13", "13", "8"]
    find_element(browser, "#min-score").send_keys(Keys.END)
    assert get_texts(browser, "#table-treatments td.number") == ["13", "8", "8"]
    browser.refresh()


def test_story_has_highlights_after_an_emoji_and_draws_its_links(browser, show_view):
    show_view("stories")
    search_for(browser, "lantus")
    assert get_texts(browser, "#story mark") == ["skipped my Lantus", "ketoacidosis", "went to the ER"]
    WebDriverWait(browser, 10, 0.05).until(
        lambda _: len(get_texts(browser, ".graph path:is(.RESULTS_IN, .TRIGGERS)")) == 2
    )
    search_for(browser, "")


def test_markup_in_a_post_or_community_stays_text(browser, show_view):
    show_view("stories")
    search_for(browser, "hostile")
    assert "</script><img src=x onerror=alert(1)>" in get_texts(browser, "#story mark")[0]
    search_for(browser, "")
    show_view("overview")
    assert HOSTILE_COMMUNITY in get_texts(browser, "#chart-periods .legend span")
    assert get_texts(browser, "img, svg a") == []


def test_report_of_a_run_without_posts_shows_every_view(browser, show_view, tmp_path):
    report.main([write_run(tmp_path, []), "--min_score=0.33"])
    for view in VIEWS:
        show_view(view, tmp_path / "report.html")
    assert get_texts(browser, "#totals strong, #min-score-value") == ["0.33", *"00000"]


def test_large_run_has_sampled_evidence_and_exact_counts(run_directory, run_query, monkeypatch):
    monkeypatch.setattr(answers, "EVIDENCE_BUDGET", 16)
    monkeypatch.setattr(answers, "MAX_ROW_COUNTS", {"trends": 1})
    with open_run(run_directory) as run:
        data = build_data(run, 0.9)
    rows = data["answers"]["adverse_events"][data["default_level"]]["rows"]
    assert [(len(row.pop("evidence")), row.pop("evidence_count")) for row in rows] == [(5, 12), (2, 9), (2, 6), (2, 5)]
    assert rows == run_query(run_directory, "adverse_events", "--min_score=0.9")
    assert [(len(answer["rows"]), answer["row_count"]) for answer in data["answers"]["trends"]][-1] == (1, 5)
    assert "ozempicnausea" not in json.dumps(data)


def test_split_text_keeps_the_text_and_tags_exactly_the_ranges():
    generator = random.Random(0)
    for _ in range(200):
        text = "".join(generator.choices("ab 😀\u0301\r\n", k=30))
        bounds = sorted(generator.sample(range(31), 6))
        ranges = [(start, end, index) for index, (start, end) in enumerate(zip(bounds[::2], bounds[1::2], strict=True))]
        parts = split_text(text[5:25], 5, ranges)
        assert "".join(part for part, _ in parts) == text[5:25]
        expected = [(text[max(start, 5) : min(end, 25)], tag) for start, end, tag in ranges if start < 25 and end > 5]
        assert [part for part in parts if part[1] is not None] == expected


def test_excerpt_marks_omissions():
    sentences = [
        {"start_char": 0, "text": "a" * 1000},
        {"start_char": 1001, "text": "b"},
        {"start_char": 2000, "text": "c"},
    ]
    assert "".join(text for text, _ in format_excerpt(sentences, [])) == f"{'a' * 160} … {'a' * 160} b … c"
