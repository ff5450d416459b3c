"""Reduces a batch of scanned rows to counts, last reads and encoded records, which the main process only stores."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import msgspec

from datahub_lineage_ext.logs.entries import LogEntry
from datahub_lineage_ext.logs.origin import Reader
from datahub_lineage_ext.logs.spreading import RowBatch
from datahub_lineage_ext.mining.plan_cache import CUT
from datahub_lineage_ext.mining.scanner import Names, ScannedEntry, Scanner
from datahub_lineage_ext.replay.statement import Outcome, Statement, StatementKind
from datahub_lineage_ext.sql.arguments import may_define
from datahub_lineage_ext.sql.text.masking import keeps_no_value
from datahub_lineage_ext.warehouses import WAREHOUSES
from datahub_lineage_ext.warehouses.base import Warehouse

OUTCOME_OF: dict[StatementKind, Outcome] = {
    "read": "read_only",
    "other": "no_lineage",
    "failed": "failed",
    "witness": "witness",
}
_BLOCK = re.compile(r"\s*(?:call|do)\b", re.IGNORECASE)
_encode = msgspec.msgpack.Encoder().encode

# A database and schema, a table's name as it was written there, and who read it.
Read = tuple[str | None, str | None, tuple[str, ...], Reader]


class Row(msgspec.Struct, array_like=True, gc=False):
    entry: ScannedEntry
    query_id: str
    time: int
    sequence: int

    @property
    def kind(self) -> StatementKind:
        return self.entry.kind

    def statement(self, session: str) -> Statement:
        entry = self.entry
        user = entry.user or ""
        return Statement(
            self.query_id, self.time, session, self.kind, "", self.sequence, user, entry.database, entry.schema,
            truncated=entry.truncated, reported=entry.reported, transaction_id=entry.transaction_id,
            neutral=entry.neutral, role=entry.role or "", has_rows=entry.has_logged_children,
        )  # fmt: skip


class Run(msgspec.Struct, array_like=True, gc=False):
    # As `Statement.order`.
    order: tuple[int, int, int, str]
    session: str
    user: str
    tool: str
    database: str | None
    schema: str | None


class SelectText(msgspec.Struct, array_like=True, gc=False):
    redacted: str
    tables: Names
    # Only where a RESULT_SCAN may read the SELECT. Its rows in their sessions then go without their texts.
    # It is empty if the redacted text gives it.
    canonical: str | None = None


class RunGroup(msgspec.Struct, array_like=True, gc=False):
    """Runs of one fingerprint. Only a SELECT has its text here; the journal has the others'."""

    select: SelectText | None
    runs: list[Run]


@dataclass
class Folded(RowBatch):
    size: int
    # The times of its first row, its last and its newest.
    first: int
    last: int
    newest: int
    # Of the rows that their sessions do not need.
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    # The others: each one's session, its place there, and the encoded `Row`.
    rows: list[tuple[str, str, bytes]] = field(default_factory=list)
    # The texts that may define a routine.
    definitions: set[str] = field(default_factory=set)
    last_reads: dict[Read, int] = field(default_factory=dict)
    # For the workload: an encoded `RunGroup` for each fingerprint, and the times of their first run and their last.
    selects: dict[str, bytes] = field(default_factory=dict)
    select_times: tuple[int, ...] = ()


def scan_and_fold(scanner: Scanner, entries: Iterable[LogEntry]) -> Sequence[ScannedEntry | Folded]:
    """A row without a time or an id takes them from the rows before it, so the main process folds such a batch."""
    scanned = scanner.scan(entries)
    rows = [
        Row(entry, entry.query_id, entry.time, entry.sequence)
        for entry in scanned
        if entry.query_id and entry.time is not None
    ]
    return [fold(scanner, rows)] if len(rows) == len(scanned) else scanned


def fold(scanner: Scanner, rows: list[Row]) -> Folded:
    warehouse = WAREHOUSES[scanner.platform]
    has_result_scan = warehouse.sessions.has_result_scan
    folded = Folded(len(rows), rows[0].time, rows[-1].time, max(row.time for row in rows))
    selects: dict[str, RunGroup] = {}
    for row in rows:
        entry = row.entry
        if entry.kind == "effect" and entry.text and may_define(entry.text):
            folded.definitions.add(entry.text)
        # The rows of a call's or block's statements do not show what its variables carry.
        if entry.has_logged_children and not _BLOCK.match(entry.text or ""):
            folded.outcomes["script_parent"] += 1
            continue
        if entry.kind == "read":
            _note_reads(row, folded.last_reads)
            if scanner.keeps(entry.user or ""):
                _add_select(row, selects, has_result_scan)
        if has_result_scan or is_replayed(entry, warehouse):
            folded.rows.append((entry.session, _position(row), _encode(row)))
        else:
            folded.outcomes[OUTCOME_OF[entry.kind]] += 1
    if times := [run.order[0] for group in selects.values() for run in group.runs]:
        folded.select_times = min(times), max(times)
        folded.selects = {key: _encode(group) for key, group in selects.items()}
    return folded


def is_replayed(entry: ScannedEntry, warehouse: Warehouse) -> bool:
    if entry.kind == "failed":
        if warehouse.transactions.error_aborts or warehouse.log.reported_lineage_lacks_status:
            return True
        return entry.failure is not None
    return entry.kind == "effect" or bool(entry.reported)


def select_key(entry: ScannedEntry) -> str:
    return entry.fingerprint + CUT if entry.truncated else entry.fingerprint


def _note_reads(row: Row, last_reads: dict[Read, int]) -> None:
    entry = row.entry
    for parts in entry.tables:
        key = (entry.database, entry.schema, parts, entry.reader)
        if last_reads.get(key, 0) < row.time:
            last_reads[key] = row.time


def _add_select(row: Row, selects: dict[str, RunGroup], has_result_scan: bool) -> None:
    entry, key = row.entry, select_key(row.entry)
    if key not in selects:
        selects[key] = RunGroup(SelectText(entry.redacted, entry.tables), [])
    group, order = selects[key], (row.time, row.sequence, len(row.query_id), row.query_id)
    group.runs.append(Run(order, entry.session, entry.user or "", entry.reader.tool, entry.database, entry.schema))
    if group.select and has_result_scan and entry.is_masked and not entry.reported:
        if group.select.canonical is None:
            group.select.canonical = "" if keeps_no_value(entry.text or "", group.select.redacted) else entry.text
        entry.text, entry.redacted, entry.tables = "", "", ()


def _position(row: Row) -> str:
    """Sorts as the session's rows ran. A row that was read twice has the same one."""
    entry, query_id = row.entry, row.query_id
    told = sum(1 + len(write.sources) + len(write.ddl) for write in entry.reported) if entry.reported else 0
    return f"{row.time:015}{row.sequence:015}{len(query_id):05}{query_id} {entry.kind} {told}"
