"""The `query` command, from parsed flags to printed rows."""

from argparse import Namespace
from typing import TextIO

import pyarrow as pa

from beam_aao.queries.catalog import DEFAULT_MIN_SCORE, QUERIES, Parameters, Query, describe_queries
from beam_aao.queries.database import Run, open_run
from beam_aao.queries.formats import print_note, write_csv, write_json, write_table
from beam_aao.queries.names import resolve_communities, resolve_concepts, resolve_threads
from beam_aao.queries.scripts import build_script
from udfs.errors import UsageError

DEFAULT_TABLE_LIMIT = 40


def resolve_parameters(run: Run, query: Query, options: Namespace) -> Parameters:
    by_class = bool(options.by_class)
    parameters = Parameters(
        drugs=options.drug and resolve_concepts(run, "drug", options.drug, by_class),
        outcomes=options.outcome and resolve_concepts(run, "outcome", options.outcome),
        communities=options.community and resolve_communities(run, options.community),
        threads=options.thread and resolve_threads(run, options.thread),
        by_class=by_class,
        min_authors=options.min_authors or query.min_authors,
        min_score=DEFAULT_MIN_SCORE if options.min_score is None else options.min_score,
    )
    for flag, names in (("drug", parameters.drugs), ("outcome", parameters.outcomes)):
        if names:
            print_note(f"--{flag} selects {', '.join(names)}")
    return parameters


def limit_rows(reader: pa.RecordBatchReader, limit: int) -> tuple[pa.Table, int]:
    """Return the first `limit` rows of `reader`, and its total number of rows."""
    batches, row_count = [], 0
    for batch in reader:
        if row_count < limit:
            batches.append(batch.slice(0, limit - row_count))
        row_count += len(batch)
    return pa.Table.from_batches(batches, reader.schema), row_count


def print_rows(reader: pa.RecordBatchReader, options: Namespace, stream: TextIO, has_row_numbers: bool) -> None:
    limit = options.limit or (DEFAULT_TABLE_LIMIT if options.format == "table" else None)
    omitted_count = 0
    if limit:
        table, row_count = limit_rows(reader, limit)
        reader, omitted_count = table.to_reader(), row_count - len(table)
    if options.format == "table":
        write_table(reader, stream, has_row_numbers=has_row_numbers)
    else:
        (write_csv if options.format == "csv" else write_json)(reader, stream)
    if omitted_count:
        print_note(f"{omitted_count:,} more rows; raise --limit to see them")


def print_answer(options: Namespace, stream: TextIO) -> None:
    """Write the answer to `stream`, and notes on how to read it to standard error."""
    with open_run(options.directory) as run:
        if options.sql is not None:
            print_rows(run.stream_rows(options.sql), options, stream, has_row_numbers=False)
            return
        if options.name is None:
            stream.write(describe_queries())
            return
        query = QUERIES[options.name]
        parameters = resolve_parameters(run, query, options)
        lists_evidence = bool(options.evidence or options.row)
        script = build_script(query, parameters, lists_evidence=lists_evidence, row_number=options.row)
        if options.show_sql:
            stream.write(script)
            return
        table = run.fetch_table(script)
        if options.row and not table:
            raise UsageError(f"--row {options.row} is past the last row of {query.name}")
        print_rows(table.to_reader(), options, stream, has_row_numbers=not lists_evidence)
        if options.format == "table" or not table:
            print_note(
                f"{'' if table else 'No rows. '}Statements under --min_score {parameters.min_score} and rows under "
                f"--min_authors {parameters.min_authors} are left out. {query.caveat}".strip()
            )
