"""The processes of a test cluster on loopback, in which one bundle can be made to fail.

    python -m benchmarks.cluster_processes job_server        Beam's portable job server; prints its port
    python -m benchmarks.cluster_processes worker            one of its worker processes
    python -m benchmarks.cluster_processes full FLAG...      the main job, for workers in the launcher (LOOPBACK)

If the variable FAULT_FILE names an existing file, the first worker to write a partition's shards deletes that file and
fails before it writes the partition's receipt.
"""

import os
import sys
import threading

from beam_aao.runs.directory import PARTITION_TASK_PATTERN, RunDirectory
from beam_aao.runs.receipts import Receipt


def inject_fault() -> None:
    write_receipt = RunDirectory.write_receipt

    def fail_once(directory: RunDirectory, task_name: str, receipt: Receipt) -> None:
        if PARTITION_TASK_PATTERN.fullmatch(task_name) and directory.count_partitions()[0]:
            try:
                os.remove(os.environ.get("FAULT_FILE", ""))
            except FileNotFoundError:
                pass
            else:
                raise RuntimeError("injected fault")
        write_receipt(directory, task_name, receipt)

    RunDirectory.write_receipt = fail_once  # type: ignore[method-assign, assignment]


def serve_jobs() -> None:
    from apache_beam.runners.portability.local_job_service import BeamJob, LocalJobServicer

    class RestartingJob(BeamJob):
        """Restarts a failed job once, as Flink does with --number_of_execution_retries=1."""

        def _invoke_runner(self) -> object:
            try:
                return super()._invoke_runner()
            except RuntimeError:
                return super()._invoke_runner()

    servicer = LocalJobServicer(beam_job_type=RestartingJob)
    print(servicer.start_grpc_server(), flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    inject_fault()
    match sys.argv[1:]:
        case ["job_server"]:
            serve_jobs()
        case ["worker"]:
            from beam_aao.runs.worker import run_worker

            run_worker(os.getppid())
        case ["full", *flags]:
            from pipelines import cli, full

            cli.run_command(full.main, flags)
        case _:
            sys.exit(__doc__)
