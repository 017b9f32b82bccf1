"""Assembly of the SQL scripts that answer a named query. `--show_sql` prints exactly what is run."""

from dataclasses import asdict

from beam_aao.queries.catalog import Parameters, Query, read_sql


def format_literal(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case str():
            return "'" + value.replace("'", "''") + "'"
        case tuple():
            return f"[{', '.join(map(format_literal, value))}]"
    return str(value).lower()


def format_variables(parameters: Parameters) -> str:
    return "".join(f"SET VARIABLE {name} = {format_literal(value)};\n" for name, value in asdict(parameters).items())


def build_setup_script(parameters: Parameters) -> str:
    """Return the definitions that all queries share. Of `parameters`, only `communities` is fixed by them."""
    return f"{format_variables(parameters)}\n{read_sql('common')}"


def build_numbered_evidence(query: Query) -> str:
    """Return a SELECT of the evidence behind `result`, with the number of its result row, from 1, as `row_number`."""
    condition = " AND ".join(f"evidence.{key} IS NOT DISTINCT FROM result.{key}" for key in query.key_columns)
    return f"SELECT result.rowid + 1 AS row_number, evidence.*\nFROM evidence JOIN result ON {condition}"


def build_script(
    query: Query,
    parameters: Parameters,
    *,
    lists_evidence: bool = False,
    row_number: int | None = None,
) -> str:
    """Return the script whose last statement selects the result, or the evidence of one or all of its rows."""
    script = f"{build_setup_script(parameters)}\n{query.sql}\n"
    if not lists_evidence:
        return f"{script}SELECT * FROM result;\n"
    row_filter = "" if row_number is None else f"\nWHERE result.rowid + 1 = {row_number}"
    keys = ", ".join(dict.fromkeys((*query.key_columns, "post_id")))
    return (
        f"{script}CREATE OR REPLACE TEMP TABLE selected_evidence AS\n{build_numbered_evidence(query)}{row_filter};\n\n"
        f"{read_sql('excerpts')}\n"
        f"SELECT row_number AS row, {keys}, claim, round(score, 3) AS score,\n"
        "    array_to_string([span.text FOR span IN spans], ' | ') AS spans,\n"
        "    array_to_string([sentence.text FOR sentence IN sentences], ' … ') AS sentences\n"
        "FROM selected_evidence JOIN excerpts ON evidence_id = selected_evidence.rowid\n"
        "ORDER BY row_number, score DESC, post_id, node_ids;\n"
    )
