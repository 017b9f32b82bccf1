import functools

import pytest

from beam_aao.transforms import inference
from tests.pipeline.helpers import build_records, run_full, write_records


@pytest.fixture(scope="module", autouse=True)
def configure_environment(tmp_path_factory):
    """Keep the author key out of the home directory, keep Google's clients offline, and load each model once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "config"))
        patch.setenv("NO_GCE_CHECK", "true")
        patch.setattr("apache_beam.internal.gcp.auth.get_service_credentials", lambda options: None)
        patch.setattr(inference, "load_annotator", load_cached_annotator)
        patch.setattr(inference, "load_linker", load_cached_linker)
        yield


load_cached_annotator = functools.cache(inference.load_annotator)
load_cached_linker = functools.cache(inference.load_linker)


@pytest.fixture(scope="session")
def input_path(tmp_path_factory):
    """120 posts in 3 threads, which make 4 partitions."""
    return write_records(tmp_path_factory.mktemp("input") / "posts.jsonl", build_records(120))


@pytest.fixture(scope="module")
def reference_directory(input_path, tmp_path_factory, configure_environment):
    """An undisturbed run on `input_path` with one worker. Tests must not modify it."""
    directory = tmp_path_factory.getbasetemp() / "reference"
    if not directory.exists():
        run_full(input_path, directory, "--direct_num_workers=1")
    return directory


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "output"
