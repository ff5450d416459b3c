"""Reads a log's files."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import chain, islice
from pkgutil import resolve_name
from typing import Any

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.entries import BadRow, InventoryTable, LogEntry
from datahub_lineage_ext.logs.files.config import FileLogConfig
from datahub_lineage_ext.logs.files.content import FileText, UnreadableFile
from datahub_lineage_ext.logs.files.delimited import delimited_records
from datahub_lineage_ext.logs.files.headers import Headers, Record, RejectedRecord
from datahub_lineage_ext.logs.files.json_records import json_records
from datahub_lineage_ext.logs.files.layout import Layout
from datahub_lineage_ext.logs.files.locate import LogFile, locate
from datahub_lineage_ext.logs.files.neutral import NeutralLayout
from datahub_lineage_ext.logs.files.parquet import parquet_records
from datahub_lineage_ext.logs.files.progress import FileProgress, FileRead
from datahub_lineage_ext.logs.reader import ConnectionCheck, LogReader, ReadContext
from datahub_lineage_ext.logs.timestamps import TimeReader
from datahub_lineage_ext.logs.values import BadValue
from datahub_lineage_ext.times import DAY
from datahub_lineage_ext.warehouses import WAREHOUSES

_ROWS_CHECKED = 100

Period = tuple[int, int]


@dataclass
class _FileResult:
    """How one file's reading went."""

    read: FileRead
    # The layouts that read at least one row.
    layouts: set[Layout] = field(default_factory=set)
    # From its first statement to its last.
    period: Period | None = None
    first_problem: str | None = None
    whole: bool = True

    @property
    def failure(self) -> str | None:
        return None if self.layouts else self.first_problem


class FileReader(LogReader):
    def __init__(self, config: FileLogConfig, context: ReadContext) -> None:
        # A layout may give the same warning for every row.
        super().__init__(replace(context, warn=lru_cache(maxsize=256)(context.warn)))
        self._config = config
        self._times = TimeReader(config.timezone, config.day_first)
        self._layouts = self._open_layouts()
        self._headers = Headers(self._layouts, config.columns)
        self._progress = FileProgress(config, context.cursor)

    def entries(self) -> Iterator[LogEntry | BadRow]:
        progress = self._progress
        outcomes: dict[str, _FileResult] = {}
        files: Sequence[LogFile] = locate(self._config.paths)
        for layout in self._layouts:
            files = layout.wanted_files(files)
        for file in progress.plan(files, self._layouts):
            outcome = outcomes[file.name] = _FileResult(FileRead(file.stamp))
            yield from self._read(file, outcome)
            if outcome.whole and not outcome.failure:
                outcome.read.layouts = sorted(layout.title for layout in outcome.layouts)
                progress.reads[file.name] = outcome.read
        self._report_failures(outcomes)
        days: dict[int, Period] = {}
        yield from self._held_back(days, list(outcomes.values()))
        self.cursor = progress.cursor()
        self.covered = [*(each.period for each in outcomes.values() if each.whole and each.period), *days.values()]

    def check(self) -> list[ConnectionCheck]:
        try:
            problems = []
            for file in reversed(locate(self._config.paths)):
                outcome = _FileResult(FileRead(file.stamp))
                first_rows = islice(self._read(file, outcome), _ROWS_CHECKED)
                if any(isinstance(row, LogEntry) for row in first_rows) or not outcome.failure:
                    return [ConnectionCheck("log files")]
                problems.append(f"{file.name}: {outcome.failure}.")
        except LineageError as error:
            problems = [str(error)]
        return [ConnectionCheck("log files", problems[0])]

    def inventory(self) -> Iterable[InventoryTable] | None:
        """Known only once `entries` is exhausted."""
        lists = [tables for layout in self._layouts if (tables := layout.inventory()) is not None]
        self.inventory_at = max(layout.inventory_at for layout in self._layouts)
        return chain(*lists) if lists else None

    def _open_layouts(self) -> list[Layout]:
        names = WAREHOUSES[self.context.platform].log.layouts
        own = [resolve_name(f"datahub_lineage_ext.logs.{name}") for name in names]
        return [layout(self.context, self._times) for layout in (*own, NeutralLayout)]

    def _read(self, file: LogFile, outcome: _FileResult) -> Iterator[LogEntry | BadRow]:
        self._times.start_file(partial(self._cells, file))
        try:
            with self._open(file) as content:
                yield from self._entries(file, self._records(content), outcome)
        except UnreadableFile as error:
            outcome.first_problem = str(error)
            yield BadRow(file.name, str(error))
            return
        if content.damage:
            outcome.whole = False
            self.context.warn(
                "A log file was not read to its end, and will be read again", f"{file.name}: {content.damage}."
            )
            yield BadRow(f"{file.name}, at its end", content.damage)
            outcome.first_problem = content.damage

    @contextmanager
    def _open(self, file: LogFile) -> Iterator[FileText]:
        detail = f"{file.name} was read as Windows-1252. If it is in another encoding, set `log.encoding`."
        on_guess = partial(self.context.warn, "A log file is not UTF-8", detail)
        with ExitStack() as stack:
            try:
                content = FileText(stack.enter_context(file.open()), self._config.encoding, on_guess)
            except OSError as error:
                raise UnreadableFile(f"it cannot be opened ({error.strerror or error})") from None
            yield content

    def _records(self, content: FileText) -> Iterator[Record]:
        if content.is_parquet:
            return parquet_records(content, self._headers)
        for layout in self._layouts:
            if rows := layout.own_format(content, self._config):
                return (
                    (line, None, RejectedRecord(str(row))) if isinstance(row, BadValue) else (line, layout, row)
                    for line, row in rows
                )
        return json_records(content, self._headers) or delimited_records(content, self._headers)

    def _cells(self, file: LogFile) -> Iterator[Any]:
        with self._open(file) as content:
            for _, _, row in self._records(content):
                yield from () if isinstance(row, RejectedRecord) else row.values()

    def _entries(self, file: LogFile, records: Iterable[Any], outcome: _FileResult) -> Iterator[LogEntry | BadRow]:
        start, end, read = self._progress.start, self._progress.end, outcome.read
        first, last = end, -1
        for place, layout, row in records:
            try:
                if layout is None:
                    raise BadValue(row.problem)
                for entry in layout.read(row):
                    time = entry.time
                    if time is None:
                        yield entry
                    elif time < start:
                        read.cut_before = start
                    elif time >= end:
                        read.cut_from = end
                    else:
                        if entry.text is not None and not first <= time <= last and layout.shows_coverage:
                            first, last = min(first, time), max(last, time)
                        yield entry
                outcome.layouts.add(layout)
            except BadValue as error:
                where = f"line {place}" if isinstance(place, int) else place
                outcome.first_problem = outcome.first_problem or f"{where}: {error}"
                yield BadRow(f"{file.name}:{place}" if isinstance(place, int) else f"{file.name}, {place}", str(error))
        outcome.period = (first, last) if first <= last else None

    def _held_back(self, days: dict[int, Period], outcomes: list[_FileResult]) -> Iterator[LogEntry | BadRow]:
        """These entries belong to no one file, so the time that they cover is noted by day."""
        start, end = self._progress.start, self._progress.end
        for layout in self._layouts:
            reads = [outcome.read for outcome in outcomes if layout in outcome.layouts]
            for entry in layout.finish():
                if isinstance(entry, BadRow) or entry.time is None:
                    yield entry
                elif start <= entry.time < end:
                    if entry.text is not None:
                        note_time(days, entry.time)
                    yield entry
                else:
                    for read in reads:
                        read.cut_before, read.cut_from = start, end
                    reads = []

    def _report_failures(self, outcomes: dict[str, _FileResult]) -> None:
        failures = [f"{name}: {outcome.failure}." for name, outcome in outcomes.items() if outcome.failure]
        usable = any(read.layouts for read in self._progress.reads.values())
        if failures and not usable and not any(outcome.layouts for outcome in outcomes.values()):
            raise LineageError(f"No row of the log can be read. {' '.join(failures[:3])}")
        for failure in failures:
            self.context.warn("No row of a file can be read", failure)


def note_time(days: dict[int, Period], time: int) -> None:
    """Widens the period that is covered on that day."""
    first, last = days.get(time // DAY, (time, time))
    days[time // DAY] = (min(first, time), max(last, time))
