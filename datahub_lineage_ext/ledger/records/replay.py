"""Replay's statements and state as they are stored. Each record mirrors the class of the same name in `replay/` or
`logs/`, which explains its fields; `ledger/codec.py` converts between the two.
"""

from typing import Literal, NamedTuple

from msgspec import Struct, field

from datahub_lineage_ext.names import TableKind, TableName


class _Record(Struct, frozen=True, omit_defaults=True, gc=False):
    pass


class Origin(_Record, frozen=True):
    kind: Literal["adhoc", "dbt", "tool", "service"] = "adhoc"
    tool: str = ""
    dbt_target: str = ""
    dbt_node: str = ""


class ReportedWrite(_Record, frozen=True):
    target: TableName
    sources: tuple[TableName, ...] = ()
    columns: tuple[tuple[TableName, str, str], ...] = ()
    exhaustive: bool = False
    replaces: bool = False
    doubted: tuple[TableName, ...] = ()
    ddl: str = ""
    accessed: tuple[TableName, ...] = ()
    views: tuple[TableName, ...] = ()


class Failure(NamedTuple):
    error: str
    fingerprint: str
    targets: tuple[tuple[str, ...], ...]
    is_script: bool = False
    call: tuple[str, ...] = ()


class Statement(_Record, frozen=True):
    query_id: str
    time: int
    session: str
    kind: Literal["effect", "read", "other", "failed", "witness"] = "effect"
    fingerprint: str = field(default="", name="shape")
    sequence: int = 0
    user: str = ""
    database: str | None = None
    schema: str | None = None
    origin: Origin = Origin()
    denied: bool = False
    role: str = ""
    failure: Failure | None = None
    undated: str = ""
    truncated: bool = False
    reported: tuple[ReportedWrite, ...] = field(default=(), name="witness")
    transaction_id: str | None = None
    neutral: bool = False
    arguments: tuple[int, ...] = ()
    has_rows: bool = False


class Signal(NamedTuple):
    reason: str
    share: float = 1.0


class ColumnFlow(NamedTuple):
    upstream: str
    downstream: str
    signals: tuple[Signal, ...]
    fingerprint: str
    kind: Literal["copy", "transform", "count"] = "transform"
    empty: bool = False


class Feed(_Record, frozen=True):
    source: TableName
    versions: tuple[str, ...] = ()
    type: Literal["TRANSFORMED", "VIEW", "COPY"] = "TRANSFORMED"
    signals: tuple[Signal, ...] = ()
    via: tuple[str, ...] = ()
    flows: tuple[ColumnFlow, ...] = ()
    uses: tuple[str, ...] = ()
    columns_complete: bool = True
    unread: tuple[tuple[str, str, str], ...] = ()
    empty: bool = False


class Caveat(NamedTuple):
    reason: str
    detail: str = ""


class Content(_Record, frozen=True):
    feeds: tuple[Feed, ...] = ()
    named_columns: tuple[str, ...] = ()
    caveats: tuple[Caveat, ...] = ()
    parts: tuple[str, ...] = ()
    within: tuple[ColumnFlow, ...] = ()


class Sighting(_Record, frozen=True):
    first: int
    count: int = 0
    recent: tuple[int, ...] = ()
    origins: tuple[str, ...] = ()
    fingerprint: str = field(default="", name="shape")
    query_id: str = ""
    user: str = ""
    source_since: int | None = None
    read_before: int | None = None


class Trigger(_Record, frozen=True):
    function: TableName
    events: tuple[str, ...]
    timing: Literal["before", "after", "instead"] = "after"
    columns: tuple[str, ...] = ()
    new_table: str = ""
    old_table: str = ""
    names: tuple[tuple[str, str], ...] = ()
    disabled: bool = False


class Query(NamedTuple):
    fingerprint: str
    first: int
    last: int
    runs: int
    query_id: str
    undated: str = ""
    returns: int = 0


class Table(_Record, frozen=True):
    kind: TableKind = "table"
    content: str = ""
    columns: tuple[str, ...] = ()
    columns_complete: bool = False
    columns_at: int | None = None
    column_moves: dict[str, str | None] = {}
    rebuilt_at: int | None = None
    last_written: int | None = None
    origin: Origin | None = None
    reviews: tuple[str, ...] = ()
    is_alias: bool = False
    alias_of: TableName | None = None
    views: dict[TableName, int] = {}
    drop_on_commit: bool = False
    built_by: tuple[Query, ...] = ()
    fields: tuple[str, ...] = ()
    since: int | None = None
    other_names: tuple[TableName, ...] = ()
    not_null: tuple[str, ...] = ()
    defaults: tuple[str, ...] = ()
    clear_on_commit: bool = False
    triggers: dict[str, Trigger] = {}
    generated: tuple[ColumnFlow, ...] = ()
    parents: tuple[TableName, ...] = ()
    children: tuple[TableName, ...] = ()
    is_partition: bool = False
    former_parents: tuple[TableName, ...] = ()
    own_content: str = ""
    earlier_content: str = ""
    source_removals: dict[TableName, int] = {}


class Removal(NamedTuple):
    time: int
    number: int
    to: TableName | None = None
    next_number: int = 0


class Dropped(NamedTuple):
    table: Table
    container: tuple[str, ...] = ()


class Writes(_Record, frozen=True):
    kind: Literal["load", "clear", "failed", "drop column", "rename column", "retype column"]
    user: str = ""
    role: str = ""
    origin: str = "adhoc"
    detail: str = ""
    sources: tuple[TableName, ...] = ()
    times: tuple[int, ...] = ()
    queries: tuple[Query, ...] = ()


class NameState(_Record, frozen=True):
    name: TableName
    table: Table | None = None
    created_at: int | None = None
    creator: str = ""
    sightings: dict[TableName, Sighting] = {}
    writes: tuple[Writes, ...] = ()
    removals: tuple[Removal, ...] = field(default=(), name="departures")
    recoverable: tuple[Dropped, ...] = ()
    writers: tuple[str, ...] = ()


class Snapshot(_Record, frozen=True):
    name: TableName
    time: int
    content: str | None = None
    kind: TableKind = "table"
    column_moves: dict[str, str | None] = {}
    moved_to: TableName | None = None


class PendingAction(_Record, frozen=True):
    statement: Statement
    position: int = 0
    supplied: ReportedWrite | None = None


class Session(_Record, frozen=True):
    last_active: int = 0
    database: str | None = None
    schema: str | None = None
    former_contexts: tuple[tuple[int, str | None, str | None], ...] = ()
    search_path: tuple[tuple[str, ...], ...] | None = None
    temporary: dict[TableName, Table] = {}
    pending: list[PendingAction] | None = None
    savepoints: list[tuple[str, int]] = []
    aborted: bool = False
    autocommit: bool = True
    dynamic_overwrite: bool = False


class Overload(_Record, frozen=True):
    signature: str
    text: str
    kind: Literal["procedure", "function", "task", "rule"]
    arity: tuple[int, int]
    fetched_since: int | None = None
    defined_at: int | None = None
    mentions: tuple[int, ...] = ()


class Routine(_Record, frozen=True):
    name: TableName
    overloads: tuple[Overload, ...] = ()


class Setting(_Record, frozen=True):
    key: str
    path: tuple[tuple[str, ...], ...] | None = None
    session: str = ""
    former_path: tuple[tuple[str, ...], ...] | None = None


class UnreadCode(_Record, frozen=True):
    key: str
    time: int
    detail: str = ""
    recurs_since: int | None = None


class ReviewState(_Record, frozen=True):
    fingerprint: str = field(name="shape")
    reason: str
    first_seen: int
    detail: str = ""
    last_seen: int = 0
    count: int = 0
    user: str = ""
    query_id: str = ""
    targets: tuple[TableName, ...] = ()


class Comparison(_Record, frozen=True):
    fingerprint: str
    target: TableName
    time: int
    query_id: str = ""
    tables_agree: bool = True
    columns_agree: bool | None = None
    only_parsed: tuple[str, ...] = ()
    only_reported: tuple[str, ...] = ()
