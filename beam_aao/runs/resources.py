"""How many local workers a machine can run, and the settings that keep each of them on one core."""

import gc
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

CPU_QUOTA_PATH = Path("/sys/fs/cgroup/cpu.max")
WORKER_MEMORY_SIZE = 1 << 30


@contextmanager
def configure_imports() -> Iterator[None]:
    """Wrap the first import of NumPy and Beam in a process of the main job.

    There is one worker for each core, so the libraries' own thread pools would only contend. Imported objects live
    until the process exits, so they are hidden from the garbage collector, which would traverse them repeatedly.
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    module_count = len(sys.modules)
    gc.disable()
    try:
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
