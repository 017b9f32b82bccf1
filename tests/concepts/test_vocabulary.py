import gzip
import io
import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import faiss
import pytest

from beam_aao.vocabulary import building, loading, published
from beam_aao.vocabulary.loading import load_linker, read_vocabulary_config
from beam_aao.vocabulary.term_files import read_term_file
from beam_aao.vocabulary.umls import read_umls
from beam_aao.vocabulary.vectors import VectorIndex
from pipelines import build_vocabulary, link_concepts
from udfs.errors import UsageError

# Written by format version 1. Never regenerate it: every later version must open it.
VERSION_1_DIRECTORY = Path(__file__).parent / "vocabulary_v1"
TERM_ROWS = [
    ("C9000001", "ENG", "S", "CHV", "zorbling fits", "N"),
    ("C9000001", "ENG", "P", "MSH", "Zorblat syndrome (disorder)", "N"),
    ("C9000001", "FRE", "P", "MSHFRE", "maladie zorblée", "N"),
    ("C9000001", "ENG", "S", "MSH", "obsolete quux", "O"),
    ("C9000001", "ENG", "S", "MSH", 'shared "wibble" label', "N"),
    ("C9000002", "ENG", "P", "RXNORM", "flurbamycin", "N"),
    ("C9000003", "ENG", "P", "MSH", "Plughville", "N"),
    ("C9000004", "ENG", "P", "MSH", "Xyzzy palsy", "N"),
    ("C9000004", "ENG", "S", "MSH", "shared wibble label", "N"),
    ("C9000005", "ENG", "P", "MSH", "Brain fog", "N"),
]
MRCONSO = "".join(
    f"{cui}|{language}|{status}|L1|PF|S1|Y|A1||||{source}|PT|1|{text}|0|{suppress}||\n"
    for cui, language, status, source, text, suppress in TERM_ROWS
).encode()
MRSTY = (
    b"C9000001|T047|B2|Disease or Syndrome|AT1||\nC9000002|T109|A1|Organic Chemical|AT2||\n"
    b"C9000002|T195|A1|Antibiotic|AT3||\nC9000003|T083|A2|Geographic Area|AT4||\n"
    b"C9000004|T184|A2|Sign or Symptom|AT5||\nC9000005|T184|A2|Sign or Symptom|AT6||\n"
)
SPLIT_OFFSET = MRCONSO.index("é".encode()) + 1  # inside a row and inside a character
SPLIT_FILES = {
    "MRCONSO.RRF.aa.gz": gzip.compress(MRCONSO[:SPLIT_OFFSET]),
    "MRCONSO.RRF.ab.gz": gzip.compress(MRCONSO[SPLIT_OFFSET:]),
    "MRSTY.RRF.gz": gzip.compress(MRSTY),
}
PLAIN_FILES = {"MRCONSO.RRF": MRCONSO, "MRSTY.RRF": MRSTY}
TERM_HEADER = "term,concept_id,cui,concept_name,concept_type,concept_class,brand\n"


@pytest.fixture
def small_sources(monkeypatch):
    """Leave out the dependencies' terms, which take most of a build's time."""
    for name in ("read_drugs", "read_phenotypes", "read_diseases"):
        monkeypatch.setattr(published, name, tuple)
    monkeypatch.setattr(published, "read_word_frequencies", lambda: {"label": 5000})


def write_release(directory, files):
    for name, content in files.items():
        path = directory / "2026AA" / "META" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return directory


def create_archive(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(f"2026AA/META/{name}", content)
    return buffer.getvalue()


def write_terms(directory, rows):
    path = directory / "terms.csv"
    path.write_text(TERM_HEADER + rows, encoding="utf-8-sig")
    return path


@pytest.mark.parametrize(
    "files",
    [
        PLAIN_FILES,
        SPLIT_FILES,
        PLAIN_FILES | SPLIT_FILES,
        {name: content.replace(b"\n", b"\r\n").rstrip() for name, content in PLAIN_FILES.items()},
        {"meta.zip": create_archive(PLAIN_FILES)},
        {f"meta-{index}.nlm": create_archive(dict([item])) for index, item in enumerate(SPLIT_FILES.items())},
    ],
    ids=["plain", "split", "both", "crlf", "zip", "nlm"],
)
def test_reads_each_release_layout(tmp_path, files):
    entries = list(read_umls(write_release(tmp_path, files)))
    assert [(entry.concept.cui, entry.concept.name, entry.concept.concept_type) for entry in entries] == [
        ("C9000001", "Zorblat syndrome", "disease"),
        ("C9000002", "flurbamycin", "drug"),
        ("C9000004", "Xyzzy palsy", "symptom"),
        ("C9000005", "Brain fog", "symptom"),
    ]
    assert [term.text for term in entries[0].terms] == ["zorbling fits", "Zorblat syndrome", 'shared "wibble" label']


@pytest.mark.parametrize(
    ("sources", "semantic_types", "expected_names"),
    [
        (["chv", "RXNORM"], [], ["zorbling fits", "flurbamycin"]),
        ([], ["T195", "disease or syndrome"], ["Zorblat syndrome", "flurbamycin"]),
    ],
)
def test_filters_release(tmp_path, sources, semantic_types, expected_names):
    entries = read_umls(write_release(tmp_path, PLAIN_FILES), sources, semantic_types)
    assert [entry.concept.name for entry in entries] == expected_names


@pytest.mark.parametrize(
    ("files", "filters", "expected_message"),
    [
        ({"MRCONSO.RRF": MRCONSO}, (), "contains no MRSTY.RRF"),
        (PLAIN_FILES | {"old/MRSTY.RRF": MRSTY}, (), "MRSTY.RRF more than once"),
        (SPLIT_FILES | {"MRCONSO.RRF.ad.gz": b""}, (), "lacks part MRCONSO.RRF.ac"),
        (SPLIT_FILES | {"MRSTY.RRF.gz": gzip.compress(MRSTY)[:-9]}, (), "truncated or damaged"),
        (PLAIN_FILES | {"MRCONSO.RRF": MRCONSO[:-20]}, (), "line 10: expected 18 fields"),
        (PLAIN_FILES | {"MRCONSO.RRF": MRCONSO.decode().encode("latin-1")}, (), "not UTF-8"),
        (PLAIN_FILES | {"MRCONSO.RRF": b"x" * (3 << 20)}, (), "longer than"),
        ({"meta.zip": b"text"}, (), "not a complete ZIP archive"),
        (PLAIN_FILES, (["SNOMED"], []), "no English row of source SNOMED"),
        (PLAIN_FILES, ([], ["T083"]), "'T083' is not in MRSTY or is not supported"),
        (PLAIN_FILES, (["RXNORM"], ["T184"]), "no UMLS term matches"),
        ({}, (), "does not exist"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rejects_invalid_release(tmp_path, files, filters, expected_message):
    with pytest.raises(UsageError, match=expected_message):
        list(read_umls(write_release(tmp_path / "release", files), *filters))


def test_builds_index_from_release_and_term_file(tmp_path, small_sources, capsys):
    rows = (
        "vitamin sema,,,semaglutide,,,Compounded\n"
        "hangry,,,Hanger,symptom,mood,\n"
        "sugar,,,Hyperglycemia,,,\n"
        "brain zaps,none,,,,,\n"
        "flurb,,c9000002,Flurbamycin,,macrolides,\n"
    )
    release, output = write_release(tmp_path / "release", SPLIT_FILES), tmp_path / "new" / "index"
    build_vocabulary.main([f"--umls={release}", f"--terms={write_terms(tmp_path, rows)}", f"--output={output}"])
    assert f"{read_vocabulary_config(output)['term_count']:,} terms" in capsys.readouterr().out
    linker = load_linker(output)
    expected_ids = {
        "bad zorbling fits": "C9000001",
        "took flurbamicin": "C9000002",
        "hanger": "USER:hanger",
        "hangry": "USER:hanger",
        "vitamin sema": linker.link_phrase("Ozempic").cui,
        "sugar": linker.link_phrase("high blood sugar").cui,
    } | dict.fromkeys(["brain zaps", "shared wibble label", "obsolete quux", "Plughville"])
    assert {phrase: linker.link_phrase(phrase).concept_id for phrase in expected_ids} == expected_ids
    assert linker.link_phrase("sugar", "ACTION").concept_id is None
    assert linker.link_phrase("vitamin sema").brand == "Compounded"
    assert linker.link_phrase("flurbamycin").concept_class == "macrolides"
    assert linker.link_phrase("foggy head").cui == "C9000005"


def test_rebuild_is_deterministic_and_excludes_default(tmp_path, small_sources):
    arguments = [f"--terms={write_terms(tmp_path, 'flurb,,,,drug,,')}", f"--output={tmp_path / 'index'}"]
    configs = []
    for _ in range(2):
        build_vocabulary.main([*arguments, "--exclude_default"])
        configs.append(read_vocabulary_config(tmp_path / "index"))
    assert configs[0] == configs[1]
    linker = load_linker(tmp_path / "index")
    assert [linker.link_phrase(phrase).concept_id for phrase in ("flurb", "head pain")] == ["USER:flurb", None]


@pytest.mark.parametrize(
    ("rows", "expected_message"),
    [
        ("", "contains no term"),
        (",,,Nausea,,,", "line 2: the term column is missing or empty"),
        ("flurb,,C12,,drug,,", "cui 'C12' is not"),
        ("flurb,,,,pill,,", "unknown concept_type 'pill'"),
        ("flurb,,,Flurbamycin,,,", "concept_type is required"),
        ("the,,,,drug,,", "stop words"),
        ("flurb,,,One,drug,,\nFlurbs,,,Two,drug,,", "line 3: an earlier row maps"),
        ("flurb,,,One,drug,,\nblurb,,,One,symptom,,", "cannot change to symptom"),
    ],
)
def test_rejects_invalid_term_file(tmp_path, small_sources, rows, expected_message):
    with pytest.raises(UsageError, match=expected_message):
        building.collect_terms(read_term_file(write_terms(tmp_path, rows)), includes_default=False)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["--sources=MSH"], "require --umls"),
        (["--exclude_default"], "requires --umls or --terms"),
        (["--umls=gs://bucket/release"], "local paths"),
        ([], "files that are not part of a vocabulary"),
    ],
)
def test_rejects_invalid_flags(tmp_path, arguments, expected_message):
    (tmp_path / "notes.txt").write_text("keep")
    with pytest.raises(UsageError, match=expected_message):
        build_vocabulary.main([f"--output={tmp_path}", *arguments])
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_opens_version_1_index():
    assert read_vocabulary_config(VERSION_1_DIRECTORY)["format_version"] == 1
    linker = load_linker(VERSION_1_DIRECTORY)
    links = [linker.link_phrase(phrase) for phrase in ("stopped Flurbex", "flurbamicin", "noggin hurts")]
    assert [(link.concept_id, link.brand, link.match_stage) for link in links] == [
        ("USER:flurbamycin", "Flurbex", "exact"),
        ("USER:flurbamycin", None, "fuzzy"),
        ("USER:head_pain", None, "embedding"),
    ]


@pytest.mark.parametrize(
    ("file_name", "content", "expected_message"),
    [
        ("vocabulary.json", '{"format_version": 2}', "format version 2, but .* reads up to 1; upgrade"),
        ("vocabulary.json", "[]", "no valid vocabulary.json"),
        ("terms.sqlite", "", "damaged: terms.sqlite"),
    ],
)
def test_rejects_invalid_index(tmp_path, file_name, content, expected_message):
    directory = shutil.copytree(VERSION_1_DIRECTORY, tmp_path / "index")
    (directory / file_name).write_text(content)
    with pytest.raises(UsageError, match=expected_message):
        load_linker(directory)


def test_concurrent_workers_build_default_index_once(tmp_path, small_sources, monkeypatch):
    monkeypatch.setenv(loading.CACHE_VARIABLE, str(tmp_path))
    directories, write_index = [], building.write_index
    monkeypatch.setattr(building, "write_index", lambda *args: directories.append(args[1]) or write_index(*args))
    with ThreadPoolExecutor(3) as executor:
        configs = list(executor.map(read_vocabulary_config, [None] * 3))
    assert len(directories) == 1
    assert configs == [read_vocabulary_config(directories[0])] * 3
    (directories[0] / "terms.sqlite").unlink()
    assert load_linker().link_phrase("Zoloft").concept_name == "Sertraline"


def test_reports_unwritable_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv(loading.CACHE_VARIABLE, str(tmp_path / "file" / "cache"))
    with pytest.raises(UsageError, match="set BEAM_AAO_CACHE to a writable directory"):
        load_linker()


@pytest.mark.parametrize(
    ("device", "gpu_count", "expected_copy_count"), [("cuda", 1, 1), ("cuda", 0, 0), ("cpu", 1, 0)]
)
def test_copies_vectors_to_available_gpu(monkeypatch, device, gpu_count, expected_copy_count):
    expected_results, copies = VectorIndex(VERSION_1_DIRECTORY, "cpu").search_terms(["head"], 2), []
    monkeypatch.setattr(faiss, "get_num_gpus", lambda: gpu_count)
    monkeypatch.setattr(faiss, "StandardGpuResources", lambda: SimpleNamespace(setTempMemory=int), raising=False)
    monkeypatch.setattr(faiss, "index_cpu_to_gpu", lambda *args: copies.append(args) or args[2], raising=False)
    assert VectorIndex(VERSION_1_DIRECTORY, device).search_terms(["head"], 2) == expected_results
    assert len(copies) == expected_copy_count


def test_command_prints_object_per_line(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(b"\xef\xbb\xbfFlurbex\r\n\nunknown\n\xff")))
    with pytest.raises(UsageError, match="line 4 of standard input is not UTF-8"):
        link_concepts.main([f"--vocabulary={VERSION_1_DIRECTORY}"])
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(record["phrase"], record["concept_name"], record["cui"], record["match_score"]) for record in records] == [
        ("Flurbex", "Flurbamycin", None, 1.0),
        ("", None, None, None),
        ("unknown", None, None, None),
    ]
