import json
import shutil
from pathlib import Path

import pytest
import torch

from beam_aao.evaluation.metrics import compute_metrics
from beam_aao.models import loading
from beam_aao.models.directory import CONFIG_FILE, DEFAULT_MODEL_DIRECTORY, WEIGHTS_FILE, read_model_config
from beam_aao.models.torch_model import load_torch_model
from udfs.annotations import Annotation
from udfs.errors import UsageError
from udfs.label_format import read_label_file

SAMPLE_PATH = Path(loading.__file__).parents[1] / "sample" / "posts.jsonl"
TEXTS = [json.loads(line)["text"] for line in SAMPLE_PATH.read_text(encoding="utf-8").splitlines()[:40]]


@pytest.fixture(scope="module")
def annotator():
    return loading.load_annotator(device="cpu")


@pytest.fixture
def torch_annotator():
    return load_torch_model(DEFAULT_MODEL_DIRECTORY).create_annotator()


def test_plain_story(annotator):
    text = "I started metformin last week. It gave me nausea, so I stopped taking it."
    annotation = annotator.annotate([text])[0]
    words = [text[span.start : span.end] for span in annotation.spans]
    assert {(words[link.source_index], words[link.target_index]) for link in annotation.links} >= {
        ("started metformin", "nausea"),
        ("nausea", "stopped taking it"),
    }
    stop = annotation.spans[words.index("stopped taking it")]
    assert (stop.labels["action_type"], stop.labels["change_reason"]) == ("stop", "side_effect")
    assert [words[index] for index in (stop.agent_index, *stop.antecedent_indices)] == ["I", "started metformin"]


def test_result_does_not_depend_on_neighbors(annotator):
    assert annotator.annotate(TEXTS) == [annotator.annotate([text])[0] for text in TEXTS]


def test_single_sentence_of_2000_words_is_analyzed_to_its_end(annotator):
    text = "and then we talked about the garden again " * 250 + "and I stopped taking metformin"
    annotation = annotator.annotate([text])[0]
    assert len(annotation.segments) == 1
    assert text[annotation.spans[-1].start : annotation.spans[-1].end] == "stopped taking metformin"


def test_texts_without_tokens(annotator):
    blank, white_space, invisible, symbol = annotator.annotate(["", " \n", "\u200b", "😀"])
    assert blank == white_space == Annotation()
    assert len(invisible.segments) == len(symbol.segments) == 1


def test_torch_runtime_agrees_with_the_8_bit_runtime(annotator, torch_annotator):
    metrics = compute_metrics(annotator.annotate(TEXTS), torch_annotator.annotate(TEXTS))
    assert metrics["span_exact_f1"] > 0.96
    assert metrics["link_f1"] > 0.9


def test_torch_runtime_reduces_its_batches_when_out_of_memory(torch_annotator):
    expected = torch_annotator.annotate(TEXTS[:16])

    def limit_windows(module, arguments, keywords):
        if keywords["input_ids"].numel() > 512:
            raise torch.OutOfMemoryError

    def limit_posts(module, arguments):
        if len(arguments[1]["post_tokens"]) > 4:
            raise torch.OutOfMemoryError

    torch_annotator.runtime.network.encoder.register_forward_pre_hook(limit_windows, with_kwargs=True)
    torch_annotator.runtime.network.heads.register_forward_pre_hook(limit_posts)
    metrics = compute_metrics(expected, torch_annotator.annotate(TEXTS[:16]))
    assert (torch_annotator.runtime.token_budget, metrics["span_exact_f1"], metrics["link_f1"]) == (512, 1, 1)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_is_refused():
    assert loading.resolve_device("auto") == "cpu"
    with pytest.raises(UsageError, match="no usable GPU"):
        loading.load_annotator(device="cuda")


def test_foreign_incomplete_and_newer_directories_are_refused(tmp_path):
    with pytest.raises(UsageError, match="not a model directory"):
        read_model_config(tmp_path)
    shutil.copytree(DEFAULT_MODEL_DIRECTORY, tmp_path, dirs_exist_ok=True)
    (tmp_path / WEIGHTS_FILE).write_bytes(b"truncated")
    with pytest.raises(UsageError, match=f"incomplete: {WEIGHTS_FILE}"):
        read_model_config(tmp_path)
    (tmp_path / CONFIG_FILE).write_text(json.dumps(read_model_config() | {"format_version": 99}))
    with pytest.raises(UsageError, match="format version 99"):
        read_model_config(tmp_path)


def test_recorded_metrics_are_current(annotator, shared_directory):
    posts = read_label_file(shared_directory / "labels" / "dev.jsonl")
    metrics = compute_metrics([post.annotation for post in posts], annotator.annotate([post.text for post in posts]))
    for name in ("span_exact_f1", "link_f1", "antecedent_f1", "segment_mean_macro_f1", "narrative_f1"):
        assert metrics[name] == pytest.approx(read_model_config()["metrics"][name], abs=0.01)


def test_directory_of_format_version_1_opens_in_both_runtimes():
    directory, text = Path(__file__).with_name("model_v1"), "I took zoloft against pain."
    for annotator in (loading.load_annotator(directory, "cpu"), load_torch_model(directory).create_annotator()):
        annotation = annotator.annotate([text])[0]
        assert [text[span.start : span.end] for span in annotation.spans] == ["I", "took zoloft", "pain"]
        assert [(link.source_index, link.target_index) for link in annotation.links] == [(2, 1)]
