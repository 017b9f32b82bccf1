"""Invented posts, and functions that run the main job in this process."""

import json

from beam_aao.runs.manifest import read_manifest
from benchmarks.job_control import read_table
from pipelines import full

SENTENCES = (
    "I started metformin and it gave me nausea.",
    "My doctor prescribed lisinopril because my blood pressure was 150/95.",
    "I stopped taking Ozempic last week and the headaches went away.",
    "Thanks for sharing 🙂",
)


def build_records(count):
    return [
        {"id": f"p{index}", "thread_id": f"p{index % 3}", "text": f"Day {index}. {SENTENCES[index % len(SENTENCES)]}"}
        for index in range(count)
    ]


def write_records(path, records):
    """Write `records` as JSON Lines; a string is written as it is."""
    lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def run_full(input_path, output_directory, *flags):
    full.main([f"--input={input_path}", f"--output={output_directory}", *map(str, flags)])
    return read_manifest(str(output_directory))


def read_rows(output_directory, table_name):
    return read_table(output_directory, table_name).to_pylist()


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file() and path.suffix != ".lock"}
