"""What the logs have shown, under the catalog's URNs. Publishing, the audit and impact analysis all read this."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import msgspec

from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.caveats import BEFORE_LOG, Caveats
from datahub_lineage_ext.flow_kinds import FlowKind
from datahub_lineage_ext.ledger.codec import from_record
from datahub_lineage_ext.ledger.records.mining import ActiveHour, Hole, HoleReason, Progress, UnreadableRows
from datahub_lineage_ext.logs.activity import words_in
from datahub_lineage_ext.logs.origin import Reader
from datahub_lineage_ext.names import TableKind, TableName
from datahub_lineage_ext.replay.history_records import Writes
from datahub_lineage_ext.replay.state import UnreadCode
from datahub_lineage_ext.times import DAY, HOUR

# A dropped table may be about to be created again, so wait this long before deleting, reporting or pruning for it.
DROP_GRACE = DAY
# A job may be between two of its statements for this long, as after it has dropped or cleared its table.
PAUSE_IN_A_RUN = 6 * HOUR

EdgeType = Literal["TRANSFORMED", "VIEW", "COPY"]


class ObservedColumn(msgspec.Struct, frozen=True, gc=False):
    # Field paths, spelled as the catalog spells them.
    upstream: str
    downstream: str
    confidence: float
    reasons: tuple[str, ...]
    # The fingerprint of the statement that showed it.
    fingerprint: str = msgspec.field(name="shape")
    kind: FlowKind = "transform"
    # The column holds nothing that came this way: no row did, or it was overwritten with a constant since.
    empty: bool = False
    # It joins two records, and each field of the upstream one also has a column edge of its own.
    by_field: bool = False


class ObservedEdge(msgspec.Struct, kw_only=True, gc=False):
    """An edge that holds now, whatever its score and origin."""

    upstream: str
    downstream: str
    type: EdgeType = "TRANSFORMED"
    confidence: float
    reasons: tuple[str, ...] = ()
    first_seen: int
    last_seen: int
    count: int = 1
    # The last sighting on each of the most recent days that had one, oldest first. It shows how often a job runs.
    recent: tuple[int, ...] = ()
    # Every origin that wrote it (`adhoc`, `dbt`, `tool` or `service`), the latest last.
    origins: tuple[str, ...] = ("adhoc",)
    # The keys of the namespaces whose logs showed it.
    logs: tuple[str, ...] = ()
    # The latest statement that showed it.
    fingerprint: str = msgspec.field(default="", name="shape")
    query_id: str = ""
    user: str = ""
    # The names of the temporary and dropped tables that it bridges.
    via: tuple[str, ...] = ()
    columns: tuple[ObservedColumn, ...] = ()
    # Upstream field paths that joins, filters and groupings need.
    uses: tuple[str, ...] = ()
    # Whether `columns` and `uses` list everything that the downstream uses of the upstream.
    columns_complete: bool = True
    # No log shows it: its times are those of a person's decision.
    supplied: bool = False

    @property
    def supplied_by(self) -> str | None:
        return (self.user or "a person") if self.supplied else None

    # No row came this way, as in a table built with WHERE FALSE.
    empty: bool = False


class ObservedTable(msgspec.Struct, kw_only=True, array_like=True, gc=False):
    """A table that a log or the warehouse's inventory has shown."""

    urn: str
    name: TableName
    # The key of the namespace whose log showed it.
    namespace: str
    kind: TableKind = "table"
    # Set while the name is gone, by a drop or a rename.
    dropped_at: int | None = None
    renamed_to: str | None = None
    # When and by whom a log first showed the name being created; None for a table that is older than the log.
    created_at: int | None = None
    creator: str = ""
    # The origin of its last build, or else of its last write; empty if it was only read.
    origin: str = ""
    # The tool behind that origin, and for dbt its target's name and the node's id.
    tool: str = ""
    dbt_target: str = ""
    dbt_node: str = ""
    # All its columns, as field paths, where the log or the inventory gives them.
    columns: tuple[str, ...] | None = None
    # When they were last set or listed, whether or not they are known.
    columns_at: int | None = None
    # The last time that all its content was replaced or cleared.
    rebuilt_at: int | None = None
    # Why its statements may not show all its sources. The graph adds the reasons that depend on today: ask the node.
    caveats: Caveats = (BEFORE_LOG,)
    # What is known of its sources, or of its drop, holds only if the log has missed nothing from this time on, about
    # the table or about `other_names`: its former names, and the streams and bridged tables that its rows came through.
    since: int | None = None
    other_names: tuple[TableName, ...] = ()
    # Its lineage depends on no names but its own and those that it was seen to read, and none of these is gone.
    is_direct: bool = False
    # The last code that we could not read and that may have changed it.
    unread_code: UnreadCode | None = None
    # The warehouse's inventory has it.
    is_listed: bool = False
    # It was dropped or renamed, and the name was used again.
    came_back: bool = False
    is_partition: bool = False
    last_written: int | None = None
    last_read: int | None = None
    # Upstreams that once fed it and no longer do, with the last time that each was seen.
    former_upstreams: dict[str, int] = {}
    # Temporary, dropped and renamed tables that some of its rows came from, with the time that each was first read.
    gone_sources: dict[str, int] = {}
    # Upstreams that a person rejected.
    rejected_upstreams: frozenset[str] = frozenset()
    # The fingerprints of statements into it that wait for manual review.
    reviews: tuple[str, ...] = ()
    # Its recent loads, failed statements and column changes. `jobs/` reads them.
    writes: tuple[Writes, ...] = ()


class ReviewItem(msgspec.Struct, kw_only=True):
    """Statements of one fingerprint that need a person."""

    fingerprint: str = msgspec.field(name="shape")
    namespace: str
    reason: str
    detail: str = ""
    count: int = 1
    first_seen: int
    last_seen: int
    user: str = ""
    query_id: str = ""
    # URNs; empty where the target is not known either.
    targets: tuple[str, ...] = ()
    # How many tables lie downstream of the targets, by the ledger.
    dependents: int = 0


class LogCoverage(msgspec.Struct, kw_only=True):
    namespace: Namespace
    # The periods that its log covers: sorted, disjoint, both ends included. Each gap between two is a hole.
    periods: tuple[tuple[int, int], ...] = ()
    # The holes whose reason is known. Ask `holes` for them.
    known_holes: tuple[Hole, ...] = ()
    # Rows that could not be read and may have changed a table.
    unreadable: tuple[UnreadableRows, ...] = ()
    # After this time, the log has been silent for longer than its rhythm and latency explain. None if it has no rhythm.
    overdue_at: int | None = None
    # When ingestion last ran, and when the warehouse's inventory was last read.
    last_run: int | None = None
    inventory_at: int | None = None
    # It was rebuilt and nothing has been mined since, so its silence about an edge proves nothing.
    awaits_log: bool = False
    # For a log in files: the recent hours in which it has rows.
    active_hours: Sequence[ActiveHour] = ()

    @classmethod
    def of(cls, progress: Progress) -> "LogCoverage":
        return cls(
            namespace=from_record(progress.namespace, Namespace),
            periods=progress.periods,
            known_holes=progress.holes,
            unreadable=progress.unreadable,
            overdue_at=progress.overdue_at,
            last_run=progress.last_run,
            inventory_at=progress.inventory_at,
            awaits_log=progress.awaits_log,
        )

    def holes(self, start: int, end: int) -> list[Hole]:
        """Those that reach into the time from `start` to `end`, oldest first. The time before the log is none."""
        holes = {since: Hole(since, until, "not read") for (_, since), (until, _) in pairwise(self.periods)}
        holes |= {hole.start: hole for hole in self.known_holes}
        if self.periods and self.overdue_at is not None and end > self.overdue_at:
            last = self.periods[-1][1]
            reason: HoleReason = "silence" if (self.last_run or 0) > self.overdue_at else "not read"
            holes[last] = Hole(last, end, holes[last].reason if last in holes else reason)
        return [hole for _, hole in sorted(holes.items()) if hole.start < end and start < hole.end]

    def read_until(self, now: int) -> int:
        """What came later may yet arrive. A log without a rhythm gives no reason to expect more."""
        return min(now, self.periods[-1][1]) if self.periods and self.overdue_at is not None else now

    def unread_after_drop(self, table: ObservedTable, now: int) -> list[Hole]:
        """The log may end between a job's DROP and its CREATE."""
        end = self.read_until(now)
        is_cut = table.came_back and table.dropped_at is not None and end - table.dropped_at < PAUSE_IN_A_RUN
        return [Hole(end, now, "not read")] if is_cut and end < now else []

    def unreadable_writes(self, table: TableName, start: int, end: int) -> list[Hole]:
        """When, in that time, a row that could not be read may have written, created or renamed the table."""
        name = words_in(table.table)
        return [
            Hole(rows.start, rows.end, "unreadable rows")
            for rows in self.unreadable
            if rows.start < end and start < rows.end
            if rows.words is None or (rows.words and (table.is_external or name <= rows.words))
        ]


@dataclass
class Evidence:
    # By (upstream, downstream).
    edges: dict[tuple[str, str], ObservedEdge] = field(default_factory=dict)
    tables: dict[str, ObservedTable] = field(default_factory=dict)
    # When each of the catalog's tables and views that are not in `tables` was last queried.
    only_queried: dict[str, int] = field(default_factory=dict)
    # By a table's URN: when each BI tool, and each of its charts and dashboards, last read it.
    tool_reads: dict[str, dict[Reader, int]] = field(default_factory=dict)
    # By namespace key.
    logs: dict[str, LogCoverage] = field(default_factory=dict)
    # By the same key: how the catalog spells each log's tables.
    catalogs: dict[str, CatalogTables] = field(default_factory=dict, compare=False)
    # Undecided ones, those with the most dependents first.
    reviews: list[ReviewItem] = field(default_factory=list)
    # The stored, redacted SQL of some fingerprints. It reads the ledger, so ask in bulk.
    statements: Callable[[Iterable[str]], dict[str, str]] = lambda fingerprints: {}

    def drop_stands(self, table: ObservedTable, now: int) -> bool:
        """Whether it was dropped over a day ago, and the log has had no hole since in which it may have come back."""
        if table.dropped_at is None or now - table.dropped_at < DROP_GRACE:
            return False
        log = self.logs.get(table.namespace)
        return not (log and (log.holes(table.since or table.dropped_at, now) or log.unread_after_drop(table, now)))
