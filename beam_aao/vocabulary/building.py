"""Construction of an index directory."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from beam_aao.vocabulary import published
from beam_aao.vocabulary.collection import TermCollection
from beam_aao.vocabulary.database import DATABASE_FILE, write_database
from beam_aao.vocabulary.entries import Entry
from beam_aao.vocabulary.lexicon import DATA_DIRECTORY, read_lexicon
from beam_aao.vocabulary.term_files import TermRow, apply_term_rows
from beam_aao.vocabulary.vectors import EMBEDDER_FILE, VECTORS_FILE, write_vector_index
from udfs.concepts.normalization import Normalizer
from udfs.concepts.terms import CHEMICAL_TYPES, Origin
from udfs.errors import UsageError

FORMAT_VERSION = 1
CONFIG_FILE = "vocabulary.json"
NORMALIZATION_FILE = "normalization.json"
INDEX_FILES = (DATABASE_FILE, VECTORS_FILE, EMBEDDER_FILE, NORMALIZATION_FILE)


def read_normalizer(directory: Path) -> Normalizer:
    return Normalizer(json.loads((directory / NORMALIZATION_FILE).read_bytes()))


def collect_terms(
    user_rows: Sequence[TermRow] = (), umls_entries: Iterable[Entry] = (), includes_default: bool = True
) -> TermCollection:
    """Merge the sources. The order of precedence is the user's terms, the lexicon, UMLS, the dependencies."""
    collection = TermCollection(read_normalizer(DATA_DIRECTORY), published.read_word_frequencies())
    if includes_default:
        collection.add_source(read_lexicon(), Origin.LEXICON)
    collection.add_source(umls_entries, Origin.PUBLISHED)
    if includes_default:
        for entries in (published.read_drugs(), published.read_phenotypes(), published.read_diseases()):
            collection.add_source(entries, Origin.PUBLISHED, merges_by_name=True)
    apply_term_rows(collection, user_rows)
    return collection


def check_output_directory(output_directory: Path) -> None:
    """Raise UsageError unless `output_directory` is absent or holds nothing but an index, which may be replaced."""
    if output_directory.exists() and {path.name for path in output_directory.iterdir()} - {CONFIG_FILE, *INDEX_FILES}:
        raise UsageError(f"output directory {output_directory} contains files that are not part of a vocabulary")


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_index(
    collection: TermCollection, output_directory: Path, embedder_path: Path = DATA_DIRECTORY / EMBEDDER_FILE
) -> dict[str, Any]:
    """Write `collection` and return the index's configuration, whose file is moved into place last.

    The index contains its normalisation rules and its embedder, so a later version of either does not invalidate it.
    """
    check_output_directory(output_directory)
    output_directory.mkdir(parents=True, exist_ok=True)
    terms = [collection.terms[key] for key in sorted(collection.terms)]
    embedded_ids = [
        term_id
        for term_id, term in enumerate(terms)
        if term.concept_index is not None and collection.concepts[term.concept_index].concept_type not in CHEMICAL_TYPES
    ]
    with tempfile.TemporaryDirectory(prefix=".vocabulary-", dir=output_directory.resolve().parent) as name:
        directory = Path(name)
        shutil.copyfile(DATA_DIRECTORY / NORMALIZATION_FILE, directory / NORMALIZATION_FILE)
        shutil.copyfile(embedder_path, directory / EMBEDDER_FILE)
        write_database(directory / DATABASE_FILE, collection, terms)
        write_vector_index(directory, embedded_ids, [terms[term_id].key for term_id in embedded_ids])
        hashes = {file_name: hash_file(directory / file_name) for file_name in INDEX_FILES}
        # The vectors derive from the other files, and their bytes depend on the CPU.
        content_hashes = [digest for file_name, digest in hashes.items() if file_name != VECTORS_FILE]
        config = {
            "format_version": FORMAT_VERSION,
            "vocabulary_hash": hashlib.sha256("".join(content_hashes).encode()).hexdigest()[:16],
            "embedder_hash": hashes[EMBEDDER_FILE][:16],
            "concept_count": len(collection.concepts),
            "term_count": len(terms),
            "file_sizes": {file_name: (directory / file_name).stat().st_size for file_name in INDEX_FILES},
        }
        (directory / CONFIG_FILE).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
        (output_directory / CONFIG_FILE).unlink(missing_ok=True)
        for file_name in (*INDEX_FILES, CONFIG_FILE):
            shutil.move(directory / file_name, output_directory / file_name)
    return config
