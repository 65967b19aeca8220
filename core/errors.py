"""Errors that are the user's to read."""

import errno
import os

from pydantic import ValidationError

DISK_FULL = "the disk is full. What was saved is safe. Free some space, and try again."


class LorelensError(Exception):
    """Bad input or a missing resource. The message names the cause and is shown as it stands."""


class Stopped(Exception):
    """The user stopped the job."""


# These are shown through `explain`. Any other error is a fault in Lorelens.
USERS_ERRORS = (LorelensError, ValidationError, OSError)


def explain(error: Exception) -> str:
    """An error in one line."""
    if isinstance(error, OSError):
        cause = describe_os_error(error)
        return f"{error.filename}: {cause}" if error.filename else cause[:1].upper() + cause[1:]
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    field = ".".join(str(part) for part in first["loc"])
    cause = first["msg"].removeprefix("Value error, ")
    return f"{field}: {cause}" if field else cause


def describe_os_error(error: Exception) -> str:
    """DuckDB and the Hub's client pass on the system's errors as text alone."""
    if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT)):
        return DISK_FULL
    return getattr(error, "strerror", None) or " ".join(str(error).split())
