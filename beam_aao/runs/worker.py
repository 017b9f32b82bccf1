"""The entry point of a local worker process."""

import importlib
import os
import signal
import threading
import time
from contextlib import redirect_stderr

from beam_aao.runs.resources import configure_imports

PARENT_POLL_SECONDS = 0.2


def exit_with_parent(parent_id: int) -> None:
    while os.getppid() == parent_id:
        time.sleep(PARENT_POLL_SECONDS)
    os._exit(1)


def run_worker(launcher_id: int, is_local: bool = False) -> None:
    """Run Beam's SDK harness until the pipeline ends, or the launcher with the process id `launcher_id` dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the launcher handles Ctrl-C
    threading.excepthook = lambda _: os._exit(1)  # one of the harness's connections to the launcher has closed
    threading.Thread(target=exit_with_parent, args=(launcher_id,), daemon=True).start()
    with configure_imports(is_local):
        importlib.import_module("beam_aao.transforms")  # before the harness unpickles RunInference
        from apache_beam.runners.worker import sdk_worker_main
    # The harness prints a traceback for each failure that it also sends to the launcher.
    with open(os.devnull, "w") as null_stream, redirect_stderr(null_stream):
        sdk_worker_main.main([])
