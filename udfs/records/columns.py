"""Recognition of a record's columns by their usual names."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from udfs.records.options import COLUMN_FIELDS, ReadOptions

# The usual names of each field, in order of precedence. Case, spaces and punctuation are ignored.
COLUMN_NAMES = {
    "text": (
        "text body comment_body comment_text post_text post_body post_content full_text body_text message_text "
        "review_text content message review comment post story narrative tweet"
    ),
    "selftext": "selftext post_selftext submission_selftext submission_text",
    "title": "title post_title submission_title",
    "id": "id comment_id post_id message_id utterance_id review_id tweet_id submission_id unique_id id_str",
    "thread_id": "thread_id link_id conversation_id root topic_id submission_id",
    "parent_id": "parent_id comment_parent_id reply_to in_reply_to in_reply_to_id",
    "community": "community subreddit subreddit_name meta.subreddit subreddit_name_prefixed forum forum_name board",
    "author": (
        "author comment_author post_author author_name username user screen_name speaker poster author_id user_id "
        "author_hash"
    ),
    "created_at": (
        "created_utc created_at comment_created_utc created timestamp datetime date created_date date_created "
        "created_time posted_at date_posted post_date comment_date review_date published_at"
    ),
    "retrieved_at": "retrieved_at retrieved_on retrieved_utc meta.retrieved_on scraped_at collected_at",
    "keyed_author_hash": "keyed_author_hash",
    "is_bot": "is_bot",
}
REDDIT_COLUMNS = frozenset({"subreddit", "subredditnameprefixed", "linkid", "selftext", "createdutc"})
REDDIT_TEXT_COLUMNS = frozenset({"body", "commentbody", "commenttext"})
CONVOKIT_COLUMNS = frozenset({"replyto", "speaker"})
THREAD_COLUMNS_OF_COMMENTS = ("postid", "submissionid")
THREAD_TITLE_COLUMNS = ("posttitle", "submissiontitle")
# The normalised names of fields that hold replies, and of fields that may hold posts or something else.
REPLY_COLUMN = re.compile(r".*(?:comments|replies)|children")
PAYLOAD_COLUMNS = frozenset(
    {"answers", "data", "items", "messages", "posts", "records", "responses", "results", "submissions", "threads"}
)
SEPARATORS = re.compile(r"[\W_]+")

type Record = Mapping[str, Any]


def normalize_column_name(name: str) -> str:
    return SEPARATORS.sub("", name).casefold()


@lru_cache(maxsize=16)
def get_column_names(options: ReadOptions) -> dict[str, list[str]]:
    """Return the normalised column names that are accepted for each field."""
    names = {field: usual_names.split() for field, usual_names in COLUMN_NAMES.items()}
    explicit = {field: name for field in COLUMN_FIELDS if (name := getattr(options, f"{field}_column")) is not None}
    names |= {field: [name] if name else [] for field, name in explicit.items()}
    if "text" in explicit and normalize_column_name(explicit["text"]) not in REDDIT_TEXT_COLUMNS | {"selftext"}:
        names["selftext"] = []
    if "author" in explicit:
        names["keyed_author_hash"] = []
    return {field: list(map(normalize_column_name, accepted)) for field, accepted in names.items()}


class Layout:
    """The mapping from fields to the column names of one kind of record."""

    def __init__(self, column_names: tuple[str, ...], options: ReadOptions) -> None:
        present = {normalize_column_name(name): name for name in reversed(column_names)}
        matches = {
            field: match
            for field, accepted in get_column_names(options).items()
            if (match := next((name for name in accepted if name in present), None))
        }
        text_name = matches.get("text")
        if "selftext" in matches and text_name not in REDDIT_TEXT_COLUMNS | {"text"}:
            text_name = None
            matches.pop("text", None)
        # In a table of comments, post_id names the thread.
        is_comment_table = matches.get("id") == "commentid" or (text_name or "").startswith("comment")
        if is_comment_table and options.id_column is None and matches.get("id") in THREAD_COLUMNS_OF_COMMENTS:
            del matches["id"]
        if is_comment_table and options.thread_id_column is None and "postid" in present:
            matches.setdefault("thread_id", "postid")
        is_title_implicit = options.title_column is None and "selftext" not in matches
        if is_comment_table and is_title_implicit and matches.get("title") in THREAD_TITLE_COLUMNS:
            del matches["title"]
        self.has_comment_text = (text_name or "").startswith("comment")
        self.has_status_text = text_name in ("message", "comment") and matches.keys().isdisjoint({"id", "author"})
        self.reply_columns = [name for key, name in present.items() if REPLY_COLUMN.fullmatch(key)]
        self.payload_columns = [name for key, name in present.items() if key in PAYLOAD_COLUMNS]
        other_names = [name for name in get_column_names(options)["text"] if name != text_name and name in present]
        self.other_text_columns = [present[name] for name in other_names]
        self.columns = {field: present[name] for field, name in matches.items()}
        self.is_reddit = not REDDIT_COLUMNS.isdisjoint(present) and text_name in REDDIT_TEXT_COLUMNS | {None}
        self.has_markdown = self.is_reddit or present.keys() >= CONVOKIT_COLUMNS
        self.has_text = bool(matches.keys() & {"text", "selftext"}) or (
            self.is_reddit and "title" in matches and not options.text_column
        )
        is_text_complete = text_name == "text" or (bool(options.text_column) and not self.is_reddit)
        self.includes_title = bool(options.title_column) or not is_text_complete

    def get_value(self, record: Record, field: str) -> Any:
        return record[self.columns[field]] if field in self.columns else None


create_layout = lru_cache(maxsize=1024)(Layout)


def get_layout(record: Record, options: ReadOptions) -> Layout:
    return create_layout(tuple(record), options)


def find_text_names(column_names: list[str], options: ReadOptions) -> set[str]:
    accepted = get_column_names(options)
    return set(map(normalize_column_name, column_names)).intersection(accepted["text"] + accepted["selftext"])


def has_text_column(column_names: list[str], options: ReadOptions) -> bool:
    return bool(find_text_names(column_names, options))


def find_table_fault(column_names: list[str], options: ReadOptions) -> str | None:
    """Describe why a table with this header cannot be read. A title is not taken for the text, nor one of several."""
    layout = create_layout(tuple(column_names), options)
    text_names = find_text_names(column_names, options)
    if len(text_names) > 1 and text_names.isdisjoint(REDDIT_TEXT_COLUMNS | {"text"}) and not options.text_column:
        return "several columns could be the text column; name it with --text_column"
    return find_missing_column(layout.columns, bool(text_names), options)


def find_missing_column(fields: Collection[str], has_text: bool, options: ReadOptions) -> str | None:
    """Describe the first column that `options` needs and that is not among the recognised `fields`."""
    for field in COLUMN_FIELDS:
        name = getattr(options, f"{field}_column")
        if name and field not in fields and not (field == "text" and has_text):
            return f"no column matches --{field}_column={name}"
    if not has_text:
        return "no text column; name it with --text_column"
    if options.communities and "community" not in fields:
        return "--communities needs a community column; name it with --community_column"
    if (options.since or options.until) and "created_at" not in fields:
        return "--since and --until need a date column; name it with --created_at_column"
    return None
