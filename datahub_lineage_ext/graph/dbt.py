"""What dbt declares, in its manifests and through its nodes in the catalog."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from datahub.emitter.mce_builder import make_dashboard_urn, make_user_urn

from datahub_lineage_ext.catalog.graph_model import CatalogGraph, Entity
from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.graph.manifest import BUILT_TYPES, ManifestNode, Owner, read_manifest
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.graph.sources import stated_sources
from datahub_lineage_ext.names import Platform, TableName, fold
from datahub_lineage_ext.traversal import walk

# The id may follow a platform instance.
_EXPOSURE = re.compile(r"urn:li:dashboard:\(dbt,(?:.*?\.)??(exposure\..+)\)")


@dataclass
class Declarations:
    """The manifests' content, by URN."""

    models: set[str] = field(default_factory=set)
    exposures: dict[str, Entity] = field(default_factory=dict)
    # From each table to the models and exposures that read it.
    pairs: list[tuple[str, str]] = field(default_factory=list)


def read_declarations(
    paths: Iterable[str], catalog: CatalogGraph, tables: CatalogTables, platform: Platform
) -> Declarations:
    """An exposure gets the URN that DataHub's dbt source gives it."""

    def urn_of(relation: str) -> str:
        return tables.urn(TableName(*(fold(part, platform) for part in ("", "", *relation.rsplit(".", 2))[-3:])))

    found = Declarations()
    for manifest in map(read_manifest, paths):
        nodes = {**manifest.nodes, **manifest.sources, **manifest.metrics, **manifest.semantic_models}
        readers = [(urn_of(node.relation), node) for node in manifest.nodes.values() if node.relation]
        found.models.update(urn for urn, _ in readers)
        ingested = {match[1]: urn for urn in catalog.entities if (match := _EXPOSURE.fullmatch(urn))}
        for unique_id, exposure in manifest.exposures.items():
            urn = ingested.get(unique_id) or make_dashboard_urn("dbt", unique_id)
            found.exposures.setdefault(urn, _exposure(urn, exposure))
            readers.append((urn, exposure))
        for urn, node in readers:
            found.pairs += [(source, urn) for source in sorted({*map(urn_of, _relations_read(node, nodes))} - {urn})]
    return found


def declared_sources(nodes: dict[str, Node], manifests: Declarations) -> dict[Node, set[Node]]:
    """For each table that dbt builds. A manifest outranks dbt's nodes in the catalog."""
    declared: dict[Node, set[Node]] = {}
    for node in nodes.values():
        if node.is_dbt and node.entity and not node.entity.removed and len(node.siblings) > 1 and _builds_table(node):
            for table in node.tables:
                declared.setdefault(table, set()).update(stated_sources([node]))
    for table in map(nodes.__getitem__, manifests.models):
        declared[table] = {edge.upstream for edge in table.incoming if edge.declared}
    return declared


def _builds_table(node: Node) -> bool:
    """A dbt source only names a table, and declares nothing about it."""
    if node_type := node.dbt_property("node_type"):
        return node_type in BUILT_TYPES
    if any(upstream not in node.siblings for upstream in node.stated_upstreams()):
        return True
    return any(each.table and each.table.origin == "dbt" for each in node.stated_downstreams() if each in node.tables)


def _relations_read(reader: ManifestNode, nodes: dict[str, ManifestNode]) -> list[str]:
    """Steps over ephemeral models and metrics, which have no relation."""

    def beyond(unique_id: str) -> list[str]:
        return nodes[unique_id].depends_on.nodes if unique_id in nodes and not nodes[unique_id].relation else []

    reached = filter(None, map(nodes.get, walk(reader.depends_on.nodes, beyond)))
    return [node.relation for node in reached if node.relation]


def _exposure(urn: str, node: ManifestNode) -> Entity:
    owner = node.owner or Owner()
    names = owner.email if isinstance(owner.email, list) else [owner.email or owner.name or ""]
    return Entity(
        urn=urn,
        type="mlModel" if node.type == "ml" else "dashboard",
        name=node.label or node.name,
        platform="dbt",
        owners=tuple(make_user_urn(name) for name in names if name),
    )
