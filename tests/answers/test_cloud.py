"""Cloud Storage against an emulator, and BigQuery against a mock, both on loopback."""

import io
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import google.auth
import pyarrow.parquet as pq
import pytest
from gcp_storage_emulator.server import create_server
from google.auth.credentials import AnonymousCredentials

from beam_aao.runs import storage
from pipelines import export, report
from schemas.tables import TABLES
from udfs.errors import UsageError

LOOPBACK = "127.0.0.1"
DATASET_PATH = "/bigquery/v2/projects/research/datasets/forums"
UPLOAD_PATH = "/upload/bigquery/v2/projects/research/jobs"


@pytest.fixture(scope="module", autouse=True)
def anonymous_credentials():
    """Keep Google's clients from looking for credentials, which would ask a metadata server."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NO_GCE_CHECK", "true")
        patch.setattr(google.auth, "default", lambda *_, **__: (AnonymousCredentials(), "research"))
        yield


@pytest.fixture(scope="module")
def cloud_run(anonymous_credentials, run_directory):
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    server = create_server(LOOPBACK, port, in_memory=True, default_bucket="answers")
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORAGE_EMULATOR_HOST", f"http://{LOOPBACK}:{port}")
        storage.get_cloud_client.cache_clear()
        for path in [*Path(run_directory).glob("*/*.parquet"), Path(run_directory, "manifest.json")]:
            storage.write_bytes(f"gs://answers/run/{path.relative_to(run_directory)}", path.read_bytes())
        storage.write_bytes("gs://answers/run/posts/stale.parquet", b"not listed")
        yield "gs://answers/run"
    storage.get_cloud_client.cache_clear()
    server.stop()


class BigQueryHandler(BaseHTTPRequestHandler):
    """The part of BigQuery's REST API that a load uses. A load appends unless its disposition is WRITE_TRUNCATE."""

    def log_message(self, *_):
        pass

    def send_json(self, body, status=200, **headers):
        content = json.dumps(body if status == 200 else {"error": {"code": status, "message": body}}).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content), "Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def read_body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def run_job(self, job, contents):
        load = job["configuration"]["load"]
        name = load["destinationTable"]["tableId"]
        kept_rows = [] if load.get("writeDisposition") == "WRITE_TRUNCATE" else self.server.rows.get(name, [])
        self.server.rows[name] = kept_rows + [
            row for content in contents for row in pq.read_table(io.BytesIO(content)).to_pylist()
        ]
        self.server.loads[name] = load
        self.send_json(job | {"status": {"state": "DONE"}})

    def do_GET(self):
        path = urlsplit(self.path).path
        table = self.server.tables.get(path.removeprefix(f"{DATASET_PATH}/tables/"))
        if path == DATASET_PATH:
            self.send_json({"datasetReference": {"projectId": "research", "datasetId": "forums"}})
        else:
            self.send_json(*((table,) if table else ("Not found", 404)))

    def do_DELETE(self):
        del self.server.tables[urlsplit(self.path).path.rpartition("/")[2]]
        self.send_json({})

    def do_POST(self):
        path, body = urlsplit(self.path).path, json.loads(self.read_body())
        if path == UPLOAD_PATH:
            self.server.pending_job = body
            self.send_json({}, Location=f"http://{LOOPBACK}:{self.server.server_port}/upload")
        elif path.endswith("/jobs"):
            self.run_job(body, map(storage.read_bytes, body["configuration"]["load"]["sourceUris"]))
        elif self.server.tables.setdefault(body["tableReference"]["tableId"], body) is body:
            self.send_json(body)
        else:
            self.send_json("Already exists", 409)

    def do_PUT(self):
        self.run_job(self.server.pending_job, [self.read_body()])


@pytest.fixture
def bigquery(monkeypatch):
    with HTTPServer((LOOPBACK, 0), BigQueryHandler) as server:
        server.tables, server.rows, server.loads = {}, {}, {}
        monkeypatch.setenv("BIGQUERY_EMULATOR_HOST", f"http://{LOOPBACK}:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def load_run(directory, *arguments):
    export.main([directory, "--format=bigquery", "--dataset=research.forums", *arguments])


def test_query_and_report_read_a_cloud_run(cloud_run, run_directory, run_query):
    assert run_query(cloud_run, "adverse_events") == run_query(run_directory, "adverse_events") != []
    report.main([f"{cloud_run}/"])
    assert b"model123" in storage.read_bytes(f"{cloud_run}/report.html")
    with pytest.raises(UsageError, match=r"gs://answers/other has no manifest\.json"):
        run_query("gs://answers/other", "trends")


@pytest.mark.parametrize("source", ["run_directory", "cloud_run"])
def test_loading_twice_gives_each_row_once(source, request, bigquery, run_directory):
    for _ in range(2):
        load_run(request.getfixturevalue(source))
    for name, table in TABLES.items():
        assert bigquery.rows[name] == pq.read_table(Path(run_directory, name), partitioning=None).to_pylist()
        fields = {field["name"]: field for field in bigquery.tables[name]["schema"]["fields"]}
        assert list(fields) == table.arrow_schema.names
        assert all(fields[field]["type"] == "STRING" for field in bigquery.tables[name]["clustering"]["fields"])
        assert bigquery.loads[name]["clustering"] == bigquery.tables[name]["clustering"]
        assert bigquery.loads[name]["parquetOptions"] == {"enableListInference": True}
    fields = {
        field["name"]: (field["type"], field["mode"]) for field in bigquery.tables["triplets"]["schema"]["fields"]
    }
    assert (fields["action_ingredient_ids"], fields["created_at"]) == (
        ("STRING", "REPEATED"),
        ("TIMESTAMP", "NULLABLE"),
    )
    assert bigquery.loads["triplets"]["timePartitioning"] == {"type": "MONTH", "field": "created_at"}


def test_table_from_another_source_is_replaced_only_on_request(bigquery, run_directory):
    bigquery.tables["edges"] = {"tableReference": {"projectId": "research", "datasetId": "forums", "tableId": "edges"}}
    with pytest.raises(UsageError, match=r"not from this run \(edges\)"):
        load_run(run_directory)
    assert (list(bigquery.tables), bigquery.rows) == (["edges"], {})
    load_run(run_directory, "--overwrite")
    assert set(bigquery.rows) == set(TABLES)


@pytest.mark.parametrize(
    ("dataset", "message"), [("forums", "PROJECT.DATASET"), ("research.absent", "cannot load into research.absent")]
)
def test_invalid_dataset_is_refused(dataset, message, bigquery, run_directory):
    with pytest.raises(UsageError, match=message):
        export.main([run_directory, "--format=bigquery", f"--dataset={dataset}"])
