"""The limits on one record, and the error for an unusable record."""

from udfs.errors import UsageError

MAX_TEXT_LENGTH = 500_000
MAX_FIELD_LENGTH = 1_000
MAX_RECORD_SIZE = 32 * 2**20
MAX_NESTING_DEPTH = 200


class RecordError(UsageError):
    """A fault that affects one record only. `record` is the part of the record that could be read."""

    def __init__(self, error_type: str, message: str, record: object = None) -> None:
        super().__init__(message)
        self.error_type = error_type
        self.record = record

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.error_type, str(self))


def check_text_length(text: str) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise RecordError("text_too_long", f"the text has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}")


def create_size_error() -> RecordError:
    return RecordError("record_too_large", f"the record is larger than the limit of {MAX_RECORD_SIZE // 2**20} MiB")


def create_nesting_error() -> RecordError:
    return RecordError("nesting_too_deep", f"the record is nested deeper than the limit of {MAX_NESTING_DEPTH} levels")


def check_nesting_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_NESTING_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    raise create_nesting_error()
