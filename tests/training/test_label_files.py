import json
import random
from pathlib import Path

import pytest

from beam_aao.training.augmentation import swap_names
from pipelines import train
from udfs.errors import UsageError
from udfs.label_format import format_annotation, parse_annotation, parse_labelled_post, read_label_file

INVENTED_LABELS = Path(__file__).parents[2] / "data" / "invented_labels.jsonl"
ACTION = {"id": "a", "type": "ACTION", "start": 2, "end": 12}
VALID = {"text": "I took Zoloft", "spans": [ACTION | {"end": 13}]}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"spans": [ACTION | {"end": 99}]}, "span 2:99 is empty or outside its text"),
        ({"spans": [ACTION, ACTION | {"id": "b"}]}, "span 2:12 overlaps"),
        ({"spans": [ACTION | {"type": "DRUG"}]}, "unknown span type 'DRUG'"),
        ({"spans": [ACTION | {"assertion": "maybe"}]}, "unknown assertion 'maybe'"),
        ({"spans": [{"type": "ACTION", "start": 2}]}, "missing field 'end'"),
        ({"links": [{"source_id": "a", "target_id": "a"}]}, "'a' is not the id of a span of type OUTCOME"),
        ({"is_narrative": "yes"}, "is_narrative must be true or false"),
        ({"text": 5}, "text must be a string"),
    ],
)
def test_invalid_record_is_refused_with_its_line_number_before_training(tmp_path, fields, message):
    path = tmp_path / "labels.jsonl"
    path.write_text(f"{json.dumps(VALID)}\n\n{json.dumps(VALID | fields)}\n")
    with pytest.raises(UsageError, match=f"line 3: {message}"):
        train.main([f"--labels={path}", f"--output={tmp_path / 'model'}"])
    assert list(tmp_path.iterdir()) == [path]


def test_annotations_survive_formatting():
    for post in read_label_file(INVENTED_LABELS):
        assert parse_annotation({"text": post.text} | format_annotation(post.annotation)) == post.annotation


def test_absent_fields_are_unlabelled():
    assert parse_labelled_post(VALID).layers == {"spans"}
    assert parse_labelled_post({"text": "Hello", "is_narrative": False}).layers == {"narrative"}


@pytest.mark.parametrize("seed", range(5))
def test_swapped_names_are_consistent_and_offsets_follow(seed):
    text = "I took Zoloft. ZOLOFT caused insulin resistance."
    spans = [ACTION | {"end": 13}, {"id": "b", "type": "OUTCOME", "start": 29, "end": 47}]
    post = swap_names(parse_labelled_post({"text": text, "spans": spans}), random.Random(seed))
    action, outcome = (post.text[span.start : span.end] for span in post.annotation.spans)
    name = action.removeprefix("took ")
    assert name != "Zoloft"
    assert (post.text, outcome) == (f"I took {name}. {name.upper()} caused insulin resistance.", "insulin resistance")
    assert post.annotation.segments[-1].end == len(post.text)
