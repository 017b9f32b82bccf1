"""Time every interface on an input and on one ten times its size, start-up included, and print a Markdown table.

python -m benchmarks.interfaces --input posts.jsonl.zst
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from compression import zstd
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from beam_aao import analyze_texts
from benchmarks.large_vocabulary import generate_release
from benchmarks.measurement import (
    Measurement,
    count_words,
    format_posts,
    measure_command,
    measure_python,
    read_texts,
    take_words,
    write_posts,
)
from udfs.sentences import split_sentences

BASE_WORD_COUNT = 8000
ANALYZE_PROGRAM = "import sys, json, beam_aao; beam_aao.analyze_texts(json.load(sys.stdin))"

type Result = tuple[int, Measurement]


@dataclass
class Cases:
    """Each `measure_*` method returns the size of its input and the measurement. `scale` is 1 or 10."""

    texts: list[str]
    directory: Path
    scale: int

    def take_texts(self, min_length: int = 0, max_length: int = 10**9) -> list[str]:
        texts = (text for text in self.texts if min_length <= len(text) <= max_length)
        return take_words(texts, BASE_WORD_COUNT * self.scale)

    def take_sentences(self, count: int) -> list[str]:
        sentences = (text[start:end] for text in self.texts[:count] for start, end in split_sentences(text))
        return list(dict.fromkeys(sentences))[:count]

    def measure_job(self, path: Path, texts: list[str]) -> Result:
        output_flags = (f"--output={self.directory / 'run'}", "--overwrite")
        return count_words(texts), measure_command("full", f"--input={path}", *output_flags)

    def measure_posts(self, **length_limits: int) -> Result:
        texts = self.take_texts(**length_limits)
        return self.measure_job(write_posts(self.directory / "posts.jsonl", texts), texts)

    def measure_small_files(self) -> Result:
        texts = [text for text in self.texts if 0 < len(text) < 800][: 100 * self.scale]
        (self.directory / "files").mkdir()
        for index, text in enumerate(texts):
            write_posts(self.directory / "files" / f"{index}.jsonl", [text], index)
        return self.measure_job(self.directory / "files", texts)

    def measure_archive(self) -> Result:
        texts, path = self.take_texts(), self.directory / "posts.jsonl.zst"
        path.write_bytes(zstd.compress(format_posts(texts).encode()))
        return self.measure_job(path, texts)

    def measure_answer(self, command: str, *flags: str) -> Result:
        """Read the run that `measure_archive` wrote."""
        return count_words(self.take_texts()), measure_command(command, self.directory / "run", *flags)

    def measure_analyze_texts(self) -> Result:
        texts = self.take_sentences(1000 * self.scale)
        return count_words(texts), measure_python(["-c", ANALYZE_PROGRAM], json.dumps(texts))

    def measure_link_concepts(self) -> Result:
        phrases = [" ".join(sentence.split()[-3:]) for sentence in self.take_sentences(1000 * self.scale)]
        return count_words(phrases), measure_command("link_concepts", standard_input="\n".join(phrases))

    def measure_build_vocabulary(self) -> Result:
        release, term_count = self.directory / "release", 10_000 * self.scale
        generate_release(release, term_count)
        return term_count, measure_command(
            "build_vocabulary", f"--umls={release}", f"--output={self.directory / 'index'}"
        )

    def measure_explain(self) -> Result:
        words, sample_count = " ".join(self.texts[:10]).split()[:30], 500 * self.scale
        flags = (f"--text={' '.join(words)}", f"--samples={sample_count}", f"--output={self.directory / 'page.html'}")
        return sample_count, measure_command("explain", *flags)


CASES: dict[tuple[str, str], Callable[[Cases], Result]] = {
    ("`full`, short comments", "words"): partial(Cases.measure_posts, max_length=200),
    ("`full`, long posts", "words"): partial(Cases.measure_posts, min_length=4000),
    ("`full`, 1,000 files", "words"): Cases.measure_small_files,
    ("`full`, one archive", "words"): Cases.measure_archive,
    ("`query adverse_events`", "words"): lambda cases: cases.measure_answer("query", "adverse_events"),
    ("`report`", "words"): lambda cases: cases.measure_answer("report"),
    ("`export`", "words"): lambda cases: cases.measure_answer("export"),
    ("`analyze_texts`, 10,000 texts", "words"): Cases.measure_analyze_texts,
    ("`link_concepts`, 10,000 phrases", "words"): Cases.measure_link_concepts,
    ("`build_vocabulary`", "terms"): Cases.measure_build_vocabulary,
    ("`explain`, 30 words", "samples"): Cases.measure_explain,
}


def time_warm_call(texts: list[str]) -> float:
    """Return the median seconds of `analyze_texts` on one new post of 100 words."""
    durations = []
    for words in [words for text in texts if len(words := text.split()) >= 100][:50]:
        start_time = time.perf_counter()
        analyze_texts([" ".join(words[:100])])
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", required=True)
    texts = list(read_texts(parser.parse_args().input))[::-1]  # the other benchmarks read from the start
    with tempfile.TemporaryDirectory() as small_directory, tempfile.TemporaryDirectory() as large_directory:
        print(f"warm analyze_texts call, 100 words: {1000 * time_warm_call(texts):.0f} ms")
        print(f"full --help: {measure_command('full', '--help').seconds:.2f} s")
        print(f"bundled sample: {measure_command('full', f'--output={small_directory}/sample').seconds:.1f} s")
        print(
            "| interface | size | seconds | a second | peak MiB | time against a tenth of the size |\n"
            + "|---" * 6
            + "|"
        )
        for (name, unit), measure_case in CASES.items():
            _, small = measure_case(Cases(texts, Path(small_directory), 1))
            size, large = measure_case(Cases(texts, Path(large_directory), 10))
            cells = f"{large.seconds:.1f} | {size / large.seconds:,.0f} | {large.peak_size / 2**20:,.0f}"
            print(f"| {name} | {size:,} {unit} | {cells} | {large.seconds / small.seconds:.1f} times |", flush=True)


if __name__ == "__main__":
    main()
