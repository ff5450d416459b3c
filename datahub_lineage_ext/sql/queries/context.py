"""The body under construction, and what is visible at one place in a statement."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

import msgspec
from sqlglot import exp

from datahub_lineage_ext.names import Platform, fold
from datahub_lineage_ext.sql.queries.table_names import identifier
from datahub_lineage_ext.sql.query_plan import Body, Fields, From, Item, Node, Project, Read, Scan, Source, Star, Unseen
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.warehouses import WAREHOUSES

_STANDARD_KEYWORDS = ("default", "current_user", "current_date", "current_time", "current_timestamp")
_KEYWORDS = {name: {*_STANDARD_KEYWORDS, *each.queries.pseudo_columns.split()} for name, each in WAREHOUSES.items()}
_MOST_SPELLINGS = 20_000


class _Spellings(dict[tuple[str, bool | None], str]):
    """Folds each identifier once. The key is its text and whether it is quoted."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform

    def __missing__(self, key: tuple[str, bool | None]) -> str:
        if len(self) >= _MOST_SPELLINGS:
            self.clear()
        spelling = self[key] = fold(key[0], self._platform, quoted=bool(key[1]))
        return spelling


_SPELLINGS = {platform: _Spellings(platform) for platform in WAREHOUSES}


class Draft:
    def __init__(
        self,
        platform: Platform,
        add_query: Callable[[exp.Expr, Context], int],
        make_items: Callable[[Sequence[exp.Expr], Context], list[Item]],
    ) -> None:
        """An expression may hold a query or a select list, so their builders are passed in."""
        self.platform = platform
        self.warehouse = WAREHOUSES[platform]
        self.grammar = self.warehouse.queries
        self.keywords = _KEYWORDS[platform]
        self.spellings = _SPELLINGS[platform]
        self.add_query, self.make_items = add_query, make_items
        self.nodes: list[Node] = []
        self.scans: dict[TableRef, int] = {}
        self.ctes_read: set[int] = set()
        self.unresolved = False
        self.opaque = False
        self.earlier: dict[TableRef, None] = {}
        self.values: list[TableRef] = []
        self.unseen: Unseen = ""

    def is_pseudo(self, word: str) -> bool:
        """Whether it only looks like a column."""
        return word in self.keywords or word.startswith(self.grammar.pseudo_prefixes)

    def note_call(self, name: str) -> None:
        if name in self.grammar.federated_functions:
            self.opaque, self.unseen = True, "always"

    def add_value(self, value: TableRef) -> int:
        """Gives its position in `Body.sources`."""
        self.values.append(value)
        return -len(self.values)

    def table_name(self, node: int) -> str:
        """Empty unless the node is a table's."""
        return next((table.parts[-1] for table, scan in self.scans.items() if scan == node), "")

    def body(self, *outputs: int) -> Body:
        return Body(
            tuple(self.scans),
            tuple(self.nodes),
            outputs,
            self.unresolved,
            self.opaque,
            unseen=self.unseen,
            values=tuple(self.values),
            earlier=tuple(self.earlier),
        )


class Context(msgspec.Struct, frozen=True):
    draft: Draft
    ctes: Mapping[str, int] = {}
    scope: int | None = None
    # The sources in this scope and those around it, in lower case, and whether a path in FROM can start there.
    sources: Mapping[str, bool] = {}
    windows: Mapping[str, tuple[Read, ...]] = {}
    # The pseudo-columns of CONNECT BY, where there is one.
    keywords: frozenset[str] = frozenset()

    def add(self, node: Node) -> int:
        nodes = self.draft.nodes
        nodes.append(node)
        return len(nodes) - 1

    def project(self, items: Iterable[Item]) -> int:
        return self.add(Project(self.scope, tuple(items)))

    def inline(self, items: Iterable[Item]) -> int:
        """Only an expression in this scope may read the node."""
        return self.add(Project(self.scope, tuple(items), inline=True))

    def items(self, expressions: Sequence[exp.Expr]) -> list[Item]:
        return self.draft.make_items(expressions, self)

    def reselect(self, node: int, star: Star) -> int:
        return self.add(Project(self.add(From((Source(node),), self.scope)), (star,)))

    def query(self, query: exp.Expr) -> int:
        return self.draft.add_query(query, self)

    def scan(self, table: TableRef) -> int:
        scans = self.draft.scans
        if table not in scans:
            scans[table] = self.add(Scan(len(scans)))
        return scans[table]

    def unresolved_source(self) -> int:
        self.draft.unresolved = True
        return self.add(Project(None, (Fields(),)))

    def name(self, node: exp.Expr) -> str:
        if type(node) is exp.Identifier:
            args = node.args
            return self.draft.spellings[args["this"], args.get("quoted")]
        return identifier(node, self.draft.platform)

    def names(self, nodes: Iterable[exp.Expr] | None) -> tuple[str, ...]:
        return tuple(map(self.name, nodes)) if nodes else ()

    def cte_key(self, name: str) -> str:
        """A warehouse that tells tables apart by case still ignores the case of a CTE's name."""
        return name.lower() if WAREHOUSES[self.draft.platform].naming.case == "as_written" else name
