"""Download Reddit threads with all their comments, as input for `full`. Needs the `reddit` extra.

Set REDDIT_CLIENT_ID and REDDIT_CLIENT_SECRET. The same command resumes an interrupted download.
"""

import shlex
from collections.abc import Sequence
from pathlib import Path

from pipelines.cli import CommandParser, run_command
from pipelines.read_flags import split_list
from udfs.errors import UsageError


def main(arguments: Sequence[str]) -> None:
    parser = CommandParser(prog="beam-aao collect", description=__doc__)
    add = parser.add_argument
    add("--communities", nargs="+", action="extend", required=True, metavar="NAME", help="the subreddits")
    add("--keywords", nargs="+", action="extend", metavar="WORD", help="search terms (default: the newest threads)")
    add("--output", type=Path, default=Path("reddit-threads"), metavar="DIR", help="default: %(default)s")
    add("--max_threads", type=int, metavar="N", help="for each community and keyword (default: all that Reddit lists)")
    add("--author_key_file", metavar="FILE", help="the key of author_hash (default: a key in your home directory)")
    add("--api_url", metavar="URL", help="a server to use in place of Reddit's; it receives the credentials")
    flags = parser.parse_args(arguments)
    communities, keywords = split_list("--communities", flags.communities), split_list("--keywords", flags.keywords)
    if flags.max_threads is not None and flags.max_threads < 1:
        raise UsageError(f"--max_threads={flags.max_threads} must be at least 1")
    if flags.author_key_file and Path(flags.author_key_file).resolve().is_relative_to(flags.output.resolve()):
        raise UsageError(f"--author_key_file={flags.author_key_file} must be outside --output={flags.output}")

    from beam_aao.readers.author_key import load_author_key
    from beam_aao.readers.reddit_api import ThreadCollector, create_client

    collector = ThreadCollector(create_client(flags.api_url), flags.output, load_author_key(flags.author_key_file))
    for community in communities:
        collector.collect_community(community, keywords, flags.max_threads)
    counts = collector.counts
    print(
        f"Saved {counts.post_count} posts in {counts.thread_count} threads; "
        f"{counts.existing_count} threads were already saved and {counts.unavailable_count} are unavailable.\n"
        f"Next: beam-aao full --input {shlex.quote(str(flags.output))}"
    )


if __name__ == "__main__":
    run_command(main)
