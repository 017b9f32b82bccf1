"""The run's nodes and edges as GraphML (Gephi, NetworkX) and as CSV files for `neo4j-admin database import`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO
from xml.sax.saxutils import escape

import pyarrow as pa

from beam_aao.queries.catalog import Parameters
from beam_aao.queries.database import Run
from beam_aao.queries.formats import format_text, iterate_rows, write_csv
from beam_aao.queries.scripts import format_variables
from schemas.tables import BOOLEAN, EDGES, FLOAT, INTEGER, NODES, STRING_LIST, Column

# GraphML and Neo4j have the same names for these types.
TYPE_NAMES = {INTEGER: "long", FLOAT: "double", BOOLEAN: "boolean"}
INVALID_XML_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
XML_ENTITIES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
NODE_ATTRIBUTES = tuple(column for column in NODES.columns if column.name != "node_id")
EDGE_ATTRIBUTES = tuple(column for column in EDGES.columns if column.name not in ("source_id", "target_id"))
LABEL = "coalesce(concept_name, text, 'narrator')"
SELECTED_POSTS = """post_id IN (
    SELECT post_id FROM posts
    WHERE (getvariable('communities') IS NULL OR list_contains(getvariable('communities'), community))
        AND (getvariable('threads') IS NULL OR list_contains(getvariable('threads'), thread_id))
)"""


def select_rows(run: Run, parameters: Parameters, table: str, expressions: Sequence[str]) -> pa.RecordBatchReader:
    return run.stream_rows(
        f"{format_variables(parameters)}SELECT {', '.join(expressions)} FROM {table} WHERE {SELECTED_POSTS}"
    )


def format_xml(value: object) -> str:
    """Return `value` as XML text. A character that XML 1.0 cannot represent becomes U+FFFD."""
    text = format_text(value)
    return text if text.isidentifier() else INVALID_XML_PATTERN.sub("\ufffd", escape(text, XML_ENTITIES))


def write_elements(reader: pa.RecordBatchReader, tag: str, id_names: Sequence[str], stream: TextIO) -> None:
    """Write one element a row. The first columns are its `id_names` attributes, and the others its data."""
    keys = [f"{tag}_{name}" for name in reader.schema.names[len(id_names) :]]
    for row in iterate_rows(reader):
        ids = "".join(f' {name}="{format_xml(value)}"' for name, value in zip(id_names, row, strict=False))
        data = "".join(
            f'<data key="{key}">{format_xml(value)}</data>'
            for key, value in zip(keys, row[len(id_names) :], strict=True)
            if value is not None
        )
        stream.write(f"<{tag}{ids}>{data}</{tag}>\n")


def write_graphml(run: Run, parameters: Parameters, path: Path) -> list[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as stream:
        stream.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        )
        for tag, columns in (("node", NODE_ATTRIBUTES), ("edge", EDGE_ATTRIBUTES)):
            types = {column.name: TYPE_NAMES.get(column.arrow_type, "string") for column in columns}
            for name, type_name in ({"label": "string"} | types).items():
                stream.write(f'<key id="{tag}_{name}" for="{tag}" attr.name="{name}" attr.type="{type_name}"/>\n')
        stream.write('<graph edgedefault="directed">\n')
        expressions = ["node_id", f"{LABEL} AS label", *(column.name for column in NODE_ATTRIBUTES)]
        write_elements(select_rows(run, parameters, "nodes", expressions), "node", ("id",), stream)
        expressions = ["source_id", "target_id", "edge_type AS label", *(column.name for column in EDGE_ATTRIBUTES)]
        write_elements(select_rows(run, parameters, "edges", expressions), "edge", ("source", "target"), stream)
        stream.write("</graph>\n</graphml>\n")
    return [path]


def select_property(column: Column) -> str:
    type_name = "string[]" if column.arrow_type == STRING_LIST else TYPE_NAMES.get(column.arrow_type)
    value = f"array_to_string({column.name}, ';')" if column.arrow_type == STRING_LIST else column.name
    return f'{value} AS "{column.name}:{type_name}"' if type_name else value


def write_neo4j(run: Run, parameters: Parameters, directory: Path) -> list[Path]:
    node_expressions = ['node_id AS "node_id:ID"', 'node_type AS ":LABEL"', f"{LABEL} AS name"]
    edge_expressions = ['source_id AS ":START_ID"', 'target_id AS ":END_ID"', 'edge_type AS ":TYPE"']
    tables = {
        "nodes": [*node_expressions, *map(select_property, NODE_ATTRIBUTES)],
        "edges": [*edge_expressions, *map(select_property, EDGE_ATTRIBUTES)],
    }
    directory.mkdir(parents=True, exist_ok=True)
    for table, expressions in tables.items():
        with (directory / f"{table}.csv").open("w", encoding="utf-8", newline="") as stream:
            write_csv(select_rows(run, parameters, table, expressions), stream)
    return [directory / f"{table}.csv" for table in tables]
