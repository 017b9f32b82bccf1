"""Build an index from a generated UMLS release, and compare it with the default index.

    python -m benchmarks.large_vocabulary --work_directory DIR [--term_count 3000000] [--input POSTS]

Prints the time and peak memory of the build and of opening the index. With --input, it also runs the main job with
each vocabulary.
"""

import argparse
import gzip
import itertools
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

from beam_aao.vocabulary.published import read_word_frequencies
from beam_aao.vocabulary.umls import CONCEPT_TYPES
from benchmarks.measurement import measure_command

TERMS_PER_CONCEPT = 3
INVENTED_WORD_COUNT = 400_000
PART_COUNT = 3
SYLLABLES = [consonant + vowel for consonant in "bcdfghlmnprstvxz" for vowel in "aeiou"]
# Reaches the fuzzy and the embedding stage, so that every file of the index is opened.
OPENING_PHRASES = "metformin\nmetfromin\nthe kitchen ceiling\n"


def generate_release(directory: Path, term_count: int) -> None:
    """Write MRSTY and a split MRCONSO. Terms mix Zipf-distributed English words with invented ones."""
    generator = random.Random(0)
    frequencies = read_word_frequencies()
    english_words = sorted(filter(str.isalpha, frequencies), key=frequencies.__getitem__, reverse=True)[300:]
    weights = list(itertools.accumulate(1 / (rank + 300) for rank in range(len(english_words))))
    invented_words = [
        "".join(generator.choices(SYLLABLES, k=generator.randint(3, 6))) for _ in range(INVENTED_WORD_COUNT)
    ]
    codes, term_rows, type_rows = list(CONCEPT_TYPES), [], []
    for index in range(term_count):
        cui, is_first = f"C{7_000_000 + index // TERMS_PER_CONCEPT}", index % TERMS_PER_CONCEPT == 0
        words = generator.choices(english_words, cum_weights=weights, k=generator.randint(1, 5))
        text = " ".join([generator.choice(invented_words), *words])
        status = "P|L1|PF|S1|Y" if is_first else "S|L1|VO|S1|N"
        term_rows.append(f"{cui}|ENG|{status}|A{index}||||MSH|PT|D1|{text}|0|N||\n")
        if is_first:
            type_rows.append(f"{cui}|{generator.choice(codes)}|A1|Generated|AT1||\n")
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "MRSTY.RRF.gz").write_bytes(gzip.compress("".join(type_rows).encode(), 1))
    content = "".join(term_rows).encode()
    part_size = len(content) // PART_COUNT + 1
    for index in range(PART_COUNT):
        part = content[index * part_size : (index + 1) * part_size]
        (directory / f"MRCONSO.RRF.a{chr(ord('a') + index)}.gz").write_bytes(gzip.compress(part, 1))


def report_command(label: str, command: str, arguments: Sequence[str], standard_input: str = "") -> float:
    """Run a pipeline command, print its cost, and return its CPU seconds."""
    run = measure_command(command, *arguments, standard_input=standard_input)
    print(f"{label}: {run.seconds:.1f} s, {run.cpu_seconds:.1f} CPU s, {run.peak_size / 2**30:.2f} GiB", flush=True)
    return run.cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work_directory", type=Path, required=True, help="an index already in it is reused")
    parser.add_argument("--term_count", type=int, default=3_000_000)
    parser.add_argument("--input", help="posts for the main job")
    options = parser.parse_args()
    release, index = (options.work_directory / f"{name}-{options.term_count}" for name in ("release", "index"))
    if not index.exists():
        generate_release(release, options.term_count)
        report_command("build", "build_vocabulary", [f"--umls={release}", f"--output={index}"])
    report_command("open the generated index", "link_concepts", [f"--vocabulary={index}"], OPENING_PHRASES)
    if options.input:
        report_command("prepare the default index", "link_concepts", [], OPENING_PHRASES)
        cpu_seconds = []
        for name, flags in (("default", []), ("generated", [f"--vocabulary={index}"])):
            with tempfile.TemporaryDirectory(dir=options.work_directory) as output_directory:
                arguments = [
                    "--runner=DirectRunner",
                    f"--input={options.input}",
                    f"--output={output_directory}",
                    *flags,
                ]
                cpu_seconds.append(report_command(f"main job, {name} index", "full", arguments))
        print(f"CPU time ratio: {cpu_seconds[1] / cpu_seconds[0]:.2f}")


if __name__ == "__main__":
    main()
