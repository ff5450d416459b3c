"""The first pass over a log: counts the rows that need no replay, and sorts the rest by session."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from typing import cast

from datahub_lineage_ext.ledger.bulk import batches
from datahub_lineage_ext.logs.entries import BadRow, LogEntry
from datahub_lineage_ext.logs.origin import Reader
from datahub_lineage_ext.logs.spool import Spool
from datahub_lineage_ext.logs.spreading import BATCH_ROWS, Item, keep_ahead
from datahub_lineage_ext.mining.folding import Folded, Read, Row, fold, is_replayed, scan_and_fold, select_key
from datahub_lineage_ext.mining.outcomes import OutcomeCounter
from datahub_lineage_ext.mining.scanner import ScannedEntry, Scanner
from datahub_lineage_ext.mining.workers import Workers
from datahub_lineage_ext.mining.workload import WorkloadWriter
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.progress import with_progress
from datahub_lineage_ext.replay.sources import Defaults
from datahub_lineage_ext.warehouses import WAREHOUSES

_LOOK_AHEAD = 100

_Scanned = ScannedEntry | Folded | BadRow


class Intake:
    def __init__(
        self,
        defaults: Defaults,
        now: int,
        outcomes: OutcomeCounter,
        on_bad_row: Callable[[BadRow], None],
        workload: WorkloadWriter,
    ) -> None:
        self.workload = workload
        self.newest = 0
        # The texts that may define a routine.
        self.definitions: set[str] = set()
        self._defaults = defaults
        self._warehouse = WAREHOUSES[defaults.platform]
        self._outcomes = outcomes
        self._on_bad_row = on_bad_row
        self._spool = Spool(Row)
        self._spooled = 0
        self._last_time = now
        self._occurrences: Counter[str] = Counter()
        self._reads: dict[Read, int] = {}
        # The rows that were given their time and id here, and are yet to be folded.
        self._unfolded: list[Row] = []

    def read(self, entries: Iterable[Item], scanner: Scanner, workers: Workers) -> None:
        scanned = self._dated(_scan_in_order(self._reporting_bad_rows(entries), scanner, workers))
        for each in with_progress(scanned, "Reading the log's rows", size=_size):
            self._outcomes.rows += _size(each)
            if isinstance(each, BadRow):
                self._outcomes.counts["bad_row"] += 1
            elif isinstance(each, Folded):
                self._fold(scanner)
                self._add(each)
            else:
                self._unfolded.append(self._row(each))
                if len(self._unfolded) >= BATCH_ROWS:
                    self._fold(scanner)
        self._fold(scanner)

    def _reporting_bad_rows(self, entries: Iterable[Item]) -> Iterator[Item]:
        """Before any look ahead, since the reader may stop the run because of them."""
        for entry in entries:
            if isinstance(entry, BadRow):
                self._on_bad_row(entry)
            yield entry

    def _dated(self, scanned: Iterator[_Scanned]) -> Iterator[_Scanned]:
        """Looks ahead for the first timestamp, so that undated rows before it are not dated today."""
        head = []
        for each in scanned:
            head.append(each)
            if not isinstance(each, BadRow):
                time = each.first if isinstance(each, Folded) else each.time
                if time is not None:
                    self._last_time = time - 1
                    break
            if len(head) == _LOOK_AHEAD:
                break
        return chain(head, scanned)

    def _fold(self, scanner: Scanner) -> None:
        if self._unfolded:
            self._add(fold(scanner, self._unfolded))
            self._unfolded = []

    def _add(self, folded: Folded) -> None:
        self._last_time, self.newest = folded.last, max(self.newest, folded.newest)
        self._outcomes.counts.update(folded.outcomes)
        self.definitions |= folded.definitions
        for read, time in folded.last_reads.items():
            if self._reads.get(read, 0) < time:
                self._reads[read] = time
        self._spool.add_encoded(folded.rows)
        self._spooled += len(folded.rows)
        self.workload.add_selects(folded)

    def reject(self, row: BadRow) -> None:
        self._outcomes.counts["bad_row"] += 1
        self._on_bad_row(row)

    def is_replayed(self, entry: ScannedEntry) -> bool:
        return is_replayed(entry, self._warehouse)

    def text_of(self, row: Row) -> str:
        """Puts back the texts of a SELECT that left them with the workload."""
        entry = row.entry
        if entry.kind == "read" and not entry.text:
            entry.redacted, entry.text = self.workload.texts_of(select_key(entry))
        return entry.text or ""

    def sessions(self) -> Iterator[tuple[str, Iterator[Row]]]:
        """Each session's rows in log order. It can be iterated only once."""

        def counted(rows: Iterator[Row]) -> Iterator[Row]:
            for row in rows:
                self._spooled -= 1
                yield row

        for session, rows in self._spool.drain():
            yield session, counted(rows)
        self._outcomes.counts["duplicate"] += self._spooled

    def last_reads(self) -> dict[tuple[TableName, Reader], int]:
        defaults, reads = self._defaults, dict[tuple[TableName, Reader], int]()
        for (database, schema, parts, reader), time in self._reads.items():
            database = parts[-3] if len(parts) > 2 else database or defaults.database
            schema = (
                parts[-2] if len(parts) > 1 else schema or defaults.schema
            ) or self._warehouse.sessions.default_schema
            if database and schema and parts[-1]:
                key = TableName(database, schema, parts[-1]), reader
                reads[key] = max(time, reads.get(key, 0))
        return reads

    def _row(self, entry: ScannedEntry) -> Row:
        """A row without a time follows the row before it."""
        if entry.time is not None:
            self._last_time = entry.time
        sequence = entry.sequence
        if not entry.query_id or entry.time is None:
            sequence = sequence or self._outcomes.rows
        return Row(entry, entry.query_id or self._invent_id(entry), self._last_time, sequence)

    def _invent_id(self, entry: ScannedEntry) -> str:
        digest = entry.digest
        if entry.time is not None:
            return digest
        # Without times, the same text twice is two statements.
        self._occurrences[digest] += 1
        return f"{digest}-{self._occurrences[digest]}"


def _scan_in_order(entries: Iterator[Item], scanner: Scanner, workers: Workers) -> Iterator[_Scanned]:
    """Rows that this process read are scanned on this machine, since they hold literals. Others are scanned already."""

    def tasks() -> Iterator[Callable[[], Sequence[_Scanned]]]:
        for is_scanned, group in groupby(entries, lambda each: isinstance(each, _Scanned)):
            if is_scanned:
                yield from ([each].copy for each in cast(Iterator[_Scanned], group))
            else:
                for batch in batches(cast(Iterator[LogEntry], group), BATCH_ROWS):
                    yield workers.submit_locally(partial(scan_and_fold, scanner, batch))

    for wait in keep_ahead(tasks(), workers.processes) if workers.processes > 1 else tasks():
        yield from wait()


def _size(scanned: _Scanned) -> int:
    return scanned.size if isinstance(scanned, Folded) else 1
