"""What replay remembers of tables, routines, sessions and reviews. `ledger/records/replay.py` mirrors these classes."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

from datahub_lineage_ext.logs.entries import ReportedWrite
from datahub_lineage_ext.logs.origin import Origin
from datahub_lineage_ext.names import TableKind, TableName
from datahub_lineage_ext.replay.flows import ColumnFlow
from datahub_lineage_ext.replay.history_records import Query, Writes
from datahub_lineage_ext.replay.statement import DENIED, Statement
from datahub_lineage_ext.times import DAY

_RECENT_DAYS = 16
_MOST_OTHER_NAMES = 16


class Sighting(msgspec.Struct, omit_defaults=True, gc=False):
    """When and by whom an edge was seen. It is kept when the table is replaced, so it shows how often a job runs."""

    first: int
    count: int = 0
    # The last time on each of the most recent days with one.
    recent: tuple[int, ...] = ()
    origins: tuple[str, ...] = ()
    fingerprint: str = ""
    query_id: str = ""
    user: str = ""
    # The source's `Table.since` when the table's present rows first came from it.
    source_since: int | None = None
    # Set if the last one came through a temporary table, which had read an earlier table of the source's name.
    read_before: int | None = None

    @property
    def last(self) -> int:
        return self.recent[-1] if self.recent else self.first

    def add(self, statement: Statement) -> None:
        same_day = bool(self.recent) and self.recent[-1] // DAY == statement.time // DAY
        self.recent = (*(self.recent[:-1] if same_day else self.recent[1 - _RECENT_DAYS :]), statement.time)
        self.count, self.read_before = self.count + 1, None
        origin = DENIED if statement.denied else statement.origin.kind
        if self.origins[-1:] != (origin,):
            self.origins = (*(other for other in self.origins if other != origin), origin)
        if not statement.denied:
            self.fingerprint, self.query_id, self.user = statement.fingerprint, statement.query_id, statement.user

    def joined(self, other: "Sighting") -> "Sighting":
        earlier, later = (other, self) if other.last <= self.last else (self, other)
        days = {time // DAY: time for time in sorted(earlier.recent + later.recent)}
        return msgspec.structs.replace(
            later,
            first=min(self.first, other.first),
            # The two may have counted the same statements, as with a table that is swapped in each night.
            count=max(self.count, other.count, len(days)),
            recent=tuple(days.values())[-_RECENT_DAYS:],
            origins=(*(origin for origin in earlier.origins if origin not in later.origins), *later.origins),
        )


class Trigger(msgspec.Struct, frozen=True, omit_defaults=True):
    """The fields are those of the plan's `ChangeTrigger`."""

    function: TableName
    events: tuple[str, ...]
    timing: Literal["before", "after", "instead"] = "after"
    columns: tuple[str, ...] = ()
    new_table: str = ""
    old_table: str = ""
    names: tuple[tuple[str, str], ...] = ()
    disabled: bool = False


class Table(msgspec.Struct, omit_defaults=True):
    """A table itself: what RENAME, SWAP and UNDROP move from one name to another."""

    kind: TableKind = "table"
    # The digest of its Content; empty where nothing is known.
    content: str = ""
    columns: tuple[str, ...] = ()
    columns_complete: bool = False
    columns_at: int | None = None
    # A column's or field's old path, in lower case, to its new one, or to None if it was dropped.
    column_moves: dict[str, str | None] = {}
    rebuilt_at: int | None = None
    last_written: int | None = None
    origin: Origin | None = None
    reviews: tuple[str, ...] = ()
    # A stream or stage stands for `alias_of`, which is None where that is not known.
    is_alias: bool = False
    alias_of: TableName | None = None
    # The views that DROP ... CASCADE also drops, each with the time of its definition.
    views: dict[TableName, int] = {}
    drop_on_commit: bool = False
    # For a staging table: the statements that filled it, which are part of the load that reads it.
    built_by: tuple[Query, ...] = ()
    # The paths of the known fields within `columns`.
    fields: tuple[str, ...] = ()
    # What is known of its sources holds only if the log has missed nothing from this time on, about the table or
    # about its `other_names`: those that it had before, and the streams and stages that it read.
    since: int | None = None
    other_names: tuple[TableName, ...] = ()
    # The columns that are declared NOT NULL, and those that fill themselves, as far as the log shows.
    not_null: tuple[str, ...] = ()
    defaults: tuple[str, ...] = ()
    clear_on_commit: bool = False
    triggers: dict[str, Trigger] = {}
    # From the columns that each generated column is made of.
    generated: tuple[ColumnFlow, ...] = ()
    # The tables that it is a partition of or inherits from, and those that stand so to it.
    parents: tuple[TableName, ...] = ()
    children: tuple[TableName, ...] = ()
    is_partition: bool = False
    # The parents that it was detached from with its rows.
    former_parents: tuple[TableName, ...] = ()
    # While it has children: the digest of the content of the rows that are in none of them.
    own_content: str = ""
    # The digest of its content before that was last replaced or cleared, which time travel can bring back.
    earlier_content: str = ""
    # For a temporary table: each source's `next_removal` when it was read.
    source_removals: dict[TableName, int] = {}

    @property
    def known_since(self) -> int | None:
        """Format 0001 has no `since`."""
        return self.since or self.rebuilt_at or self.last_written

    @property
    def earlier_versions(self) -> tuple[str, ...]:
        """What time travel may read. Its time is masked, so it is taken to undo a replacement that came last."""
        if not self.earlier_content:
            return (self.content,) if self.content else ()
        return (self.earlier_content,) if self.last_written == self.rebuilt_at else (self.earlier_content, self.content)

    def add_names(self, names: Iterable[TableName]) -> None:
        self.other_names = tuple(dict.fromkeys((*self.other_names, *names)))[-_MOST_OTHER_NAMES:]


class Removal(NamedTuple):
    """A drop or a rename, after which the table no longer had this name."""

    time: int
    # Orders the name's removals, since a script or transaction can make several at the same time.
    number: int
    # None for a drop.
    to: TableName | None = None
    # The `number` that the next removal from `to` will have, by which a chain of renames is followed.
    next_number: int = 0


class Dropped(NamedTuple):
    table: Table
    # The schema or database that it was dropped with, if any.
    container: tuple[str, ...] = ()


class NameState(msgspec.Struct, omit_defaults=True):
    """A table name, with the table that has it now and the drops and renames of earlier ones."""

    name: TableName
    table: Table | None = None
    created_at: int | None = None
    creator: str = ""
    sightings: dict[TableName, Sighting] = {}
    removals: tuple[Removal, ...] = ()
    recoverable: tuple[Dropped, ...] = ()
    writes: tuple[Writes, ...] = ()
    # The users who were seen to write, create, rename or drop it.
    writers: tuple[str, ...] = ()

    @property
    def next_removal(self) -> int:
        return self.removals[-1].number + 1 if self.removals else 0


class Snapshot(msgspec.Struct, omit_defaults=True):
    """A name's lineage from one time until its next Snapshot."""

    name: TableName
    time: int
    # None while the name is gone.
    content: str | None = None
    kind: TableKind = "table"
    column_moves: dict[str, str | None] = {}
    moved_to: TableName | None = None


class PendingAction(msgspec.Struct):
    """An action that waits for a commit. It points into its statement's plan, as a later release plans anew."""

    statement: Statement
    position: int = 0
    supplied: ReportedWrite | None = None


class Session(msgspec.Struct, omit_defaults=True):
    last_active: int = 0
    database: str | None = None
    schema: str | None = None
    # For RESULT_SCAN: the time of each of the last few USE statements, with the database and schema before it.
    former_contexts: tuple[tuple[int, str | None, str | None], ...] = ()
    search_path: tuple[tuple[str, ...], ...] | None = None
    temporary: dict[TableName, Table] = {}
    # What the open transaction will do if it commits; None outside one.
    pending: list[PendingAction] | None = None
    savepoints: list[tuple[str, int]] = []
    aborted: bool = False
    autocommit: bool = True
    # INSERT OVERWRITE may replace only the partitions that get rows.
    dynamic_overwrite: bool = False


class Overload(msgspec.Struct, frozen=True, omit_defaults=True):
    """One definition of a routine. The fields are those of the plan's `Define`."""

    signature: str
    text: str
    kind: Literal["procedure", "function", "task", "rule"]
    arity: tuple[int, int]
    # Set if it comes from the warehouse or a schema dump: the time from which it is taken to hold.
    fetched_since: int | None = None
    # Set if the log showed it. It may have been replaced in a hole after that.
    defined_at: int | None = None
    # For a body that cannot be read: the digests of the names that it seems to write.
    mentions: tuple[int, ...] = ()


class Routine(msgspec.Struct, frozen=True, omit_defaults=True):
    """The procedures, functions and tasks of one name. It has none once they are dropped."""

    name: TableName
    overloads: tuple[Overload, ...] = ()


class Setting(msgspec.Struct, frozen=True, omit_defaults=True):
    """The search path of a role or database. Without a path, it notes that a fetched definition has been applied."""

    key: str
    path: tuple[tuple[str, ...], ...] | None = None
    # The session that set it, which goes on with the path that it had.
    session: str = ""
    former_path: tuple[tuple[str, ...], ...] | None = None


class UnreadCode(msgspec.Struct, omit_defaults=True):
    """The last time that code ran which we could not read. `unread_code.py` says which tables a key stands for."""

    key: str
    time: int
    detail: str = ""
    # Since when such code has run at least once a week.
    recurs_since: int | None = None


class ReviewState(msgspec.Struct, omit_defaults=True):
    fingerprint: str
    reason: str
    first_seen: int
    detail: str = ""
    last_seen: int = 0
    count: int = 0
    user: str = ""
    query_id: str = ""
    targets: tuple[TableName, ...] = ()


class Comparison(msgspec.Struct, omit_defaults=True, gc=False):
    """The parser's answer against the warehouse's report, for the latest run of one statement into one table."""

    fingerprint: str
    target: TableName
    time: int
    query_id: str = ""
    tables_agree: bool = True
    # None where the report has no columns.
    columns_agree: bool | None = None
    # The first of the edges that one side lacks, as `source -> target`.
    only_parsed: tuple[str, ...] = ()
    only_reported: tuple[str, ...] = ()
