"""The input and output of binding a plan to schemas."""

from typing import NamedTuple

from datahub_lineage_ext.confidence import Signals
from datahub_lineage_ext.flow_kinds import FlowKind
from datahub_lineage_ext.sql.refs import TableRef

# In a flow, stands for "every other column, under its own name": a `*` over columns that nobody knows. At only
# one end of a flow, it stands for columns that cannot be named, such as the fields of a record that nobody lists.
ALL = "*"


class Relation(NamedTuple):
    """What is known of a table's columns at the moment of a statement. Names match in any case."""

    columns: tuple[str, ...] = ()
    # Whether `columns` is all of them, in order. If not, they are the ones that the log has shown so far.
    complete: bool = False
    # Doubts that apply only where the whole list is relied on: a `*`, or a write by position.
    list_signals: Signals = ()
    # The paths of the fields within the columns, in order. A record has all of its fields here, or none.
    fields: tuple[str, ...] = ()
    # It is the result of a function whose code is not known, so all the arguments flow into it.
    is_opaque: bool = False


OPAQUE = Relation(is_opaque=True)


class ColumnFlow(NamedTuple):
    """Its ends are field paths. A record whose fields are known has one flow as a whole, and one for each field."""

    table: TableRef
    upstream: str
    downstream: str
    signals: Signals = ()
    kind: FlowKind = "transform"
    # No row takes this way.
    empty: bool = False


class ColumnUse(NamedTuple):
    """A column that a join, filter, grouping or ordering needs, though its value does not flow."""

    table: TableRef
    column: str
    signals: Signals = ()


class BoundCall(NamedTuple):
    """The arguments of a call. Each is called `$1` and so on, unless the call names it."""

    function: TableRef
    arguments: tuple[str, ...]
    flows: tuple[ColumnFlow, ...]
    # The arguments that name a table, each after its own name.
    names: tuple[tuple[str, str], ...]
    tables: tuple[tuple[str, TableRef], ...]
    # The paths of the known fields within the arguments.
    fields: tuple[str, ...]


class Bound(NamedTuple):
    # The columns written or returned, in order, and whether that list is all of them.
    columns: tuple[str, ...]
    complete: bool
    flows: tuple[ColumnFlow, ...]
    uses: tuple[ColumnUse, ...]
    # The tables of which nothing arrives, because the query, or its part that reads them, returns no rows.
    empty: frozenset[TableRef] = frozenset()
    # The paths of the known fields within `columns`.
    fields: tuple[str, ...] = ()
    # Inner ones first.
    calls: tuple[BoundCall, ...] = ()
