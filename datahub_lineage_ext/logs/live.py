"""What the live readers share: each runs SQL, a slice of time at once, and reads the rows as an export's."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, groupby
from typing import Any, ClassVar, NamedTuple

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.entries import BadRow, InventoryTable, LogEntry
from datahub_lineage_ext.logs.files.layout import Layout
from datahub_lineage_ext.logs.reader import ConnectionCheck, LogReader, ReadContext
from datahub_lineage_ext.logs.timestamps import TimeReader
from datahub_lineage_ext.logs.values import BadValue, Row
from datahub_lineage_ext.logs.window import LivePeriod, LiveWindow, LiveWindowConfig
from datahub_lineage_ext.names import TableKind, TableName
from datahub_lineage_ext.times import to_datetime

_KINDS: dict[str, TableKind] = {
    "VIEW": "view",
    "MATERIALIZED VIEW": "materialized_view",
    "MATERIALIZED_VIEW": "materialized_view",
    "EXTERNAL TABLE": "external_table",
}
_LONGEST_CAUSE = 400


class View(NamedTuple):
    """A part of the log with a cursor of its own."""

    read: Callable[[LiveWindow], Iterable[LogEntry | BadRow]]
    # How late its rows may arrive.
    latency: int
    # Whether it lists every statement, so that its silence counts.
    covers: bool = True


class SqlReader(LogReader):
    warehouse: ClassVar[str]
    # The grant that listing tables and columns needs.
    inventory_grant: ClassVar[str]
    # How long the warehouse keeps its log, where that is sure.
    retention: ClassVar[int | None] = None
    _config: LiveWindowConfig
    _connection: Any = None
    _slice_was_empty = False

    def __init__(self, context: ReadContext) -> None:
        # The same doubt comes up in row after row, and in slice after slice.
        super().__init__(replace(context, warn=lru_cache(maxsize=256)(context.warn)))

    @abstractmethod
    def _views(self) -> dict[str, View]:
        """Those that can be read, by the key of their cursor."""

    @abstractmethod
    def _connect(self) -> Any: ...

    @abstractmethod
    def _fetch(self, connection: Any, sql: str) -> Iterator[Row]:
        """Streams the result; may raise whatever the client does."""

    @abstractmethod
    def _check_views(self) -> Iterable[ConnectionCheck]: ...

    @abstractmethod
    def _inventory_queries(self) -> list[str]:
        """Each gives table_catalog, table_schema, table_name, table_type, created and column_name, in order."""

    def _secrets(self) -> Iterable[str]:
        return ()

    def entries(self) -> Iterator[LogEntry | BadRow]:
        return chain.from_iterable(self.slices())

    def slices(self) -> Iterator[Iterator[LogEntry | BadRow]]:
        views = self._views()
        period = LivePeriod(self._config, self.context, {key: view.latency for key, view in views.items()})
        while not period.is_read:
            windows = period.next_slice(after_empty=self._slice_was_empty)
            self.has_more = not period.is_read
            yield self._slice(views, windows)

    def _slice(self, views: dict[str, View], windows: dict[str, LiveWindow]) -> Iterator[LogEntry | BadRow]:
        due = {key: window for key, window in windows.items() if window.start < window.end}
        self._slice_was_empty = True
        for key, window in due.items():
            for entry in views[key].read(window):
                self._slice_was_empty = False
                yield entry
        self.cursor = self.cursor | {key: window.cursor for key, window in due.items()}
        covered = [window.covered for key, window in windows.items() if views[key].covers]
        oldest = self.context.now - self.retention if self.retention else 0
        shared = max(covered) if covered and all(covered) else []
        self.covered = [(max(start, oldest), end) for start, end in shared if end > oldest]

    def check(self) -> list[ConnectionCheck]:
        connection = self._probe("connection", "SELECT 1 AS one", "")
        if connection.problem:
            return [connection]
        listings = [
            self._probe("tables and columns", f"{sql} LIMIT 1", self.inventory_grant, required=False)
            for sql in self._inventory_queries()
        ]
        return [connection, *self._check_views(), *listings]

    def inventory(self) -> list[InventoryTable] | None:
        queries = self._inventory_queries()
        try:
            return [table for sql in queries for table in _tables(self._rows(sql))] if queries else None
        except LineageError as error:
            self.context.warn("The warehouse's tables could not be listed", f"{error} {self.inventory_grant}")
            return None

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            try:
                connection.close()
            except Exception as error:
                self.context.warn("The connection did not close cleanly", self._cause(error))

    def _rows(self, sql: str) -> Iterator[Row]:
        try:
            self._connection = self._connection or self._connect()
            yield from self._fetch(self._connection, sql)
        except LineageError:
            raise
        except Exception as error:  # The clients let socket, HTTP and protocol errors through beside their own.
            raise LineageError(f"{self.warehouse} could not be read: {self._cause(error)}") from None

    def _entries(self, kind: type[Layout], sql: str) -> Iterator[LogEntry | BadRow]:
        layout = kind(self.context, TimeReader())
        for number, row in enumerate(self._rows(sql), 1):
            try:
                yield from layout.read(row)
            except BadValue as error:
                yield BadRow(f"{kind.title}, row {number}", str(error))
        yield from layout.finish()

    def _probe(self, name: str, sql: str, remedy: str, *, required: bool = True) -> ConnectionCheck:
        try:
            list(self._rows(sql))
        except LineageError as error:
            return ConnectionCheck(name, f"{error} {remedy}".strip(), required)
        return ConnectionCheck(name, required=required)

    def _cause(self, error: Exception) -> str:
        # Redshift's client gives the fields of the server's message as a dict.
        fields = error.args[0] if error.args and isinstance(error.args[0], dict) else {}
        cause = str(fields.get("M", error)).strip() or type(error).__name__
        for secret in filter(None, self._secrets()):
            cause = cause.replace(secret, "***")
        return cause.splitlines()[0][:_LONGEST_CAUSE].rstrip(".") + "."


def sql_time(millis: int, zone: str = "+00:00") -> str:
    return f"TIMESTAMP '{to_datetime(millis):%Y-%m-%d %H:%M:%S.%f}{zone}'"


def _tables(rows: Iterable[Row]) -> Iterator[InventoryTable]:
    times = TimeReader()
    for name, group in groupby(rows, lambda row: (row["table_catalog"], row["table_schema"], row["table_name"])):
        columns = list(group)
        yield InventoryTable(
            TableName(*name),
            _KINDS.get(columns[0]["table_type"], "table"),
            created_at=times.millis(columns[0]["created"]),
            columns=tuple(row["column_name"] for row in columns),
        )


def secret_options(options: dict[str, Any]) -> list[str]:
    return [
        str(value) for key, value in options.items() if any(word in key for word in ("secret", "token", "password"))
    ]
