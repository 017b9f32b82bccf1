"""Loading of a run's tables into BigQuery. Each table is replaced atomically, so a second load never doubles rows."""

import hashlib
import json
import re
import tempfile
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq
from google.api_core.exceptions import GoogleAPIError, NotFound
from google.auth.exceptions import GoogleAuthError
from google.cloud import bigquery

from beam_aao.queries.database import list_shards
from beam_aao.runs.manifest import read_manifest
from beam_aao.runs.storage import is_cloud_path
from schemas.tables import BOOLEAN, CREATED_AT, FLOAT, INTEGER, STRING, TABLES, TIMESTAMP, Column, Table
from udfs.errors import UsageError

FIELD_TYPES = {STRING: "STRING", INTEGER: "INTEGER", FLOAT: "FLOAT", BOOLEAN: "BOOLEAN", TIMESTAMP: "TIMESTAMP"}
CLUSTERING_FIELDS = {
    "posts": ["community", "thread_id", "post_id"],
    "segments": ["post_id"],
    "nodes": ["node_type", "concept_id", "post_id"],
    "edges": ["edge_type", "post_id"],
    "triplets": ["effect", "action_concept_id", "outcome_concept_id", "community"],
    "measurements": ["measurement_type", "post_id"],
    "graphs": ["community", "thread_id"],
    "rejected_records": ["error_type"],
}
RUN_LABEL = "beam_aao_run"
DATASET_PATTERN = re.compile(r"([a-z0-9.:-]+)[.:](\w+)", re.ASCII)


def build_field(column: Column) -> bigquery.SchemaField:
    is_list = pa.types.is_list(column.arrow_type)
    field_type = FIELD_TYPES[column.arrow_type.value_type if is_list else column.arrow_type]
    return bigquery.SchemaField(
        column.name, field_type, "REPEATED" if is_list else "NULLABLE", description=column.description
    )


def build_table(table: Table, dataset_id: str, run_hash: str) -> bigquery.Table:
    """Return the definition of `table`: clustered, and partitioned by month if it has a timestamp."""
    definition = bigquery.Table(f"{dataset_id}.{table.name}", [build_field(column) for column in table.columns])
    definition.description = f"One row per {table.row_description}."
    definition.labels = {RUN_LABEL: run_hash}
    definition.clustering_fields = CLUSTERING_FIELDS[table.name]
    if CREATED_AT in table.columns:
        definition.time_partitioning = bigquery.TimePartitioning("MONTH", CREATED_AT.name)
    return definition


def build_load_config(definition: bigquery.Table) -> bigquery.LoadJobConfig:
    parquet_options = bigquery.ParquetOptions()
    parquet_options.enable_list_inference = True
    return bigquery.LoadJobConfig(
        source_format="PARQUET",
        parquet_options=parquet_options,
        write_disposition="WRITE_TRUNCATE",
        schema=definition.schema,
        clustering_fields=definition.clustering_fields,
        time_partitioning=definition.time_partitioning,
    )


def is_from_other_source(client: bigquery.Client, definition: bigquery.Table) -> bool:
    try:
        return client.get_table(definition.reference).labels.get(RUN_LABEL) != definition.labels[RUN_LABEL]
    except NotFound:
        return False


def load_shards(client: bigquery.Client, definition: bigquery.Table, shards: Sequence[str]) -> None:
    """Replace the rows of `definition` in one job. Local shards are concatenated, since an upload is one file."""
    config = build_load_config(definition)
    if is_cloud_path(shards[0]):
        client.load_table_from_uri(shards, definition.reference, job_config=config).result()
        return
    with tempfile.TemporaryFile() as file:
        with pq.ParquetWriter(file, TABLES[definition.table_id].arrow_schema, compression="zstd") as writer:
            for shard in shards:
                writer.write_table(pq.ParquetFile(shard).read())
        client.load_table_from_file(file, definition.reference, rewind=True, job_config=config).result()


def load_run(directory: str, dataset: str, *, overwrite: bool = False) -> list[str]:
    """Load the run in `directory` into `dataset` (PROJECT.DATASET), and return the ids of the tables."""
    if not (match := DATASET_PATTERN.fullmatch(dataset)):
        raise UsageError(f"--dataset {dataset!r} is not of the form PROJECT.DATASET")
    manifest = read_manifest(directory)
    shards = list_shards(directory, manifest)
    run_hash = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()[:32]
    dataset_id = ".".join(match.groups())
    definitions = [build_table(table, dataset_id, run_hash) for table in TABLES.values()]
    try:
        with bigquery.Client(project=match[1]) as client:
            client.get_dataset(dataset_id)
            conflicts = [definition for definition in definitions if is_from_other_source(client, definition)]
            if conflicts and not overwrite:
                names = ", ".join(definition.table_id for definition in conflicts)
                raise UsageError(f"{dataset_id} has tables that are not from this run ({names}); pass --overwrite")
            for definition in conflicts:
                client.delete_table(definition.reference)
            for definition in definitions:
                client.create_table(definition, exists_ok=True)
                load_shards(client, definition, shards[definition.table_id])
    except (GoogleAPIError, GoogleAuthError) as error:
        raise UsageError(f"cannot load into {dataset_id}: {' '.join(str(error).split())}") from error
    return [f"{dataset_id}.{name}" for name in TABLES]
