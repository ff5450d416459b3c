"""A catalog graph and evidence built by hand, for questions that need no ingestion."""

from itertools import pairwise

from datahub_lineage_ext.catalog.graph_model import CatalogColumn, CatalogEdge, CatalogGraph, Entity
from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.catalog.urns import dataset_urn, entity_type, parse_dataset
from datahub_lineage_ext.evidence.model import Evidence, LogCoverage, ObservedColumn, ObservedEdge, ObservedTable
from datahub_lineage_ext.graph.column_walk import WalkOptions
from datahub_lineage_ext.graph.join import join
from datahub_lineage_ext.impact.answer import find_impact
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.times import DAY

NOW = 20_000 * DAY
NAMESPACE = Namespace(platform="snowflake")

# A name that would break each output format.
ODD = '=1+1 "]-->x <b>@all|`a`\n[l](u)\x07'


def urn(name):
    """`t` is the table db.s.t, `dbt:t` its dbt node, `chart:c` a chart, and so on. A URN stays as it is."""
    if name.startswith("urn:"):
        return name
    kind, _, last = name.rpartition(":")
    if kind in ("", "dbt", "kafka"):
        return dataset_urn(kind or "snowflake", last if "." in last else f"db.s.{last}", "PROD")
    return f"urn:li:{kind}:(tool,{last})"


def _pairs(text):
    return [pair.split(">") for pair in text.split()]


class SmallGraph:
    def __init__(self):
        self.catalog = CatalogGraph()
        self.evidence = Evidence(logs={NAMESPACE.key: LogCoverage(namespace=NAMESPACE, periods=((0, NOW),))})

    def entity(self, name, columns="", owner="", **fields):
        key = parse_dataset(urn(name))
        self.catalog.entities[urn(name)] = Entity(
            urn=urn(name),
            type=entity_type(urn(name)),
            name=key.name if key else name.rpartition(":")[2],
            platform=key.platform if key else "tool",
            columns=tuple(columns.split()) or None,
            owners=tuple(f"urn:li:corpGroup:{each}" for each in owner.split()),
            **fields,
        )

    def edge(self, *chain, columns="", holder=None, **fields):
        """Catalog edges along a chain. `columns` is such as `a>x b>y`, from its first end to its last."""
        for name in chain:
            if urn(name) not in self.catalog.entities:
                self.entity(name)
        ends = [urn(name) for name in chain]
        for pair in pairwise(ends):
            self.catalog.edges[pair] = CatalogEdge(**fields)
        for source, target in _pairs(columns):
            column = CatalogColumn(ends[0], source, ends[-1], target, 1.0, urn(holder or chain[-1]), "ours" in fields)
            self.catalog.column_edges.setdefault((ends[0], ends[-1]), []).append(column)

    def table(self, name, **fields):
        full = TableName(*parse_dataset(urn(name)).name.upper().split("."))
        self.evidence.tables[urn(name)] = ObservedTable(urn=urn(name), name=full, namespace=NAMESPACE.key, **fields)

    def seen(self, upstream, downstream, columns="", uses="", confidence=0.99, **fields):
        """An edge of the ledger."""
        for name in (upstream, downstream):
            if urn(name) not in self.evidence.tables:
                self.table(name)
        self.evidence.edges[urn(upstream), urn(downstream)] = ObservedEdge(
            upstream=urn(upstream),
            downstream=urn(downstream),
            confidence=confidence,
            first_seen=NOW - 9 * DAY,
            last_seen=NOW - 2 * DAY,
            columns=tuple(ObservedColumn(source, target, confidence, (), "") for source, target in _pairs(columns)),
            uses=tuple(uses.split()),
            **fields,
        )

    def joined(self, as_of=None):
        return join(self.catalog, self.evidence, NOW, as_of=as_of)

    def impact(self, name, column=None, as_of=None, **options):
        graph = self.joined(as_of)
        return find_impact(graph, graph.nodes[urn(name)], column, WalkOptions(**options))
