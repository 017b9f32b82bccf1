"""The embedder file and the FAISS index of term vectors."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from udfs.concepts.embedding import PhraseEmbedder

EMBEDDER_FILE = "embedder.safetensors"
VECTORS_FILE = "vectors.faiss"
BATCH_SIZE = 50_000
MIN_PROBE_COUNT = 3
SCANNED_VECTOR_COUNT = 2000  # per query; a small index has short lists, so more of them are probed
TRAINING_VECTORS_PER_LIST = 40


def read_embedder(path: Path) -> PhraseEmbedder:
    tensors = load_file(path)
    stems = tensors["stems"].tobytes().decode().split("\n")
    return PhraseEmbedder({stem: row for row, stem in enumerate(stems)}, tensors["vectors"])


def write_embedder(embedder: PhraseEmbedder, path: Path) -> None:
    stems = np.frombuffer("\n".join(embedder.stem_rows).encode(), np.uint8)
    save_file({"stems": stems, "vectors": embedder.vectors}, path)


def write_vector_index(directory: Path, term_ids: Sequence[int], keys: Sequence[str]) -> None:
    """Write an inverted-file index of the 8-bit vectors of `keys`, embedded with the embedder in `directory`."""
    import faiss

    embedder = read_embedder(directory / EMBEDDER_FILE)
    dimension = embedder.vectors.shape[1]
    list_count = max(1, int(math.sqrt(len(keys))))
    index: Any = faiss.index_factory(dimension, f"IVF{list_count},SQ8", faiss.METRIC_INNER_PRODUCT)
    index.cp.niter, index.cp.min_points_per_centroid, index.by_residual = 5, 1, False
    sample = keys[:: max(1, len(keys) // (list_count * TRAINING_VECTORS_PER_LIST))]
    # The bounds fix the range of the quantiser, and make training possible without any key.
    bounds = np.full((2, dimension), [[-0.6], [0.6]], np.float32)
    index.train(np.vstack([bounds, embedder.embed_phrases([key.split() for key in sample])]) if sample else bounds)
    for start in range(0, len(keys), BATCH_SIZE):
        vectors = embedder.embed_phrases([key.split() for key in keys[start : start + BATCH_SIZE]])
        index.add_with_ids(vectors, np.array(term_ids[start : start + BATCH_SIZE], np.int64))
    faiss.write_index(index, str(directory / VECTORS_FILE))


class VectorIndex:
    """Memory-mapped on the CPU; copied to the GPU if `device` is "cuda" and faiss-gpu is installed. Not thread-safe."""

    def __init__(self, directory: Path, device: str) -> None:
        import faiss

        self._embedder = read_embedder(directory / EMBEDDER_FILE)
        uses_gpu = device == "cuda" and faiss.get_num_gpus() > 0
        self._index = faiss.read_index(str(directory / VECTORS_FILE), 0 if uses_gpu else faiss.IO_FLAG_MMAP_IFC)
        ivf_index = faiss.extract_index_ivf(self._index)
        ivf_index.nprobe = max(MIN_PROBE_COUNT, SCANNED_VECTOR_COUNT // ivf_index.nlist)
        if uses_gpu:
            self._resources = faiss.StandardGpuResources()
            self._resources.setTempMemory(64 << 20)
            self._index = faiss.index_cpu_to_gpu(self._resources, 0, self._index)

    def search_terms(self, stems: Sequence[str], count: int) -> dict[int, float]:
        """Return the similarity by term id of up to `count` terms, most similar first."""
        similarities, term_ids = self._index.search(self._embedder.embed_phrases([stems]), count)
        pairs = zip(term_ids[0].tolist(), similarities[0].tolist(), strict=True)
        return {term_id: similarity for term_id, similarity in pairs if term_id >= 0}
