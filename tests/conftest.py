from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_directory():
    """The evaluation data beside the checkout. Tests that use it are skipped where it is absent."""
    directory = Path(__file__).resolve().parents[2] / "shared"
    if not (directory / "labels").is_dir():
        pytest.skip("../shared is absent")
    return directory
