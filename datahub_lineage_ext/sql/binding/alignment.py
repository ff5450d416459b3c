"""Lining rows up with each other or with a list of names: set operations, column lists and INSERT."""

from collections.abc import Sequence

from msgspec.structs import replace

from datahub_lineage_ext.confidence import Signal, Signals
from datahub_lineage_ext.sql.binding.hints import Hints
from datahub_lineage_ext.sql.binding.rows import UNKNOWN, Column, Inputs, RowType, Wildcard, doubted, merged, one_of
from datahub_lineage_ext.sql.bound import Relation
from datahub_lineage_ext.sql.query_plan import Combine, Insert, Relabel

_NAMES_ASSUMED = (Signal("names_assumed"),)
# A column list after an alias usually renames the columns, so a match by name is less likely.
_NAMES_UNLIKELY = (Signal("names_assumed", 0.5),)
_TARGET_UNKNOWN = (Signal("target_columns_unknown"),)
_COUNT_DIFFERS = (Signal("column_count_differs"),)


def combine(node: Combine, rows: Sequence[RowType], hints: Hints) -> RowType:
    if node.matching == "position":
        return _by_position(rows, hints)
    names = _unique([column.name for row in rows for column in row.known])
    if node.on:
        names = list(node.on)
    elif node.matching != "all_names":
        deciding = rows[:1] if node.matching == "left_names" else rows
        names = [name for name in names if all(row.wildcards or row.find(name) for row in deciding)]
    columns = [Column(name, merged([_optional(row, name, hints) for row in rows])) for name in names]
    closed = {"all_names": all, "common_names": any}.get(node.matching, lambda each: each[0])
    if node.on or closed([not row.wildcards for row in rows]):
        return RowType(columns)
    return RowType([UNKNOWN, *columns, UNKNOWN], [_joint_wildcard(rows, ())])


def relabel(node: Relabel, row: RowType, hints: Hints) -> RowType:
    names = node.names
    if len(names) <= row.ends[0] or not row.wildcards:
        pairs = zip(names, row.columns, strict=False)
        renamed = [Column(name, column.listed_inputs, column.fields) for name, column in pairs]
        surplus = [Column(name, {}) for name in names[len(row.columns) :]]
        return RowType([*renamed, *surplus, *row.columns[len(names) :]], row.wildcards)
    return _named(names, _aligned(row, names, hints, _NAMES_ASSUMED if node.declared else _NAMES_UNLIKELY))


def insert(node: Insert, row: RowType, target: Relation | None, hints: Hints) -> RowType:
    skip = {name.lower() for name in node.skip}
    listed = [name for name in node.columns if name.lower() not in skip]
    if listed:
        return _filled(row, listed, hints, ())
    if target is None or not target.complete:
        return row.without(node.skip) if node.by_name else _under_own_names(row)
    names = [name for name in target.columns if name.lower() not in skip]
    if not node.by_name:
        return _filled(row, names, hints, target.list_signals)
    present = [name for name in names if row.wildcards or row.find(name)]
    return _named(present, [doubted(_inputs(row, name, hints), target.list_signals) for name in present])


def _filled(row: RowType, names: Sequence[str], hints: Hints, doubts: Signals) -> RowType:
    if not row.wildcards and len(row.columns) != len(names):
        own, wanted = [column.name.lower() for column in row.columns], [name.lower() for name in names]
        shorter = min(len(own), len(wanted))
        if own[:shorter] != wanted[:shorter]:
            doubts += _COUNT_DIFFERS
            # The schema changed after the statement ran, so match the remaining columns by name.
            if len(set(own) & set(wanted)) == shorter and len(own) > len(wanted):
                return _named(names, [doubted(_inputs(row, name, hints), doubts) for name in names])
        names = names[:shorter]
    return _named(names, [doubted(inputs, doubts) for inputs in _aligned(row, names, hints, _NAMES_ASSUMED)])


def _under_own_names(row: RowType) -> RowType:
    """Without the target's schema, assume that it uses the SELECT's names, unless the warehouse generated them."""
    columns = [
        column if column is UNKNOWN else replace(column, inputs=doubted(column.inputs, _TARGET_UNKNOWN))
        for column in row.columns
        if column.name and not column.generated
    ]
    wildcards = [replace(each, inputs=doubted(each.inputs, _TARGET_UNKNOWN)) for each in row.wildcards]
    return RowType([*columns, UNKNOWN], wildcards or [Wildcard({})])


def _by_position(rows: Sequence[RowType], hints: Hints) -> RowType:
    first, others = rows[0], rows[1:]
    if not first.wildcards:
        names = [column.name for column in first.columns]
        branches = [_aligned(row, names, hints, _NAMES_ASSUMED) for row in others]
        columns = [_widened(column, inputs) for column, *inputs in zip(first.columns, *branches, strict=True)]
        if any(column.fields for column in first.columns):
            columns = [replace(column, fields=_joint_fields(rows, i, hints)) for i, column in enumerate(columns)]
        return RowType(
            columns,
            fallbacks=[_joint_wildcard([RowType((), row.fallbacks) for row in rows], ())] if first.fallbacks else (),
        )
    head, tail = (min(ends) for ends in zip(*(row.ends for row in rows), strict=True))
    middles = [_between(row, head, tail) for row in rows]
    columns = [_widened(first.columns[i], [row.columns[i].listed_inputs for row in others]) for i in range(head)]
    columns.append(UNKNOWN)
    for name in _unique([column.name for middle in middles for column in middle.known if column.name]):
        own = middles[0].find(name)
        assumed = [doubted(_inputs(middle, name, hints), _NAMES_ASSUMED) for middle in middles[bool(own) :]]
        columns.append(_widened(own or Column(name, {}), assumed))
    columns.append(UNKNOWN)
    columns += [_widened(first.columns[i], [row.columns[i].listed_inputs for row in others]) for i in range(-tail, 0)]
    return RowType(columns, [_joint_wildcard(rows, _NAMES_ASSUMED)])


def _joint_fields(rows: Sequence[RowType], position: int, hints: Hints) -> RowType | None:
    """The fields of a struct column, if every branch knows its own."""
    fields = [row.columns[position].fields if position < row.ends[0] else None for row in rows]
    known = [each for each in fields if each]
    return _by_position(known, hints) if len(known) == len(rows) else None


def _aligned(row: RowType, names: Sequence[str], hints: Hints, doubts: Signals) -> list[Inputs]:
    """What fills each name: by position as far as that is known, and in between by name."""
    width = len(names)
    if not row.wildcards:
        return [column.listed_inputs for column in row.columns[:width]] + [{}] * (width - len(row.columns))
    head = min(row.ends[0], width)
    tail = min(row.ends[1], width - head)
    middle = _between(row, head, tail)
    return [
        *(column.listed_inputs for column in row.columns[:head]),
        *(doubted(_inputs(middle, name, hints), doubts) for name in names[head : width - tail]),
        *(column.listed_inputs for column in row.columns[len(row.columns) - tail :]),
    ]


def _between(row: RowType, head: int, tail: int) -> RowType:
    return RowType(row.columns[head : len(row.columns) - tail], row.wildcards)


def _inputs(row: RowType, name: str, hints: Hints) -> Inputs:
    column = hints.column(row, name, certain=False) if name else None
    return column.listed_inputs if column else {}


def _optional(row: RowType, name: str, hints: Hints) -> Inputs:
    """BY NAME pads a branch that lacks a column, so nothing says that an unknown table has it."""
    if column := row.find(name):
        return column.listed_inputs
    return doubted(hints.guess(row.wildcards, name, certain=False) or {}, _NAMES_ASSUMED)


def _joint_wildcard(rows: Sequence[RowType], doubts: Signals) -> Wildcard:
    """An unknown column takes its value from one wildcard of each branch. `doubts` apply to all but the first."""
    supplies = [
        doubted(
            one_of([(each.inputs, 1 / len(row.wildcards)) for each in row.wildcards], "ambiguous_column"),
            doubts if i else (),
        )
        for i, row in enumerate(rows)
    ]
    hidden = [each.hidden for row in rows for each in row.wildcards]
    return Wildcard(merged(supplies), frozenset.intersection(*hidden))


def _widened(column: Column, more: Sequence[Inputs]) -> Column:
    return Column(column.name, merged([column.inputs, *more]), generated=column.generated, listed=column.listed)


def _named(names: Sequence[str], inputs: Sequence[Inputs]) -> RowType:
    return RowType([Column(name, each) for name, each in zip(names, inputs, strict=True)])


def _unique(names: Sequence[str]) -> list[str]:
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name.lower(), name)
    return list(first.values())
