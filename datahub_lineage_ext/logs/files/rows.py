"""Reads the rows of one file, or of a part of it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pkgutil import resolve_name
from typing import Any

from datahub_lineage_ext.logs.activity import Reading
from datahub_lineage_ext.logs.checks import check_entry, possible_times
from datahub_lineage_ext.logs.entries import BadRow, LogEntry
from datahub_lineage_ext.logs.files.config import FileLogConfig
from datahub_lineage_ext.logs.files.content import FileText, Span, UnreadableFile
from datahub_lineage_ext.logs.files.delimited import delimited_records, delimited_spans
from datahub_lineage_ext.logs.files.headers import Headers, Record, RejectedRecord
from datahub_lineage_ext.logs.files.json_records import is_json_document, is_json_lines, json_records
from datahub_lineage_ext.logs.files.last_row import LastRow
from datahub_lineage_ext.logs.files.layout import Layout
from datahub_lineage_ext.logs.files.locate import LogFile
from datahub_lineage_ext.logs.files.neutral import NeutralLayout
from datahub_lineage_ext.logs.files.parquet import parquet_records
from datahub_lineage_ext.logs.files.progress import FileRead, window_of
from datahub_lineage_ext.logs.reader import ReadContext
from datahub_lineage_ext.logs.timestamps import TimeReader
from datahub_lineage_ext.logs.values import BadValue
from datahub_lineage_ext.warehouses import WAREHOUSES

OpenLayouts = Callable[[ReadContext, TimeReader], list[Layout]]


@dataclass
class FileResult:
    """How the reading of a file or a part went."""

    read: FileRead
    reading: Reading
    # The titles of the layouts that read at least one row.
    layouts: set[str] = field(default_factory=set)
    first_problem: str | None = None
    # As `LogReader.withdrawn`.
    withdrawn: list[tuple[str, int | None]] = field(default_factory=list)
    # Whether it is a part with readable rows before it.
    follows_rows: bool = False

    @property
    def failure(self) -> str | None:
        return None if self.layouts else self.first_problem


def warehouse_layouts(context: ReadContext, times: TimeReader) -> list[Layout]:
    own = [resolve_name(f"datahub_lineage_ext.logs.{name}") for name in WAREHOUSES[context.platform].log.layouts]
    return [layout(context, times) for layout in (*own, NeutralLayout)]


class RowReader:
    def __init__(self, config: FileLogConfig, context: ReadContext, layouts: OpenLayouts = warehouse_layouts) -> None:
        self.times = TimeReader(config.timezone, config.day_first, context.warn)
        self.layouts = layouts(context, self.times)
        self._config, self._context = config, context
        self._possible = possible_times(context.now)
        self._start, self._end = window_of(config)
        self._headers = Headers(self.layouts, config.columns)

    @contextmanager
    def open(self, file: LogFile) -> Iterator[FileText]:
        detail = f"{file.name} was read as Windows-1252. If it is in another encoding, set `log.encoding`."
        on_guess = partial(self._context.warn, "A log file is not UTF-8", detail)
        with ExitStack() as stack:
            try:
                content = FileText(stack.enter_context(file.open()), self._config.encoding, on_guess)
            except OSError as error:
                raise UnreadableFile(f"it cannot be opened ({error.strerror or error})") from None
            yield content

    def records(self, content: FileText) -> Iterator[Record]:
        if content.is_parquet:
            return parquet_records(content, self._headers)
        for layout in self.layouts:
            if rows := layout.own_format(content, self._config):
                return (
                    (line, None, RejectedRecord(str(row))) if isinstance(row, BadValue) else (line, layout, row)
                    for line, row in rows
                )
        return json_records(content, self._headers) or delimited_records(content, self._headers)

    def spans(self, content: FileText, size: int) -> Iterator[Span] | None:
        """None if the file cannot be cut."""
        if not content.is_plain or is_json_document(content.head):
            return None
        return content.spans(size) if is_json_lines(content.head) else delimited_spans(content, self._headers, size)

    def cells(self, file: LogFile) -> Iterator[Any]:
        with self.open(file) as content:
            for _, _, row in self.records(content):
                yield from () if isinstance(row, RejectedRecord) else row.values()

    def entries(
        self, file: LogFile, records: Iterable[Any], outcome: FileResult, earlier_last: LastRow | None
    ) -> Iterator[LogEntry | BadRow]:
        reading = outcome.reading
        entries: list[LogEntry] | None = None
        for place, layout, row in records:
            try:
                if layout is None:
                    raise BadValue(row.problem)
                if earlier_last and place == earlier_last.line and earlier_last.has_grown_into(row):
                    outcome.withdrawn += earlier_last.statements
                entries = list(layout.read(row))
                for entry in entries:
                    if self.takes(entry, reading, [outcome.read], layout):
                        yield entry
                if not entries and layout.held_time and layout.held_time in self._possible:
                    reading.pass_by(layout.held_time)
                outcome.layouts.add(layout.title)
            except BadValue as error:
                if layout or row.is_damaged or outcome.layouts or outcome.follows_rows:
                    reading.add_bad(layout and layout.text_of(row))
                entries, where = None, f"line {place}" if isinstance(place, int) else place
                outcome.first_problem = outcome.first_problem or f"{where}: {error}"
                yield BadRow(f"{file.name}:{place}" if isinstance(place, int) else f"{file.name}, {place}", str(error))
        if entries is not None and isinstance(place, int):
            outcome.read.last_row = LastRow.of(place, row, entries)

    def takes(self, entry: LogEntry, reading: Reading, reads: list[FileRead], layout: Layout) -> bool:
        """Whether the entry lies in the recipe's time window. Raises BadValue for a bad one."""
        check_entry(entry, self._context.platform, self._possible)
        time, start, end = entry.time, self._start, self._end
        if time is None:
            return True
        is_wanted = start <= time < end
        if is_wanted and layout.shows_activity(entry):
            reading.add(time)
        else:
            reading.pass_by(time)
        for read in () if is_wanted else reads:
            read.cut_before, read.cut_from = (start, read.cut_from) if time < start else (read.cut_before, end)
        return is_wanted
