"""Where SQLite and PostgreSQL differ: connecting, beginning and locking."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
from sqlalchemy import URL, Connection, NullPool, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError

from datahub_lineage_ext.errors import LineageError, MissingExtraError

_WAIT_FOR_WRITER_SECONDS = 1800


def _digest(name: str) -> bytes:
    return hashlib.blake2b(name.encode(), digest_size=8).digest()


class Sqlite:
    begin_write = "BEGIN IMMEDIATE"
    begin_read = "BEGIN"

    def __init__(self, location: str) -> None:
        self.path = Path(location.removeprefix("sqlite:///")).expanduser()
        self.label = str(self.path)

    def connect(self, dry_run: bool) -> Connection:
        in_memory = dry_run and not self.path.exists()
        if not in_memory:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        connection = create_engine(
            URL.create("sqlite", database=None if in_memory else str(self.path)),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            connect_args={"timeout": _WAIT_FOR_WRITER_SECONDS, "check_same_thread": False},
        ).connect()
        # It applies only to a new ledger. Most rows hold a statement or a table's lineage, and have kilobytes.
        connection.exec_driver_sql("PRAGMA page_size = 16384")
        connection.exec_driver_sql("PRAGMA cache_size = -16384")
        # SQL that is masked again must not stay readable in the file's free pages.
        connection.exec_driver_sql("PRAGMA secure_delete = ON")
        if not dry_run and connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
            # Two first runs that switch at once would fail without waiting for each other.
            with filelock.FileLock(self._lock_file("journal")):
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        return connection

    def serialize_migration(self, connection: Connection) -> None:
        """BEGIN IMMEDIATE already does."""

    @contextmanager
    def try_lock(self, connection: Connection, name: str) -> Iterator[bool]:
        lock = filelock.FileLock(self._lock_file(name), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    def _lock_file(self, name: str) -> str:
        return f"{self.path.resolve()}.{_digest(name).hex()}.lock"


class Missing(Sqlite):
    """Stands in, in memory, for a ledger that does not exist."""

    def __init__(self, label: str) -> None:
        self.label = label

    def connect(self, dry_run: bool) -> Connection:
        return create_engine("sqlite://", poolclass=NullPool, isolation_level="AUTOCOMMIT").connect()


class Postgres:
    begin_write = "BEGIN"
    begin_read = "BEGIN ISOLATION LEVEL REPEATABLE READ"

    def __init__(self, location: str) -> None:
        try:
            self._url = make_url(location).set(drivername="postgresql+psycopg")
        except (ArgumentError, ValueError):
            raise LineageError("`ledger` is not a valid postgresql:// URL.") from None
        self.label = f"postgresql://{self._url.host or ''}/{self._url.database or ''}"

    def connect(self, dry_run: bool) -> Connection:
        try:
            engine = create_engine(self._url, poolclass=NullPool, isolation_level="AUTOCOMMIT", hide_parameters=True)
        except ImportError:
            raise MissingExtraError("A PostgreSQL ledger", "postgres") from None
        return engine.connect()

    def serialize_migration(self, connection: Connection) -> None:
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), self._key("migration"))

    @contextmanager
    def try_lock(self, connection: Connection, name: str) -> Iterator[bool]:
        taken = bool(connection.execute(text("SELECT pg_try_advisory_lock(:key)"), self._key(name)).scalar())
        try:
            yield taken
        finally:
            if taken and not connection.invalidated:
                connection.execute(text("SELECT pg_advisory_unlock(:key)"), self._key(name))

    @staticmethod
    def _key(name: str) -> dict[str, int]:
        return {"key": int.from_bytes(_digest(name), "big", signed=True)}


def backend_for(location: str) -> Sqlite | Postgres:
    scheme, separator, _ = location.partition("://")
    if not separator or scheme == "sqlite":
        return Sqlite(location)
    if scheme.partition("+")[0] in ("postgresql", "postgres"):
        return Postgres(location)
    raise LineageError(f"`ledger` must be a file path or a postgresql:// URL, not a {scheme}:// URL.")
