"""Which of a fresh reconciliation's stale edges may go. Making the plan writes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import msgspec

from datahub_lineage_ext.audit.estate import Estate
from datahub_lineage_ext.audit.policy import Policy
from datahub_lineage_ext.catalog import marks
from datahub_lineage_ext.catalog.graph import EDGE_FIELDS
from datahub_lineage_ext.catalog.records import Catalog, Json
from datahub_lineage_ext.ledger.bulk import batches
from datahub_lineage_ext.ledger.records.audit import Finding, LogStatus, Reconciliation
from datahub_lineage_ext.prune.aspects import AspectKey, Pair, Selection, cut_out, links
from datahub_lineage_ext.prune.stores import read_places
from datahub_lineage_ext.publish.holds import Hold
from datahub_lineage_ext.times import DAY, iso

_PROVEN = ("stale.dropped", "stale.superseded", "stale.column")
_ASPECTS = list(EDGE_FIELDS)


class StaleEdge(msgspec.Struct, kw_only=True):
    # The finding's.
    id: str
    rule: str
    upstream: str
    downstream: str
    summary: str
    # For stale.column: the (upstream field, downstream field) pairs that go, while the edge itself stays.
    columns: tuple[Pair, ...] = ()
    column_edges: int = 0
    # Why it is not removed.
    reason: str | None = None

    @property
    def pair(self) -> Pair:
        return self.upstream, self.downstream


@dataclass
class PrunePlan:
    graph_edges: int
    removals: dict[Pair, StaleEdge] = field(default_factory=dict)
    kept: list[StaleEdge] = field(default_factory=list)
    # The aspects to rewrite, each with its edges that go and the entries that stored them when the plan was made.
    places: dict[AspectKey, dict[Pair, list[Any]]] = field(default_factory=dict)
    holds: dict[Pair, Hold] = field(default_factory=dict)

    @property
    def share(self) -> float:
        return min(1.0, len(self.removals) / max(1, self.graph_edges))

    def selection(self, pairs: Iterable[Pair]) -> Selection:
        return {pair: frozenset(self.removals[pair].columns) for pair in pairs if pair in self.removals}

    def keep(self, pair: Pair, reason: str) -> None:
        if edge := self.removals.pop(pair, None):
            edge.reason, edge.column_edges = reason, 0
            self.kept.append(edge)


def plan_prune(
    result: Reconciliation, estate: Estate, catalog: Catalog, policy: Policy, earlier: Iterable[Finding] = ()
) -> PrunePlan:
    """What was waived among the `earlier` findings stays too."""
    plan = PrunePlan(len(result.edges))
    _choose(plan, result.findings, {finding.id: finding.waiver for finding in earlier})
    stored = _locate(plan, estate, catalog)
    _spare(plan, estate, {log.namespace: log for log in result.run.logs}, policy)
    _count(plan, stored)
    for pair in plan.removals.keys() & estate.evidence.edges.keys():
        plan.holds[pair] = Hold(*pair, estate.evidence.edges[pair].last_seen, frozenset(plan.removals[pair].columns))
    return plan


def _choose(plan: PrunePlan, findings: Iterable[Finding], waivers: Mapping[str, str | None]) -> None:
    for finding in findings:
        if finding.rule.startswith("stale.") and finding.status != "resolved":
            pair = finding.upstream, finding.downstream
            plan.removals[pair] = _stale_edge(finding)
            if waiver := finding.waiver or waivers.get(finding.id):
                plan.keep(pair, f"It is waived: {waiver}")
            elif finding.rule not in _PROVEN:
                plan.keep(pair, "Silence alone proves nothing.")


def _spare(plan: PrunePlan, estate: Estate, logs: Mapping[str, LogStatus], policy: Policy) -> None:
    for pair, entries in (item for pairs in plan.places.values() for item in pairs.items()):
        records = [entry for entry in entries if isinstance(entry, dict)]
        if any(map(marks.is_manual_edge, records)):
            plan.keep(pair, "A person drew it.")
        elif reason := _doubt(records, _proving_logs(pair, estate, logs), estate.now, policy):
            plan.keep(pair, reason)


def _stale_edge(finding: Finding) -> StaleEdge:
    return StaleEdge(
        id=finding.id,
        rule=finding.rule,
        upstream=finding.upstream,
        downstream=finding.downstream,
        summary=finding.summary,
        columns=finding.columns,
    )


def _locate(plan: PrunePlan, estate: Estate, catalog: Catalog) -> dict[AspectKey, Json]:
    """Either end may store an edge, and a job may store column edges between two tables."""
    by_holder = defaultdict(list)
    for pair in plan.removals:
        for urn in {*pair, *(column.holder for column in estate.graph.column_edges.get(pair, ()))}:
            by_holder[urn].append(pair)
    stored = {}
    for urns in batches(sorted(by_holder)):
        for place, record in read_places(catalog, [AspectKey(urn, name) for urn in urns for name in _ASPECTS]).items():
            value, pairs = record.aspects[place.aspect], by_holder[place.urn]
            linked, cut = links(place, value), cut_out(place, value, plan.selection(pairs))
            if held := {pair: linked.get(pair, []) for pair in pairs if pair in linked or pair in cut.edges}:
                plan.places[place], stored[place] = held, value
    return stored


def _count(plan: PrunePlan, stored: Mapping[AspectKey, Json]) -> None:
    losses: Counter[Pair] = Counter()
    for place, value in stored.items():
        cut = cut_out(place, value, plan.selection(plan.places[place]))
        losses.update(cut.edges)
        plan.places[place] = {pair: plan.places[place][pair] for pair in cut.edges}
    plan.places = {place: pairs for place, pairs in plan.places.items() if pairs}
    for pair, edge in list(plan.removals.items()):
        edge.column_edges = losses[pair]
        if pair not in losses:
            plan.keep(pair, "It has gone already, or is one column entry with mappings that still hold.")


def _proving_logs(pair: Pair, estate: Estate, logs: Mapping[str, LogStatus]) -> Iterator[LogStatus]:
    """None where the proof is a soft deletion. That of a dropped table may be our own, and rest on the log."""
    if not any(urn in estate.removed and urn not in estate.dropped for urn in pair):
        for urn in chain.from_iterable(map(estate.tables, pair)):
            if (table := estate.evidence.tables.get(urn)) and table.namespace in logs:
                yield logs[table.namespace]


def _doubt(entries: list[Json], logs: Iterable[LogStatus], now: int, policy: Policy) -> str | None:
    """The table may have been built again since its log ends. A stamp proves no edge true, but it is a warning."""
    created, written = (
        max(((entry.get(name) or {}).get("time", 0) for entry in entries for name in names), default=0)
        for names in (["created"], ["auditStamp", "lastModified"])
    )
    for log in logs:
        end = log.covered_to or 0
        if created > end:
            return f"It was created after the log of {log.namespace} ends, at {iso(end)}. Ingest the rest first."
        idle = now - (log.last_run or 0) > policy.max_log_age_days * DAY
        if log.out_of_date and (idle or written > end):
            return (
                f"The log of {log.namespace} ends at {iso(end)}. "
                "Ingest the rest, or raise the policy's `max_log_age_days`."
            )
    return None
