"""Edges on which data crosses into an environment that it should not reach, for as long as that data stays."""

from collections.abc import Iterator, Set

from datahub_lineage_ext.audit.environments import BY_DEFAULT
from datahub_lineage_ext.audit.rule import Audit, Violation, last_statement, why_forgotten
from datahub_lineage_ext.graph.model import Edge, Node
from datahub_lineage_ext.graph.sources import LoggedSources, tables_behind
from datahub_lineage_ext.traversal import walk

NAME = "env.mixing"
SEVERITY = "error"
TITLE = "Non-production feeds production"
TAG = ("lineage-env-mixing", "Data reaches it from an environment that should not feed it.")
FIX = "Build it from a source in its own environment, or allow this flow in the policy."
COVERS_SIBLINGS = True
SPREADS = True
WHY_UNCHECKED = why_forgotten

# These store nothing, and are often stamped PROD by a default or not at all.
_STORE_NOTHING = ("dataJob", "dataProcessInstance", "mlFeature", "mlPrimaryKey")


def check(audit: Audit) -> Iterator[Violation]:
    """One for each crossing. Where a table that is gone and an edge show the same one, the open finding stays."""
    earlier = {(each.upstream, each.downstream) for each in audit.earlier if each.rule == NAME}
    crossings = dict.fromkeys(_crossings(audit))
    shown = {(edge.upstream.asset, edge.downstream.asset) for edge in crossings}
    replaced: set[Edge] = set()
    for source, node in _gone_sources(audit, earlier):
        same = [edge for edge in node.incoming if edge in crossings and _stands_for(edge, source)]
        if (source.asset, node.asset) not in shown and (not same or (source.urn, node.urn) in earlier):
            replaced.update(edge for edge in same if edge.pair not in earlier)
            stays = f"{source.name} is gone or renamed, but {node.name} has not been rebuilt without its data."
            yield _violation(audit, source, node, [stays])
    for edge in (edge for edge in crossings if edge not in replaced):
        yield _violation(audit, edge.upstream, edge.downstream, last_statement(edge.upstream, edge.downstream))


def _violation(audit: Audit, upstream: Node, downstream: Node, more: list[str]) -> Violation:
    source, target = (audit.placements.of.get(node) or audit.placements.place(node) for node in (upstream, downstream))
    summary = f"{source.environment} data from {upstream.name} flows into {target.environment} at {downstream.name}."
    evidence = ["{} is {}, by {}.".format(upstream.name, *source), "{} is {}, by {}.".format(downstream.name, *target)]
    fix = f"Build {downstream.name} from a {target.environment} source, or allow this flow in the policy."
    return Violation(upstream, downstream, summary, evidence + more, fix, culprit=upstream)


def _crossings(audit: Audit) -> Iterator[Edge]:
    """One edge for each, though a dbt node's edge and its table's may both show it."""
    graph, placements = audit.graph, audit.placements
    leaving = (edge for node in placements.restricted for edge in node.outgoing)
    barred = (edge for edge in leaving if placements.bars(edge.upstream, edge.downstream))
    crossings = [edge for edge in barred if graph.carries_data(edge) and _reaches_storage(audit, edge)]
    reported: set[tuple[Node, Node]] = set()
    for edge in sorted(crossings, key=lambda edge: (not edge.stored, sum(n.is_dbt for n in edge.ends), edge.pair)):
        upstream, downstream = edge.upstream, edge.downstream
        if (upstream.asset, downstream.asset) in reported or _is_rebuilt_without(audit, upstream, downstream):
            continue
        beyond = tables_behind(downstream, Node.stated_downstreams) if downstream.is_dbt else ()
        reported.update((upstream.asset, target.asset) for target in (downstream, *beyond))
        yield edge


def _gone_sources(audit: Audit, earlier: Set[tuple[str, str]]) -> Iterator[tuple[Node, Node]]:
    """Each table that is gone, with a table that should not hold its data and still does."""
    now, placements = audit.graph.now, audit.placements
    tables = (node.table for node in audit.graph.nodes.values() if node.table)
    pairs = {(urn, table.urn) for table in tables for urn, read_at in table.gone_sources.items() if read_at <= now}
    # Another producer's edge may have been the only sign, and goes soon after its table does.
    for source, node in (map(audit.node, pair) for pair in earlier):
        if _is_gone(source) and node.log and not _is_rebuilt_without(audit, source, node):
            pairs.add((source.urn, node.urn))
    for source, node in (map(audit.node, pair) for pair in sorted(pairs)):
        rejected = node.table and source.urn in node.table.rejected_upstreams
        if node.state == "live" and not (node.is_view or rejected) and node in placements.of:
            placed = placements.of.get(source) or placements.place(source)
            if not placements.may_flow(placed.environment, placements.of[node].environment):
                yield source, node


def _is_gone(node: Node) -> bool:
    return node.state in ("dropped", "removed")


def _is_rebuilt_without(audit: Audit, source: Node, node: Node) -> bool:
    """For a source that is gone. Its edge is then stale whether or not the data is still there."""
    for built, table in ((each, each.table) for each in node.tables if each.table and _is_gone(source)):
        if table.rebuilt_at is None or table.rebuilt_at > audit.graph.now or source.urn in table.gone_sources:
            continue
        if source.table and source.table.dropped_at is not None and source.table.dropped_at < table.rebuilt_at:
            return True
        was_seen = not table.caveats or source.urn in table.former_upstreams
        return was_seen and not LoggedSources(built, audit.graph.nodes).may_include(source)
    return False


def _stands_for(edge: Edge, gone: Node) -> bool:
    """Whether the edge bridges that table, or comes from it under a new name."""
    renamed = gone.table is not None and gone.table.renamed_to == edge.upstream.urn
    return renamed or (edge.observed is not None and gone.table_name in map(str.lower, edge.observed.via))


def _reaches_storage(audit: Audit, edge: Edge) -> bool:
    """Whether data really moves along it, and is then kept where it should not be."""
    upstream, downstream, placements = edge.upstream, edge.downstream, audit.placements
    if downstream.gone:
        return False
    # A misspelt env in a URN moves no data.
    if edge.stored and not edge.observed and (meant := audit.graph.names.probably_meant(upstream)):
        return placements.bars(meant, downstream)
    if downstream.type not in _STORE_NOTHING:
        return True
    if outputs := [node for node in walk([downstream], _next_outputs) if node.type not in _STORE_NOTHING]:
        return any(placements.bars(upstream, node) for node in outputs)
    return placements.of[downstream].basis != BY_DEFAULT


def _next_outputs(node: Node) -> list[Node]:
    """Where a job or feature stores its data: in its own outputs, or else by way of the jobs after it."""
    below = [each for each in node.stated_downstreams() if not each.gone] if node.type in _STORE_NOTHING else []
    return [each for each in below if each.type not in _STORE_NOTHING] or below
