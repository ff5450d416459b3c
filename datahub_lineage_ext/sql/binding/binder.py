"""Evaluates a body's nodes in order."""

from collections.abc import Sequence

from msgspec.structs import replace

from datahub_lineage_ext.sql.binding import alignment
from datahub_lineage_ext.sql.binding.hints import Hints
from datahub_lineage_ext.sql.binding.rows import NO_ROWS, Column, Inputs, RowType, joined, marked, merged
from datahub_lineage_ext.sql.binding.scopes import Member, QueryScope
from datahub_lineage_ext.sql.binding.selection import Selection
from datahub_lineage_ext.sql.binding.tables import TableRowType
from datahub_lineage_ext.sql.bound import Relation
from datahub_lineage_ext.sql.query_plan import (
    Body,
    Combine,
    Filter,
    From,
    Insert,
    Project,
    Recursion,
    Relabel,
    Scan,
    Source,
)

# A recursive CTE needs one round for each hop that a value makes from column to column.
_MAX_ROUNDS = 100
# An UPDATE joins a table to get values from it, so an unqualified column that is only read is seldom the target's.
_TARGET_ODDS = 0.15


class Binder:
    scope_type = QueryScope

    def __init__(self, body: Body, hints: Hints, target: Relation | None) -> None:
        self.body = body
        self.hints = hints
        self.rows: dict[int, RowType] = {}
        self.uses: list[Inputs] = []
        # Every column that a select list names, whether or not its value goes anywhere.
        self.named: list[Inputs] = []
        self._target = target
        self._scopes: dict[int | None, QueryScope] = {None: QueryScope((), (), None, hints)}
        self._rounds = 0
        position = 0
        while position < len(body.nodes):
            position = self._evaluate(position)

    def _evaluate(self, position: int) -> int:
        """Returns the position of the node to evaluate next."""
        node, rows = self.body.nodes[position], self.rows
        if isinstance(node, Project):
            if not node.inline:
                self._project(node, position)
        elif isinstance(node, From):
            self._scopes[position] = self._scope(node)
        elif isinstance(node, Scan):
            rows[position] = TableRowType(node.table, self.hints.relations[node.table])
        elif isinstance(node, Filter):
            self._filter(node)
        elif isinstance(node, Combine):
            return self._combine(node, position)
        elif isinstance(node, Recursion):
            rows[position] = rows[node.anchor]
        elif isinstance(node, Relabel):
            rows[position] = alignment.relabel(node, self._row(node.node), self.hints)
        elif isinstance(node, Insert):
            rows[position] = alignment.insert(node, rows[node.node], self._target, self.hints)
        return position + 1

    def _project(self, node: Project, position: int) -> None:
        selection = self._selection(node.scope)
        row = selection.row(node)
        self.rows[position] = row.changed(lambda inputs: marked(inputs, NO_ROWS)) if node.empty else row
        if position not in self.body.outputs:
            self.named += selection.named
        if node.uses:
            self.uses.append(selection.inputs(node.uses))
        self.named += selection.named_inline

    def _selection(self, scope: int | None) -> Selection:
        return Selection(self._scopes[scope], self.body.nodes, self.rows, self.hints)

    def _row(self, position: int) -> RowType:
        return self.rows.get(position) or joined(self._scopes[position].rows)

    def _filter(self, node: Filter) -> None:
        scope = self._scopes[node.scope]
        self.uses.append(self._selection(node.scope).inputs(node.uses))
        if any(row.wildcards for row in scope.rows):
            for left, right in node.keys:
                for name, other in ((left, right), (right, left)):
                    if len(name) == 1:
                        self.hints.compared(name[0], scope.resolve(other, {}).inputs)

    def _combine(self, node: Combine, position: int) -> int:
        branches = [self.rows[branch] for branch in node.branches]
        if node.matching == "except":
            self.uses += [branch.inputs for branch in branches[1:]]
            self.rows[position] = branches[0]
            return position + 1
        row = self.rows[position] = alignment.combine(node, branches, self.hints)
        if node.recursion is None:
            return position + 1
        if _size(row) == _size(self.rows[node.recursion]) or self._rounds >= _MAX_ROUNDS:
            self._rounds = 0
            return position + 1
        self._rounds += 1
        self.rows[node.recursion] = row
        return node.recursion + 1

    def _scope(self, node: From) -> QueryScope:
        members: list[Member] = []
        rows: list[RowType] = []
        for source in node.sources:
            if group := self._scopes.get(source.node):
                members += group.members
            added = list(group.rows) if group else [self.rows[source.node]]
            if source.target and added[0].wildcards:
                added = [RowType(added[0].columns, [replace(each, odds=_TARGET_ODDS) for each in added[0].wildcards])]
            if name := self._name(source):
                own = joined(added).without([source.offset]) if source.offset else joined(added)
                members.append(Member(own, name, source.value, source.prefer))
            if source.using or source.natural:
                both = self._merge_keys(joined(rows), joined(added), source)
                rows = rows if source.join == "semi" else [both]
            elif source.join != "semi":
                rows += added
        return self.scope_type(members, rows, self._scopes[node.outer] if node.outer is not None else None, self.hints)

    def _name(self, source: Source) -> tuple[str, ...]:
        if source.alias:
            return (source.alias.lower(),)
        node = self.body.nodes[source.node]
        return tuple(part.lower() for part in self.body.sources[node.table].parts) if isinstance(node, Scan) else ()

    def _merge_keys(self, left: RowType, right: RowType, source: Source) -> RowType:
        """USING and NATURAL. A shared column has the value of the side that keeps all its rows, else of both."""
        names: Sequence[str] = source.using or [column.name for column in left.known if right.find(column.name)]
        keys = []
        for name in names:
            sides = [self.hints.column(row, name) or Column(name, {}) for row in (left, right)]
            self.uses += (side.inputs for side in sides)
            kept = {"left": sides[:1], "right": sides[1:]}.get(source.join, sides)
            keys.append(Column(sides[0].name, merged([side.inputs for side in kept])))
        return joined([RowType(keys), left.without(names), right.without(names)])


def _size(row: RowType) -> int:
    return sum(len(column.inputs) for column in row.columns) + sum(len(each.inputs) for each in row.wildcards)
