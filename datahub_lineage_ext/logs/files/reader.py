"""Reads a log's files."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, groupby, islice
from operator import itemgetter

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.activity import Reading
from datahub_lineage_ext.logs.entries import BadRow, InventoryTable, LogEntry, StoredDefinition
from datahub_lineage_ext.logs.files.config import FileLogConfig
from datahub_lineage_ext.logs.files.content import UnreadableFile
from datahub_lineage_ext.logs.files.locate import LogFile, locate
from datahub_lineage_ext.logs.files.parts import FileNotSeen, Part, PartResult, spans_of
from datahub_lineage_ext.logs.files.progress import FileProgress, FileRead
from datahub_lineage_ext.logs.files.rows import FileResult, OpenLayouts, RowReader, warehouse_layouts
from datahub_lineage_ext.logs.files.schema_dump import read_dumps
from datahub_lineage_ext.logs.reader import ConnectionCheck, LogReader, ReadContext
from datahub_lineage_ext.logs.spreading import Item, Spreading, keep_ahead
from datahub_lineage_ext.logs.values import BadValue

_ROWS_CHECKED = 100
_NO_LOGS = (".sql", ".md", ".py", ".sh", ".yml", ".yaml", ".crc")
_SIGN_OF_A_LOG = re.compile(r"\b(?:insert\s+into|merge\s+into|select\s.{0,2000}?\sfrom)\s", re.IGNORECASE)

# Waits for a worker's result.
_Pending = Callable[[], PartResult | None]


class FileReader(LogReader):
    def __init__(self, config: FileLogConfig, context: ReadContext, layouts: OpenLayouts = warehouse_layouts) -> None:
        # A layout may give the same warning for every row.
        super().__init__(replace(context, warn=lru_cache(maxsize=256)(context.warn)))
        self._config = config
        self._rows = RowReader(config, self.context, layouts)
        self._layouts = self._rows.layouts
        self._progress = FileProgress(config, context.cursor)
        # The names of the files that the workers gave up.
        self._given_up: set[str] = set()

    def definitions(self) -> list[StoredDefinition]:
        paths = self._config.schema_dump
        return read_dumps([paths] if isinstance(paths, str) else paths, self._config.encoding)

    def entries(self) -> Iterator[Item]:
        progress = self._progress
        outcomes: dict[str, FileResult] = {}
        files: Sequence[LogFile] = locate(self._config.paths)
        for layout in self._layouts:
            files = layout.wanted_files(files)
        for file, parts in self._with_parts(progress.plan(files, self._layouts)):
            outcome = outcomes[file.name] = yield from self._collect(file, parts)
            self.withdrawn += outcome.withdrawn
            if outcome.reading.is_whole and not outcome.failure:
                outcome.read.layouts = sorted(outcome.layouts)
                progress.reads[file.name] = outcome.read
        self._report_failures(outcomes)
        self.readings = [outcome.reading for outcome in outcomes.values()]
        yield from self._held_back(list(outcomes.values()))
        self.cursor = progress.cursor()

    def check(self) -> list[ConnectionCheck]:
        try:
            problems = []
            for file in reversed(locate(self._config.paths)):
                outcome = self._new_result(file)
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

    def _with_parts(self, files: list[LogFile]) -> Iterator[tuple[LogFile, Iterable[_Pending]]]:
        spreading = self.context.spreading
        if spreading is None:
            return ((file, [_no_result]) for file in files)
        started = ((file, part) for file in files for part in self._start_parts(file, spreading))
        groups = groupby(keep_ahead(started, spreading.workers), itemgetter(0))
        return ((file, map(itemgetter(1), parts)) for file, parts in groups)

    def _start_parts(self, file: LogFile, spreading: Spreading) -> Iterator[_Pending]:
        last_row, has_parts = self._progress.last_rows.get(file.name), False
        try:
            for span in spans_of(file, self._rows):
                if file.name in self._given_up:
                    return
                has_parts = True
                part = Part(self._config, self.context.for_worker(), file.name, file.stamp, span, last_row)
                yield spreading.submit(partial(part.read, spreading.scan))
        except (UnreadableFile, OSError):
            has_parts = False
        if not has_parts:
            yield _no_result

    def _collect(self, file: LogFile, parts: Iterable[_Pending]) -> Generator[Item, None, FileResult]:
        """Takes the workers' results in order. From the first that is missing, it reads the file itself."""
        outcome, taken = self._new_result(file), 0
        for wait in parts:
            try:
                part = wait()
            except FileNotSeen:
                break
            if part is None or not (outcome.layouts or part.file.layouts):
                break
            for warning in part.warnings:
                self.context.warn(*warning)
            part.add_to(outcome)
            taken += part.size
            yield from part.items
            if not part.is_whole:
                break
        else:
            return outcome
        self._given_up.add(file.name)
        outcome = self._new_result(file)
        yield from islice(self._read(file, outcome), taken, None)
        return outcome

    def _new_result(self, file: LogFile) -> FileResult:
        return FileResult(FileRead(file.stamp), Reading(file.name, self.context.platform))

    def _read(self, file: LogFile, outcome: FileResult) -> Iterator[LogEntry | BadRow]:
        rows, head = self._rows, None
        rows.times.start_file(partial(rows.cells, file))
        try:
            with rows.open(file) as content:
                head = content.head
                yield from rows.entries(file, rows.records(content), outcome, self._progress.last_rows.get(file.name))
        except UnreadableFile as error:
            outcome.first_problem = str(error)
            yield BadRow(file.name, str(error))
            return
        finally:
            if outcome.failure and not outcome.reading.bad and _may_be_log(file, head):
                outcome.reading.add_bad()
        if content.damage:
            outcome.reading.is_whole = False
            self.context.warn(
                "A log file was not read to its end, and will be read again", f"{file.name}: {content.damage}."
            )
            yield BadRow(f"{file.name}, at its end", content.damage)
            outcome.first_problem = content.damage

    def _held_back(self, outcomes: list[FileResult]) -> Iterator[LogEntry | BadRow]:
        for layout in self._layouts:
            reads = [outcome.read for outcome in outcomes if layout.title in outcome.layouts]
            reading = Reading(layout.title, self.context.platform, is_file=False)
            for entry in layout.finish():
                try:
                    if isinstance(entry, BadRow) or self._rows.takes(entry, reading, reads, layout):
                        yield entry
                except BadValue as error:
                    assert isinstance(entry, LogEntry)
                    reading.add_bad(entry.text)
                    yield BadRow(f"{layout.title}, {entry.label}", str(error))
            self.readings += [reading] if reading.readable or reading.bad else []

    def _report_failures(self, outcomes: dict[str, FileResult]) -> None:
        failures = [f"{name}: {outcome.failure}." for name, outcome in outcomes.items() if outcome.failure]
        usable = any(read.layouts for read in self._progress.reads.values())
        if failures and not usable and not any(outcome.layouts for outcome in outcomes.values()):
            raise LineageError(f"No row of the log can be read. {' '.join(failures[:3])}")
        for failure in failures:
            self.context.warn("No row of a file can be read", failure)


def _may_be_log(file: LogFile, head: str | None) -> bool:
    """For a file of which no row can be read. It may also be a manifest, a script or a note."""
    return not file.name.lower().endswith(_NO_LOGS) and (head is None or bool(_SIGN_OF_A_LOG.search(head)))


def _no_result() -> None:
    return None
