"""From what a person types to a node or a column of the graph."""

import re
from collections import defaultdict
from functools import cached_property

from datahub_lineage_ext.catalog.urns import simple_path
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.graph.columns import Columns
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.graph.schemas import column_names
from datahub_lineage_ext.wording import closest, did_you_mean

_QUOTES = re.compile('["`]')
_MAX_LISTED = 10


class NameIndex:
    def __init__(self, nodes: dict[str, Node], columns: Columns) -> None:
        self._nodes, self._columns = nodes, columns

    def find(self, text: str) -> Node:
        """A URN, a full name or its last parts, in any case."""
        text = text.strip()
        if text in self._nodes:
            return self._nodes[text]
        is_urn = text.lower().startswith("urn:li:")
        if is_urn:
            matches = [node for urn, node in self._nodes.items() if urn.lower() == text.lower()]
        else:
            matches = self._named(text) or self._named(text := _QUOTES.sub("", text))
        if not matches:
            hint = self._column_hint(text) or self._suggest(text, is_urn)
            raise LineageError(f"Neither the catalog nor the ledger has {text}.{hint}")
        best = _narrow(matches, text)
        if len(best) > 1:
            listed = "".join(f"\n  {node.urn}" for node in best[:_MAX_LISTED])
            raise LineageError(f"{text} could be any of {len(best)} entities. Give a longer name or a URN:{listed}")
        return best[0]

    def column(self, node: Node, text: str) -> str:
        """The column as the graph spells it. Where no schema is known, any name is taken."""
        schema, of = column_names(node), self._columns.of
        read = {column.upstream for each in node.siblings for edge in each.outgoing for column in of(edge)}
        written = {column.downstream for each in node.siblings for edge in each.incoming for column in of(edge)}
        names = [*(schema or ()), *sorted(filter(None, read | written))]
        wanted = simple_path(text.strip())
        for spelling in (wanted.lower(), _QUOTES.sub("", wanted).lower()):
            if match := next((name for name in names if name.lower() == spelling), None):
                return match
        if wanted and schema is None:
            return wanted
        raise LineageError(f"{node.name} has no column {text!r}.{did_you_mean(wanted, names)}")

    def probably_meant(self, misspelt: Node) -> Node | None:
        """For a dataset that DataHub lacks, one that it has and that differs only in case, instance or env."""
        if misspelt.entity or not misspelt.is_dataset:
            return None
        # Where names have two parts, as MySQL's do, an instance takes the place of the database.
        namesakes = self._by_last_part.get(_last_part(misspelt.name), ())
        alike = (
            node
            for node in namesakes
            if node.is_dataset and node.entity and not node.gone and _ending(node) == _ending(misspelt)
            if node.table_name == misspelt.table_name
            or min(each.table_name.count(".") for each in (node, misspelt)) < 2
        )
        return min(alike, key=lambda node: (len(differences(misspelt, node)), misspelt.env != node.env), default=None)

    @cached_property
    def _by_last_part(self) -> dict[str, list[Node]]:
        index = defaultdict(list)
        for node in self._nodes.values():
            index[_last_part(node.name)].append(node)
        return index

    def _named(self, name: str) -> list[Node]:
        """Those whose name is this one or ends with it."""
        ending = f".{name.lower()}"
        return [n for n in self._by_last_part.get(_last_part(name), ()) if f".{n.name.lower()}".endswith(ending)]

    def _column_hint(self, text: str) -> str:
        table, _, column = text.rpartition(".")
        for node in self._named(table):
            if column.lower() in map(str.lower, column_names(node) or ()):
                return f" Did you mean {node.name} --column {column}?"
        return ""

    def _suggest(self, text: str, is_urn: bool) -> str:
        name = text.rstrip(")").split(",")[1] if is_urn and "," in text else text
        nearby = [node for part in closest(_last_part(name), self._by_last_part) for node in self._by_last_part[part]]
        return did_you_mean(text, {node.urn if is_urn else node.name for node in nearby if node.state != "ghost"}, 0)


def differences(one: Node, other: Node) -> list[str]:
    """Between two spellings of one dataset, apart from case."""
    found = {"instance": one.name.lower() != other.name.lower(), "env": one.env != other.env}
    return [what for what, differs in found.items() if differs]


def _narrow(matches: list[Node], text: str) -> list[Node]:
    tests = (
        # A chart or job is often called after its table.
        lambda node: node.type == "dataset",
        lambda node: node.state != "ghost",
        lambda node: node.name.lower() == text.lower(),
        lambda node: node.state == "live",
        lambda node: node.platform != "dbt" or node.asset is not node,
        lambda node: node.name == text,
    )
    for test in tests:
        matches = [node for node in matches if test(node)] or matches
    return sorted({node.asset for node in matches})


def _last_part(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _ending(node: Node) -> tuple[str, ...]:
    return node.platform, *node.table_name.split(".")[-2:]
