"""One DuckDB file that the app, its worker and the command line all use at once."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
from filelock import FileLock, Timeout
from platformdirs import user_data_path

from ..errors import LorelensError, describe_os_error
from ..terms import term_key

Connection = duckdb.DuckDBPyConnection

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
LOCK_SECONDS = 120
LOCK_POLL_SECONDS = 0.005
DUCKDB_SETTINGS: dict[str, Any] = {
    "storage_compatibility_version": "v1.4.0",
    "autoinstall_known_extensions": False,
}


class Workspace:
    """A folder that holds `lorelens.duckdb`.

    DuckDB lets one process hold a file, so every use is brief: lock, connect, transact, close.
    """

    def __init__(self, folder: Path | str | None = None, create: bool = True) -> None:
        chosen = folder or os.environ.get("LORELENS_WORKSPACE") or user_data_path("lorelens")
        self.folder = Path(chosen).expanduser().resolve()
        self.file = self.folder / "lorelens.duckdb"
        if not create and not self.file.exists():
            raise LorelensError(f"There is no workspace in {self.folder}.")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = describe_os_error(error)
            raise LorelensError(f"Cannot use {self.folder} as a workspace: {cause}") from error
        self._gate = FileLock(self.folder / "gate.lock", timeout=LOCK_SECONDS)
        self._lock = FileLock(self.folder / "store.lock", timeout=LOCK_SECONDS)
        self._thread = threading.local()
        self._migrate()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """All or nothing. A nested call joins the outer transaction. Do no slow work inside."""
        if (outer := getattr(self._thread, "connection", None)) is not None:
            yield outer
            return
        try:
            with self._turn(), self._connect() as connection:
                self._thread.connection = connection
                # DuckDB would draw it on standard output, among a script's results.
                connection.execute("SET enable_progress_bar = false")
                connection.begin()
                yield connection
                connection.commit()
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            cause = describe_os_error(error)
            raise LorelensError(f"Cannot use the workspace {self.file}: {cause}") from error
        except RuntimeError as error:
            # This is what DuckDB makes of Ctrl+C.
            if str(error) == "Query interrupted":
                raise KeyboardInterrupt from error
            raise
        finally:
            self._thread.connection = None

    def frame(self, sql: str, parameters: Sequence[Any] = ()) -> pd.DataFrame:
        with self.transaction() as db:
            return db.execute(sql, parameters).df()

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        with self.transaction() as db:
            return db.execute(sql, parameters).fetchall()

    def insert(self, table: str, rows: pd.DataFrame, verb: str = "INSERT") -> None:
        """Add many rows at once, by column name. `table` and `verb` are never users' text."""
        if not rows.empty:
            with self.transaction() as db:
                db.register("new_rows", rows)
                db.execute(f"{verb} INTO {table} BY NAME SELECT * FROM new_rows")
                db.unregister("new_rows")

    def _connect(self) -> Connection:
        if not self.file.exists():
            # DuckDB never again opens a file whose first write a kill or a full disk cut short.
            empty = self.file.with_suffix(".partial")
            for leftover in (empty, self.file.with_suffix(".duckdb.wal")):
                leftover.unlink(missing_ok=True)
            duckdb.connect(empty, config=DUCKDB_SETTINGS).close()
            empty.rename(self.file)
        return duckdb.connect(self.file, config=DUCKDB_SETTINGS)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        # Whoever waits holds the gate, so a busy writer cannot take the lock again ahead of them.
        try:
            with self._gate.acquire(poll_interval=LOCK_POLL_SECONDS):
                held = self._lock.acquire(poll_interval=LOCK_POLL_SECONDS)
        except Timeout as error:
            raise LorelensError(
                f"Another process is holding {self.file}. Let it finish, or end it."
            ) from error
        with held:
            yield

    def _migrate(self) -> None:
        with self.transaction() as db:
            db.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
            applied = {name for (name,) in self.rows("SELECT name FROM migrations")}
            if applied - {migration.name for migration in MIGRATIONS}:
                raise LorelensError(
                    f"{self.file} was saved by a newer Lorelens. Upgrade to open it."
                )
            if pending := [migration for migration in MIGRATIONS if migration.name not in applied]:
                db.create_function("term_key", term_key, ["VARCHAR"], "VARCHAR")
            for migration in pending:
                db.execute(migration.read_text(encoding="utf-8"))
                db.execute("INSERT INTO migrations VALUES (?)", [migration.name])
