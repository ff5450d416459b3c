"""What the live readers share: each runs SQL, a slice of time at once, and reads the rows as an export's."""

import pickle
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, groupby
from typing import Any, ClassVar, NamedTuple

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.activity import Reading, RecordedReading
from datahub_lineage_ext.logs.checks import check_entry, possible_times
from datahub_lineage_ext.logs.entries import BadRow, InventoryTable, LogEntry, StoredDefinition
from datahub_lineage_ext.logs.files.layout import Layout
from datahub_lineage_ext.logs.live_parts import LiveParts, PeriodRows
from datahub_lineage_ext.logs.reader import ConnectionCheck, LogReader, ReadContext
from datahub_lineage_ext.logs.spreading import Item, Scan
from datahub_lineage_ext.logs.timestamps import TimeReader
from datahub_lineage_ext.logs.values import BadValue, Row
from datahub_lineage_ext.logs.window import LivePeriod, LiveWindow, LiveWindowConfig
from datahub_lineage_ext.names import TableKind, TableName
from datahub_lineage_ext.times import DAY, iso, to_datetime

_KINDS: dict[str, TableKind] = {
    "VIEW": "view",
    "MATERIALIZED VIEW": "materialized_view",
    "MATERIALIZED_VIEW": "materialized_view",
    "EXTERNAL TABLE": "external_table",
}
_LONGEST_CAUSE = 400
_FEWEST_FOR_FAILURE = 3

# Each query, with what makes definitions of its rows.
DefinitionQueries = dict[str, Callable[[Iterable[Row]], Iterable[StoredDefinition]]]


class View(NamedTuple):
    """A part of the log with a cursor of its own."""

    # It is pickled for the workers, so it is a method of the reader, or a partial of one.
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
        self._reading = Reading("", context.platform)
        # By view: the start of the first slice that the next run must read again.
        self._held: dict[str, int] = {}
        self._readable = self._bad = 0
        self._parts = context.spreading and LiveParts(context.spreading, self.context.warn)

    def __getstate__(self) -> dict[str, Any]:
        """A worker's copy connects by itself, and has nothing of what was read here."""
        own: dict[str, Any] = {"_connection": None, "_parts": None, "_reading": None, "readings": []}
        return vars(self) | own | {"context": self.context.for_worker()}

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

    def entries(self) -> Iterator[Item]:
        return chain.from_iterable(self.slices())

    def slices(self) -> Iterator[Iterator[Item]]:
        views = self._views()
        period = LivePeriod(self._config, self.context, {key: view.latency for key, view in views.items()})
        while not period.is_read:
            windows = period.next_slice(after_empty=self._slice_was_empty)
            self.has_more = not period.is_read
            yield self._slice(views, windows)

    def _slice(self, views: dict[str, View], windows: dict[str, LiveWindow]) -> Iterator[Item]:
        due = {key: window for key, window in windows.items() if window.start < window.end}
        self._slice_was_empty = True
        self.readings = []
        for key, window in due.items():
            reading = self._reading = Reading(
                f"{self.warehouse}: {key}", self.context.platform, (window.start, window.end)
            )
            for entry in self._read_view(views[key], window):
                self._slice_was_empty = False
                yield entry
            self.readings += [reading] if views[key].covers else []
            self._move_cursor(key, window, reading)
        if not self.has_more and not self._readable and self._bad >= _FEWEST_FOR_FAILURE:
            raise LineageError(f"No row of {self.warehouse}'s log can be read. The warnings give the cause.")
        covered = [window.covered for key, window in windows.items() if views[key].covers]
        oldest = self.context.now - self.retention if self.retention else 0
        shared = max(covered) if covered and all(covered) else []
        self.covered = [(max(start, oldest), end) for start, end in shared if end > oldest]

    def _read_view(self, view: View, window: LiveWindow) -> Iterable[Item]:
        """Only the list of all statements is large enough to share out."""
        if not (self._parts and view.covers):
            return view.read(window)
        on_worker = partial(self._read_period, pickle.dumps((self, view)))
        return self._parts.read(window, self._reading, on_worker, view.read)

    @staticmethod
    def _read_period(pickled: bytes, scan: Scan, period: LiveWindow) -> PeriodRows:
        """Works on a copy of the reader, also where the main process stands in for a lost worker."""
        reader, view = pickle.loads(pickled)
        rows = PeriodRows(RecordedReading("", reader.context.platform))
        reader.context, reader._reading = replace(reader.context, warn=rows.warner()), rows.reading
        with closing(reader), closing(view.read(period)) as entries:
            rows.take(entries, scan)
        return rows

    def _move_cursor(self, key: str, window: LiveWindow, reading: Reading) -> None:
        """A slice that was mostly unreadable is read again by each run, until it is older than `lookback_days`."""
        self._readable, self._bad = self._readable + reading.readable, self._bad + reading.bad
        if reading.is_mostly_bad:
            is_recent = window.end > self.context.now - self._config.lookback_days * DAY
            if is_recent:
                self._held.setdefault(key, window.start)
            self.context.warn(
                "Most rows of a period could not be read",
                f"{reading.bad:,} of {reading.bad + reading.readable:,} rows from {iso(window.start)} to "
                f"{iso(window.end)}. {'The next run reads them again.' if is_recent else 'They are not read again.'}",
            )
        first, last = window.cursor
        self.cursor = self.cursor | {key: [first, max(first, min(last, self._held.get(key, last)))]}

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

    def definitions(self) -> list[StoredDefinition]:
        found: list[StoredDefinition] = []
        for sql, read in self._definition_queries().items():
            try:
                found += read(self._rows(sql))
            except (LineageError, BadValue) as error:
                self.context.warn("The warehouse's routines could not be listed", f"{error} {self.inventory_grant}")
        return found

    def _definition_queries(self) -> DefinitionQueries:
        return {}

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
            place = f"{kind.title}, row {number}"
            try:
                entries = list(layout.read(row))
            except BadValue as error:
                self._reading.add_bad(layout.text_of(row))
                yield BadRow(place, str(error))
            else:
                yield from (self._checked(entry, place) for entry in entries)
        for held in layout.finish():
            yield held if isinstance(held, BadRow) else self._checked(held, kind.title)

    def _checked(self, entry: LogEntry, place: str) -> LogEntry | BadRow:
        try:
            check_entry(entry, self.context.platform, possible_times(self.context.now))
        except BadValue as error:
            self._reading.add_bad(entry.text)
            return BadRow(f"{place}, {entry.label}", str(error))
        self._reading.count_readable()
        return entry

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
