"""Lineage as it is read from DataHub, whoever wrote it: one of the inputs that `graph` joins."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec


class Entity(msgspec.Struct, kw_only=True, array_like=True, gc=False):
    """Something that DataHub has ingested."""

    urn: str
    # dataset, dataJob, chart, dashboard, mlFeature, mlPrimaryKey, mlModel or mlModelGroup.
    type: str
    # For a dataset, the name in its URN; else its title, or the id in its URN.
    name: str
    platform: str = ""
    # From its URN, its own aspects or its containers; None where nothing says.
    env: str | None = None
    removed: bool = False
    # When it was soft-deleted, if that is known.
    removed_at: int | None = None
    is_view: bool = False
    # A view that stores its rows.
    materialized: bool = False
    owners: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    # The URNs of its tags and glossary terms.
    labels: tuple[str, ...] = ()
    siblings: tuple[str, ...] = ()
    # Field paths as stored; None without a schema.
    columns: tuple[str, ...] | None = None
    # When the schema was last ingested, if that is known.
    columns_at: int | None = None
    # Field path to the URNs of its tags and glossary terms, edits in the UI included.
    column_labels: dict[str, tuple[str, ...]] | None = None
    # For a chart or dashboard, the (dataset URN, field path) pairs of its `inputFields`.
    input_fields: tuple[tuple[str, str], ...] = ()
    # For a chart or dashboard: the id by which its tool's queries name it, where its URN has another.
    tool_id: str | None = None
    # The custom properties of a dbt node, such as `materialization` and `dbt_unique_id`.
    properties: dict[str, str] | None = None


class CatalogColumn(msgspec.Struct, frozen=True, array_like=True, gc=False):
    upstream: str
    upstream_field: str
    downstream: str
    downstream_field: str
    confidence: float = 1.0
    # The entity whose aspect stores it: the downstream dataset, or a job.
    holder: str = ""
    ours: bool = False

    @property
    def job(self) -> str:
        return "" if self.holder == self.downstream else self.holder


class CatalogEdge(msgspec.Struct, frozen=True, kw_only=True, array_like=True, gc=False):
    type: str = ""
    # A person drew it in the UI.
    manual: bool = False
    # It carries our mark; only then is there a confidence.
    ours: bool = False
    confidence: float | None = None


class Domain(msgspec.Struct, frozen=True):
    name: str
    # Its own URN, and then those of the domains that it lies in.
    path: tuple[str, ...]


@dataclass
class CatalogGraph:
    entities: dict[str, Entity] = field(default_factory=dict)
    # By (upstream, downstream).
    edges: dict[tuple[str, str], CatalogEdge] = field(default_factory=dict)
    # By (upstream dataset, downstream dataset). A pair may have column edges and no CatalogEdge.
    column_edges: dict[tuple[str, str], list[CatalogColumn]] = field(default_factory=dict)
    # By URN, those that the entities are in.
    domains: dict[str, Domain] = field(default_factory=dict)
    # The datasets with a data contract in force. They are read only for the rule that needs them.
    contracted: set[str] = field(default_factory=set)

    def datasets(self) -> Iterator[tuple[str, bool]]:
        """Each one's URN, and whether it is soft-deleted."""
        return ((urn, entity.removed) for urn, entity in self.entities.items() if entity.type == "dataset")
