"""How many local workers a machine can run, and the settings that keep each of them on one core."""

import gc
import importlib
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import MetaPathFinder
from pathlib import Path

import psutil

CPU_QUOTA_PATH = Path("/sys/fs/cgroup/cpu.max")
WORKER_MEMORY_SIZE = 1 << 30
CLOUD_FILESYSTEM_MODULE = "apache_beam.io.gcp.gcsfilesystem"
# Beam imports these where they are installed, and works without them. A local run on local files uses none.
OPTIONAL_MODULES = (
    CLOUD_FILESYSTEM_MODULE,
    "apache_beam.io.aws.s3filesystem",
    "apache_beam.io.gcp.bigquery",
    "apitools",
    "google.cloud.dataflow",
    "pandas",
)


@contextmanager
def hide_modules(*names: str) -> Iterator[None]:
    """Make the import of each of `names` fail, unless it has already been imported."""

    class Finder(MetaPathFinder):
        def find_spec(self, name: str, path: object, target: object = None) -> None:
            if name in names:
                raise ModuleNotFoundError(f"module {name} is hidden", name=name)

    sys.meta_path.insert(0, finder := Finder())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


@contextmanager
def configure_imports(is_local: bool) -> Iterator[None]:
    """Wrap the first import of NumPy and Beam in a process of the main job.

    There is one worker for each core, so the libraries' own thread pools would only contend. Imported objects live
    until the process exits, so they are hidden from the garbage collector, which would traverse them repeatedly.
    With `is_local`, Beam is imported without OPTIONAL_MODULES.
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    module_count = len(sys.modules)
    gc.disable()
    try:
        if is_local and "apache_beam" not in sys.modules:
            with hide_modules(*OPTIONAL_MODULES):
                importlib.import_module("apache_beam")
                importlib.import_module("pyarrow").array([])  # PyArrow looks for pandas once, in its first conversion
        yield
    finally:
        if len(sys.modules) > module_count:
            gc.freeze()
        gc.enable()


def count_default_workers() -> int:
    """Return one worker for each usable core, within a container's CPU quota and the machine's memory."""
    limits = [os.process_cpu_count() or 1, psutil.virtual_memory().total // WORKER_MEMORY_SIZE]
    if CPU_QUOTA_PATH.exists():
        quota, period = CPU_QUOTA_PATH.read_text().split()
        if quota != "max":
            limits.append(math.ceil(int(quota) / int(period)))
    return max(1, min(limits))
