import json
import subprocess
import sys
from pathlib import Path

import pytest

import beam_aao
from beam_aao import UsageError, analysis, analyze_texts
from schemas.tables import TABLES
from tests.graphs.markup import list_values
from udfs.posts import Post

STORY = "I started metformin 500 mg for diabetes. It gave me diarrhea after two weeks."
SAMPLE = [
    json.loads(line) for line in (Path(beam_aao.__file__).parent / "sample/posts.jsonl").read_bytes().splitlines()
]


def test_story_gives_every_table():
    tables = analyze_texts([STORY, ""], ids=["story", 7])
    assert {name: table.schema for name, table in tables.items()} == {
        name: table.arrow_schema for name, table in TABLES.items()
    }
    assert list_values(tables["posts"], "post_id", "text") == [("story", STORY), ("7", "")]
    assert list_values(tables["graphs"], "thread_id", "post_count") == [("story", 1), ("7", 1)]
    assert list_values(tables["measurements"], "value", "unit") == [(500, "mg")]
    columns = "action_concept_name", "outcome_concept_name", "indication_concept_name", "effect", "onset_days"
    rows = [" ".join(map(str, row)).lower() for row in list_values(tables["triplets"], *columns)]
    assert any(row.startswith("metformin diarrhea diabetes") and row.endswith("adverse_event 14.0") for row in rows)


def test_single_string_is_one_text():
    assert list_values(analyze_texts(STORY)["posts"], "post_id", "text") == [("0", STORY)]


def test_no_texts_give_empty_tables():
    assert {name: table.num_rows for name, table in analyze_texts([]).items()} == dict.fromkeys(TABLES, 0)


def test_rows_do_not_depend_on_batches_or_threads(monkeypatch):
    texts = [record["text"] for record in SAMPLE[:24]]
    expected = analyze_texts(texts, device="cpu", thread_count=1)
    monkeypatch.setitem(analysis.MAX_BATCH_CHARACTERS, "cpu", 300)
    assert analyze_texts(iter(texts), device="cpu", thread_count=4) == expected


def test_model_and_vocabulary_stay_loaded(monkeypatch):
    expected = analyze_texts([STORY])
    monkeypatch.delattr(analysis, "load_annotator")
    monkeypatch.delattr(analysis, "load_linker")
    assert analyze_texts([STORY]) == expected


def test_paper_preset_links_by_rule():
    triplets = analyze_texts(["Metformin gave me diarrhea."], preset="paper")["triplets"]
    assert list_values(triplets, "direction", "link_method") == [("action_to_outcome", "marker")]


def test_batches_are_bounded():
    posts = [Post(str(index), "x" * length, "t") for index, length in enumerate((300, 0, 0, 0, 60, 40))]
    assert [len(batch) for batch in analysis.split_batches(posts, 110)] == [1, 2, 2, 1]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["a", None], {}, r"texts\[1\] must be a string, not NoneType"),
        (["a " * 3_000_000], {}, r"texts\[0\]: "),
        (["a", "b"], {"ids": [1, "1"]}, "one distinct id for each of the 2 texts"),
        (["a"], {"ids": []}, "one distinct id"),
        (["a"], {"thread_count": 0}, "thread_count must be at least 1"),
        (["a"], {"model": "missing-model"}, "missing-model"),
        (["a"], {"vocabulary": "missing-vocabulary"}, "missing-vocabulary"),
    ],
)
def test_invalid_arguments(texts, options, message):
    with pytest.raises(UsageError, match=message):
        analyze_texts(texts, **options)


def test_analysis_imports_neither_beam_nor_torch():
    script = (
        "import sys, beam_aao; assert 'pyarrow' not in sys.modules; beam_aao.analyze_texts(['Hi.'], device='cpu');"
        "print(sorted({'apache_beam', 'torch', 'transformers'} & set(sys.modules)))"
    )
    directory = Path(beam_aao.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=directory, text=True).strip() == "[]"


def test_package_lists_only_names_that_exist():
    assert {"analyze_texts", "BuildNarrativeGraphs"} <= set(dir(beam_aao))
    assert not hasattr(beam_aao, "analyse_texts")


def test_sample_is_made_of_whole_threads():
    records = {record["id"]: record for record in SAMPLE}
    assert len(records) == len(SAMPLE) >= 200
    for record in SAMPLE:
        if record["id"] != record["thread_id"]:
            parent = records[record["parent_id"]]
            assert (parent["thread_id"], parent["community"]) == (record["thread_id"], record["community"])
            assert parent["created_utc"] < record["created_utc"]
