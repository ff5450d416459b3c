"""Column edges that map a column which no longer exists."""

from collections.abc import Iterator

from datahub_lineage_ext.audit.rule import Audit, Violation, cause_key
from datahub_lineage_ext.audit.rules import stale_dropped
from datahub_lineage_ext.catalog.urns import simple_path
from datahub_lineage_ext.graph.model import Unproven
from datahub_lineage_ext.graph.schemas import current_schema
from datahub_lineage_ext.ledger.records.audit import Finding
from datahub_lineage_ext.times import iso
from datahub_lineage_ext.wording import listing

NAME = "stale.column"
SEVERITY = "error"
TITLE = "Column is gone"
TAG = stale_dropped.TAG
FIX = "Correct the statement that uses the column, or run the edge's producer again."
PRECEDENCE = 4


def check(audit: Audit) -> Iterator[Violation]:
    for ends, mapped in audit.graph.columns.lost().items():
        retracting = audit.graph.retracting_columns.get((ends[0].urn, ends[1].urn), ())
        lost = [each for each in mapped if each.mapping not in retracting]
        # A missing end has a finding of its own, on this edge or on those of the job that holds the entries.
        if lost and all(node.entity and not node.gone for node in ends):
            schemas = {f"{each.node.name}.{simple_path(each.field)}": each.schema for each in lost}
            evidence = [
                f"{name} is not among the columns that {'the warehouse' if schema.from_log else 'DataHub'} shows"
                f"{f' as of {iso(schema.at)}' if schema.at else ''}."
                for name, schema in sorted(schemas.items())
            ]
            summary = f"The edge maps {listing(sorted(schemas))}, which no longer exist{'s' * (len(schemas) == 1)}."
            columns = tuple(sorted({each.mapping for each in lost}))
            yield Violation(*ends, summary, evidence, columns=columns, culprit=min(each.node for each in lost))


def why_unchecked(audit: Audit, finding: Finding) -> str | None:
    graph, pair = audit.graph, (finding.upstream, finding.downstream)
    entries = graph.catalog.column_edges.get(pair, ())
    if any((entry.upstream_field, entry.downstream_field) in finding.columns for entry in entries):
        for lost in graph.columns.lost_on(pair):
            if lost.caveats:
                return str(Unproven("stale.column", lost.node, lost.caveats[0]))
        for node in map(audit.node, pair):
            if cause_key(NAME, node) == finding.cause and not current_schema(node, graph.now):
                return f"Neither the log nor DataHub shows the columns of {node.name} any more."
    return None
