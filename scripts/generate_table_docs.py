"""Rewrite the column reference at the end of docs/tables.md from schemas/tables.py.

Usage: python -m scripts.generate_table_docs
"""

from pathlib import Path

from schemas import tables
from schemas.labels import SPAN_TYPES

DOCUMENT_PATH = Path(__file__).resolve().parents[1] / "docs" / "tables.md"
MARKER = "<!-- Everything below is written by `python -m scripts.generate_table_docs`. -->"
TYPE_NAMES = {
    tables.STRING: "string",
    tables.INTEGER: "integer",
    tables.FLOAT: "float",
    tables.BOOLEAN: "boolean",
    tables.STRING_LIST: "string list",
    tables.TIMESTAMP: "timestamp",
}


def format_names(names: list[str] | tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def format_table(table: tables.Table) -> str:
    role_columns = {column for role in SPAN_TYPES for column in tables.add_prefix(role.lower(), tables.SPAN_COLUMNS)}
    lines = [f"### `{table.name}`", "", f"One row per {table.row_description}.", ""]
    if role_columns <= set(table.columns):
        first, last = tables.SPAN_COLUMNS[0].name, tables.SPAN_COLUMNS[-1].name
        prefixes = format_names([f"{role.lower()}_" for role in SPAN_TYPES])
        lines += [f"It also has the `nodes` columns from `{first}` to `{last}` behind each of {prefixes}.", ""]
    lines += ["| column | type | meaning |", "|---|---|---|"]
    for column in table.columns:
        if column not in role_columns:
            values = f" Values: {format_names(column.values)}." if column.values else ""
            lines.append(f"| `{column.name}` | {TYPE_NAMES[column.arrow_type]} | {column.description}{values} |")
    return "\n".join(lines)


def render_document() -> str:
    """Return the document with its current text up to MARKER, followed by the generated reference."""
    introduction = DOCUMENT_PATH.read_text(encoding="utf-8").partition(MARKER)[0]
    return "\n\n".join([introduction + MARKER, *map(format_table, tables.TABLES.values())]) + "\n"


if __name__ == "__main__":
    DOCUMENT_PATH.write_text(render_document(), encoding="utf-8")
