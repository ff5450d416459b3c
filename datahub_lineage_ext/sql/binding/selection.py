"""A select list over a scope."""

import fnmatch
import glob
import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from datahub_lineage_ext.confidence import Signal
from datahub_lineage_ext.sql.binding.rows import HOLE, Column, Gap, Origins, Row, doubted, merged, side_by_side
from datahub_lineage_ext.sql.binding.scopes import QueryScope
from datahub_lineage_ext.sql.query_plan import Computed, Copy, Fields, Project, Read, Star

_THROUGH_FUNCTION = (Signal("through_function"),)
# Who gives an array's element a name mostly goes through that name to reach its fields.
_ELEMENT_ODDS = 0.01


class Selection:
    def __init__(self, scope: QueryScope, row_of: Callable[[int], Row]) -> None:
        self.named: list[Origins] = []
        self._scope = scope
        self._row_of = row_of
        self._aliases: dict[str, Column] = {}

    def row(self, node: Project) -> Row:
        """Afterwards, `origins` sees all the aliases, as the clauses after a select list do."""
        parts: list[Row] = []
        columns: list[Column] = []
        aliases = self._aliases if node.lateral_aliases else {}
        for item in node.items:
            if type(item) is Copy:
                source = self._scope.resolve(item.column, self._aliases, alone=True)
                column = Column(item.alias or item.column[-1], source.origins, source.fields)
                if item.alias:
                    aliases.setdefault(item.alias.lower(), column)
            elif type(item) is Computed:
                column = self._computed(item)
                aliases.setdefault(item.name.lower(), column)
            else:
                parts += [Row(columns), self._star(item) if isinstance(item, Star) else self._fields(item)]  # type: ignore[arg-type]
                columns = []
                continue
            columns.append(column)
            self.named.append(column.origins)
        self._aliases = aliases
        if not parts:
            return Row(columns)
        return side_by_side([part for part in (*parts, Row(columns)) if part.columns or part.spares] or [Row(())])

    def origins(self, reads: Sequence[Read]) -> Origins:
        resolve, aliases = self._scope.resolve, self._aliases
        return merged([self._row_of(r).origins if isinstance(r, int) else resolve(r, aliases).origins for r in reads])

    def _computed(self, item: Computed) -> Column:
        return Column(item.name, self.origins(item.reads), self._struct(item.struct), item.generated)

    def _struct(self, read: Read | None) -> Row | None:
        if read is None:
            return None
        return self._row_of(read) if isinstance(read, int) else self._scope.resolve(read, self._aliases).fields

    def _fields(self, item: Fields) -> Row:
        if known := self._struct(item.struct):
            return known
        origins = doubted(self.origins(item.reads), _THROUGH_FUNCTION if item.opaque else ())
        if item.name:
            return Row([HOLE, Column(item.name, origins)], [Gap(origins, odds=_ELEMENT_ODDS, pattern=item.pattern)])
        return Row([HOLE], [Gap(origins, pattern=item.pattern)])

    def _star(self, star: Star) -> Row:
        rows = [self._qualified(star.qualifier)] if star.qualifier else self._scope.rows or [Row(())]
        row = side_by_side(self._without_qualified(rows, star.exclude_from) if star.exclude_from else rows)
        if star.like is not None:
            row = _like(row, star.like)
        if star.exclude:
            row = row.without(star.exclude)
        if star.replace:
            row = _with_columns(row, {item.name: self._computed(item) for item in star.replace})
        sources = [self._scope.resolve((*star.qualifier, old), {}) for old, _ in star.rename]
        replaced = {item.name.lower() for item in star.replace}
        changes = {}
        for (old, new), source in zip(star.rename, sources, strict=True):
            known = row.find(old)
            changes[old] = replace(known if known and old.lower() in replaced else source, name=new)
        return _with_columns(row, changes) if changes else row

    def _without_qualified(self, rows: Sequence[Row], excluded: Sequence[tuple[str, str]]) -> list[Row]:
        """A row that USING has made of several sources no longer tells them apart."""
        owners = [(member.row, name) for table, name in excluded if (member := self._scope.member((table,)))]
        return [row.without([name for own, name in owners if own is row or own not in rows]) for row in rows]

    def _qualified(self, qualifier: tuple[str, ...]) -> Row:
        member = self._scope.visible_member(qualifier)
        if member is None:
            return self._fields(Fields((qualifier,), qualifier))
        if member.value == "element" and member.row.gaps:
            return Row([HOLE], [Gap(member.row.origins)])
        return member.row


def _with_columns(row: Row, changes: dict[str, Column]) -> Row:
    """Puts each new column in the place of the named one, or among the unknown ones if there is no such column."""
    placed = {old.name: new for name, new in changes.items() if (old := row.find(name))}
    columns = [placed.get(column.name, column) for column in row.columns]
    if loose := [new for name, new in changes.items() if not row.find(name)]:
        at = row.ends[0]
        columns[at:at] = [HOLE, *loose] if row.gaps else loose
    rest = row.without(changes)
    return Row(columns, rest.gaps, rest.spares)


def _like(row: Row, pattern: str) -> Row:
    wildcards = {"%": "*", "_": "?"}
    pieces = re.findall(r"\\.|.", pattern.lower(), re.DOTALL)
    expression = fnmatch.translate("".join(wildcards.get(piece) or glob.escape(piece[-1]) for piece in pieces))
    columns = [column for column in row.columns if column is HOLE or re.fullmatch(expression, column.name.lower())]
    return Row(columns, [replace(gap, pattern=expression) for gap in row.gaps])
