"""What a statement does, with no session or schema applied.

The ledger only caches plans, so these classes may change freely.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from datahub_lineage_ext.names import TableKind
from datahub_lineage_ext.sql.code_plan import Assign, BaseStep, Call, ChangeTrigger, Define, Events, RoutineHeader
from datahub_lineage_ext.sql.query_plan import Body
from datahub_lineage_ext.sql.refs import TableRef

Container = Literal["database", "schema"]
ReviewReason = Literal[
    "dynamic_sql", "text_cut", "text_redacted", "parse_error", "timeout", "too_large", "unsupported", "unseen_source"
]


class Create(BaseStep, frozen=True):
    """Makes or replaces a table or view. At most one of `body`, `clone` and `like` is set."""

    target: TableRef
    kind: TableKind = "table"
    body: Body | None = None
    clone: TableRef | None = None
    like: TableRef | None = None
    # The declared columns of a table without a body; None where they are not stated.
    columns: tuple[str, ...] | None = None
    temporary: bool = False
    replace: bool = False
    if_not_exists: bool = False
    drop_on_commit: bool = False
    # WITH NO DATA: the body gives the columns, and no rows flow.
    empty: bool = False
    # WITH NO SCHEMA BINDING: the view is tied to names, not to the tables that have them now.
    late_binding: bool = False
    # The paths of the fields within `columns`.
    fields: tuple[str, ...] = ()
    # ON COMMIT DELETE ROWS
    clear_on_commit: bool = False
    # It is a clone of the table as that was at an earlier time.
    clones_earlier: bool = False


class Write(BaseStep, frozen=True):
    """INSERT, MERGE, UPDATE, COPY or a filtered DELETE. The target of an unload is a stage or a URL."""

    target: TableRef
    # None if the statement does not show where the rows come from, as in COPY FROM STDIN.
    body: Body | None
    # The whole table is replaced; a partition overwrite only adds.
    overwrite: bool = False
    # The rows are values in the statement, or its parameters.
    from_client: bool = False
    # RESTORE: they are the table's own, of an earlier time.
    restores: bool = False
    # The columns that an UPDATE sets in every row.
    erased: tuple[str, ...] = ()
    # The target gets any of the query's columns that it lacks, as from a pipeline's flow.
    adds_columns: bool = False
    # The target's columns that it names outside its body: in COPY's list, ON CONFLICT or RETURNING.
    named: tuple[str, ...] = ()
    is_copy: bool = False
    # What it does to rows, which decides the triggers that fire.
    events: Events = ("insert",)
    # ONLY: it leaves out the tables that inherit from the target.
    only: bool = False


class Select(BaseStep, frozen=True):
    body: Body
    # COPY of a table to a client or a file.
    is_copy: bool = False


class Clear(BaseStep, frozen=True):
    """TRUNCATE, or DELETE without a filter."""

    target: TableRef
    # TRUNCATE, which on Redshift commits the open transaction.
    truncate: bool = False
    only: bool = False


class Drop(BaseStep, frozen=True):
    target: TableRef
    cascade: bool = False
    if_exists: bool = False


class Undrop(BaseStep, frozen=True):
    target: TableRef


class Rename(BaseStep, frozen=True):
    """Both names are as written. For SET SCHEMA, `to` is the new schema and the same table name."""

    target: TableRef
    to: TableRef
    if_exists: bool = False


class Swap(BaseStep, frozen=True):
    target: TableRef
    other: TableRef
    if_exists: bool = False


class AlterColumn(BaseStep, frozen=True):
    target: TableRef
    action: Literal["add", "drop", "rename", "retype"]
    column: str
    to: str | None = None
    # The statement has an IF EXISTS or IF NOT EXISTS, or a CASCADE.
    if_exists: bool = False
    cascade: bool = False


class ColumnRule(NamedTuple):
    """What is None stays as it is."""

    column: str
    not_null: bool | None = None
    has_default: bool | None = None


class Constrain(BaseStep, frozen=True):
    """NOT NULL and defaults. It follows the statement's other steps."""

    target: TableRef
    rules: tuple[ColumnRule, ...]


class AlterField(BaseStep, frozen=True):
    """The same for a field within a column. Both names are whole paths."""

    target: TableRef
    action: Literal["add", "drop", "rename", "retype"]
    column: str
    to: str | None = None


class Generate(BaseStep, frozen=True):
    """A generated column. The body selects it from the target; without one, it is no longer generated."""

    target: TableRef
    column: str
    body: Body | None


class Attach(BaseStep, frozen=True):
    """The target becomes a partition of the parent, or inherits from it. Or it ceases to."""

    target: TableRef
    parent: TableRef
    action: Literal["partition", "inherit", "detach"]


class Refresh(BaseStep, frozen=True):
    """A materialized view or dynamic table ran its definition again."""

    target: TableRef


class Alias(BaseStep, frozen=True):
    """A name that stands for something else: a stream for its table, a stage for its URL (None if internal)."""

    target: TableRef
    source: TableRef | None


class ChangeContainer(BaseStep, frozen=True):
    """DDL on a schema or database. `other` is the clone's source, the new name or the partner of a swap."""

    container: Container
    action: Literal["create", "clone", "drop", "undrop", "rename", "swap"]
    name: tuple[str, ...]
    other: tuple[str, ...] = ()
    replace: bool = False
    if_not_exists: bool = False


class UseContext(BaseStep, frozen=True):
    """USE, or SET @@dataset_id. What is None stays as it is; what is empty could not be resolved."""

    database: str | None = None
    schema: str | None = None


class SearchPath(BaseStep, frozen=True):
    """Each entry is a schema name's parts, `$user`, `$current`, `$public` or `$unknown`. None resets."""

    path: tuple[tuple[str, ...], ...] | None
    local: bool = False


class DefaultSearchPath(BaseStep, frozen=True):
    """The search path that later sessions of a role or in a database start with. An empty name stands for all."""

    role: str
    database: str
    path: tuple[tuple[str, ...], ...] | None


class OverwriteMode(BaseStep, frozen=True):
    """Spark's `partitionOverwriteMode`. Its value is masked, so it is taken to be dynamic."""


class Transaction(BaseStep, frozen=True):
    action: Literal[
        "begin", "commit", "rollback", "savepoint", "rollback_to", "release", "autocommit_on", "autocommit_off"
    ]
    savepoint: str | None = None


class Other(BaseStep, frozen=True):
    """A statement without lineage. `ddl` says that Snowflake commits the open transaction before it."""

    ddl: bool = False


class Review(BaseStep, frozen=True):
    """Part of the statement was not understood. It follows the steps that keep what is certain."""

    reason: ReviewReason
    # For a person; holds no value literal.
    detail: str = ""
    # Without any, it may have written tables that are not known, unless `changes_tables` is off.
    targets: tuple[TableRef, ...] = ()
    changes_tables: bool = True


class Conditional(BaseStep, frozen=True):
    """Steps in a branch, loop or exception handler, which may not have run."""

    steps: tuple[Step, ...]
    # In a trigger's function: the events for which they do not run.
    not_on: tuple[str, ...] = ()


Step = (
    Create
    | Write
    | Select
    | Clear
    | Drop
    | Undrop
    | Rename
    | Swap
    | AlterColumn
    | AlterField
    | Constrain
    | Refresh
    | Alias
    | ChangeContainer
    | UseContext
    | SearchPath
    | Transaction
    | Other
    | Call
    | Define
    | Assign
    | ChangeTrigger
    | Generate
    | Attach
    | DefaultSearchPath
    | OverwriteMode
    | Review
    | Conditional
)


# These say nothing of which tables a statement changed.
NAMES_NO_TARGET = (
    Constrain
    | Select
    | Other
    | Assign
    | Call
    | Define
    | ChangeTrigger
    | DefaultSearchPath
    | OverwriteMode
    | UseContext
    | SearchPath
    | Transaction
)


class Plan(RoutineHeader, frozen=True, omit_defaults=True):
    steps: tuple[Step, ...]
    # For a script, block or EXECUTE IMMEDIATE: the fingerprint of each inner statement that changes a table, as it
    # would be on a log row of its own. Empty for a plain statement.
    children: tuple[str, ...] = ()


def flattened(steps: Sequence[Step]) -> Iterator[Step]:
    """In order, with each branch's steps in its place."""
    for step in steps:
        yield from flattened(step.steps) if isinstance(step, Conditional) else (step,)
