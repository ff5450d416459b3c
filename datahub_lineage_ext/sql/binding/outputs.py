"""The rows that a body writes or returns, as flows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from datahub_lineage_ext.confidence import Signal
from datahub_lineage_ext.field_paths import STEP
from datahub_lineage_ext.flow_kinds import FlowKind, joined_flows
from datahub_lineage_ext.sql.binding.binder import Binder
from datahub_lineage_ext.sql.binding.hints import Hints
from datahub_lineage_ext.sql.binding.rows import (
    COUNTED,
    NO_ROWS,
    TRANSFORMED,
    WHOLE_ROW,
    Column,
    Inputs,
    RowType,
    doubted,
    marked,
    merged,
    spellings,
)
from datahub_lineage_ext.sql.binding.tables import records
from datahub_lineage_ext.sql.bound import ALL, Bound, BoundCall, ColumnFlow, ColumnUse, Relation
from datahub_lineage_ext.sql.query_plan import Body
from datahub_lineage_ext.sql.refs import TableRef

_FROM_CATALOG = (Signal("named_from_catalog"),)
_UNNAMED = (Signal("unnamed_column"),)


def bound(binder: Binder, target: Relation | None, *, creating: bool) -> Bound:
    tables = binder.body.sources
    rows = [binder.rows[output] for output in binder.body.outputs]
    if creating and target and target.columns:
        rows = [_completed(row, target, binder.hints) for row in rows]
    own = spellings(target.columns) if target else {}
    written = _Written(records(target.fields) if target and not creating else {})
    names = []
    for row in rows:
        for position, column in enumerate(row.known, 1):
            name = column.name
            # A query's result is also read by position, so its columns must differ in name.
            if not name or (target is None and not creating and name in written.inputs):
                name, column = f"${position}", column.doubted(_UNNAMED if creating or target else ())
            name = own.get(name) or own.get(name.lower(), name)
            names.append(name)
            written.add(name, column)
        written.inputs[ALL] += (_star_inputs(each.inputs) for each in row.wildcards)
    flows = [flow for name, many in written.inputs.items() for flow in _flows(merged(many), name, tables)]
    return Bound(
        columns=tuple(names if len(rows) == 1 else dict.fromkeys(names)),
        complete=bool(rows) and not any(row.wildcards for row in rows),
        flows=tuple(flows),
        uses=_uses(binder, flows),
        empty=_empty_tables(binder.body, flows),
        fields=tuple(dict.fromkeys(written.fields)),
        calls=tuple(_calls(binder.hints)) if binder.hints.calls else (),
    )


def _calls(hints: Hints) -> Iterable[BoundCall]:
    for call, row in sorted(hints.calls.items(), key=lambda pair: -pair[0].function):
        passed = _Written({})
        for each in row.columns:
            passed.add(each.name, each)
        flows = (flow for path, many in passed.inputs.items() for flow in _flows(merged(many), path, hints.sources))
        yield BoundCall(
            hints.sources[call.function],
            tuple(each.name for each in row.columns),
            tuple(flows),
            call.names,
            call.tables,
            tuple(passed.fields),
        )


class _Written:
    """The inputs of each column and field."""

    def __init__(self, target_records: Mapping[str, tuple[str, ...]]) -> None:
        self.inputs: dict[str, list[Inputs]] = defaultdict(list)
        self.fields: list[str] = []
        self._target_records = target_records

    def add(self, path: str, column: Column) -> None:
        if column.fields is None:
            self.inputs[path].append(column.listed_inputs)
            return
        column = column.doubted(column.listed)
        row = column.fields or RowType(())
        fields = [(name, field) for name, field in zip(self._names(path, row), row.known, strict=True) if name]
        # What reaches no named field, such as a record that is copied whole, flows into the record itself.
        placed = {(table, name, how & COUNTED) for _, field in fields for table, name, how in field.inputs}
        rest = {key: signals for key, signals in column.inputs.items() if (*key[:2], key[2] & COUNTED) not in placed}
        self.inputs[path].append(rest)
        for name, field in fields:
            if len(fields) == len(row.columns):
                self.fields.append(path + STEP + name)
            self.add(path + STEP + name, field)

    def _names(self, path: str, row: RowType) -> Sequence[str]:
        """A struct fills the target's fields by position, unless it has the same names."""
        own = ["" if field.generated else field.name for field in row.known]
        wanted = self._target_records.get(path.lower(), ())
        same = {name.lower() for name in own} == {name.lower() for name in wanted}
        return wanted if len(wanted) == len(own) and not row.wildcards and not same else own


def _flows(inputs: Inputs, downstream: str, tables: Sequence[TableRef]) -> Iterable[ColumnFlow]:
    """One for each upstream column, however many ways its value takes."""
    flows: dict[tuple[int, str], ColumnFlow] = {}
    for (table, column, how), signals in inputs.items():
        upstream = ALL if column == WHOLE_ROW else column
        kind: FlowKind = "count" if how & COUNTED else "transform" if how & TRANSFORMED else "copy"
        flow = ColumnFlow(tables[table], upstream, downstream, signals, kind, bool(how & NO_ROWS))
        earlier = flows.get((table, upstream))
        flows[table, upstream] = joined_flows(earlier, flow) if earlier else flow
    return flows.values()


def _uses(binder: Binder, flows: list[ColumnFlow]) -> tuple[ColumnUse, ...]:
    """Dropping a column breaks a statement that names it, even in a CTE whose output is not used."""
    tables, flowing = binder.body.sources, {flow[:2] for flow in flows}
    unused = {
        key: signals
        for inputs in binder.named
        for key, signals in inputs.items()
        if (tables[key[0]], key[1]) not in flowing
    }
    uses = marked(merged([*binder.uses, unused]), TRANSFORMED | COUNTED | NO_ROWS)
    return tuple(
        ColumnUse(tables[table], column, signals)
        for (table, column, _), signals in uses.items()
        if column not in (ALL, WHOLE_ROW)
    )


def _empty_tables(body: Body, flows: list[ColumnFlow]) -> frozenset[TableRef]:
    if body.outputs and all(getattr(body.nodes[output], "empty", False) for output in body.outputs):
        return frozenset(body.sources)
    empty = frozenset(flow.table for flow in flows if flow.empty and not body.opaque)
    return empty and empty - {flow.table for flow in flows if not flow.empty}


def _star_inputs(inputs: Inputs) -> Inputs:
    """A `*` takes the columns of all the joined tables, so none of them is ambiguous."""
    return {
        key: tuple(signal for signal in signals if signal.reason != "ambiguous_column" or key[1] != ALL)
        for key, signals in inputs.items()
    }


def _completed(row: RowType, catalog: Relation, hints: Hints) -> RowType:
    """Takes missing column names from the catalog, unless its schema contradicts the statement."""
    listed = spellings(catalog.columns)
    if any(column.name.lower() not in listed for column in row.known if column.name and not column.generated):
        return row
    if not row.wildcards:
        if not catalog.complete or len(catalog.columns) != len(row.columns):
            return row
        return RowType(
            [
                Column(name, column.inputs, column.fields).doubted(_FROM_CATALOG)
                if not column.name or (column.generated and column.name.lower() not in listed)
                else column
                for name, column in zip(catalog.columns, row.columns, strict=True)
            ]
        )
    guesses = {name: hints.guess(row.wildcards, name, certain=False) for name in catalog.columns if not row.find(name)}
    added = [Column(name, doubted(inputs, _FROM_CATALOG)) for name, inputs in guesses.items() if inputs]
    return RowType([*row.columns, *added], row.wildcards)
