"""Statements that change a session: its context, its search path and its transaction."""

from collections.abc import Iterator

from datahub_lineage_ext.names import fold
from datahub_lineage_ext.sql.plan import (
    ChangeContainer,
    DefaultSearchPath,
    Other,
    OverwriteMode,
    Review,
    SearchPath,
    Step,
    Transaction,
    UseContext,
)
from datahub_lineage_ext.sql.statements.bodies import Bodies, ScannedBodies
from datahub_lineage_ext.sql.text.cursor import STRING, ComputedName, Cursor, cursor_on

_OWN_ROLE = ("current_user", "current_role", "session_user")
_COMPUTED = Review(
    "dynamic_sql", "The session's database or schema is only known when the statement runs.", changes_tables=False
)


def use(cursor: Cursor, _: Bodies) -> list[Step]:
    cursor.take()
    if cursor.token in ("role", "warehouse", "secondary") and cursor.peek() not in ("", "."):
        return [Other()]
    word = cursor.one_of(("database", "catalog", "schema", "namespace")) if cursor.peek() not in ("", ".") else ""
    if cursor.warehouse.ddl.database_means_schema:
        return _context(cursor, is_database=word == "catalog")
    return _context(cursor, is_database=word != "schema")


def _context(cursor: Cursor, *, is_database: bool) -> list[Step]:
    try:
        parts = cursor.name_in_string() if cursor.token in (STRING, "@", "(") else cursor.name()
    except ComputedName:
        return [UseContext("" if is_database else None, ""), _COMPUTED]
    if len(parts) > 1:
        return [UseContext(*parts[-2:])]
    return [UseContext(database=parts[0]) if is_database else UseContext(schema=parts[0])]


def set_(cursor: Cursor, _: Bodies) -> list[Step]:
    cursor.take()
    if cursor.accept("@", "@"):
        setting = cursor.take()
        if setting not in ("dataset_id", "dataset_project_id") or not cursor.accept("=") or cursor.token == "null":
            return [Other()]
        if cursor.token != STRING:
            return [UseContext(schema="") if setting == "dataset_id" else UseContext(database=""), _COMPUTED]
        return _context(cursor, is_database=setting == "dataset_project_id")
    if cursor.warehouse.ddl.database_means_schema and cursor.peek() not in ("=", ".") and cursor.accept("catalog"):
        return _context(cursor, is_database=True)
    if not cursor.warehouse.sessions.has_search_path:
        return [OverwriteMode() if cursor.seek("partitionoverwritemode") else Other()]
    local = cursor.one_of(("session", "local")) == "local"
    if not cursor.one_of(("search_path", "schema")):
        return [Other()]
    cursor.one_of(("to", "="))
    return [SearchPath(None if cursor.token == "default" else tuple(_schemas(cursor)), local)]


def default_search_path(cursor: Cursor) -> list[Step]:
    """For what follows ALTER. Nothing, unless it sets or resets the search path of a role or database."""
    noun = cursor.one_of(("role", "user", "database"))
    if not (noun and cursor.warehouse.sessions.has_search_path):
        return []
    name = "" if cursor.accept("all") else "$user" if cursor.one_of(_OWN_ROLE) else cursor.identifier()
    database = cursor.identifier() if cursor.accept("in", "database") else ""
    steps = (
        {"set": set_, "reset": reset}[cursor.token](cursor, ScannedBodies()) if cursor.token in ("set", "reset") else []
    )
    owner = ("", name) if noun == "database" else (name, database)
    return [DefaultSearchPath(*owner, step.path) for step in steps if isinstance(step, SearchPath)]


def own_search_path(options: Cursor, body: tuple[int, int]) -> tuple[tuple[str, ...], ...] | None:
    """What a routine's SET clause gives, before or after the body."""
    while options.seek("search_path") and body[0] <= options.start < body[1]:
        options.take()
    if not (options.take() and options.one_of(("to", "="))):
        return None
    start = options.start
    while options.take() and options.accept(","):
        pass
    return tuple(_schemas(Cursor(options.sql, start, options.start)))


def reset(cursor: Cursor, _: Bodies) -> list[Step]:
    verb = cursor.take()
    steps: list[Step] = []
    if verb == "discard" and cursor.token in ("all", "temp", "temporary"):
        steps.append(ChangeContainer("schema", "drop", ("pg_temp",)))
    if cursor.token in ("search_path", "all") and cursor.warehouse.sessions.has_search_path:
        steps.append(SearchPath(None))
    return steps or [Other()]


def set_config(cursor: Cursor) -> list[Step]:
    """The search paths that a query sets through the function."""
    steps: list[Step] = []
    while cursor.seek("set_config") and cursor.take() and cursor.token == "(":
        setting, value, local = cursor.group().items()
        if setting.token == STRING and setting.string().lower() == "search_path":
            path = value.string() if value.token == STRING else None
            if path is None or value.token:
                return [SearchPath((("$unknown",),)), _COMPUTED]
            steps.append(SearchPath(tuple(_schemas(cursor_on(path, cursor.platform))), local.token == "true"))
    return steps


def alter_session(cursor: Cursor) -> list[Step]:
    unsetting = cursor.take() == "unset"
    steps: list[Step] = []
    while setting := cursor.seek("search_path", "autocommit"):
        cursor.take()
        cursor.accept("=")
        value = cursor.string() if cursor.token == STRING else cursor.token
        if setting == "autocommit":
            steps.append(Transaction("autocommit_off" if value.lower() == "false" else "autocommit_on"))
        else:
            steps.append(SearchPath(None if unsetting else tuple(_schemas(cursor_on(value, cursor.platform)))))
    return steps or [Other()]


def _schemas(cursor: Cursor) -> Iterator[tuple[str, ...]]:
    for entry in cursor.items():
        if entry.token == STRING:
            yield (fold(entry.string(), cursor.platform, quoted=True),)
        else:
            yield (f"${entry.token}",) if entry.accept("$") else entry.name()


def transaction(cursor: Cursor, _: Bodies) -> list[Step]:
    verb = cursor.take()
    cursor.one_of(("work", "transaction", "tran"))
    if verb in ("begin", "start"):
        return [Transaction("begin")]
    if verb in ("savepoint", "release") or cursor.accept("to"):
        if cursor.peek():
            cursor.accept("savepoint")
        name = cursor.identifier()
        if verb == "rollback":
            return [Transaction("rollback_to", name)]
        return [Transaction("savepoint" if verb == "savepoint" else "release", name)]
    if cursor.token == "prepared":
        return [Other()]
    ending = Transaction("rollback" if verb in ("rollback", "abort") else "commit")
    return [ending, Transaction("begin")] if cursor.accept("and", "chain") else [ending]
