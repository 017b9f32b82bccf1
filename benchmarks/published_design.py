"""The speed baseline: the published design's two encoders, in float32, on length-sorted batches of sentences.

Reading, narrative detection, concept linking and writing are not timed, so this is an upper bound for that design.
BERT-base-cased has BioBERT's architecture and vocabulary.
"""

import time
from collections.abc import Sequence

import torch
from torchcrf import CRF
from transformers import AutoModel, AutoTokenizer

from schemas.labels import TAGS
from udfs.sentences import split_sentences

SENTENCE_ENCODER, SPAN_ENCODER = "distilbert/distilbert-base-uncased", "google-bert/bert-base-cased"
BATCH_SIZE = 32


@torch.inference_mode()
def time_encoder(name: str, sentences: list[str], crf: CRF | None, device: str) -> float:
    tokenizer, encoder = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).to(device).eval()

    def process_batch(index: int) -> object:
        batch = tokenizer(sentences[index : index + BATCH_SIZE], padding=True, truncation=True, return_tensors="pt")
        input_ids, mask = batch["input_ids"].to(device), batch["attention_mask"].to(device)
        emissions = encoder(input_ids, attention_mask=mask).last_hidden_state[..., : len(TAGS)]
        return emissions.cpu() if crf is None else crf.decode(emissions, mask.bool())

    process_batch(0)
    start_time = time.perf_counter()
    for index in range(0, len(sentences), BATCH_SIZE):
        process_batch(index)
    return time.perf_counter() - start_time


def time_published_design(texts: Sequence[str], device: str = "cpu") -> float:
    """Return the seconds that both encoders take on `texts`, once they are loaded and warm."""
    sentences = sorted((text[start:end] for text in texts for start, end in split_sentences(text)), key=len)
    crf = CRF(len(TAGS), batch_first=True).to(device)
    return time_encoder(SENTENCE_ENCODER, sentences, None, device) + time_encoder(SPAN_ENCODER, sentences, crf, device)
