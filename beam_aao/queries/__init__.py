"""Named and free SQL over the tables of a finished run, on DuckDB."""
