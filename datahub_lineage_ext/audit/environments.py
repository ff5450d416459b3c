"""Which environment each node is in, and between which environments data may flow."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from datahub_lineage_ext.audit.policy import Environments
from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.graph.sources import tables_behind

_DBT_TARGETS = {
    **dict.fromkeys(("dev", "development", "local"), "DEV"),
    **dict.fromkeys(("ci", "test"), "TEST"),
    **dict.fromkeys(("stg", "staging"), "STG"),
    **{name: name.upper() for name in ("qa", "uat", "sandbox")},
}
BY_DEFAULT = "default"


class Placement(NamedTuple):
    environment: str
    # What says so.
    basis: str


class Placements:
    def __init__(
        self, graph: LineageGraph, policy: Environments, current: Namespace | None, nodes: Iterable[Node]
    ) -> None:
        """Of these nodes. The `environments` of the `current` recipe replace those that the ledger has for it."""
        self._graph, self._policy = graph, policy
        self._production = frozenset(policy.production)
        self._assigned = _compile(policy.assign)
        namespaces = (*(log.namespace for log in graph.evidence.logs.values()), *filter(None, [current]))
        self._recipes = {each.key: (each, _compile(each.environments)) for each in namespaces}
        # Many projects run everything under one target still called `dev`, so the usual names count only beside others.
        usual = _DBT_TARGETS if graph.dbt_targets - _DBT_TARGETS.keys() else {}
        self._targets = usual | {target.lower(): env for target, env in policy.dbt_targets.items()}
        self.of = {node: self._place_dbt_node(node) if node.is_dbt else self.place(node) for node in nodes}
        self.production = {node for node, placed in self.of.items() if placed.environment in self._production}
        names = {placed.environment for placed in self.of.values()}
        self._barred = {(one, other) for one in names for other in names if not self.may_flow(one, other)}

    @property
    def restricted(self) -> list[Node]:
        """The nodes whose data may not flow everywhere."""
        environments = {upstream for upstream, _ in self._barred}
        return [node for node, placed in self.of.items() if placed.environment in environments]

    def bars(self, upstream: Node, downstream: Node) -> bool:
        return (self.of[upstream].environment, self.of[downstream].environment) in self._barred

    def may_flow(self, upstream: str, downstream: str) -> bool:
        # In the policy, any name of production stands for all of them.
        sources, targets = (self._production if env in self._production else {env} for env in (upstream, downstream))
        allowed, forbidden = (
            any(target in targets for source in sources for target in flows.get(source, ()))
            for flows in (self._policy.allow, self._policy.forbid)
        )
        return allowed or (not forbidden and (upstream in self._production or downstream not in self._production))

    def place(self, node: Node) -> Placement:
        table, env = node.table, node.env.upper()
        if self._assigned and (assigned := _first_match(self._assigned, node.urn, node.name)):
            return Placement(assigned, "the policy")
        if not node.is_dataset:
            return Placement(env, "DataHub") if env else Placement("PROD", BY_DEFAULT)
        for namespace, patterns in self._recipes.values():
            if patterns and (name := self._name_in(node, namespace)) and (classified := _first_match(patterns, name)):
                return Placement(classified, "the recipe's `environments`")
        if table and env in self._production and table.dbt_target.lower() in self._targets:
            return Placement(self._targets[table.dbt_target.lower()], f"the dbt target `{table.dbt_target}`")
        return Placement(env, "its URN")

    def _name_in(self, node: Node, namespace: Namespace) -> str | None:
        """The name that this recipe's patterns are matched against, if they apply to the dataset."""
        if node.table and node.table.namespace == namespace.key and not node.table.name.is_external:
            return str(node.table.name)
        is_there = self._graph.lies_in(node, namespace) or (node.is_dbt and len(node.siblings) == 1)
        return node.table_name if is_there and (node.env == namespace.env or node.env in self._production) else None

    def _place_dbt_node(self, node: Node) -> Placement:
        """A dbt node is where its table is, and an ephemeral model where all its readers are."""
        own, placed = self.place(node), [self.place(table) for table in tables_behind(node, Node.stated_downstreams)]
        agree = len({each.environment for each in placed}) == 1
        return min(placed) if agree and own.basis == "its URN" and own.environment in self._production else own


def _compile(patterns: Mapping[str, list[str]]) -> list[tuple[str, re.Pattern[str]]]:
    return [(env.upper(), re.compile(text, re.IGNORECASE)) for env, texts in patterns.items() for text in texts]


def _first_match(patterns: list[tuple[str, re.Pattern[str]]], *names: str) -> str | None:
    return next((env for env, pattern in patterns for name in names if pattern.match(name)), None)
