"""Cuts a log's files into parts, and reads one part on a worker.

A worker gives up a part whose rows depend on earlier ones. The reader then reads that file itself, in order.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.activity import RecordedReading
from datahub_lineage_ext.logs.files.config import FileLogConfig
from datahub_lineage_ext.logs.files.content import NeedsEarlierRows, Span, UnreadableFile
from datahub_lineage_ext.logs.files.headers import Record
from datahub_lineage_ext.logs.files.last_row import LastRow
from datahub_lineage_ext.logs.files.locate import LogFile, locate
from datahub_lineage_ext.logs.files.progress import FileRead
from datahub_lineage_ext.logs.files.rows import FileResult, RowReader
from datahub_lineage_ext.logs.reader import ReadContext
from datahub_lineage_ext.logs.spreading import PartRows, Scan

PART_BYTES = 2 * 2**20
# A part's rows wait in memory, so a larger file that cannot be cut is not given to a worker.
_LARGEST_WHOLE_FILE = 32 * 2**20


class FileNotSeen(Exception):
    """The file has gone or changed since it was listed, or this machine has another under its name."""


@dataclass
class PartResult(PartRows):
    file: FileResult

    def add_to(self, whole: FileResult) -> None:
        own, read = self.file, self.file.read
        assert isinstance(own.reading, RecordedReading)
        own.reading.repeat_on(whole.reading)
        whole.layouts |= own.layouts
        whole.withdrawn += own.withdrawn
        whole.first_problem = whole.first_problem or own.first_problem
        whole.read.cut_before = read.cut_before or whole.read.cut_before
        whole.read.cut_from = whole.read.cut_from if read.cut_from is None else read.cut_from
        if own.layouts or own.first_problem:
            whole.read.last_row = read.last_row


@dataclass(frozen=True)
class Part:
    """All that a worker is sent. It holds no SQL."""

    config: FileLogConfig
    context: ReadContext
    name: str
    stamp: str
    # None for the whole file.
    span: Span | None
    # As the previous run read it.
    last_row: LastRow | None

    def read(self, scan: Scan) -> PartResult | None:
        """None if the file is damaged, or must be read in order."""
        file = self._file()
        reading = RecordedReading(self.name, self.context.platform)
        result = PartResult(FileResult(FileRead(self.stamp), reading, follows_rows=bool(self.span and self.span.start)))
        reader = RowReader(self.config, replace(self.context, warn=result.warner()))
        reader.times.start_file(_needs_earlier_rows if self.span else partial(reader.cells, file))
        try:
            with reader.open(file) as content:
                content.span = self.span
                records = _independent(reader.records(content))
                result.take(reader.entries(file, records, result.file, self.last_row), scan)
        except (UnreadableFile, NeedsEarlierRows):
            return None
        return None if content.damage or (result.file.follows_rows and reader.times.met_clock_change) else result

    def _file(self) -> LogFile:
        with suppress(LineageError):
            for file in locate([self.name]):
                if (file.name, file.stamp) == (self.name, self.stamp):
                    return file
        raise FileNotSeen


def spans_of(file: LogFile, reader: RowReader) -> Iterator[Span | None]:
    """None stands for the whole file."""
    if file.size > PART_BYTES:
        with reader.open(file) as content:
            if spans := reader.spans(content, PART_BYTES):
                yield from spans
                return
    if file.size <= _LARGEST_WHOLE_FILE:
        yield None


def _independent(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        if record[1] and not record[1].rows_are_independent:
            raise NeedsEarlierRows
        yield record


def _needs_earlier_rows() -> NoReturn:
    raise NeedsEarlierRows
