"""`--runner=DirectRunner`: Beam's FnApiRunner, supervised so that the first failure ends the run at once.

Beam's own DirectRunner first tries to download the Prism runner. FnApiRunner downloads nothing, but it reports a
worker's failure only after the other workers have finished, and waits for ever for a worker process that has died.
"""

import logging
import os
import queue
import shlex
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import apache_beam as beam
import grpc._server
import psutil
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions
from apache_beam.runners.portability.fn_api_runner import fn_runner
from apache_beam.runners.portability.local_job_service import SubprocessSdkWorker
from apache_beam.transforms.environments import SubprocessSDKEnvironment

from beam_aao.runs.resources import CLOUD_FILESYSTEM_MODULE, count_default_workers
from udfs.errors import UsageError

# The encoder releases the GIL, so a few threads keep as many cores busy, with one model and no start-up cost.
# With more, the Python code around the encoder would queue for the GIL.
MAX_THREAD_COUNT = 4
MIN_PROCESS_INPUT_SIZE = 1 << 20  # a smaller input is finished before worker processes have started
SWITCH_INTERVAL_SECONDS = 0.0002  # a thread that returns from the encoder waits this long for the GIL; 5 ms by default
POLL_SECONDS = 0.5
STOP_TIMEOUT_SECONDS = 2.0  # a worker thread notices a stop only between partitions
WORKER_MODULE = "beam_aao.runs.worker"

type Outcomes = queue.SimpleQueue[BaseException | None]


def create_local_runner(options: PipelineOptions, input_size: int, flag_names: set[str]) -> fn_runner.FnApiRunner:
    """Return a runner with threads or processes, and set the worker count in `options` unless a flag gave it."""
    direct_options = options.view_as(DirectOptions)
    if direct_options.direct_num_workers < 0:
        raise UsageError(f"--direct_num_workers must not be negative, but is {direct_options.direct_num_workers}")
    if "--direct_num_workers" not in flag_names or direct_options.direct_num_workers == 0:
        direct_options.direct_num_workers = count_default_workers()
    if "--direct_running_mode" in flag_names:
        uses_processes = direct_options.direct_running_mode == "multi_processing"
    else:
        uses_processes = direct_options.direct_num_workers > MAX_THREAD_COUNT and input_size >= MIN_PROCESS_INPUT_SIZE
    direct_options.direct_running_mode = "in_memory"  # threads without gRPC; it also leaves the environment as given
    if not uses_processes:
        return fn_runner.FnApiRunner()
    call = f"run_worker({os.getpid()}, is_local={CLOUD_FILESYSTEM_MODULE not in sys.modules})"
    program = f"import sys; sys.path[:] = {sys.path!r}; import {WORKER_MODULE} as worker; worker.{call}"
    command = shlex.join(["exec", sys.executable, "-c", program])
    return fn_runner.FnApiRunner(default_environment=SubprocessSDKEnvironment.from_command_string(command))


@contextmanager
def wrap_method(owner: type, name: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """Route calls of a method through `wrapper(method, self, *arguments)`."""
    method = getattr(owner, name)
    setattr(owner, name, lambda *arguments: wrapper(method, *arguments))
    try:
        yield
    finally:
        setattr(owner, name, method)


@contextmanager
def supervise_runner(outcomes: Outcomes) -> Iterator[None]:
    """Put each failure of a bundle or worker process in `outcomes`, and keep the runner's servers on loopback."""

    def process_bundle(method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except BaseException as error:
            if not isinstance(error, grpc.RpcError):  # a closed connection; the worker's exit is the better message
                outcomes.put(error)
            raise

    def run_worker_process(method: Callable[..., Any], worker: SubprocessSdkWorker) -> None:
        try:
            method(worker)
        except RuntimeError as error:
            advice = "if memory ran out, lower --direct_num_workers; the same command resumes the run"
            outcomes.put(UsageError(f"a worker process died ({error}); {advice}"))

    def add_loopback_port(method: Callable[..., int], server: grpc.Server, address: str) -> int:
        return method(server, address.replace("[::]", "127.0.0.1"))

    def report_thread_error(arguments: threading.ExceptHookArgs) -> None:
        if not isinstance(arguments.exc_value, grpc.RpcError):
            outcomes.put(arguments.exc_value)

    logger = logging.getLogger("apache_beam")
    with ExitStack() as stack:
        stack.enter_context(wrap_method(fn_runner.BundleManager, "process_bundle", process_bundle))
        stack.enter_context(wrap_method(SubprocessSdkWorker, "run", run_worker_process))
        stack.enter_context(wrap_method(grpc._server._Server, "add_insecure_port", add_loopback_port))
        stack.callback(logger.setLevel, logger.level)
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        stack.callback(setattr, threading, "excepthook", threading.excepthook)
        threading.excepthook = report_thread_error
        logger.setLevel(logging.CRITICAL + 1)  # Beam logs, with tracebacks, the failures that are raised below
        sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)
        yield


def kill_worker_processes() -> None:
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if any(WORKER_MODULE in argument for argument in child.cmdline()):
                child.kill()


def run_locally(pipeline: beam.Pipeline, on_poll: Callable[[], None], stop_threads: Callable[[], None]) -> None:
    """Run `pipeline`, calling `on_poll` regularly. On the first failure, call `stop_threads` and raise it."""
    outcomes: Outcomes = queue.SimpleQueue()

    def run_pipeline() -> None:
        with supervise_runner(outcomes):
            try:
                pipeline.runner.run_pipeline(pipeline, pipeline.options)
            except BaseException as error:
                outcomes.put(error)
        outcomes.put(None)

    thread = threading.Thread(target=run_pipeline, daemon=True)
    thread.start()
    try:
        while True:
            try:
                failure = outcomes.get(timeout=POLL_SECONDS)
            except queue.Empty:
                on_poll()
            else:
                if failure is None:
                    return
                raise failure
    finally:
        kill_worker_processes()
        stop_threads()
        thread.join(STOP_TIMEOUT_SECONDS)
        shutil.rmtree(pipeline.local_tempdir)  # Pipeline.run would; it is bypassed because it builds the graph twice
