import bz2
import csv
import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile
from compression import zstd
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from beam_aao.readers import json_values
from beam_aao.readers.inputs import read_posts
from beam_aao.readers.tabular import read_numbered_rows, read_rows
from udfs.errors import UsageError
from udfs.records.limits import MAX_NESTING_DEPTH, MAX_RECORD_SIZE
from udfs.records.options import ReadOptions
from udfs.records.results import FilteredRecords, ParsedPost, RejectedRecord

RECORDS = [{"id": "007", "text": 'I took "half", then\nfelt fine; café'}, {"id": "1e5", "text": "NA"}]
EXPECTED = [(record["id"], record["text"]) for record in RECORDS]
COMPRESSORS = {
    "gz": lambda content: gzip.compress(content, mtime=0),
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: zstd.compress(content, options={zstd.CompressionParameter.checksum_flag: 1}),
}


def format_json_lines(records, line_end="\n"):
    return "".join(json.dumps(record, ensure_ascii=False) + line_end for record in records).encode()


def format_table(records, **dialect):
    stream = io.StringIO()
    writer = csv.DictWriter(stream, records[0], **dialect)
    writer.writeheader()
    writer.writerows(records)
    return stream.getvalue().encode()


def format_workbook(*sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "dd/mm/yy", "in_memory": True}) as workbook:
        for rows in sheets:
            sheet = workbook.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return stream.getvalue()


def format_parquet(table):
    stream = io.BytesIO()
    pq.write_table(table, stream)
    return stream.getvalue()


def get_pairs(posts):
    return [(post.post_id, post.text) for post in posts]


def describe_results(results):
    return [result.error_type if isinstance(result, RejectedRecord) else result.post.text for result in results]


WRITERS = {
    "a.jsonl": format_json_lines,
    "crlf.jsonl": lambda records: b"\xef\xbb\xbf\r\n" + format_json_lines(records, "\r\n\r\n"),
    "cr.jsonl": lambda records: format_json_lines(records, "\r"),
    "lines.json": format_json_lines,
    "array.jsonl": lambda records: json.dumps(records).encode(),
    "indented.json": lambda records: json.dumps(records, indent=1, ensure_ascii=False).encode("utf-8-sig"),
    "concatenated.json": lambda records: "\n".join(json.dumps(record, indent=1) for record in records).encode(),
    "wrapped.json": lambda records: json.dumps({"title": "Export", "meta": {"n": 1}, "data": records}).encode(),
    "columns.json": lambda records: json.dumps({key: [row[key] for row in records] for key in records[0]}).encode(),
    "pandas.json": lambda records: json.dumps(
        {key: dict(enumerate(row[key] for row in records)) for key in records[0]}
    ).encode(),
    "a.csv": format_table,
    "semicolons.csv": lambda records: b"\xef\xbb\xbfsep=;\nExport, 2024;\n;\n" + format_table(records, delimiter=";"),
    "a.tsv": lambda records: format_table(records, delimiter="\t", quoting=csv.QUOTE_ALL),
    "a.parquet": lambda records: format_parquet(pa.Table.from_pylist(records)),
    "a.xlsx": lambda records: format_workbook(
        [["Notes"]], [], [["Export"], [], ["ID ", "Text"], *(list(record.values()) for record in records)]
    ),
    "RC_2024-01": lambda records: zstd.compress(format_json_lines(records)),
    "a.csv.gz": lambda records: gzip.compress(format_table(records)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_random_posts_survive_every_format(parse_posts, monkeypatch, name):
    monkeypatch.setattr(json_values, "BLOCK_SIZE", 61)
    generator = random.Random(name)
    tokens = [*"\"',;|\t\n\\{}[] ", "👩‍⚕️", "e\u0301", "\u2028", "\x85", "null", "the dose", "\n\n"]
    tokens += ["\r\n"] if "json" in name else []
    for _ in range(5):
        records = RECORDS + [
            {"id": f"p{index}", "text": f"a{''.join(generator.choices(tokens, k=generator.randint(0, 30)))}z"}
            for index in range(generator.randint(0, 30))
        ]
        assert get_pairs(parse_posts(WRITERS[name](records), name)) == [tuple(row.values()) for row in records]


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_damaged_archive_never_loses_records_silently(parse_posts, extension):
    first, second = (COMPRESSORS[extension](format_json_lines([record])) for record in RECORDS)
    archive = first + second
    assert get_pairs(parse_posts(archive, f"a.{extension}")) == EXPECTED
    for index in range(1, len(archive), 3):
        if index != len(first):
            with pytest.raises(UsageError, match=f"a.{extension}: "):
                parse_posts(archive[:index], f"a.{extension}")
        try:
            posts = parse_posts(archive[:index] + bytes([archive[index] ^ 4]) + archive[index + 1 :], f"a.{extension}")
        except UsageError as error:
            assert f"a.{extension}: " in str(error)
        else:
            assert get_pairs(posts) == EXPECTED


def test_archive_with_a_long_window(parse_posts):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    assert get_pairs(parse_posts(compressor.compress(format_json_lines(RECORDS)) + compressor.flush())) == EXPECTED


def create_zip_archive():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("posts.csv", "text\na")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b"\n", "no records"),
        ("a.json", b"[]", "no records"),
        ("a.csv", b"", "empty"),
        ("a.csv", b"id,text\n", "no records"),
        ("a.jsonl", b"oops\n", "invalid JSON"),
        ("a.json", b'[{"text": "a"},\n{"text": "b"}', "truncated"),
        ("a.json", b'[{"text": "a"},\n{"text": "b', "invalid JSON in line 2"),
        ("a.json", b"[" * 10**6, "nested deeper"),
        ("a.csv", b'id,text\n1,a\n2,"b\n3,c\n', "invalid quoting in the row at line 3"),
        ("a.csv", b"Export\nid,flair\n1,a\n", "--text_column; the columns are 'id', 'flair'"),
        ("a.csv", b"id,title,subreddit,description\n1,a,b,c\n", "no text column"),
        ("a.csv", b"answer,type\nIt helped.,comment\nb,c\n", "the columns are 'answer', 'type'"),
        ("a.csv", b"answer,type\nNo,post\nYes,comment\nOk,comment\n", "the columns are 'answer', 'type'"),
        ("a.csv", b"id,selftext,comment_body\n1,a,b\n", "a comment in 'comment_body' and a submission in"),
        ("a.xlsx", format_workbook([["text"], ["a"]], [["post", "comment"], ["b", "c"]]), "'Sheet2': several columns"),
        ("a.csv", b"post,comment\na,b\n", "several columns"),
        ("a.csv", b"text,text\na,b\n", "2 columns named 'text'"),
        ("a.csv", b"writer_one,I am ill\n", "sentences, not column names$"),
        ("a.csv", "text\ncafé\n".encode("cp1252"), "not valid utf-8.*--encoding"),
        ("a.csv", "text\na\n".encode("utf-16"), "--encoding"),
        ("a.jsonl", '{"text": "a"}\n'.encode("utf-16-le"), "--encoding"),
        ("a.xlsx", WRITERS["a.xlsx"](RECORDS)[:-50], "damaged"),
        ("a.parquet", WRITERS["a.parquet"](RECORDS)[:-50], "damaged"),
        ("a.zip", create_zip_archive(), "not a workbook"),
        ("a.tar", tarfile.TarInfo("posts.csv").tobuf(), "tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_file_is_named_with_the_cause(read_file, name, content, message):
    with pytest.raises(UsageError, match=f"{name}: .*{message}"):
        read_file(content, name)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["a.jsonl", "a.tsv", "indented.json"])
def test_explicit_encoding(parse_posts, name, encoding):
    content = WRITERS[name](RECORDS).decode("utf-8-sig").encode(encoding)
    assert get_pairs(parse_posts(content, name, encoding=encoding)) == EXPECTED


@pytest.mark.parametrize("content", ["\ufeffid,text\n1,a\n", "text\ncafé\n"])
def test_utf_8_file_is_not_garbled_by_another_encoding(read_file, content):
    with pytest.raises(UsageError, match="is in UTF-8, not in --encoding=cp1252"):
        read_file(content, "a.csv", encoding="cp1252")


def test_codebook_sheet_is_skipped_and_named(parse_posts, caplog):
    codebook = [["column", "meaning"], ["text", "Whole post"], ["date", "Day written"], ["id", "Key"]]
    assert get_pairs(parse_posts(format_workbook([["id", "text"], ["1", "a"]], codebook), "a.xlsx")) == [("1", "a")]
    assert caplog.text.count("skipped the sheet 'Sheet2': no text column") == 1


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"message": "ok", "data": [{"text": "a"}, {"text": "b"}]}, ["a", "b"]),
        ({"text": "a", "posts": [{"text": "b"}], "answers": [{"choice": 1}]}, ["a", "b"]),
        ({"text": "a", "top_comments": [{"text": "b"}], "hashtags": [{"text": "c"}]}, ["a", "b"]),
        ({"text": "a", "comments": ["Same here", "b"], "children": ["k7x2"]}, ["a", "Same here", "b"]),
        ({"text": "a", "replies": {"count": 3}}, ["a"]),
    ],
)
def test_posts_inside_a_post_are_read(read_file, record, expected):
    assert describe_results(read_file([record])) == expected


def test_replies_in_a_parquet_column(parse_posts):
    table = pa.Table.from_pylist([{"id": "a", "text": "A", "comments": [{"id": "b", "text": "B"}]}])
    posts = parse_posts(format_parquet(table), "a.parquet")
    assert [(post.post_id, post.parent_id) for post in posts] == [("a", None), ("b", "a")]


def test_missing_cells_in_a_table_of_submissions_and_comments(parse_posts):
    content = "id,title,selftext,body,parent_id\na,A,B,NA,NA\nb,C,NA,NA,NA\nc,NA,NA,D,t3_a\n"
    assert get_pairs(parse_posts(content, "a.csv")) == [("t3_a", "A\n\nB"), ("t3_b", "C"), ("t1_c", "D")]


def test_text_column_selects_comments_or_submissions(parse_posts):
    content = "post_id,selftext,comment_id,comment_body\na,A,b,B\n"
    assert get_pairs(parse_posts(content, "a.csv", text_column="comment_body")) == [("t1_b", "B")]
    assert get_pairs(parse_posts(content, "a.csv", text_column="selftext", id_column="post_id")) == [("t3_a", "A")]


def test_text_in_a_second_column_is_not_an_empty_post(read_file):
    assert describe_results(read_file("id,text,body\n1,a,\n2,,b\n3,,\n", "a.csv")) == ["a", "ambiguous_text", ""]


def test_faulty_lines_do_not_affect_their_neighbours(read_file):
    lines = [
        b'{"text": "a", "score": NaN}{"text": "b\\ud83d"}',
        b'{"text": "caf\xe9"}',
        b'{"text": "a", "x": ' + b"[" * MAX_NESTING_DEPTH + b"]" * MAX_NESTING_DEPTH + b"}",
        b"[" * 10**6,
        b'{"text": "' + b"a" * 600_000 + b'"}',
        b'{"text": "' + b"a" * MAX_RECORD_SIZE + b'"}',
        b'\xef\xbb\xbf{"text": "c"},',
    ]
    assert describe_results(read_file(b"\n".join(lines))) == [
        *(
            "a",
            "b",
            "invalid_encoding",
            "nesting_too_deep",
            "nesting_too_deep",
            "text_too_long",
            "record_too_large",
            "c",
        )
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,text\n1,a, b\n,\nID,Text\n2,c,,\n3,\n4\n", ["invalid_row", "c", "", "missing_text"]),
        (",text,label\n0,a,none\n1,b,story\n", ["a", "b"]),
        ("text,type,source\na,x,y\nb,comment,forum\n", ["a", "b"]),
        ("Author,Research team\nDate,2024-01-01\nid,text\n1,a\n", ["a"]),
        ("Post,,\nGroup one,Group two,Group three\nid,text,score\n1,a,2\n", ["a"]),
        ("id,text\nid,text\n1,a\n", ["a"]),
        ("id,score,text\n,points,\n1,2,a\nTotal,2,\n", ["not_a_post", "a", "not_a_post"]),
        ('text\nOne, two\n"Three,\nfour"\n"Five" six\n', ["One, two", "Three,\nfour", '"Five" six']),
        ('id\ttext\n1\t"Open\n2\tb\n3\t"Great" drug\n', ['"Open', "b", '"Great" drug']),
        ("score\tid\ttext\n\t1\ta\n", ["a"]),
        ('id\ttext\n1\t"Open\n2\tb\n3\tI am 70"\n', ['"Open', "b", 'I am 70"']),
        ("Export,one\ntext,score\nReview,1\n", ["Review"]),
    ],
)
def test_irregular_rows(read_file, content, expected):
    assert describe_results(read_file(content, "a.csv")) == expected


@pytest.mark.parametrize("first_line", ["[1, 2", "[1, 2]", '{"text": "cut off",', "# Export"])
def test_faulty_first_line_is_rejected_alone(read_file, first_line):
    assert describe_results(read_file(first_line + '\n{"text": "a"}\n'))[1:] == ["a"]


def test_typed_cells(parse_posts):
    created_at = datetime(2024, 2, 1, 10, 30)
    sheet = [["id", "text", "date"], [12, "a", created_at]]
    table = pa.table({"id": [12], "text": ["a"], "date": pa.array([1706783400 * 10**9 + 1], pa.timestamp("ns"))})
    posts = parse_posts(format_workbook(sheet, sheet), "a.xlsx") + parse_posts(format_parquet(table), "a.parquet")
    assert [(post.post_id, post.created_at) for post in posts] == [("12", created_at.replace(tzinfo=UTC))] * 3


def create_listing(*children):
    return {"kind": "Listing", "data": {"children": [{"kind": kind, "data": data} for kind, data in children]}}


SUBMISSION = {"id": "s", "title": "T", "selftext": "", "subreddit": "diabetes"}
REPLY = {"id": "b", "body": "B", "link_id": "t3_s", "parent_id": "t1_a", "subreddit": "diabetes", "replies": ""}
REPLIES = create_listing(("t1", REPLY), ("more", {"children": ["c"]}))
COMMENTS = [{"id": "a", "body": "A", "replies": [{"id": "b", "body": "B", "replies": []}]}]


@pytest.mark.parametrize(
    "thread",
    [
        [
            create_listing(("t3", SUBMISSION)),
            create_listing(("t1", REPLY | {"id": "a", "parent_id": "t3_s", "replies": REPLIES})),
        ],
        SUBMISSION | {"comments": COMMENTS},
        {"submission": SUBMISSION, "comments": COMMENTS},
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_nested_threads(parse_posts, thread, indent):
    posts = parse_posts(json.dumps(thread, indent=indent), "a.json", communities=("diabetes",))
    assert [(post.post_id, post.thread_id, post.parent_id) for post in posts] == [
        *(("t3_s", "t3_s", None), ("t1_a", "t3_s", "t3_s"), ("t1_b", "t3_s", "t1_a"))
    ]


@pytest.mark.parametrize("seed", range(4))
def test_community_prefilter_equals_filtering_after_parsing(read_file, monkeypatch, seed):
    monkeypatch.setattr(json_values, "BLOCK_SIZE", 997)
    generator = random.Random(seed)
    names = ["diabetes_t2", "Diabetes_T2", "diabetes", "X", "other", None]
    content = "".join(
        json.dumps({"text": f"the {generator.choice(names)}", "community": generator.choice(names)})
        + generator.choice(["\n"] * 8 + ["\r\n", "\n \n"])
        for _ in range(400)
    )
    expected = [result for result in read_file(content) if result.post.community in ("diabetes_t2", "Diabetes_T2", "X")]
    results = read_file(content, communities=("diabetes_t2", "x"))
    assert [result for result in results if isinstance(result, ParsedPost)] == expected
    assert sum(result.count for result in results if isinstance(result, FilteredRecords)) == 400 - len(expected)


def test_rows_of_a_users_table(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("My terms\n\nTerm ;Concept ID;Note\n hypo ;7\n;;\nlow;8;x\n")
    expected = [{"term": "hypo", "concept_id": "7", "Note": ""}, {"term": "low", "concept_id": "8", "Note": "x"}]
    assert list(read_rows(path, ["term", "concept_id", "optional"])) == expected
    assert [line_number for line_number, _ in read_numbered_rows(path, ["term"])] == [4, 6]
    with pytest.raises(UsageError, match="expected a header with the columns label"):
        list(read_rows(path, ["label"]))
    path.write_text("term,id\na,b,c\n")
    with pytest.raises(UsageError, match="line 2 has 3 cells"):
        list(read_rows(path, ["term"]))


def test_shared_cases(shared_directory, author_key):
    for name, expected in json.loads((shared_directory / "cases" / "expected.json").read_text()).items():
        results = read_posts(str(shared_directory / "cases" / name), ReadOptions(), author_key)
        if "error_substrings" in expected:
            with pytest.raises(UsageError, match=".*".join(expected["error_substrings"])):
                list(results)
            continue
        parsed = [result for result in results if isinstance(result, ParsedPost)]
        posts = {result.post.post_id: result.post for result in sorted(parsed, key=lambda item: item.retrieved_at or 0)}
        assert len(posts) == expected.get("counts", {}).get("post_count", 1), name
        for post_id, columns in expected.get("posts", {}).items():
            for column, expected_value in columns.items():
                value = getattr(posts[post_id], column)
                assert (value.isoformat() if isinstance(value, datetime) else value) == expected_value, name
