"""BuildNarrativeGraphs and the model handlers."""

import os
import pickle

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from beam_aao import BuildNarrativeGraphs, analyze_texts
from beam_aao.runs.settings import AnalysisSettings
from beam_aao.transforms import inference
from beam_aao.transforms.batches import PostBatch
from beam_aao.transforms.graphs import AnalyzeBatches
from benchmarks.job_control import sort_rows
from tests.pipeline.helpers import SENTENCES, build_records, read_rows
from udfs.annotations import Annotation, Segment
from udfs.errors import UsageError
from udfs.posts import Post


def run_transform(elements, transform, directory, worker_count=1):
    """Return the elements of each output of `transform`, by name."""

    def append_element(element, name):
        with (directory / name).open("ab") as file:
            file.write(pickle.dumps(element))

    def read_elements(name):
        with (directory / name).open("a+b") as file:
            file.seek(0)
            while file.peek(1):
                yield pickle.load(file)

    with beam.Pipeline(FnApiRunner(), PipelineOptions([f"--direct_num_workers={worker_count}"])) as pipeline:
        outputs = pipeline | beam.Create(elements) | transform
        outputs = outputs if isinstance(outputs, dict) else {"main": outputs}
        for name, collection in outputs.items():
            collection | f"Save {name}" >> beam.Map(append_element, name)
    return {name: list(read_elements(name)) for name in outputs}


@pytest.mark.parametrize("options", [{}, {"preset": "paper"}])
def test_rows_equal_those_of_analyze_texts(options, tmp_path):
    texts = [*SENTENCES, "", "> I stopped insulin.\n\nWhy? Write to me@example.com", " ".join(SENTENCES * 15)]
    rows = run_transform(list(enumerate(texts)), BuildNarrativeGraphs(**options), tmp_path, worker_count=2)
    expected_tables = analyze_texts(texts, **options)
    assert rows.keys() == expected_tables.keys() - {"rejected_records"}
    for name, table_rows in rows.items():
        assert sort_rows(table_rows) == sort_rows(expected_tables[name].to_pylist()) != []


def test_rows_equal_those_of_the_main_job(reference_directory, tmp_path):
    # A resource hint separates the inference steps from the others, so batches pass through their coder.
    transform = BuildNarrativeGraphs(accelerator="type:example")
    for name, rows in run_transform(build_records(120), transform, tmp_path).items():
        assert sort_rows(rows) == sort_rows(read_rows(reference_directory, name))


@pytest.mark.parametrize(
    ("elements", "message"),
    [(["A private story."], "not this str"), ([("a", "One."), Post("a", "Two.", "a")], "distinct ids")],
)
def test_invalid_elements_are_refused(elements, message, tmp_path):
    with pytest.raises(UsageError, match=message) as error_info:
        run_transform(elements, BuildNarrativeGraphs(), tmp_path)
    assert "private" not in str(error_info.value)


def test_worker_threads_share_each_model(tmp_path, monkeypatch):
    loaded_names = []
    for name in ("load_annotator", "load_linker"):
        load = getattr(inference, name)
        monkeypatch.setattr(inference, name, lambda *args, n=name, f=load: loaded_names.append(n) or f(*args))
    rows = run_transform(list(enumerate(SENTENCES)), BuildNarrativeGraphs(), tmp_path, worker_count=4)
    assert (len(rows["posts"]), sorted(loaded_names)) == (4, ["load_annotator", "load_linker"])


@pytest.mark.parametrize("name", ["model_hash", "vocabulary_hash"])
def test_worker_refuses_another_model_or_vocabulary(name, tmp_path):
    transform = AnalyzeBatches(AnalysisSettings(**{name: "0123"}))
    with pytest.raises(UsageError, match=f"a worker has {name} .* launched with 0123"):
        run_transform([PostBatch([Post("a", "Text.", "a")])], transform, tmp_path)


def test_identical_texts_are_analysed_once_within_a_bounded_cache(monkeypatch):
    analysed_texts = []

    def annotate(texts):
        analysed_texts.extend(texts)
        return [Annotation(segments=[Segment(0, len(text))]) for text in texts]

    monkeypatch.setattr(inference, "CACHED_CHARACTER_COUNT", 200)
    annotator, long_text = inference.CachingAnnotator(annotate), "x" * 1000
    for texts in (["a", "bb", "a"], ["bb"], [long_text, "a", "ccc"], ["bb"]):
        assert [annotation.segments[0].end for annotation in annotator.annotate(texts)] == list(map(len, texts))
    assert analysed_texts == ["a", "bb", long_text, "ccc", "bb"]


def test_each_model_copy_claims_its_own_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(inference, "GPU_LOCKS", [])
    monkeypatch.setattr(inference, "count_gpus", lambda: 2)
    monkeypatch.setattr(inference, "resolve_device", lambda device: "cpu")
    handler = inference.NarrativeHandler(AnalysisSettings(device="cuda"))
    assert (handler.share_model_across_processes(), handler.model_copies()) == (True, 2)
    claimed_devices = []
    for _ in range(2):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,7")
        handler.load_model()
        claimed_devices.append(os.environ["CUDA_VISIBLE_DEVICES"])
    assert claimed_devices == ["5", "7"]
