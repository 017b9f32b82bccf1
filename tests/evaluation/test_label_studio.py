import copy
import json
from xml.etree import ElementTree

import pytest

from beam_aao.evaluation.task_export import create_task
from tests.evaluation.posts import create_record, create_records, write_records
from udfs.errors import UsageError
from udfs.label_format import parse_annotation, read_label_file
from udfs.posts import Post


def submit_task(record, **fields):
    """Return the task of `record` as Label Studio exports it once its prediction is accepted."""
    task = create_task(Post(record["id"], record["text"], record["thread_id"]), parse_annotation(record), "v1")
    annotation = {"result": copy.deepcopy(task["predictions"][0]["result"]), "completed_by": 1} | fields
    return task | {"id": 7, "annotations": [annotation]}


def edit_task(region_id, from_name, **values):
    task = submit_task(create_record(0))
    for item in task["annotations"][0]["result"]:
        if (item.get("id"), item.get("from_name")) == (region_id, from_name):
            item["value"] |= values
    return task


def add_relation(from_id, to_id, direction="right"):
    task = submit_task(create_record(0))
    task["annotations"][0]["result"].append(
        {"type": "relation", "from_id": from_id, "to_id": to_id, "direction": direction}
    )
    return task


@pytest.fixture
def import_tasks(run_evaluate, tmp_path):
    def run(tasks, *flags):
        export_path, output_path = tmp_path / "export.json", tmp_path / "imported.jsonl"
        export_path.write_text(tasks if isinstance(tasks, str) else json.dumps(tasks))
        run_evaluate("import_tasks", export_path, "--output", output_path, *flags)
        return read_label_file(output_path)

    return run


def test_accepted_predictions_import_unchanged(import_tasks):
    records = create_records(8)
    records[1]["spans"][4]["antecedent_ids"] = []
    posts = import_tasks([submit_task(record) for record in records])
    assert [post.annotation for post in posts] == [parse_annotation(record) for record in records]
    assert [(post.post_id, post.thread_id) for post in posts] == [(item["id"], item["thread_id"]) for item in records]


def test_offsets_count_code_points_and_survive_carriage_returns(import_tasks):
    text = "🙂🙂\r\nbad\r\ncramps"
    task = submit_task(
        {"id": "a", "thread_id": "a", "text": text, "spans": [{"type": "OUTCOME", "start": 4, "end": 15}]}
    )
    task["annotations"][0]["result"][1]["value"]["text"] = "bad \\ncramps"
    [post] = import_tasks([task])
    assert [post.text[span.start : span.end] for span in post.annotation.spans] == ["bad \ncramps"]


def test_white_space_around_a_selection_is_removed(import_tasks):
    [post] = import_tasks([edit_task("s1", "span", start=1, end=7, text=" took ")])
    assert (post.annotation.spans[1].start, post.annotation.spans[1].end) == (2, 6)


def test_change_reason_is_dropped_with_the_change(import_tasks):
    [post] = import_tasks([edit_task("s4", "action_type", choices=["use"])])
    assert post.annotation.spans[4].labels == {"assertion": "affirmed", "subject": "other", "action_type": "use"}


@pytest.mark.parametrize(("direction", "expected"), [("left", [(4, 2)]), ("bi", [(2, 4), (4, 2)])])
def test_relation_direction_decides_the_link(import_tasks, direction, expected):
    [post] = import_tasks([add_relation("s2", "s4", direction)])
    assert [(link.source_index, link.target_index) for link in post.annotation.links[2:]] == expected


@pytest.mark.parametrize(("flags", "expected_count"), [([], 0), (["--annotator=1"], 6)])
def test_only_the_latest_submitted_annotation_is_imported(import_tasks, flags, expected_count):
    task = submit_task(create_record(0), updated_at="2026-01-01T00:00:00Z")
    task["annotations"].insert(0, {"result": [], "completed_by": {"id": 2}, "updated_at": "2026-02-01T00:00:00Z"})
    tasks = [
        task,
        submit_task(create_record(1), was_cancelled=True),
        submit_task(create_record(2)) | {"annotations": []},
    ]
    [post] = import_tasks(tasks, *flags)
    assert len(post.annotation.spans) == expected_count


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ("id,text\n", "is not JSON"),
        ([{"text": "A post.", "span": []}], "not JSON-MIN"),
        ([submit_task(create_record(0)) | {"annotations": []}], "none of its 1 tasks"),
        ([{"id": 3, "data": {}, "annotations": [{"result": []}]}], "task 3: missing field 'text'"),
        ([edit_task("s1", "span", start=3, end=17)], "task 7: the text of region 's1' differs"),
        ([edit_task("s1", "span", start=0, text="I took metformin")], "task 7: span 0:16 overlaps"),
        ([edit_task("s1", "assertion", choices=["likely"])], "unknown assertion 'likely'"),
        ([add_relation("s3", "s1")], "cannot take the agent 's3'"),
        ([add_relation("t0", "s1")], "does not join two spans"),
    ],
)
def test_invalid_export_is_refused_and_writes_nothing(import_tasks, tmp_path, tasks, message):
    with pytest.raises(UsageError, match=message):
        import_tasks(tasks)
    assert not (tmp_path / "imported.jsonl").exists()


def test_import_never_overwrites_labels(run_evaluate, label_path):
    with pytest.raises(UsageError, match="may hold labels"):
        run_evaluate("import_tasks", "export.json", "--output", label_path)


def test_export_selects_the_least_certain_posts_and_matches_its_configuration(run_evaluate, tmp_path):
    records = [{"id": item["id"], "text": item["text"], "author": "some_user"} for item in create_records(10)]
    input_path = write_records(tmp_path / "posts.jsonl", [*records, records[1], {"id": "x", "text": "[deleted]"}])
    arguments = ("export_tasks", "--input", input_path, "--exclude", write_records(tmp_path / "done", records[:1]))
    run_evaluate(*arguments, "--output", tmp_path / "all")
    run_evaluate(*arguments, "--output", tmp_path / "few", "--task_count=3")
    tasks, few_tasks = (json.loads((tmp_path / name / "tasks.json").read_text()) for name in ("all", "few"))
    scores = [task["predictions"][0]["score"] for task in tasks]
    assert sorted(task["data"]["post_id"] for task in tasks) == [f"p{index}" for index in range(1, 10)]
    assert (scores, few_tasks) == (sorted(scores), tasks[:3])
    assert "some_user" not in json.dumps(tasks)
    config = ElementTree.parse(tmp_path / "all" / "config.xml")
    allowed_values = {
        (control.get("name"), control.get("toName"), control.tag.lower(), option.get("value"))
        for control in config.iter()
        for option in control
    }
    values = {
        (item["from_name"], item["to_name"], item["type"], item["value"][item["type"]][0])
        for task in tasks
        for item in task["predictions"][0]["result"]
        if item["type"] != "relation"
    }
    assert ("span", "text", "labels", "OUTCOME") in values <= allowed_values


def test_export_without_a_new_post_is_refused(run_evaluate, label_path, tmp_path):
    with pytest.raises(UsageError, match="has no post"):
        run_evaluate("export_tasks", "--input", label_path, "--exclude", label_path, "--output", tmp_path / "tasks")
