"""Which tables and columns one statement reads and writes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from datahub_lineage_ext.field_paths import STEP
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.actions import flat_steps
from datahub_lineage_ext.replay.scope import NoContextError, Scope
from datahub_lineage_ext.sql import plan as steps
from datahub_lineage_ext.sql.binding import bind
from datahub_lineage_ext.sql.bound import ALL, Relation
from datahub_lineage_ext.sql.plan import Plan, Step
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.sql.text.outline import Sql
from datahub_lineage_ext.sql.triage import tables_named

Kind = Literal["read", "write"]


class Access(NamedTuple):
    table: TableName
    kind: Kind
    # Dotted paths in lower case. None for all of them, or where they are not known.
    columns: frozenset[str] | None = None

    def touches(self, column: str | None) -> bool:
        return column is None or self.columns is None or any(overlap(own, column) for own in self.columns)


def overlap(one: str, other: str) -> bool:
    """Whether two dotted paths are the same column, or a record and a field within it."""
    one, other = f"{one.lower()}.", f"{other.lower()}."
    return one.startswith(other) or other.startswith(one)


def scanned_accesses(scope: Scope, tables: tuple[tuple[str, ...], ...]) -> Iterator[Access]:
    for parts in tables:
        with suppress(NoContextError):
            yield Access(scope.source(TableRef(parts)).name, "read")


def accesses(scope: Scope, plan: Plan, text: str, *, columns: bool) -> Iterator[Access]:
    """What was not understood counts as reading every column of the tables that it names."""
    for step in flat_steps(plan):
        with suppress(NoContextError):
            yield from _accesses(scope, step, columns)
        if isinstance(step, steps.Review):
            yield from scanned_accesses(scope, tuple(tables_named(Sql.of(text, scope.defaults.platform))))


def _accesses(scope: Scope, step: Step, with_columns: bool) -> Iterator[Access]:
    if isinstance(step, steps.Call | steps.Assign) and step.body:
        step = steps.Select(step.body)
    if isinstance(step, steps.Review | steps.Clear | steps.Refresh):
        targets = step.targets if isinstance(step, steps.Review) else (step.target,)
        yield from (Access(scope.target(ref).name, "write") for ref in targets if ref.kind == "table")
    elif isinstance(step, steps.Create) and step.kind != "view" and (step.body or step.clone):
        yield Access(scope.new(step.target, temporary=step.temporary).name, "write")
        yield from [Access(scope.source(step.clone).name, "read")] if step.clone else ()
    elif not isinstance(step, steps.Select | steps.Write):
        return
    if isinstance(step, steps.Select | steps.Write | steps.Create):
        yield from _in_body(scope, step, with_columns)


def _in_body(scope: Scope, step: steps.Select | steps.Write | steps.Create, with_columns: bool) -> Iterator[Access]:
    target = scope.target(step.target) if isinstance(step, steps.Write) and step.target.kind == "table" else None
    body = step.body
    places = {ref: scope.source(ref) for ref in (body.tables if body else ()) if ref.kind != "result"}
    if not (body and body.nodes and with_columns):
        yield from [Access(target.name, "write")] if target else ()
        yield from (Access(place.name, "read") for place in places.values())
        return
    relations = {ref: scope.relation(places[ref]) if ref in places else Relation() for ref in body.tables}
    bound = bind(body, relations, target and scope.relation(target), creating=False)
    if target:
        yield Access(target.name, "write", _paths(bound.columns) if bound.complete and bound.columns else None)
    named = [*(flow[:2] for flow in bound.flows), *(use[:2] for use in bound.uses)]
    for ref, place in places.items():
        yield Access(place.name, "read", _paths([column for table, column in named if table == ref]))


def _paths(columns: Sequence[str]) -> frozenset[str] | None:
    return None if ALL in columns else frozenset(column.lower().replace(STEP, ".") for column in columns)
