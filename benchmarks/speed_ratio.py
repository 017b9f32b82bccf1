"""Time the whole `full` command, start-up included, beside the published design, and print the ratio.

python -m benchmarks.speed_ratio --input posts.jsonl.zst
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from beam_aao.models.annotator import NetworkAnnotator
from beam_aao.models.loading import load_annotator
from benchmarks.measurement import Measurement, count_words, measure_command, read_texts, take_words, write_posts

BASELINE_POST_COUNT, ENCODER_SAMPLE_STEP, SCALING_FRACTION = 150, 20, 0.2


def measure_job(texts: list[str], device: str, *flags: str) -> Measurement:
    with tempfile.TemporaryDirectory() as directory:
        path = write_posts(Path(directory, "posts.jsonl"), texts)
        return measure_command("full", f"--input={path}", f"--output={directory}/output", f"--device={device}", *flags)


def estimate_encoder_cpu_seconds(texts: list[str]) -> float:
    """Time the encoder alone on a sample of `texts`, with every core busy as in the job, and scale by token count."""
    annotator = load_annotator(device="cpu")
    assert isinstance(annotator, NetworkAnnotator)
    encoded = [annotator.text_encoder.encode(text) for text in dict.fromkeys(texts) if text.strip()]
    sample, start_time = encoded[::ENCODER_SAMPLE_STEP], time.process_time()
    with ThreadPoolExecutor(os.process_cpu_count()) as executor:
        list(executor.map(lambda text: len(annotator.runtime.encode([text])), sample))
    seconds_per_token = (time.process_time() - start_time) / sum(text.token_count for text in sample)
    return seconds_per_token * sum(text.token_count for text in encoded)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", required=True)
    parser.add_argument("--word_count", type=int, default=1_000_000)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--scaling", action="store_true", help="also compare one core with two")
    flags = parser.parse_args()
    texts = take_words(read_texts(flags.input), flags.word_count)
    job = measure_job(texts, flags.device)
    job_rate = count_words(texts) / job.seconds
    print(f"full: {count_words(texts):,} words in {job.seconds:.1f} s, {job_rate:,.0f} words/s", flush=True)
    if flags.device == "cpu":
        print(f"encoder: {estimate_encoder_cpu_seconds(texts) / job.cpu_seconds:.0%} of the CPU time", flush=True)

    from benchmarks.published_design import time_published_design

    baseline_texts = texts[:BASELINE_POST_COUNT]
    baseline_rate = count_words(baseline_texts) / time_published_design(baseline_texts, flags.device)
    print(f"published design: {baseline_rate:,.0f} words/s\nratio: {job_rate / baseline_rate:.1f}", flush=True)
    if flags.scaling:
        subset, cores, seconds = texts[: int(SCALING_FRACTION * len(texts))], sorted(os.sched_getaffinity(0)), []
        for core_count in (1, 2):
            os.sched_setaffinity(0, cores[:core_count])
            seconds.append(measure_job(subset, flags.device).seconds)
        print(f"two cores: {seconds[0] / seconds[1]:.2f} times one, on {count_words(subset):,} words")


if __name__ == "__main__":
    main()
