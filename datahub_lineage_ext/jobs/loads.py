"""A table's loads, each with its calendar, and whether it is late or failing. Start with `recurring_loads`."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from datahub_lineage_ext.caveats import LOG_HOLE, UNREAD_CODE
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.missed import missed_since
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.jobs.calendars import LEAST_RUNS, ON_TIME, Calendar, is_usual_time, learn
from datahub_lineage_ext.jobs.holes import holes_for
from datahub_lineage_ext.ledger.records.mining import Hole
from datahub_lineage_ext.replay.history import undated
from datahub_lineage_ext.replay.history_records import Query, Writes
from datahub_lineage_ext.times import DAY, WEEK

# Without a calendar, as when events start it, a load recurs if it ran on this many days.
_DAYS_WITHOUT_CALENDAR = 8
# A load that has been overdue for this long counts as retired.
_RETIRED = 35 * DAY


class FailedRun(NamedTuple):
    time: int
    # The kind of error.
    error: str
    user: str
    query_id: str


class Load:
    """The writes that fill a table from the same sources, with the earlier ones that they took over from."""

    def __init__(self, node: Node, records: list[Writes], now: int) -> None:
        self.node, self.records, self._now = node, records, now
        self.times = sorted({time for each in records for time in each.times})
        self.last_run = self.times[-1]
        # Set to judge it as if the log had missed nothing.
        self.despite_holes = False
        self.queries = [query for each in records for query in each.queries]
        usual = max(records, key=lambda each: len(each.times))
        # Who runs it as a rule. A person who runs it once is not among them.
        self._own = [each for each in records if each.user == usual.user or len(each.times) > 2]
        self.users = {each.user for each in self._own}

    @property
    def latest(self) -> Writes:
        """The user, role and sources of its last regular run."""
        return max(self._own, key=lambda each: each.times[-1])

    @cached_property
    def calendar(self) -> Calendar | None:
        """A run that failed still shows when the load starts."""
        failed = (each for each in self._failed if each.user in self.users and _is_of(each, self.queries))
        return learn(
            sorted({*self.times, *(time for each in failed for time in each.times if time > self.times[0])}),
            self._holes,
        )

    @property
    def recurs(self) -> bool:
        return len({time // DAY for time in self.times}) >= _DAYS_WITHOUT_CALENDAR or self.calendar is not None

    @property
    def due(self) -> int | None:
        """When its next run is due. It may have run in a hole of the log."""
        return self.calendar.due_after(self._unseen_until) if self.calendar else None

    @cached_property
    def failures(self) -> list[FailedRun]:
        """The failed runs since the last one that succeeded, oldest first."""
        runs = (
            FailedRun(time, each.detail, each.user, each.queries[0].query_id if time == each.queries[0].last else "")
            for each in self._failed
            for time in each.times
            if time >= self.last_run and time >= self._unseen_until and self._is_own_failure(each, time)
        )
        found = sorted(runs)
        return found if found and self.recurs and self.log_end - found[-1].time < _RETIRED else []

    @cached_property
    def is_late(self) -> bool:
        """Whether the log goes on past its next run, and does not show it."""
        # Most loads are on time, and this spares learning their calendars.
        shortest = min((later - earlier for earlier, later in pairwise(self.times)), default=_RETIRED)
        if self.log_end - self.last_run <= shortest or not self.calendar:
            return False
        overdue = self.log_end - self.calendar.due_after(self._unseen_until) - self.calendar.grace
        # A step that has left the job of a rebuilt table has no edge left for `stale.silent` to report.
        is_rebuilt = self.node.table and (self.node.table.rebuilt_at or 0) > self.last_run
        return 0 <= overdue < (WEEK if is_rebuilt else _RETIRED) and not self._may_run_unread

    @property
    def may_have_run_unseen(self) -> bool:
        return self._unseen_until > self.last_run and self.recurs

    def sources(self, graph: LineageGraph) -> list[Node]:
        """Those of its last run, which may since have emptied the table. A staging table gives way to its sources."""
        node, names = self.node, {str(name).lower() for name in self.latest.sources}
        former = filter(None, map(graph.nodes.get, node.table.former_upstreams if node.table else ()))
        named = [source for source in {*node.logged, *former} if source.table_name in names and source.state == "live"]
        return sorted(named or (source for source, seen in node.logged.items() if seen.last_seen >= self.times[0]))

    @property
    def log_end(self) -> int:
        """A live reader stops short of the present by the warehouse's latency."""
        log = self.node.log
        return min(self._now, log.periods[-1][1]) if log and log.periods else 0

    @property
    def _may_run_unread(self) -> bool:
        """It may have become code that we cannot read. Such code that ran beside it all along is another job."""
        code = self.node.table and self.node.table.unread_code
        is_other_job = code and (code.recurs_since or self._now) < self.last_run
        harmless = {LOG_HOLE.reason, *([UNREAD_CODE.reason] if is_other_job else [])}
        return any(caveat.reason not in harmless for caveat in missed_since(self.node, self.last_run, self._now))

    @cached_property
    def _holes(self) -> list[Hole]:
        return holes_for(self.times, self.node.log, self.log_end) if self.node.log else []

    @property
    def _unseen_until(self) -> int:
        return max([self.last_run, *(hole.end for hole in self._holes if not self.despite_holes)])

    @cached_property
    def _failed(self) -> list[Writes]:
        return [each for each in writes_of(self.node, self._now) if each.kind == "failed"]

    def _is_own_failure(self, failed: Writes, time: int) -> bool:
        """It is one of the load's statements or its other steps, or else a new statement when a run was due."""
        same = [each for each in writes_of(self.node, self._now) if each.kind != "failed"]
        same = [each for each in same if _is_of(failed, each.queries)]
        is_own_statement = _is_of(failed, self.queries)
        if any(each.times[-1] > time for each in same) or (not is_own_statement and any(e.sources for e in same)):
            return False
        if failed.user in self.users and same:
            return True
        was_due = self.calendar and time >= self.calendar.due_after(self.last_run) - ON_TIME
        return bool(was_due and is_usual_time(time, self.times) and (is_own_statement or failed.user in self.users))


def writes_of(node: Node, now: int) -> Iterator[Writes]:
    """Leaves out what came after `now`."""
    for each in node.table.writes if node.table else ():
        if each.times[-1] <= now:
            yield each
        elif times := tuple(time for time in each.times if time <= now):
            yield replace(each, times=times)


def loads_of(node: Node, now: int) -> list[Load]:
    """Every load, also a single statement that somebody ran once. The one that began first comes first."""
    groups: dict[object, list[Writes]] = {}
    for each in writes_of(node, now):
        if each.kind == "load":
            groups.setdefault(undated(each.sources) or each.user, []).append(each)
    chains: list[list[Writes]] = []
    for records in sorted(groups.values(), key=_began):
        if earlier := next((chain for chain in reversed(chains) if _takes_over(records, chain)), None):
            earlier += records
        else:
            chains.append(records)
    return [Load(node, records, now) for records in chains]


def current_loads(node: Node, now: int) -> list[Load]:
    """Those that the table depends on today. A view is not loaded, and a DELETE or UPDATE is a step of another load."""
    if node.table is None or node.table.kind == "view":
        return []
    loads = loads_of(node, now)
    with_sources = [load for load in loads if load.latest.sources and len(load.times) > 2]
    return [load for load in with_sources or loads if not any(_replaced(load, other) for other in loads)]


def recurring_loads(node: Node, now: int) -> list[Load]:
    return [load for load in current_loads(node, now) if load.recurs]


def load_in_trouble(node: Node, now: int) -> Load | None:
    """The one that is failing, or else late. A dropped table has no late load, but its rebuild may have failed."""
    # Nothing recurs with fewer runs than this, and most ad-hoc tables are written once.
    if node.table is None or sum([len(each.times) for each in node.table.writes]) < LEAST_RUNS:
        return None
    loads = current_loads(node, now)
    late = (load for load in loads if node.state == "live" and load.is_late)
    return next((load for load in loads if load.failures), None) or next(late, None)


def load_unseen_in_a_hole(node: Node, now: int) -> Load | None:
    """One that is late unless it ran in a hole of the log. A scheduler that is down leaves such a hole."""
    loads = current_loads(node, now) if node.state == "live" else []
    for load in loads:
        load.despite_holes = True
    return next((load for load in loads if load.failures or load.is_late), None)


def _began(records: list[Writes]) -> int:
    return min(time for each in records for time in (each.times[0], *(query.first for query in each.queries)))


def _takes_over(new: list[Writes], old: list[Writes]) -> bool:
    """Whether it is the same job with other sources: two of its user, a source and its time of day have stayed."""
    first, last = min(new, key=lambda each: each.times[0]), max(old, key=lambda each: each.times[-1])
    if not (first.sources and last.sources and last.times[-1] < _began(new)):
        return False
    shares_a_source = not undated(first.sources).isdisjoint(undated(last.sources))
    return (first.user == last.user) + shares_a_source + is_usual_time(first.times[0], last.times) >= 2


def _replaced(load: Load, other: Load) -> bool:
    """Whether another load began after its last run, and has kept going."""
    return other.times[0] > load.last_run and other.last_run - other.times[0] > DAY // 2 and bool(other.latest.sources)


def _is_of(failed: Writes, queries: Iterable[Query]) -> bool:
    return any(query.key == failed.queries[0].key for query in queries)
