"""One reconciliation of the catalog with the evidence. It reads nothing and writes nothing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain, product

from datahub_lineage_ext.audit.columns import column_faults
from datahub_lineage_ext.audit.drift import declarations, drift_faults
from datahub_lineage_ext.audit.environments import Placements, mixing_faults
from datahub_lineage_ext.audit.estate import Estate, Pair
from datahub_lineage_ext.audit.fault import Fault
from datahub_lineage_ext.audit.findings import describe, is_consumer, listed_cones, with_life
from datahub_lineage_ext.audit.freshness import Verdict, Verifier
from datahub_lineage_ext.audit.ghosts import ghost_faults
from datahub_lineage_ext.audit.hygiene import adhoc_tables, cycle_faults, unread_faults
from datahub_lineage_ext.audit.metrics import measure
from datahub_lineage_ext.audit.policy import Policy
from datahub_lineage_ext.audit.reach import Reach
from datahub_lineage_ext.audit.staleness import stale_faults
from datahub_lineage_ext.catalog.graph_model import CatalogGraph
from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.catalog.urns import entity_type
from datahub_lineage_ext.evidence.model import Evidence, LogCoverage, ObservedTable
from datahub_lineage_ext.ledger.records.audit import (
    AdhocTable,
    AuditedEdge,
    AuditedNode,
    AuditRun,
    Finding,
    LogStatus,
    Reconciliation,
)
from datahub_lineage_ext.times import DAY


def reconcile(
    graph: CatalogGraph,
    evidence: Evidence,
    policy: Policy,
    previous: Iterable[Finding],
    now: int,
    namespace: Namespace | None = None,
) -> Reconciliation:
    """`namespace` is the current recipe's, whose `environments` replace those that the ledger has for it."""
    estate = Estate(graph, evidence, now)
    namespaces = {key: log.namespace for key, log in evidence.logs.items()} | (
        {namespace.key: namespace} if namespace else {}
    )
    placements = Placements(estate, policy.environments, list(namespaces.values()))
    declared = declarations(estate)
    adhoc = adhoc_tables(estate, declared)
    stale = stale_faults(estate)
    verdicts = _verdicts(estate, stale, policy)
    broken = _first_that_applies(estate, stale, verdicts, policy)
    superseded = {pair for pair, fault in stale.items() if fault.rule == "stale.superseded"}
    reach = Reach(estate, [pair for pair in chain(graph.edges, estate.unpublished) if pair not in superseded])
    faults = [
        *broken.values(),
        *mixing_faults(estate, placements, broken | {pair: stale[pair] for pair in superseded}),
        *drift_faults(estate, declared),
        *cycle_faults(estate, reach.loops()),
        *unread_faults(estate, adhoc, policy.unread_days),
    ]
    current = describe(faults, estate, reach, placements.production, policy)
    findings = with_life(current, previous, now)
    nodes = [_node(estate, placements, urn) for urn in estate.urns]
    edges = _edges(estate, verdicts, current)
    adhoc_edges = sum(1 for _, verdict in verdicts if verdict.observed and verdict.observed.origins[-1] == "adhoc")
    run = AuditRun(
        time=now,
        metrics=measure(nodes, edges, findings, adhoc_edges=adhoc_edges, review_backlog=len(evidence.reviews)),
        logs=tuple(_log_status(log, policy, now) for _, log in sorted(evidence.logs.items())),
        window_days=policy.window_days,
        target_share=policy.min_verified_share,
        datahub_url=policy.datahub_url,
    )
    tables = _with_dependents(adhoc, estate, reach, placements.production, declared)
    return Reconciliation(run=run, findings=findings, nodes=nodes, edges=edges, adhoc_tables=tables)


def _verdicts(estate: Estate, stale: Mapping[Pair, Fault], policy: Policy) -> list[tuple[Pair, Verdict]]:
    """For each of the catalog's edges. One that is proven stale counts as overdue, however lately it was seen."""
    verifier = Verifier(estate, policy.window_days * DAY)
    verdicts = []
    # Numbers sort much faster than URNs, which share a long start.
    rank, count = {urn: number for number, urn in enumerate(estate.urns)}, len(estate.urns)
    pairs = filter(estate.is_catalogued, estate.graph.edges)
    for pair in sorted(pairs, key=lambda pair: rank[pair[1]] * count + rank[pair[0]]):
        verdict = verifier.verdict(pair)
        verdicts.append((pair, verdict._replace(freshness="overdue") if pair in stale else verdict))
    return verdicts


def _first_that_applies(
    estate: Estate, stale: Mapping[Pair, Fault], verdicts: Sequence[tuple[Pair, Verdict]], policy: Policy
) -> dict[Pair, Fault]:
    # A job's column entries may join two tables that have no edge of their own. A missing end is on the job's edges.
    absent = estate.gone | estate.ghosts
    columns = (fault for fault in column_faults(estate) if absent.isdisjoint((fault.upstream, fault.downstream)))
    silent = (verdict.silent for _, verdict in verdicts if verdict.silent)
    first: dict[Pair, Fault] = {}
    for fault in chain(ghost_faults(estate).values(), stale.values(), columns, silent):
        if policy.severity(fault.rule):
            first.setdefault((fault.upstream, fault.downstream), fault)
    return first


def _node(estate: Estate, placements: Placements, urn: str) -> AuditedNode:
    entity, address = estate.graph.entities.get(urn), estate.addresses.get(urn)
    node = AuditedNode(
        urn=urn,
        type=entity.type if entity else entity_type(urn),
        name=estate.name(urn),
        platform=entity.platform if entity else address.platform if address else "",
        environment=placements.of[urn].environment,
        production=urn in placements.production,
        owners=estate.owners(urn),
    )
    if urn in estate.dropped:
        node.state = "dropped"
    elif urn in estate.removed:
        node.state = "removed"
    elif urn in estate.ghosts:
        node.state = "ghost"
    return node


def _edges(estate: Estate, verdicts: Sequence[tuple[Pair, Verdict]], findings: Iterable[Finding]) -> list[AuditedEdge]:
    positions = {urn: position for position, urn in enumerate(estate.urns)}
    rules: dict[tuple[str, ...], tuple[str, ...]] = defaultdict(tuple)
    for finding in findings:
        # Drift and mixing are reported once for all the edges between two sets of siblings.
        shared = finding.rule.startswith(("drift.", "env."))
        ends = (estate.group(urn) if shared else (urn,) for urn in (finding.upstream, finding.downstream))
        for pair in product(*ends):
            rules[pair] += (finding.rule,)
    edges = []
    for pair, verdict in verdicts:
        edge = estate.graph.edges[pair]
        edges.append(
            AuditedEdge(
                upstream=positions[pair[0]],
                downstream=positions[pair[1]],
                freshness=verdict.freshness,
                last_verified=verdict.last_verified,
                confidence=verdict.observed.confidence if verdict.observed else edge.confidence,
                source="manual" if edge.manual else "ours" if edge.ours else "other",
                rules=rules.get(pair, ()),
            )
        )
    return edges


def _log_status(log: LogCoverage, policy: Policy, now: int) -> LogStatus:
    periods = [period for period in log.periods if period[0] <= now]
    covered_to = min(now, periods[-1][1]) if periods else None
    return LogStatus(
        namespace=log.namespace.key,
        platform=log.namespace.platform,
        covered_from=periods[0][0] if periods else None,
        covered_to=covered_to,
        last_run=log.last_run,
        out_of_date=covered_to is None or now - covered_to > policy.max_log_age_days * DAY,
    )


def _with_dependents(
    tables: Sequence[ObservedTable], estate: Estate, reach: Reach, production: Set[str], declared: Iterable[str]
) -> list[AdhocTable]:
    """Those with the most dependents first."""
    built_by_dbt = (urn for urn, table in estate.evidence.tables.items() if table.origin == "dbt")
    dependents = {*filter(is_consumer, production), *declared, *built_by_dbt}.intersection(production) - estate.gone
    cones = listed_cones(reach, {table.urn for table in tables}, dependents)
    return [
        AdhocTable(
            urn=table.urn,
            creator=table.creator,
            created_at=table.created_at,
            last_written=table.last_written,
            last_read=table.last_read,
            dependents=cones[table.urn].listed,
            reach=cones[table.urn].size,
        )
        for table in sorted(tables, key=lambda table: -cones[table.urn].size)
    ]
