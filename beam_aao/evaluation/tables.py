"""The result of a study: named tables, printed as Markdown or JSON."""

import json
from typing import Any

type Row = dict[str, Any]
type Tables = dict[str, list[Row]]


def format_cell(value: object) -> str:
    """Format one value. Control characters and Markdown's column separator are escaped, since names come from users."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 0.0005 else f"{value:.3f}"
    printable_text = "".join(item if item.isprintable() else ascii(item)[1:-1] for item in str(value))
    return printable_text.replace("|", "\\|")


def format_table(rows: list[Row]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [[format_cell(column) for column in columns], *([format_cell(row.get(c)) for c in columns] for row in rows)]
    widths = [max(3, *map(len, cells)) for cells in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    padded_lines = ((cell.ljust(width) for cell, width in zip(line, widths, strict=True)) for line in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded_lines)


def format_tables(tables: Tables, output_format: str) -> str:
    """Return `tables` in `output_format`: json, or markdown, which omits the empty ones."""
    if output_format == "json":
        return json.dumps(tables, indent=1, allow_nan=False)
    return "\n\n".join(f"## {name}\n\n{format_table(rows)}" for name, rows in tables.items() if rows)
