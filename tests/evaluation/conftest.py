import json
import re

import pytest

from pipelines import evaluate
from tests.evaluation.posts import create_records, write_records


@pytest.fixture
def run_evaluate(capsys):
    """Run `evaluate` with the given arguments, and return its tables."""

    def run(*arguments):
        capsys.readouterr()
        evaluate.main([*map(str, arguments), "--format=json"])
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def label_path(tmp_path):
    return write_records(tmp_path / "labels.jsonl", create_records(48))


@pytest.fixture(scope="session")
def encoder_directory(tmp_path_factory):
    """A random one-layer BERT whose vocabulary is that of the invented posts."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    directory = tmp_path_factory.mktemp("encoder")
    words = sorted({word for record in create_records(48) for word in re.findall(r"\w+|\.", record["text"].lower())})
    vocabulary = {word: index for index, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    BertTokenizer(vocab=vocabulary).save_pretrained(directory)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(directory)
    return str(directory)
