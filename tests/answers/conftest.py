import json

import pytest

from pipelines import query
from tests.answers.runs import create_adverse_event, create_post, write_run

HOSTILE_TEXT = '=HYPERLINK("x") </script><img src=x onerror=alert(1)> ]]> &amp; \'); -- \x1b]0;title\x07 \u202e 😀'
HOSTILE_COMMUNITY = '<a href="x">it\'s</a>'
REJECT = {
    "source_file": "/home/private/posts.jsonl",
    "record_index": 7,
    "error_type": "invalid_json",
    "error_message": "not JSON",
}
# Authors by drug and event. Semaglutide and nausea have the cells 9, 5, 6, 12.
REPORT_COUNTS = {
    ("ozempic", "nausea"): 9,
    ("ozempic", "diarrhea"): 5,
    ("metformin", "nausea"): 6,
    ("metformin", "diarrhea"): 12,
}


@pytest.fixture(scope="session")
def run_directory(tmp_path_factory):
    """A run with something for every query."""
    posts = [
        create_adverse_event(drug, event, f"Week {index}.", author=f"{drug}{event}{index}", month=1 + index % 2)
        for (drug, event), count in REPORT_COUNTS.items()
        for index in range(count)
    ]
    for index in range(13):
        verdict, score = (
            ("[helped|beneficial ^1]", 0.95) if index < 8 else ("didn't [help|beneficial negated ^1]", 0.85)
        )
        markup = f"I [took sumatriptan|use sumatriptan] for a [migraine|adverse migraine] on day {index}. It {verdict}."
        posts.append(
            create_post(markup, f"1>0 0>2:{score}", author=f"migraine{index}", community="migraine", thread="t1")
        )
    posts += [
        create_post(
            "😀 I [skipped my Lantus|skip cost lantus] to save money. I got [ketoacidosis|adverse ketoacidosis] and "
            "[went to the ER|seek_care].",
            "0>1 1>2",
            post_id="rationing",
        ),
        create_post("I [quit metformin|stop side_effect metformin] over [nausea|adverse nausea].", "1>0", month=None),
        create_post(
            f"[{HOSTILE_TEXT.replace(']', '')}|adverse] {HOSTILE_TEXT}", community=HOSTILE_COMMUNITY, post_id="hostile"
        ),
    ]
    metrics = {"link_f1": 0.6123, "span_exact_f1": 0.8}
    return write_run(tmp_path_factory.mktemp("answers") / "run [1] month=5", posts, [REJECT], metrics)


@pytest.fixture
def run_query(capsys):
    """Return a function that runs the query command and returns its rows."""

    def run(*arguments):
        capsys.readouterr()
        query.main([*arguments, "--format=json"])
        return json.loads(capsys.readouterr().out)

    return run
