"""The three results of reading a record. Together they account for every record of a file."""

from dataclasses import dataclass

from udfs.posts import Post


@dataclass(slots=True)
class ParsedPost:
    """A post and its origin. `retrieved_at` is the download time in Unix seconds, which orders duplicates."""

    post: Post
    source_file: str
    record_index: int
    retrieved_at: float | None


@dataclass(slots=True)
class RejectedRecord:
    """An unusable record. `record` is a JSON object of its recognised fields, masked and without the author."""

    source_file: str
    record_index: int
    error_type: str
    error_message: str
    record: str


@dataclass(slots=True)
class FilteredRecords:
    """A number of records that the filters excluded."""

    count: int


type ReadResult = ParsedPost | RejectedRecord | FilteredRecords
