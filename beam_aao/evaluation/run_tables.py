"""Reading the tables of a run, and their conversion to the label format."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset

from beam_aao.runs.manifest import read_manifest
from schemas.labels import LINK_TYPES, SPAN_TYPES
from udfs.label_format import Record

SCORED_TABLES = ("posts", "segments", "nodes", "edges", "triplets", "measurements")


def open_table(run_directory: str, name: str) -> pyarrow.dataset.Dataset:
    """Open the shards that the manifest of a finished local run lists for the table `name`."""
    shards = read_manifest(run_directory)["shards"][name]
    return pyarrow.dataset.dataset([str(Path(run_directory, shard)) for shard in shards], format="parquet")


def read_post_tables(run_directory: str, post_ids: Collection[str]) -> dict[str, pa.Table]:
    """Return the rows of SCORED_TABLES that belong to `post_ids`."""
    condition = pc.field("post_id").isin(pa.array(list(post_ids), pa.string()))
    return {name: open_table(run_directory, name).to_table(filter=condition) for name in SCORED_TABLES}


def convert_tables(tables: Mapping[str, pa.Table]) -> dict[str, Record]:
    """Return each post's record in the label format, by id. The items keep their other columns."""
    items: dict[tuple[str, str], list[Record]] = defaultdict(list)
    triplet_scores = {
        (row["action_node_id"], row["outcome_node_id"])[:: 1 if row["direction"] == "action_to_outcome" else -1]: row
        for row in tables["triplets"].select(["action_node_id", "outcome_node_id", "direction", "score"]).to_pylist()
    }
    for name in ("segments", "nodes", "measurements"):
        for row in tables[name].to_pylist():
            row |= {"start": row["start_char"], "end": row["end_char"]}
            if name != "nodes":
                items[row["post_id"], name].append(row)
            elif row["node_type"] in SPAN_TYPES and row["start"] is not None:
                items[row["post_id"], "spans"].append(row | {"id": row["node_id"], "type": row["node_type"]})
    for row in tables["edges"].to_pylist():
        if row["edge_type"] in LINK_TYPES:
            triplet = triplet_scores.get((row["source_id"], row["target_id"]), {})
            items[row["post_id"], "links"].append(row | {"triplet_score": triplet.get("score")})
    return {
        row["post_id"]: {"id": row["post_id"], "text": row["text"], "is_narrative": bool(row["is_narrative"])}
        | {key: items[row["post_id"], key] for key in ("segments", "spans", "links", "measurements")}
        for row in tables["posts"].to_pylist()
    }
