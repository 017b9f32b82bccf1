"""The error type for faults that the user can correct."""


class UsageError(ValueError):
    """An invalid input, option or directory. Commands print its message as one line, with no traceback.

    The message names the parameter or file and the offending value, and never contains post text.
    """
