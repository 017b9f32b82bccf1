import pytest

from beam_aao.vocabulary.loading import load_linker


@pytest.fixture(scope="session")
def linker():
    return load_linker()
