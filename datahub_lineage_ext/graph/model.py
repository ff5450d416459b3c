"""The graph's node, table edge and column edge. Edges point the way data flows."""

from collections.abc import Sequence
from sys import intern
from typing import Any, Literal, NamedTuple

import msgspec

from datahub_lineage_ext.catalog.graph_model import CatalogColumn, CatalogEdge, Entity
from datahub_lineage_ext.catalog.urns import entity_type, parse_dataset
from datahub_lineage_ext.caveats import BEFORE_LOG, Caveat, Caveats
from datahub_lineage_ext.evidence.model import LogCoverage, ObservedEdge, ObservedTable
from datahub_lineage_ext.names import unsharded

# live: DataHub or a log has it. ghost: neither has. removed: soft-deleted in DataHub. dropped: gone from the warehouse.
State = Literal["live", "ghost", "removed", "dropped"]
# The rule that proves an edge false, or a person's rejection of an edge that we had published.
Stale = Literal["stale.dropped", "stale.superseded", "stale.column", "rejected"]
PROVEN_STALE = ("stale.dropped", "stale.superseded", "stale.column")
_ONLY_BEFORE_LOG: Caveats = (BEFORE_LOG,)


class Node:
    """One URN, with what the catalog and the logs say of it. Nodes sort by URN."""

    # A walk over a large graph mostly waits for memory, and slots save it one step for each node.
    __slots__ = (
        *("urn", "entity", "table", "is_dataset", "type", "name", "platform", "env", "instance", "table_name"),
        *("is_dbt", "number", "incoming", "outgoing", "logged", "log", "siblings", "tables", "asset", "kind"),
        *("owners", "state", "is_view", "passes_through", "of_application", "gone", "seems_gone", "caveats"),
    )

    def __init__(self, urn: str, entity: Entity | None = None, table: ObservedTable | None = None) -> None:
        self.urn, self.entity, self.table = urn, entity, table
        known = (key := parse_dataset(urn)) or entity
        self.is_dataset = key is not None
        # DataHub's entity type.
        self.type = intern(entity.type if entity else entity_type(urn))
        self.name = entity.name if entity else key.name if key else urn
        self.platform = intern(known.platform) if known else ""
        self.env = intern(known.env or "") if known else ""
        # For a dataset, both in lower case: db.schema.table, and the platform instance that stands before it.
        parts = key.name.lower().split(".") if key else []
        table_name, self.instance = ".".join(parts[-3:]), ".".join(parts[:-3])
        self.table_name = self.name if table_name == self.name else table_name  # One string in memory, if equal.
        self.is_dbt = self.is_dataset and self.platform == "dbt"

        # Set by `join.py`. `number` is its position among the graph's nodes.
        self.number = 0
        self.incoming: list[Edge] = []
        self.outgoing: list[Edge] = []
        # The log's edges into it, by upstream, and the log that would show a write to it.
        self.logged: dict[Node, ObservedEdge] = {}
        self.log: LogCoverage | None = None

        # Set by `nodes.py`, which defines each. `siblings` includes the node itself.
        self.siblings: tuple[Node, ...] = (self,)
        # The siblings under which a log may know it, and the one that stands for them all in a list or a diagram.
        self.tables: tuple[Node, ...] = self.siblings
        self.asset = self
        self.kind = ""
        self.owners: tuple[str, ...] = ()
        self.state: State = "live"
        self.is_view = self.passes_through = self.of_application = False

        # Set by `completeness.py`. `gone`: it is proven dropped or deleted. `caveats` say why it may have sources that
        # the graph lacks or, if it `seems_gone`, why it may have come back.
        self.gone = self.seems_gone = False
        self.caveats = _ONLY_BEFORE_LOG

    def __lt__(self, other: "Node") -> bool:
        return self.number < other.number

    def __repr__(self) -> str:
        return f"Node({self.urn!r})"

    @property
    def unsharded_name(self) -> str:
        """`table_name` without the date or wildcard that producers give a sharded table."""
        return unsharded(self.table_name, self.platform)

    @property
    def blind_spot(self) -> Caveat | None:
        """Why it has, or may have, rows whose source no log shows."""
        return next((caveat for caveat in self.caveats if caveat.is_blind_spot), None)

    def stated_upstreams(self) -> list["Node"]:
        return [edge.upstream for edge in self.incoming if edge.is_stated]

    def stated_downstreams(self) -> list["Node"]:
        return [edge.downstream for edge in self.outgoing if edge.is_stated]

    def dbt_property(self, name: str) -> str | None:
        return self.entity.properties.get(name) if self.entity and self.entity.properties else None

    def to_dict(self) -> dict[str, Any]:
        """Its public fields, as every command's JSON has them."""
        return {
            "urn": self.urn,
            "type": self.type,
            "kind": self.kind,
            "name": self.name,
            "platform": self.platform,
            "owners": self.owners,
            "state": self.state,
        }


class Unproven(NamedTuple):
    """The rule that would prove an edge stale, but for a caveat of the table that the rule goes by."""

    rule: Stale
    table: Node
    caveat: Caveat

    def __str__(self) -> str:
        return f"The evidence on {self.table.name} is incomplete. {self.caveat}"


class Edge(msgspec.Struct, eq=False):
    """All that is known of one pair of nodes, from DataHub, the logs and dbt's manifests."""

    upstream: Node
    downstream: Node
    # DataHub's table-level entry, and its column entries. Either can exist without the other.
    stored: CatalogEdge | None = None
    stored_columns: Sequence[CatalogColumn] = ()
    observed: ObservedEdge | None = None
    # A dbt manifest declares it.
    declared: bool = False
    # Our score. An edge that another producer states counts as certain.
    confidence: float = 1.0
    # Set by `staleness.py`. `superseded_at` is the time of the rebuild that left the upstream out.
    stale: Stale | None = None
    superseded_at: int = 0
    # Set by `retractions.py`: it is ours, no longer holds, and ingestion will take it out of DataHub.
    retracting: bool = False
    unproven: Unproven | None = None
    # Its position among the graph's edges.
    number: int = 0

    @property
    def pair(self) -> tuple[str, str]:
        return self.upstream.urn, self.downstream.urn

    @property
    def ends(self) -> tuple[Node, ...]:
        return (self.upstream,) if self.upstream is self.downstream else (self.upstream, self.downstream)

    @property
    def is_stated(self) -> bool:
        """Whether DataHub or a manifest has it at table level."""
        return self.stored is not None or self.declared

    @property
    def supplied_by(self) -> str | None:
        """Who supplied it, if no log shows it."""
        return self.observed.supplied_by if self.observed else None

    @property
    def in_log(self) -> bool:
        return self.observed is not None and not self.observed.supplied

    @property
    def joins_siblings(self) -> bool:
        return self.upstream in self.downstream.siblings


class ColumnEdge(msgspec.Struct, gc=False):
    """Part of an Edge. Columns are plain paths, such as `address.city`."""

    upstream: str
    # None where a join, filter or grouping needs the upstream column.
    downstream: str | None
    confidence: float
    # Whether the log shows it; else only the catalog does.
    observed: bool = False
    stale: Stale | None = None
    # Its record's fields have column edges of their own, which say more.
    by_field: bool = False
    # False for a count, and for a column that got no rows this way or was overwritten since.
    carries_data: bool = True
    # Why the log's has its confidence.
    reasons: tuple[str, ...] = ()
