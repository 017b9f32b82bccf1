"""Rows of Parquet files."""

from collections.abc import Collection, Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from udfs.errors import UsageError
from udfs.records.columns import REPLY_COLUMN, normalize_column_name

BATCH_ROW_COUNT = 1024


def is_read_column(name: str, known_names: Collection[str]) -> bool:
    return name in known_names or bool(REPLY_COLUMN.fullmatch(name))


def read_parquet_rows(stream: IO[bytes], known_names: Collection[str], path: str) -> Iterator[dict[str, Any]]:
    """Yield each row. Only `known_names` and columns of replies are read; the values of other columns are None."""
    try:
        file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True)
        names = file.schema_arrow.names
        read_names = [name for name in names if is_read_column(normalize_column_name(name), known_names)]
        null_row = dict.fromkeys(names)
        for batch in file.iter_batches(BATCH_ROW_COUNT, columns=read_names or names[:1], use_threads=False):
            # Python's datetime has no nanoseconds.
            fields = [
                field.with_type(pa.timestamp("us", field.type.tz)) if pa.types.is_timestamp(field.type) else field
                for field in batch.schema
            ]
            for row in batch.cast(pa.schema(fields), safe=False).to_pylist():
                yield null_row | row
    except (pa.ArrowException, OSError, OverflowError) as error:
        raise UsageError(f"{path}: the Parquet file is damaged ({str(error).splitlines()[0]})") from None
