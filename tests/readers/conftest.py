import json

import pytest

from beam_aao.readers.inputs import read_posts
from udfs.records.options import ReadOptions


@pytest.fixture
def author_key():
    return b"0123456789abcdef"


@pytest.fixture
def read_file(tmp_path, author_key):
    """Write bytes, a string or a list of JSON records to a file, and return the results of reading it."""

    def read(content, name="posts.jsonl", **options):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_posts(str(path), ReadOptions(**options), author_key))

    return read


@pytest.fixture
def parse_posts(read_file):
    """As `read_file`, for a file whose records all become posts."""
    return lambda *arguments, **options: [result.post for result in read_file(*arguments, **options)]
