import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from beam_aao.readers.author_key import load_author_key
from beam_aao.readers.inputs import read_posts, resolve_input_files
from pipelines import collect
from udfs.errors import UsageError
from udfs.records.masking import hash_author
from udfs.records.options import ReadOptions

pytest.importorskip("praw")


def create_listing(*children, after=None):
    return {"kind": "Listing", "data": {"children": list(children), "after": after}}


def create_item(kind, item_id, **fields):
    common = {"id": item_id, "name": f"{kind}_{item_id}", "author": "writer_one", "subreddit": "diabetes"}
    return {"kind": kind, "data": common | {"created_utc": 1.7e9, "permalink": "/user/writer_one/"} | fields}


def create_submission(thread_id):
    return create_item("t3", thread_id, title="Week one", selftext="Ask u/writer_two & writer\\_one.", num_comments=2)


def create_comment(comment_id, thread_id, **fields):
    link_id = f"t3_{thread_id}"
    return create_item("t1", comment_id, body="It helped.", link_id=link_id, parent_id=link_id, replies="", **fields)


class RedditHandler(BaseHTTPRequestHandler):
    """Serves two pages of one thread each. A thread has one comment, and one more behind a stub."""

    def do_GET(self):
        url = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        path, query = url.path.strip("/"), parse_qs(f"{url.query}&{form}")
        self.server.requests.append((path, query))
        statuses = self.server.statuses.get(path)
        status = statuses.pop() if statuses else 200
        body = json.dumps(self.create_response(path, query) if status == 200 else {}).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "Retry-After": 7, **self.server.extra_headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def create_response(self, path, query):
        match path.split("/"):
            case ["api", "v1", "access_token"]:
                return {"access_token": "token", "expires_in": 3600, "scope": "*"}
            case ["r", _, _] if "after" in query:
                return create_listing(create_submission("s2"))
            case ["r", _, _]:
                return create_listing(create_submission("s1"), after="t3_s1")
            case ["comments", thread_id]:
                stub = create_item("more", "m", count=1, children=["m"], parent_id=f"t3_{thread_id}")
                comment = create_comment(f"{thread_id}a", thread_id, author="[deleted]")
                return [create_listing(create_submission(thread_id)), create_listing(comment, stub)]
            case ["api", "morechildren"]:
                thread_id = query["link_id"][0].removeprefix("t3_")
                comment = create_comment(f"{thread_id}b", thread_id, author="AutoModerator")
                return {"json": {"errors": [], "data": {"things": [comment]}}}

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("REDDIT_CLIENT_ID", "id")
    monkeypatch.setenv("REDDIT_CLIENT_SECRET", "secret")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("praw.reddit.update_check", lambda **_: pytest.fail("PRAW checked for updates"))
    with HTTPServer(("127.0.0.1", 0), RedditHandler) as server:
        server.requests, server.statuses, server.extra_headers, server.delays = [], {}, {}, []
        monkeypatch.setattr("beam_aao.readers.reddit_api.sleep", server.delays.append)
        monkeypatch.setattr("prawcore.rate_limit.time.sleep", server.delays.append)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run_collect(server, tmp_path):
    def run(*arguments):
        paths = [f"--output={tmp_path}/threads", f"--author_key_file={tmp_path}/key"]
        collect.main(
            [f"--api_url=http://127.0.0.1:{server.server_port}", "--communities=r/diabetes", *paths, *arguments]
        )
        return sorted(path.name for path in (tmp_path / "threads").glob("t3_*"))

    return run


def test_threads_are_complete_anonymous_and_readable(run_collect, server, tmp_path):
    assert run_collect("--keywords", "metformin,side effect") == ["t3_s1.jsonl", "t3_s2.jsonl"]
    assert {query["q"][0] for _, query in server.requests if "q" in query} == {"metformin", '"side effect"'}
    assert [path for path, _ in server.requests].count("comments/s1") == 1
    assert not any("writer_" in path.read_text() for path in (tmp_path / "threads").iterdir())
    key = load_author_key(tmp_path / "key")
    posts = [item.post for item in read_posts(resolve_input_files([tmp_path / "threads"])[0].path, ReadOptions(), key)]
    assert [(post.post_id, post.thread_id, post.author_hash, post.content_status, post.text) for post in posts] == [
        ("t3_s1", "t3_s1", hash_author("writer_one", key), "ok", "Week one\n\nAsk u/someone & someone."),
        ("t1_s1a", "t3_s1", None, "ok", "It helped."),
        ("t1_s1b", "t3_s1", hash_author("AutoModerator", key), "bot", "It helped."),
    ]


def test_resume_downloads_only_missing_threads(run_collect, server, capsys):
    server.statuses["comments/s2"] = [500] * 3
    with pytest.raises(UsageError, match="the same command resumes"):
        run_collect()
    server.requests.clear()
    assert run_collect() == ["t3_s1.jsonl", "t3_s2.jsonl"]
    assert [path for path, _ in server.requests if path.startswith("comments")] == ["comments/s2"]
    assert "Saved 3 posts in 1 threads; 1 threads were already saved" in capsys.readouterr().out


def test_rate_limits_are_respected(run_collect, server):
    server.statuses["api/morechildren"] = [429]
    assert run_collect("--max_threads=1") == ["t3_s1.jsonl"]
    assert server.delays == [7]
    server.extra_headers = {"x-ratelimit-remaining": 0, "x-ratelimit-used": 100, "x-ratelimit-reset": 300}
    run_collect()
    assert 200 < server.delays[1] <= 300


def test_unavailable_thread_is_counted(run_collect, server, capsys):
    server.statuses["comments/s1"] = [404]
    assert run_collect() == ["t3_s2.jsonl"]
    assert "1 are unavailable" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("api/v1/access_token", 401, "refused the credentials"),
        ("r/diabetes/new", 403, "r/diabetes does not exist"),
        ("comments/s1", 429, "429"),
    ],
)
def test_api_errors(run_collect, server, path, status, message):
    server.statuses[path] = [status] * 10
    with pytest.raises(UsageError, match=message):
        run_collect()


def test_invalid_setup_is_refused_before_any_request(run_collect, server, tmp_path, monkeypatch):
    run_collect()
    server.requests.clear()
    for argument, message in [
        (f"--author_key_file={tmp_path}/other", "another author key"),
        (f"--author_key_file={tmp_path}/threads/key", "must be outside"),
        ("--max_threads=0", "at least 1"),
    ]:
        with pytest.raises(UsageError, match=message):
            run_collect(argument)
    (tmp_path / "threads" / ".author_key_hash").unlink()
    with pytest.raises(UsageError, match="not written by collect"):
        run_collect()
    monkeypatch.delenv("REDDIT_CLIENT_SECRET")
    with pytest.raises(UsageError, match="set REDDIT_CLIENT_SECRET"):
        run_collect()
    assert server.requests == []
