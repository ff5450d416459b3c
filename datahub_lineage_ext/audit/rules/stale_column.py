"""Column edges that map a column which no longer exists."""

from collections.abc import Iterator

from datahub_lineage_ext.audit.rule import Audit, Violation
from datahub_lineage_ext.audit.rules import stale_dropped
from datahub_lineage_ext.catalog.urns import simple_path
from datahub_lineage_ext.times import iso
from datahub_lineage_ext.wording import listing

NAME = "stale.column"
SEVERITY = "error"
TITLE = "Column is gone"
TAG = stale_dropped.TAG
FIX = "Correct the statement that uses the column, or run the edge's producer again."
PRECEDENCE = 4


def check(audit: Audit) -> Iterator[Violation]:
    for ends, lost in audit.graph.columns.lost().items():
        # A missing end has a finding of its own, on this edge or on those of the job that holds the entries.
        if all(node.entity and not node.gone for node in ends):
            schemas = {f"{each.node.name}.{simple_path(each.field)}": each.schema for each in lost}
            evidence = [
                f"{name} is not among the columns that {'the warehouse' if schema.from_log else 'DataHub'} shows"
                f"{f' as of {iso(schema.at)}' if schema.at else ''}."
                for name, schema in sorted(schemas.items())
            ]
            summary = f"The edge maps {listing(sorted(schemas))}, which no longer exist{'s' * (len(schemas) == 1)}."
            yield Violation(*ends, summary, evidence, columns=tuple(sorted({each.mapping for each in lost})))
