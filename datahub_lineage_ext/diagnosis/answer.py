"""The likely causes of a wrong table or column, whom to tell, and what to run again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from datahub_lineage_ext.audit.environments import Placements
from datahub_lineage_ext.catalog.checks import Check, read_checks
from datahub_lineage_ext.catalog.records import Catalog, ReadDeniedError
from datahub_lineage_ext.diagnosis.events import check_event, checks_by_table, logged_events, non_production_events
from datahub_lineage_ext.diagnosis.ranking import Ranked, Ranking
from datahub_lineage_ext.diagnosis.upstream import Upstream, table_of
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.jobs.changes import recent_changes
from datahub_lineage_ext.jobs.loads import current_loads, recurring_loads
from datahub_lineage_ext.jobs.sql_difference import sql_difference
from datahub_lineage_ext.times import DAY, WEEK, iso
from datahub_lineage_ext.wording import counted, listing


class Question(NamedTuple):
    node: Node
    column: str | None = None
    since: int | None = None


@dataclass
class Suspect:
    """A table, with all that has happened to it. `kind`, `time` and `user` are those of the likeliest event."""

    node: Node
    kind: str
    reason: str
    time: int | None
    user: str
    evidence: list[str]
    # For changed SQL: pairs of `-` and `+` lines.
    difference: list[str]
    # The tables whose late loads, failed loads or failing checks follow from it.
    explains: list[Node]

    @property
    def urn(self) -> str:
        return self.node.urn

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("reason", "kind", "user", "evidence", "difference")}
        named = {"urn": self.urn, "name": self.node.name, "owners": self.node.owners}
        return named | fields | {"time": self.time and iso(self.time), "explains": [n.urn for n in self.explains]}


@dataclass
class Diagnosis:
    start: Node
    column: str | None
    since: int
    # The likeliest first.
    causes: list[Suspect]
    # For the first cause: the tables to load again, in order, and their owners after its own.
    rerun: list[Node]
    tell: list[str]
    # What could not be seen.
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {
            "start": self.start.to_dict(),
            "column": self.column,
            "since": iso(self.since),
            "causes": [cause.to_dict() for cause in self.causes],
            "tell": self.tell,
            "rerun": [node.to_dict() for node in self.rerun],
            "notes": self.notes,
        }


def diagnose(
    graph: LineageGraph, catalog: Catalog, place: Callable[[Iterable[Node]], Placements], question: Question
) -> Diagnosis:
    ends = [log.periods[-1][1] for log in graph.evidence.logs.values() if log.periods]
    end = min(graph.now, max(ends, default=graph.now))
    since = _default_since(question.node, end) if question.since is None else question.since
    column = question.column and _column(graph, question.node, question.column)
    upstream = Upstream(graph, question.node, column)
    notes = list(_unseen(upstream, since, end))
    try:
        results = list(read_checks(catalog, {each.urn for node in upstream.columns for each in node.siblings}))
    except ReadDeniedError:
        results = []
        notes.append("The token may not read DataHub's assertions, so no quality check was looked at.")
    checks = checks_by_table(upstream, [check for check in results if (question.since or 0) <= check.time])
    failing = {node: found for node, each in checks.items() if (found := [c for c in each if not c.passed])}
    events = [*logged_events(upstream, since), *non_production_events(upstream, place(upstream.columns))]
    events += (check_event(node, found) for node, found in failing.items())
    by_table: dict[Node, list[Ranked]] = {}
    for ranked in Ranking(upstream, checks, since, end).rank(events):
        by_table.setdefault(ranked.event.node, []).append(ranked)
    causes = [_suspect(graph, ranked, failing) for ranked in by_table.values()]
    rerun = _to_rerun(upstream, causes[0]) if causes else []
    concerned = (*(cause.node for cause in causes[:1]), *rerun, question.node)
    tell = list(dict.fromkeys(owner for node in concerned for owner in node.owners))
    return Diagnosis(question.node, column, since, causes, rerun, tell, notes)


def _default_since(node: Node, end: int) -> int:
    """A week, or else back to the run before the table's last."""
    runs = (load.times[-2] for load in recurring_loads(table_of(node), end))
    return min(end - WEEK, max(runs, default=end))


def _column(graph: LineageGraph, node: Node, text: str) -> str:
    """The column may be wrong by being gone."""
    try:
        return graph.names.column(node, text)
    except LineageError:
        if any(change.column.lower() == text.lower() for change in recent_changes(table_of(node), graph.now)):
            return text
        raise


def _suspect(graph: LineageGraph, ranked: Sequence[Ranked], failing: dict[Node, list[Check]]) -> Suspect:
    first = ranked[0].event
    evidence = [line for each in ranked for line in (*each.event.evidence, each.doubt) if line]
    symptoms = {event for each in ranked for event in each.explains if event.node is not first.node}
    for kind, words in (("failed", "failed load"), ("missed", "late load"), ("check", "failing check")):
        nodes = sorted(event.node for event in symptoms if event.kind == kind)
        count = sum(len(failing[node]) for node in nodes) if kind == "check" else len(nodes)
        evidence += [f"It explains {counted(count, words)}: {listing([n.name for n in nodes])}."] if nodes else []
    change = next((e.event.change for e in ranked if e.event.change and e.event.change.former_fingerprint), None)
    pair = (change.former_fingerprint, change.fingerprint) if change else ()
    sql = graph.evidence.statements(pair)
    return Suspect(
        node=first.node,
        kind=first.kind,
        reason=" ".join(dict.fromkeys(each.event.summary for each in ranked)),
        time=first.time or None,
        user=first.user,
        evidence=list(dict.fromkeys(evidence)),
        difference=sql_difference(*map(sql.__getitem__, pair)) if len(sql) == 2 else [],
        explains=sorted({event.node for event in symptoms}),
    )


def _to_rerun(upstream: Upstream, cause: Suspect) -> list[Node]:
    """A table has more below it than any that it feeds, so that gives the order."""
    tables = sorted(upstream.below(cause.node), key=lambda node: (-len(upstream.below(node)), node.number))
    if cause.kind in ("non_production", "dropped", "column") and cause.node not in upstream.troubled:
        tables.remove(cause.node)
    return [node for node in tables if node.is_dataset and not node.passes_through and _is_loaded(node, upstream)]


def _is_loaded(node: Node, upstream: Upstream) -> bool:
    if node.is_view and not (node.table and node.table.kind == "materialized_view"):
        return False
    has_sources = any(not edge.joins_siblings for each in node.siblings for edge in each.incoming)
    return has_sources or any(load.recurs for load in current_loads(node, upstream.graph.now))


def _unseen(upstream: Upstream, since: int, end: int) -> Iterator[str]:
    now = upstream.graph.now
    logs = {node.log.namespace.key: node.log for node in upstream.columns if node.log and node.log.periods}
    if not logs:
        yield "No log covers these tables, so only DataHub's quality checks and environments were looked at."
    for log in logs.values():
        if now - (last := log.periods[-1][1]) > DAY:
            yield f"The log of {log.namespace.platform} ends at {iso(last)}. Nothing after that is seen."
        yield from (f"The log has a hole: {hole}." for hole in log.holes(since, min(end, last))[-3:])
    if blind := sorted(node.name for node in upstream.columns if node.blind_spot and node.table and node.table.writes):
        yield f"No log shows where all the rows of these come from: {listing(blind)}."
