"""Download of Reddit threads through PRAW, one JSON Lines file a thread."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from time import sleep, time
from typing import Any

import praw
from prawcore import exceptions

from beam_aao.readers.author_key import hash_author_key
from udfs.errors import UsageError
from udfs.records.cleaning import remove_invalid_characters
from udfs.records.fields import COMMUNITY_PREFIX
from udfs.records.masking import hash_author, mask_community, mask_names, mask_text
from udfs.records.status import is_bot_author

CREDENTIAL_VARIABLES = ("REDDIT_CLIENT_ID", "REDDIT_CLIENT_SECRET")
# Only these fields are saved, because others (permalinks, flair, media) can name the author.
SAVED_FIELDS = ("id", "link_id", "parent_id", "created_utc", "score", "num_comments")
TEXT_FIELDS = ("title", "selftext", "body")
KEY_HASH_FILE_NAME = ".author_key_hash"
MAX_RETRY_COUNT = 5
DEFAULT_RETRY_SECONDS = 60.0
UNAVAILABLE_ERRORS = (
    exceptions.Forbidden,
    exceptions.NotFound,
    exceptions.Redirect,
    exceptions.UnavailableForLegalReasons,
)


@dataclass
class CollectionCounts:
    thread_count: int = 0
    post_count: int = 0
    existing_count: int = 0
    unavailable_count: int = 0


def create_client(api_url: str | None) -> praw.Reddit:
    """Return a read-only client with the environment's credentials. `api_url` replaces both of Reddit's hosts."""
    if missing_names := [name for name in CREDENTIAL_VARIABLES if not os.environ.get(name)]:
        raise UsageError(f"set {' and '.join(missing_names)} in the environment; docs/inputs.md explains how")
    return praw.Reddit(
        client_id=os.environ["REDDIT_CLIENT_ID"],
        client_secret=os.environ["REDDIT_CLIENT_SECRET"],
        user_agent=os.environ.get("REDDIT_USER_AGENT") or f"script:beam-aao:{version('beam-aao')}",
        username=None,
        password=None,
        refresh_token=None,
        check_for_updates=False,
        # Explicit, so that a praw.ini in the working directory cannot redirect the credentials.
        oauth_url=api_url or "https://oauth.reddit.com",
        reddit_url=api_url or "https://www.reddit.com",
    )


def get_author(item: Any) -> str | None:
    return item.author.name if item.author else None


def format_record(item: Any, thread_authors: set[str | None], author_key: bytes) -> str:
    """Return the JSON line of a submission or comment, with masked text and a hash for its author."""
    fields = vars(item)  # getattr would request the item again for each attribute that it lacks
    author = get_author(item)
    record = {name: fields[name] for name in SAVED_FIELDS if name in fields}
    for name in TEXT_FIELDS:
        if name in fields:
            record[name] = mask_names(mask_text(remove_invalid_characters(fields[name] or "")), thread_authors)
    record |= {
        "subreddit": mask_community(item.subreddit.display_name),
        "keyed_author_hash": hash_author(author, author_key),
        "is_bot": is_bot_author(author),
        "retrieved_on": int(time()),
    }
    return json.dumps(record, ensure_ascii=False) + "\n"


def download_thread(client: praw.Reddit, thread_id: str, path: Path, author_key: bytes) -> int:
    """Write the submission and all of its comments to `path` atomically, and return their number."""
    submission = client.submission(thread_id)
    submission.comments.replace_more(limit=None)
    items = [submission, *submission.comments.list()]
    authors = set(map(get_author, items))
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    temporary_path.write_text("".join(format_record(item, authors, author_key) for item in items), encoding="utf-8")
    temporary_path.replace(path)
    return len(items)


def list_thread_ids(
    client: praw.Reddit, community: str, keywords: Sequence[str], max_threads: int | None
) -> Iterator[str]:
    """Yield the newest threads that match each keyword; without keywords, the community's newest."""
    subreddit = client.subreddit(community)
    queries = [f'"{keyword}"' if " " in keyword else keyword for keyword in keywords]
    listings = [subreddit.search(query, sort="new", limit=max_threads) for query in queries]
    try:
        for listing in listings or [subreddit.new(limit=max_threads)]:
            yield from (submission.id for submission in listing)
    except UNAVAILABLE_ERRORS:
        raise UsageError(f"r/{community} does not exist, or is private or banned") from None


def prepare_directory(output_directory: Path, author_key: bytes) -> None:
    """Create the directory, or check that an earlier run with the same key wrote it."""
    output_directory.mkdir(parents=True, exist_ok=True)
    path = output_directory / KEY_HASH_FILE_NAME
    key_hash = hash_author_key(author_key)
    if not path.exists():
        if any(output_directory.iterdir()):
            raise UsageError(f"--output={output_directory} is not empty and was not written by collect")
        path.write_text(key_hash)
    elif path.read_text() != key_hash:
        raise UsageError(f"--output={output_directory} was written with another author key; pass its --author_key_file")


class ThreadCollector:
    """Downloads the threads that `output_directory` lacks. PRAW paces the requests by Reddit's rate-limit headers."""

    def __init__(self, client: praw.Reddit, output_directory: Path, author_key: bytes) -> None:
        prepare_directory(output_directory, author_key)
        self.client = client
        self.output_directory = output_directory
        self.author_key = author_key
        self.counts = CollectionCounts()
        self.seen_ids: set[str] = set()

    def save_thread(self, thread_id: str) -> None:
        path = self.output_directory / f"t3_{thread_id}.jsonl"
        if path.exists():
            self.counts.existing_count += 1
            return
        try:
            post_count = download_thread(self.client, thread_id, path, self.author_key)
        except UNAVAILABLE_ERRORS:
            self.counts.unavailable_count += 1
            return
        self.counts.thread_count += 1
        self.counts.post_count += post_count
        print(f"{path.name}: {post_count} posts", file=sys.stderr)

    def collect_community(self, community: str, keywords: Sequence[str], max_threads: int | None) -> None:
        """Download one community's threads. After HTTP 429, wait as the server asks and continue."""
        community = COMMUNITY_PREFIX.sub("", community)
        retry_count = 0
        while True:
            try:
                for thread_id in list_thread_ids(self.client, community, keywords, max_threads):
                    if thread_id not in self.seen_ids:
                        self.save_thread(thread_id)
                        self.seen_ids.add(thread_id)
                        retry_count = 0
                return
            except exceptions.PrawcoreException as error:
                retry_count += 1
                if not isinstance(error, exceptions.TooManyRequests) or retry_count > MAX_RETRY_COUNT:
                    raise UsageError(describe_api_error(error)) from None
                sleep(float(error.retry_after or DEFAULT_RETRY_SECONDS))


def describe_api_error(error: exceptions.PrawcoreException) -> str:
    status_code = error.response.status_code if isinstance(error, exceptions.ResponseException) else None
    if status_code == 401 or isinstance(error, exceptions.OAuthException):
        return f"Reddit refused the credentials in {' and '.join(CREDENTIAL_VARIABLES)}"
    return f"a request to Reddit failed ({error}); the same command resumes the download"
