"""Getting a publisher's files into the workspace, each checked against its SHA-256."""

import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..errors import DISK_FULL, LorelensError, describe_os_error

HOST = "https://raw.githubusercontent.com"
CHECKSUMS = Path(__file__).with_name("checksums.txt")
CONNECTIONS = 8
TIMEOUT_SECONDS = 30

Report = Callable[[int, int], None]


def checksums(name: str) -> dict[str, str]:
    """The SHA-256 of each of a set's files, by its path within the set."""
    listed = (line.split() for line in CHECKSUMS.read_text(encoding="utf-8").splitlines())
    return {
        path.removeprefix(f"{name}/"): checksum
        for checksum, path in listed
        if path.startswith(f"{name}/")
    }


def find_folder(name: str, given: Path) -> Path:
    """The set's own folder, given either that or a folder of sets."""
    first = next(iter(checksums(name)))
    for folder in (given / name, given):
        if (folder / first).is_file():
            return folder
    raise LorelensError(f"{given} does not hold {name}: neither it nor its {name}/ has {first}.")


def gather(name: str, origin: str | Path, folder: Path, report: Report) -> None:
    """Fill `folder` from a path on `HOST` or a local folder. Files already right are kept."""
    files = checksums(name)
    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        done = pool.map(lambda path: retrieve(origin, path, files[path], folder), files)
        for count, _ in enumerate(done, 1):
            report(count, len(files))
    finally:
        pool.shutdown(cancel_futures=True)


def retrieve(origin: str | Path, path: str, checksum: str | None, folder: Path) -> Path:
    """One file. pooch gives it its name only once it is whole and its checksum is right."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    target = folder / path
    target.parent.mkdir(parents=True, exist_ok=True)
    transfer: Any = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    source = f"{HOST}/{origin}/{path}"
    remedy = "Try again to resume, or take the files from a folder with --from DIR."
    if isinstance(origin, Path):
        source, transfer, remedy = str(origin / path), _copy, "Check that the folder is complete."
    try:
        pooch.retrieve(source, checksum, target.name, target.parent, downloader=transfer)
    except OSError as error:
        if describe_os_error(error) == DISK_FULL:
            raise LorelensError(f"Cannot write {target}: {DISK_FULL}") from error
        cause = error.strerror or getattr(getattr(error, "response", None), "reason", None)
        raise LorelensError(f"Cannot get {source}: {cause or 'no connection'}. {remedy}") from error
    except ValueError as error:
        raise LorelensError(
            f"{source} is not the published file: its checksum differs. {remedy}"
        ) from error
    return target


def _copy(source: str, target: str, _: Any) -> None:
    shutil.copyfile(source, target)
