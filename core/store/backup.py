"""A whole workspace as one zip file, and back.

Secrets and API keys live in the environment and never in a workspace, so no backup holds one.
"""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import duckdb

from ..errors import LorelensError
from .workspace import MIGRATIONS, Connection, Workspace

# What a workspace holds besides its database. The folder may have other files, which are not ours.
FOLDERS = ("cultures", "public")
_UNREADABLE = (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


def backup_name() -> str:
    return f"lorelens-{datetime.now():%Y-%m-%d-%H%M%S}.zip"


def write_backup(workspace: Workspace, target: Path | BinaryIO) -> None:
    """The store as it is at one moment. Other processes wait only while it is copied."""
    with _scratch(workspace.folder) as scratch:
        copy = scratch / workspace.file.name
        # A cursor has its own transaction, so a restore can go on to write in the outer one.
        with workspace.transaction() as db, db.cursor() as reader:
            reader.execute(f"ATTACH {_quoted(copy)} AS copy")
            reader.execute(f"COPY FROM DATABASE {workspace.file.stem} TO copy; DETACH copy")
        with ZipFile(target, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.write(copy, copy.name)
            for file in _files(workspace.folder):
                archive.write(workspace.folder / file, file)


def save_backup(workspace: Workspace, file: Path) -> None:
    """The file gets its name only once it is whole."""
    if file.exists():
        raise LorelensError(f"{file} already exists. Choose another name for the backup.")
    file.parent.mkdir(parents=True, exist_ok=True)
    with _scratch(file.parent) as scratch:
        write_backup(workspace, scratch / file.name)
        (scratch / file.name).rename(file)


def restore(
    workspace: Workspace, source: Path | BinaryIO, name: str, replace: bool = False
) -> Path | None:
    """Fill the workspace from a backup. Returns the backup of the work it replaced, if any."""
    with _scratch(workspace.folder) as scratch:
        _unpack(source, name, scratch / workspace.file.name)
        restored = Workspace(scratch)  # Brings an older backup up to date.
        with workspace.transaction() as db:
            tables, kept = _tables(db), None
            if _files(workspace.folder) or any(_has_rows(db, table) for table in tables):
                if not replace:
                    raise LorelensError(
                        f"{workspace.folder} is not empty. Restore into a new folder with "
                        "--workspace, or add --replace, which backs this one up first."
                    )
                kept = _unused(workspace.folder / "backups" / f"before-restore-{backup_name()}")
                save_backup(workspace, kept)
            try:
                _copy_rows(db, restored.file, tables)
            except (duckdb.ProgrammingError, duckdb.DataError, duckdb.IntegrityError) as error:
                raise LorelensError(f"{name} is damaged, so nothing was restored.") from error
        for file in _files(scratch):
            (workspace.folder / file).parent.mkdir(parents=True, exist_ok=True)
            (scratch / file).replace(workspace.folder / file)
    return kept


def _unpack(source: Path | BinaryIO, name: str, database: Path) -> None:
    foreign = LorelensError(f"{name} is not a Lorelens backup, so nothing was restored.")
    try:
        with ZipFile(source) as archive:
            if database.name not in archive.namelist():
                raise foreign
            size = sum(member.file_size for member in archive.infolist())
            if 2 * size > shutil.disk_usage(database.parent).free:
                raise LorelensError(f"Restoring {name} needs {2 * size / 1e6:,.0f} MB of disk.")
            archive.extractall(database.parent)
        with duckdb.connect(database, read_only=True) as db:
            applied = {row[0] for row in db.execute("SELECT name FROM migrations").fetchall()}
    except duckdb.ProgrammingError as error:
        raise foreign from error
    except (*_UNREADABLE, duckdb.Error) as error:
        raise LorelensError(
            f"{name} is damaged, cut short or not a Lorelens backup, so nothing was restored."
        ) from error
    if MIGRATIONS[0].name not in applied:
        raise foreign
    if applied - {migration.name for migration in MIGRATIONS}:
        raise LorelensError(f"{name} was saved by a newer Lorelens. Upgrade to restore it.")


def _copy_rows(db: Connection, file: Path, tables: list[str]) -> None:
    """Rows only, in one transaction, so the file stays open to all and a crash changes nothing."""
    db.execute(f"ATTACH {_quoted(file)} AS backup (READ_ONLY)")
    # An invite link that was revoked after the backup must not come back to life.
    db.execute(
        """CREATE TEMP TABLE revoked AS SELECT token_hash FROM backup.invites
           SEMI JOIN campaigns USING (campaign) EXCEPT SELECT token_hash FROM invites"""
    )
    for table in tables:
        db.execute(f"DELETE FROM {table}; INSERT INTO {table} BY NAME FROM backup.{table}")
    db.execute("DELETE FROM invites WHERE token_hash IN (FROM revoked)")


def _tables(db: Connection) -> list[str]:
    rows = db.execute("SELECT table_name FROM duckdb_tables() WHERE table_name <> 'migrations'")
    return [table for (table,) in rows.fetchall()]


def _has_rows(db: Connection, table: str) -> bool:
    return bool(db.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchall())


def _files(folder: Path) -> list[Path]:
    found = (file for name in FOLDERS for file in sorted((folder / name).rglob("*")))
    return [file.relative_to(folder) for file in found if file.is_file() and file.suffix != ".lock"]


def _unused(file: Path) -> Path:
    return _unused(file.with_stem(f"{file.stem}+")) if file.exists() else file


def _quoted(file: Path) -> str:
    return "'{}'".format(str(file).replace("'", "''"))


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """On the same disk as `folder`, so that moving a file there is all or nothing."""
    with TemporaryDirectory(prefix=".lorelens-", dir=folder) as scratch:
        yield Path(scratch)
