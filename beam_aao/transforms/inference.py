"""The two RunInference steps: the narrative model, and concept linking."""

import itertools
import os
import tempfile
import threading
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import apache_beam as beam
import cachetools
import filelock
from apache_beam.ml.inference.base import ModelHandler, RunInference

from beam_aao.analysis import MAX_BATCH_CHARACTERS, split_batches
from beam_aao.models.loading import load_annotator, read_model_config, resolve_device
from beam_aao.runs.settings import AnalysisSettings
from beam_aao.runs.storage import localize_directory
from beam_aao.transforms.batches import PostBatch
from beam_aao.vocabulary.loading import load_linker, read_vocabulary_config
from udfs.annotations import Annotation
from udfs.errors import UsageError
from udfs.graphs.links import revise_annotation

CACHED_CHARACTER_COUNT = 500_000  # an annotation takes about 20 bytes for each character of its text
CACHE_ENTRY_OVERHEAD = 50
GPU_LOCKS: list[filelock.BaseFileLock] = []  # held until the process exits


class CachingAnnotator:
    """Analyses a text once for as long as it is among the most recent. Annotations are shared: do not modify them."""

    def __init__(self, annotate: Callable[[Sequence[str]], list[Annotation]]) -> None:
        self.annotate_uncached = annotate
        self.lock = threading.Lock()
        self.cache = cachetools.LRUCache[str, Annotation](CACHED_CHARACTER_COUNT, getsizeof=self.measure_annotation)

    @staticmethod
    def measure_annotation(annotation: Annotation) -> int:
        text_length = annotation.segments[-1].end if annotation.segments else 0
        return min(CACHED_CHARACTER_COUNT, CACHE_ENTRY_OVERHEAD + text_length)

    def annotate(self, texts: Sequence[str]) -> list[Annotation]:
        with self.lock:
            cached = {text: self.cache[text] for text in texts if text in self.cache}
        new_texts = [text for text in dict.fromkeys(texts) if text not in cached]
        computed = dict(zip(new_texts, self.annotate_uncached(new_texts), strict=True)) if new_texts else {}
        with self.lock:
            self.cache.update(computed)
        annotations = cached | computed
        return [annotations[text] for text in texts]


def count_gpus() -> int:
    import torch

    return max(1, torch.cuda.device_count())


def claim_gpu(model_identifier: str, gpu_count: int) -> None:
    """Restrict this process to a GPU that no other copy of the model has claimed. Call it before CUDA is used."""
    visible_devices = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(gpu_count)))).split(",")
    for index, device in enumerate(visible_devices[:gpu_count]):
        lock_path = Path(tempfile.gettempdir(), f"beam-aao-{model_identifier}-gpu{index}.lock")
        lock = filelock.FileLock(lock_path, blocking=False, thread_local=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            continue
        GPU_LOCKS.append(lock)
        os.environ["CUDA_VISIBLE_DEVICES"] = device
        return


def check_hash(name: str, actual_hash: str, expected_hash: str | None) -> None:
    if expected_hash not in (None, actual_hash):
        raise UsageError(f"a worker has {name} {actual_hash}, but the run was launched with {expected_hash}")


class BatchHandler(ModelHandler[PostBatch, PostBatch, Any]):
    """A handler whose elements are already batches, so that a batch is written before the next one is read.

    On the CPU, the threads of a process share one model. With `device="cuda"`, Beam starts one model process for
    each GPU, and all worker processes of the machine call those.
    """

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__()
        self.settings = settings
        self.identifier = f"{type(self).__name__}-{uuid.uuid4().hex}"

    def should_skip_batching(self) -> bool:
        return True

    def get_num_bytes(self, batch: PostBatch) -> int:
        return batch.character_count

    def get_metrics_namespace(self) -> str:
        return type(self).__name__

    def get_resource_hints(self) -> dict[str, str]:
        return {"accelerator": self.settings.accelerator} if self.settings.accelerator else {}

    def share_model_across_processes(self) -> bool:
        return self.settings.device == "cuda"

    def model_copies(self) -> int:
        return count_gpus() if self.share_model_across_processes() else 1

    def load_model(self) -> Any:
        if self.share_model_across_processes():
            claim_gpu(self.identifier, self.model_copies())
        return self.load_on_device(resolve_device(self.settings.device))

    def load_on_device(self, device: str) -> Any:
        raise NotImplementedError

    def create_transform(self) -> beam.PTransform:
        return RunInference(self, model_identifier=self.identifier).with_output_types(PostBatch)


class NarrativeHandler(BatchHandler):
    """Fills `PostBatch.annotations`."""

    def load_on_device(self, device: str) -> CachingAnnotator:
        directory = localize_directory(self.settings.model_directory)
        check_hash("model_hash", read_model_config(directory)["model_hash"], self.settings.model_hash)
        return CachingAnnotator(load_annotator(directory, device).annotate)

    def run_inference(self, batch: PostBatch, model: CachingAnnotator, inference_args: None = None) -> list[PostBatch]:
        max_characters = MAX_BATCH_CHARACTERS["cuda" if self.settings.device == "cuda" else "cpu"]
        predictions = itertools.chain.from_iterable(
            model.annotate([post.analyzable_text for post in posts])
            for posts in split_batches(batch.posts, max_characters)
        )
        annotations = [
            revise_annotation(post, prediction, self.settings.graph_options)
            for post, prediction in zip(batch.posts, predictions, strict=True)
        ]
        return [replace(batch, annotations=annotations)]


class ConceptHandler(BatchHandler):
    """Fills `PostBatch.concept_links`."""

    def load_on_device(self, device: str) -> Any:
        directory = localize_directory(self.settings.vocabulary_directory)
        if self.settings.vocabulary_hash is not None:
            actual_hash = read_vocabulary_config(directory)["vocabulary_hash"]
            check_hash("vocabulary_hash", actual_hash, self.settings.vocabulary_hash)
        return load_linker(directory, self.settings.graph_options.preset, device)

    def run_inference(self, batch: PostBatch, model: Any, inference_args: None = None) -> list[PostBatch]:
        return [replace(batch, concept_links=model.link_annotations(batch.posts, batch.annotations))]
