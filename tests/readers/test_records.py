import json
import pickle
from datetime import UTC, date, datetime

import pytest

from pipelines.cli import CommandParser
from pipelines.read_flags import add_read_flags, build_read_options
from udfs.errors import UsageError
from udfs.records.dates import parse_timestamp
from udfs.records.limits import RecordError
from udfs.records.options import ReadOptions
from udfs.records.results import FilteredRecords, ParsedPost

TIMESTAMP = datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)
COMMENT = {"id": "c1", "author": "writer_one", "body": "It helped.", "subreddit": "diabetes", "link_id": "t3_s1"}
SUBMISSION = {"id": "s1", "title": "Week one", "selftext": "I feel **fine**.", "subreddit": "diabetes"}


def get_ids(posts):
    return [(post.post_id, post.thread_id, post.parent_id) for post in posts]


def get_kept_ids(results):
    return [result.post.post_id for result in results if isinstance(result, ParsedPost)]


def parse_flags(*arguments):
    parser = CommandParser()
    add_read_flags(parser)
    return build_read_options(parser.parse_args(arguments))


@pytest.mark.parametrize(
    ("record", "expected_ids", "expected_text"),
    [
        (SUBMISSION, ("t3_s1", "t3_s1", None), "Week one\n\nI feel fine."),
        (SUBMISSION | {"selftext": "[removed]"}, ("t3_s1", "t3_s1", None), "Week one"),
        ({"id": "s1", "title": "A", "body": "B", "subreddit": "x"}, ("t3_s1", "t3_s1", None), "A\n\nB"),
        (COMMENT | {"parent_id": 943382}, ("t1_c1", "t3_s1", "t1_k7x2"), "It helped."),
        (COMMENT | {"parent_id": 943382.0}, ("t1_c1", "t3_s1", "t1_k7x2"), "It helped."),
        (COMMENT | {"title": "Of the thread"}, ("t1_c1", "t3_s1", None), "It helped."),
        ({"id": "c1", "title": "A", "comment_body": "B", "subreddit": "x"}, ("t1_c1", "t1_c1", None), "B"),
        ({"id": "b", "post_title": "A", "comment": "B"}, ("b", "b", None), "B"),
        (COMMENT | {"parent_id": "s1", "title": "Of the thread"}, ("t1_c1", "t3_s1", "t3_s1"), "It helped."),
        (COMMENT | {"id": "t1_c1", "selftext": None}, ("t1_c1", "t3_s1", None), "It helped."),
        ({"id": "c1", "body": "B", "parent_id": "t3_s1", "created_utc": 1e9}, ("t1_c1", "t3_s1", "t3_s1"), "B"),
        ({"id": 7, "text": "**B**", "title": "A", "subreddit": "x"}, ("7", "7", None), "**B**"),
        ({"ID": "a", "Title": "A", "Post Content": "B"}, ("a", "a", None), "A\n\nB"),
        ({"comment_id": "b", "post_id": "a", "comment": 5.0}, ("b", "a", None), "5"),
        ({"id": "b", "speaker": "x", "conversation_id": "a", "reply-to": "a", "text": "*B*"}, ("b", "a", "a"), "B"),
    ],
)
def test_ids_and_text(parse_posts, record, expected_ids, expected_text):
    posts = parse_posts([record])
    assert (get_ids(posts), posts[0].text) == ([expected_ids], expected_text)


def test_context_fields(read_file):
    first, second, third = read_file(
        [
            COMMENT | {"retrieved_on": "1700000000", "subreddit": {"display_name": "r/Ozempic"}},
            {"id": "a", "text": "Rules.", "user": {"name": "AutoModerator"}, "meta": {"subreddit": "diabetes"}},
            COMMENT | {"author": "[deleted]", "subreddit": "u_writer_one", "retrieved_on": "never"},
        ]
    )
    assert (first.post.community, first.retrieved_at, len(first.post.author_hash)) == ("Ozempic", 1.7e9, 20)
    assert (second.post.community, second.post.content_status) == ("diabetes", "bot")
    assert (third.post.community, third.post.author_hash, third.retrieved_at) == ("u_someone", None, None)


def test_explicit_columns(parse_posts):
    record = {"key": "k", "answer": "B", "text": "other", "title": "A", "date": "yesterday"}
    options = {"id_column": "KEY", "text_column": "answer", "created_at_column": ""}
    assert [(post.post_id, post.text) for post in parse_posts([record], **options)] == [("k", "B")]
    assert parse_posts([record], title_column="title", **options)[0].text == "A\n\nB"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id_column": "key"}, "--id_column=key; the columns are 'text'"),
        ({"communities": ("a",)}, "needs a community column"),
        ({"since": "2020-01-01"}, "need a date column"),
    ],
)
def test_missing_column_is_an_error(read_file, options, message):
    with pytest.raises(UsageError, match=message):
        read_file([{"text": "a"}], **options)


def test_generated_ids_are_stable_and_distinct(parse_posts):
    def get_post_ids(content, name):
        return [post.post_id for post in parse_posts(content, name)]

    post_ids = get_post_ids("text\nSame\nSame\n", "a/posts.csv")
    assert post_ids == get_post_ids("text\nSame\nSame\n", "moved/posts.csv")
    post_ids += get_post_ids("text\nSame\nSame\n", "a/other.csv") + get_post_ids("text\nSame\nNew\n", "b/posts.csv")
    post_ids += get_post_ids("post_id,comment\n1,Same\n1,Same\n", "comments.csv")
    assert len(set(post_ids)) == 8


def test_rejected_records_hold_no_author_or_contact_details(read_file):
    record = COMMENT | {"body": "Mail\nu/other_name at a@example.org", "link_author": "writer_two"}
    line = json.dumps(record)
    lines = [
        line,
        *(line[:length] for length in range(1, len(line))),
        '{"body": "cut off' + line,
        json.dumps(record | {"created_utc": "writer_one"}),
        json.dumps(record | {"body": ["writer_one"]}),
        json.dumps(record | {"id": "x" * 2000}),
        json.dumps({"author": "writer_one"}),
        '"writer_one"',
    ]
    rejected = read_file("\n".join(lines))[1:]
    assert [record.record_index for record in rejected] == list(range(1, len(lines)))
    expected_types = ["invalid_json", "invalid_date", "invalid_field", "invalid_field", "missing_text", "not_an_object"]
    assert [record.error_type for record in rejected[-6:]] == expected_types
    assert json.loads(rejected[-5].record)["id"] == "c1"
    assert json.loads(rejected[-7].record)["text"] == "Mail\nu/someone at someone@example.com"
    for record in rejected[:-5] + rejected[-4:]:
        assert not any(name in record.record + record.error_message for name in ("writer_", "other_", "a@"))
    assert "writer_" not in rejected[-5].record


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "a"}\n{"user": {"id": "alice"}, "text": "cut o'),
        ("a.csv", "id,text,date,author\n1,a,2024-01-01,bob\n2,b,alice\n"),
    ],
)
def test_author_in_an_unexpected_field_is_not_stored(read_file, name, content):
    rejected = read_file(content, name)[1]
    assert "alice" not in rejected.record + rejected.error_message


def test_record_error_can_cross_processes():
    assert pickle.loads(pickle.dumps(RecordError("kind", "message"))).error_type == "kind"


@pytest.mark.parametrize(
    "value",
    [
        *(1700000000, "1700000000.0", "1700000000,0", "1,700,000,000", 1.7e12, 17 * 10**14, 17 * 10**17),
        *(45244.925925926, "20231114221320", "2023-11-14T23:13:20+01:00", "2023-11-14 22:13:20 UTC"),
        *("11/14/2023 10:13:20 PM", "14/11/23 22:13:20", "14.11.2023 22:13:20", "2023/11/14 22:13:20"),
        *("Tue Nov 14 22:13:20 +0000 2023", "November 14, 2023 at 5:13:20 pm EST", "14-Nov-23 22:13:20"),
        "Tue Nov 14 2023 23:13:20 GMT+0100 (Central European Standard Time)",
        datetime(2023, 11, 14, 22, 13, 20),
    ],
)
def test_timestamp_spellings(value):
    assert parse_timestamp(value) == TIMESTAMP


def test_dates_without_a_time_and_nulls():
    values = [date(2024, 2, 1), 20240201, "01.02.2024", "Feb 2024", "2024", "N/A", None, float("nan"), 0]
    expected = [datetime(2024, 2, 1, tzinfo=UTC)] * 4 + [datetime(2024, 1, 1, tzinfo=UTC)] + [None] * 4
    assert list(map(parse_timestamp, values)) == expected


@pytest.mark.parametrize(
    "value", ["2 years ago", "March 3", "10:30", "31/31/2024", "2024-01-01 10:00 XYZ", 1e99, True, 12]
)
def test_invalid_dates(value):
    with pytest.raises(RecordError, match="not a recognised timestamp"):
        parse_timestamp(value)


def test_date_order_comes_from_the_flag_or_the_file(parse_posts):
    content = "text,date\na,01/02/2024\n"
    assert parse_posts(content, "a.csv", date_order="mdy")[0].created_at.month == 1
    assert parse_posts(content + "b,25/02/2024\n", "a.csv")[0].created_at.month == 2
    with pytest.raises(UsageError, match=r"a\.csv: record 0: the date '01/02/2024' is ambiguous; pass --date_order"):
        parse_posts(content, "a.csv")


@pytest.mark.parametrize(
    ("arguments", "expected_ids"),
    [
        (["--communities", "r/DIABETES,other"], ["a"]),
        (["--keywords", "met"], ["b"]),
        (["--keywords", "METF*", "side effect"], ["a", "c"]),
        (["--since", "2024-02-01"], ["b"]),
        (["--until", "2024-01-31"], ["a"]),
        (["--until", "2024-01-31T23:00"], []),
    ],
)
def test_filters(read_file, arguments, expected_ids):
    records = [
        {"id": "a", "text": "Metformin helps", "community": "Diabetes", "date": "2024-01-31 23:00"},
        {"id": "b", "text": "We met on diabetes day", "community": "diabetes_t2", "date": "2024-02-01"},
        {"id": "c", "text": "A side\neffect", "community": None, "date": None},
    ]
    results = read_file(records, **vars(parse_flags(*arguments)))
    assert get_kept_ids(results) == expected_ids
    assert sum(result.count for result in results if isinstance(result, FilteredRecords)) == 3 - len(expected_ids)


def test_samples_are_nested_and_independent_of_order(read_file):
    records = [{"id": index, "text": "a"} for index in range(2000)]
    small = set(get_kept_ids(read_file(records, sample_fraction=0.1)))
    large = set(get_kept_ids(read_file(records[::-1], sample_fraction=0.5)))
    assert small < large
    assert (len(small), len(large)) == (pytest.approx(200, abs=40), pytest.approx(1000, abs=70))


def test_default_flags_give_default_options():
    assert parse_flags() == ReadOptions()


@pytest.mark.parametrize(
    "arguments",
    [
        ["--since=yesterday"],
        ["--since=2024-02-01", "--until=2024-01-01"],
        ["--sample_fraction=nan"],
        ["--sample_fraction=0"],
        ["--encoding=hex"],
        ["--keywords=,"],
    ],
)
def test_invalid_flags(arguments):
    with pytest.raises(UsageError, match=arguments[0].partition("=")[0]):
        parse_flags(*arguments)
