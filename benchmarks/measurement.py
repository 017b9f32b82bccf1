"""The duration, CPU time and peak memory of a command, and the inputs that the benchmarks share."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from beam_aao.readers.inputs import read_posts
from benchmarks.job_control import start_process
from udfs.records.options import ReadOptions
from udfs.records.results import ParsedPost

SAMPLE_SECONDS = 0.25


@dataclass(frozen=True)
class Measurement:
    """`peak_size` is the largest sum of resident set sizes over the command's processes, in bytes."""

    seconds: float
    cpu_seconds: float
    peak_size: int


def get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_python(arguments: Sequence[object], standard_input: str = "") -> Measurement:
    """Run Python with `arguments`, which must succeed."""
    with tempfile.TemporaryFile("w+") as input_file, tempfile.TemporaryFile("w+") as error_file:
        input_file.write(standard_input)
        input_file.seek(0)
        peak_size, start_time, start_cpu_seconds = 0, time.monotonic(), get_child_cpu_seconds()
        streams = {"stdin": input_file, "stdout": subprocess.DEVNULL, "stderr": error_file}
        with start_process([sys.executable, *arguments], **streams) as process:
            launcher = psutil.Process(process.pid)
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(SAMPLE_SECONDS if time.monotonic() - start_time > 2 else 0.02)
                with suppress(psutil.NoSuchProcess):
                    members = [launcher, *launcher.children(recursive=True)]
                    peak_size = max(peak_size, sum(member.memory_info().rss for member in members))
        if process.returncode:
            error_file.seek(0)
            raise RuntimeError(f"exit status {process.returncode} from {arguments}: {error_file.read()[-2000:]}")
    return Measurement(time.monotonic() - start_time, get_child_cpu_seconds() - start_cpu_seconds, peak_size)


def measure_command(name: str, *flags: object, standard_input: str = "") -> Measurement:
    return measure_python(["-m", f"pipelines.{name}", *flags], standard_input)


def read_texts(path: str) -> Iterator[str]:
    return (item.post.text for item in read_posts(path, ReadOptions(), b"unused") if isinstance(item, ParsedPost))


def count_words(texts: Iterable[str]) -> int:
    return sum(len(text.split()) for text in texts)


def take_words(texts: Iterable[str], word_count: int) -> list[str]:
    """Return the first of `texts` that together have `word_count` words, or all of them."""
    taken = []
    for text in texts:
        taken.append(text)
        if (word_count := word_count - len(text.split())) <= 0:
            break
    return taken


def format_posts(texts: Iterable[str], first_id: int = 0) -> str:
    return "".join(json.dumps({"id": index, "text": text}) + "\n" for index, text in enumerate(texts, first_id))


def write_posts(path: Path, texts: Iterable[str], first_id: int = 0) -> Path:
    path.write_text(format_posts(texts, first_id), encoding="utf-8")
    return path
