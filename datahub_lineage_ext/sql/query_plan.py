"""The part of a plan that moves data: scopes, projections and unresolved names.

A body is a flat list of nodes, each of which refers to earlier ones by position, so neither storing nor binding
it recurses. It holds names and never a value. The records are stored in the ledger as arrays: a field may be
appended with a default and a new tag may be added, but nothing is ever reordered, renumbered or removed.
"""

from typing import Literal

import msgspec

from datahub_lineage_ext.sql.refs import TableRef

# A column as written: its qualifiers, its name, then any struct fields. Only a schema can tell which is which.
Name = tuple[str, ...]
# What an expression takes its value from: a column, or every column of a node, such as a subquery.
Read = Name | int


class _Record(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    pass


class ColumnRef(_Record, frozen=True, tag=0):
    """A column selected as it is."""

    column: Name
    alias: str = ""


class Computed(_Record, frozen=True, tag=1):
    """A selected expression. Its name is empty where the warehouse's own would hold a value, or is not known."""

    name: str
    reads: tuple[Read, ...] = ()
    # The warehouse made the name up, so it says nothing of the column that an INSERT fills.
    generated: bool = False
    # For a struct or an array of structs: the node whose columns are its fields. Older plans may name a column.
    struct: Read | None = None
    # What it only counts or tests, as a CASE does its conditions.
    tested: tuple[Read, ...] = ()
    # Its value is that of one of `reads` or `choices`, unchanged.
    copied: bool = False
    # It is one of these, or an array or element of one, and has their fields. A node stands for its only column.
    choices: tuple[Read, ...] = ()
    # What decides among them. It flows into each field.
    conditions: tuple[Read, ...] = ()
    # The field that is taken out of that value. `$1` is the first.
    path: Name = ()

    @property
    def all_reads(self) -> tuple[Read, ...]:
        return (*self.choices, *self.reads, *self.conditions, *self.tested)


class Star(_Record, frozen=True, tag=2):
    qualifier: Name = ()
    exclude: tuple[str, ...] = ()
    replace: tuple[Computed, ...] = ()
    rename: tuple[tuple[str, str], ...] = ()
    # ILIKE's pattern for column names.
    like: str | None = None
    # Columns that are left out of one source only, each with its qualifier.
    exclude_from: tuple[tuple[str, str], ...] = ()
    # Fields that are left out of their column, which stays.
    exclude_fields: tuple[Name, ...] = ()


class Fields(_Record, frozen=True, tag=3):
    """Columns that the statement does not name: a struct's fields, a dynamic pivot's, a table function's."""

    reads: tuple[Read, ...] = ()
    struct: Read | None = None
    # The one column that there is, should the value not be a struct.
    name: str = ""
    # They come out of a function whose code we cannot see.
    opaque: bool = False
    # A regular expression for their names, in lower case, where these are so distinctive that no table has them.
    pattern: str = ""
    # In place of `reads` and `struct`: the column, or the node of one column, whose fields they are.
    of: Read | None = None


class Invoked(_Record, frozen=True, tag=4):
    """A call of a user's function: its one value, or for a table function its columns."""

    # Its position in `Body.sources`.
    function: int
    # The node with one column for each argument, which is called `$1` and so on unless the call names it.
    arguments: int
    # What a table function's only column is called, if the function does not say.
    name: str = ""
    # The arguments that name a table, each after its own name.
    names: tuple[tuple[str, str], ...] = ()
    # Those that are a table, as in `f(TABLE a)`.
    tables: tuple[tuple[str, TableRef], ...] = ()


Item = ColumnRef | Computed | Star | Fields | Invoked


class Source(_Record, frozen=True):
    """One member of a FROM clause. Its node is a `From` for joins in parentheses."""

    node: int
    # Empty for a table that goes by its own name.
    alias: str = ""
    # What the alias means on its own, where the dialect allows that: the whole row, or an array's element.
    value: Literal["", "row", "element"] = ""
    # Only a semi or anti join, and the side of a join that merges columns, make a difference.
    join: Literal["", "left", "right", "semi"] = ""
    using: tuple[str, ...] = ()
    natural: bool = False
    # The table that an UPDATE or MERGE changes.
    target: bool = False
    # Which a name means if a column has it too. A table with a `column` here can only be named in full.
    prefer: Literal["", "source", "column"] = ""
    # The column of WITH OFFSET, which is no part of what the alias names.
    offset: str = ""


class Scan(_Record, frozen=True, tag=0):
    """The columns of `Body.sources[table]`."""

    table: int


class From(_Record, frozen=True, tag=1):
    """A scope in which names are looked up, inside the scope `outer`."""

    sources: tuple[Source, ...]
    outer: int | None = None


class Filter(_Record, frozen=True, tag=2):
    """Conditions in a scope. `keys` are the columns that they equate, where one of a pair is unqualified."""

    scope: int | None
    uses: tuple[Read, ...]
    keys: tuple[tuple[Name, Name], ...] = ()


class Project(_Record, frozen=True, tag=3):
    """A select list. `uses` come from the clauses that can see its aliases."""

    scope: int | None
    items: tuple[Item, ...]
    uses: tuple[Read, ...] = ()
    # An item can see the aliases before it.
    lateral_aliases: bool = False
    # It returns no rows, as after WHERE FALSE or LIMIT 0.
    empty: bool = False
    # It is part of an expression, and sees the aliases of the select list that holds it.
    inline: bool = False
    # The names that its later clauses have only as whole ORDER BY keys, and the highest position that they refer to.
    sort_keys: tuple[str, ...] = ()
    last_position: int = 0


Matching = Literal["position", "all_names", "left_names", "common_names", "except"]


class Combine(_Record, frozen=True, tag=4):
    """A set operation. After `except`, the later branches only take rows away."""

    branches: tuple[int, ...]
    matching: Matching = "position"
    # CORRESPONDING BY: the only columns that are kept.
    on: tuple[str, ...] = ()
    # The `Recursion` through which the branches read this node's own result.
    recursion: int | None = None


class Recursion(_Record, frozen=True, tag=5):
    """A recursive CTE as its own branches see it: at first, its anchor."""

    anchor: int


class Relabel(_Record, frozen=True, tag=6):
    """A column list. A `declared` one belongs to a table or view, and tends to repeat the names under it."""

    node: int
    names: tuple[str, ...]
    declared: bool = False


class Insert(_Record, frozen=True, tag=7):
    """A node's columns under the names of the target's columns that they fill."""

    node: int
    # The column list; without one, the target's own.
    columns: tuple[str, ...] = ()
    # Columns that are left out of the target's: static partitions, or those after `* EXCEPT`.
    skip: tuple[str, ...] = ()
    # MERGE's `*`: each of the target's columns takes the one of the same name.
    by_name: bool = False


Node = Scan | From | Filter | Project | Combine | Recursion | Relabel | Insert

Unseen = Literal["", "if_alone", "always"]


class Body(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one statement writes into one target, or what a SELECT returns."""

    # Every table, stage, location and result that is read, filters included; never a CTE.
    tables: tuple[TableRef, ...] = ()
    nodes: tuple[Node, ...] = ()
    # The nodes whose columns are written or returned, under their names: one, or one for each branch of a MERGE.
    outputs: tuple[int, ...] = ()
    # It reads a name that cannot be known, such as IDENTIFIER($x). All that the body does hold is certain.
    unresolved: bool = False
    # Rows come from something we cannot see into (a table function, an external query, a load), so the body's
    # lineage is not known to be complete.
    opaque: bool = False
    # The script's variables, in lower case. A bare name is one of them unless a table is known to have it.
    variables: tuple[str, ...] = ()
    # When the statement needs a review for a source that no log shows: `always` for a query on another database, and
    # `if_alone` for a lasting link to files, if nothing else gives the target an edge.
    unseen: Unseen = ""
    # The variables that may hold a table's data, and the calls of users' functions, inner ones first.
    values: tuple[TableRef, ...] = ()
    # The tables that it reads as they were at an earlier time.
    earlier: tuple[TableRef, ...] = ()

    @property
    def sources(self) -> tuple[TableRef, ...]:
        """A table counts from the start, and a value from the end: the first is at -1."""
        return self.tables + self.values[::-1]
