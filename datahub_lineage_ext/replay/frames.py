"""What one running script or routine knows: the data in its variables, and where it looks for tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msgspec.structs import replace

from datahub_lineage_ext.caveats import joined
from datahub_lineage_ext.field_paths import STEP, column_of
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.content import Content, Feed, bridge, merge_feeds
from datahub_lineage_ext.replay.flows import ColumnFlow
from datahub_lineage_ext.sql.bound import ALL, Relation
from datahub_lineage_ext.sql.plan import Step

# Stands as the source of a feed that reads a saved result, until it is bridged.
SAVED = TableName.external("result")

# Which steps of a body are applied. `variables`: the log has its statements as rows, so only those that take data from
# variables, which such a row does not show. `nothing`: only its result is wanted.
Effects = Literal["all", "variables", "nothing"]


class SavedResult(NamedTuple):
    """Rows that no table holds: a variable's, a function's, or those of an earlier SELECT for RESULT_SCAN."""

    relation: Relation = Relation()
    content: Content = Content()

    def picked(self, columns: Sequence[tuple[str, str]]) -> "SavedResult":
        """Some of its columns, each under a new name."""
        fields = [
            (path, new + path[len(old) :])
            for old, new in columns
            for path in self.relation.fields
            if column_of(path) == old
        ]
        reader = Feed(SAVED, flows=tuple(ColumnFlow(*pair, (), "", "copy") for pair in (*columns, *fields)))
        relation = Relation(tuple(new for _, new in columns), True, fields=tuple(new for _, new in fields))
        feeds = tuple(bridge(reader, self.content, record_via=False))
        return SavedResult(relation, Content(feeds, relation.columns, self.content.caveats))

    def renamed(self, names: Sequence[str]) -> "SavedResult":
        """By position, or by name where its columns are not all known."""
        return self.picked(list(zip(self.relation.columns if self.relation.complete else names, names, strict=False)))

    def without(self, columns: Iterable[str]) -> "SavedResult":
        gone = {column.lower() for column in columns}
        feeds = (
            replace(feed, flows=tuple(f for f in feed.flows if f.downstream.lower().partition(STEP)[0] not in gone))
            for feed in self.content.feeds
        )
        named = (*self.content.named_columns, *gone)
        return self._replace(content=replace(self.content, feeds=tuple(feeds), named_columns=named))

    def also(self, other: "SavedResult") -> "SavedResult":
        """The rows of both, with columns matched by name."""
        if SavedResult() in (self, other):
            return other if self == SavedResult() else self
        one, two = self.relation, other.relation
        relation = Relation(
            tuple(dict.fromkeys(one.columns + two.columns)),
            one.complete and two.complete,
            fields=tuple(dict.fromkeys(one.fields + two.fields)),
        )
        feeds = merge_feeds(self.content.feeds + other.content.feeds)
        named = () if ALL in (flow.downstream for feed in feeds for flow in feed.flows) else relation.columns
        return SavedResult(relation, Content(feeds, named, joined(self.content.caveats, other.content.caveats)))


@dataclass
class Frame:
    variables: dict[str, SavedResult] = field(default_factory=dict)
    # The columns of the variables that are declared as a table's row.
    row_types: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # Rows that it reads as tables: table parameters, or a trigger's transition tables.
    tables: dict[str, SavedResult] = field(default_factory=dict)
    # The fields of NEW that a trigger has set, and whether it surely has.
    changed_fields: dict[str, bool] = field(default_factory=dict)
    # The routines that are running, the innermost last, with its steps and the columns of its result.
    routines: tuple[TableName, ...] = ()
    steps: Sequence[Step] = ()
    result_columns: tuple[str, ...] = ()
    # Those of the table or type whose rows it returns.
    result_type: tuple[str, ...] = ()
    context: tuple[str | None, str | None] | None = None
    search_path: tuple[tuple[str, ...], ...] | None = None
    effects: Effects = "all"
    # The step that is being applied may not have run.
    conditional: bool = False
    # Its branch, and what the variables that this has set may hold once it ends.
    branch: int = 0
    after_branch: dict[str, SavedResult] = field(default_factory=dict)

    def declare(self, variable: str, columns: tuple[str, ...]) -> None:
        if columns:
            self.row_types[variable] = columns
            self.variables[variable] = SavedResult(Relation(columns, True), Content(named_columns=columns))

    def assign(self, variables: Sequence[str], value: SavedResult, *, adds: bool = False) -> None:
        """Several variables take one column each. A variable keeps what it held if it `adds`."""
        columns = value.relation.columns if value.relation.complete else ()
        for position, name in enumerate(variables):
            record, _, field = name.partition(".")
            own = field or record
            if position < len(columns) and (field or len(variables) > 1):
                part = value.picked([(columns[position], own)])
            elif len(columns) == 1 < len(variables):
                # A cursor that a function gave back is one value.
                part = value.picked([(columns[0], own)])
            elif field or len(variables) > 1:
                part = value.picked([(own, own)])
            elif len(declared := self.row_types.get(name, ())) >= len(columns) > 0:
                part = SavedResult(Relation(declared, True)).also(value.renamed(declared))
            else:
                part = value
            held = self.variables.get(record, SavedResult())
            if field:
                is_sure = self.changed_fields.get(field) or not (self.conditional or adds)
                self.changed_fields |= {field: is_sure} if record == "new" else {}
                part = (held if adds else held.without([field])).also(part)
            self.variables[record] = _either(held, part) if adds else part
            if self.branch:
                self.after_branch[record] = _either(self.after_branch.get(record, held), part)

    def enter(self, branch: int) -> None:
        """A branch may not have run, or not to its end, so after it a variable may hold whatever it has held."""
        if branch != self.branch:
            self.variables |= self.after_branch
            self.branch, self.after_branch = branch, {}


def _either(held: SavedResult, new: SavedResult) -> SavedResult:
    """Columns are matched by position if there are as many, unless they have the same names."""
    one, two = held.relation.columns, new.relation.columns
    by_position = held.relation.complete and len(one) == len(two) and set(one) != set(two)
    return held.also(new.renamed(one) if by_position else new)


def label(routine: TableName) -> str:
    """How an edge's `via` names a routine."""
    return f"{routine}()"


def by_way_of(feeds: Iterable[Feed], routines: Sequence[TableName]) -> list[Feed]:
    return [replace(feed, via=tuple(dict.fromkeys((*feed.via, *map(label, routines))))) for feed in feeds]
