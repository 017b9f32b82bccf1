"""The progress display of a local run, derived from its receipts."""

import sys
import time

from tqdm import tqdm

from beam_aao.runs.directory import RunDirectory

LOG_INTERVAL_SECONDS = 15.0
METER_FORMAT = "Analysing: {percentage:3.0f}%|{bar:20}| {n}/{total} partitions [{elapsed}<{remaining}]"


class Progress:
    """One line that is redrawn on a terminal; elsewhere, a new line every LOG_INTERVAL_SECONDS."""

    def __init__(self, directory: RunDirectory) -> None:
        self.directory = directory
        self.is_terminal = sys.stderr.isatty()
        self.start_time = time.monotonic()
        self.next_log_time = self.start_time + LOG_INTERVAL_SECONDS
        self.initial_count = directory.count_partitions()[0]

    def format_line(self) -> str:
        finished_count, total_count = self.directory.count_partitions()
        elapsed_seconds = time.monotonic() - self.start_time
        if not total_count:
            return f"Reading the input [{tqdm.format_interval(elapsed_seconds)}]"
        return tqdm.format_meter(
            finished_count,
            total_count,
            elapsed_seconds,
            ascii=True,
            bar_format=METER_FORMAT,
            initial=self.initial_count,
        )

    def update(self) -> None:
        if self.is_terminal:
            print(f"\r{self.format_line()}\x1b[K", end="", file=sys.stderr, flush=True)
        elif time.monotonic() >= self.next_log_time:
            print(self.format_line(), file=sys.stderr, flush=True)
            self.next_log_time = time.monotonic() + LOG_INTERVAL_SECONDS

    def close(self) -> None:
        if self.is_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
