"""Writing a file so that a full disk or a kill never leaves half of it."""

import shutil
from pathlib import Path

from ..errors import LorelensError, describe_os_error


def write_whole(file: Path, data: bytes) -> None:
    """On a failure, an earlier file of that name is left as it was."""
    # A pipe or a device cannot be replaced.
    if file.exists() and not file.is_file():
        file.write_bytes(data)
        return
    target = file.resolve()
    partial = target.with_name(f".{target.name}.partial")
    try:
        partial.write_bytes(data)
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise LorelensError(f"Cannot write {file}: {describe_os_error(error)}") from error
    finally:
        partial.unlink(missing_ok=True)
