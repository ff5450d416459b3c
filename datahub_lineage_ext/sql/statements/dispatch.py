"""Hands one statement to the code for its kind."""

from collections.abc import Callable

from msgspec.structs import replace

from datahub_lineage_ext.sql.plan import Call, Other, Select, Step, Transaction
from datahub_lineage_ext.sql.query_plan import Body
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.sql.statements import alter, create, definitions, pipelines, session, transfer
from datahub_lineage_ext.sql.statements.bodies import Bodies
from datahub_lineage_ext.sql.text import routines
from datahub_lineage_ext.sql.text.cursor import STRING, ComputedName, Cursor, Unreadable, cursor_on
from datahub_lineage_ext.sql.text.outline import Sql

_DDL = frozenset({"grant", "revoke", "comment", "deny", "reassign", "security", "import"})
_WITHOUT_LINEAGE = frozenset(
    {"show", "desc", "describe", "list", "ls", "put", "get", "remove", "rm", "unset", "add", "clear", "uncache"}
    | {"vacuum", "analyze", "analyse", "optimize", "reindex", "cluster", "checkpoint", "msck", "repair", "fsck"}
    | {"reorg", "convert", "generate", "sync", "lock", "listen", "unlisten", "notify", "cancel"}
    | {"deallocate", "declare", "open", "fetch", "move", "close", "return", "raise", "assert", "signal", "resignal"}
    | {"null", "break", "continue", "exit", "leave", "iterate", "await", "attach", "detach", "padb_fetch_sample"}
    | {"system$log", "system$log_info", "system$log_debug", "system$log_warn", "system$log_error"}
)

_Functions = Callable[[Sql], list[tuple[str, ...]]]


def steps_of(cursor: Cursor, bodies: Bodies) -> list[Step]:
    """Raises `Unreadable`, or whatever parsing raises."""
    if handler := _HANDLERS.get(cursor.token):
        return definitions.stored_code(cursor) or handler(cursor, bodies)
    if cursor.token in _DDL or cursor.token in _WITHOUT_LINEAGE:
        return [Other(ddl=cursor.token in _DDL)]
    if cursor.seek(":="):  # an assignment to a field or an element
        return [Other()]
    raise Unreadable


def _dml(cursor: Cursor, bodies: Bodies, run: _Functions = routines.functions_run) -> list[Step]:
    sql = cursor.rest()
    steps = ("set_config" in sql.outline and session.set_config(cursor)) or bodies.dml(sql)
    return (len(steps) == 1 and isinstance(steps[0], Select) and _function_calls(run(sql), steps[0].body)) or steps


def _explain(cursor: Cursor, bodies: Bodies) -> list[Step]:
    """Only EXPLAIN ANALYZE runs the statement."""
    cursor.take()
    has_options = cursor.token == "(" and cursor.peek() not in _HANDLERS
    options = cursor.group() if has_options else cursor
    runs = has_options and options.seek("analyze", "analyse") and options.peek() not in ("false", "off")
    runs = runs or cursor.one_of(("analyze", "analyse"))
    cursor.accept("verbose")
    return steps_of(cursor, bodies) if runs else [Other()]


def _function_calls(names: list[tuple[str, ...]], query: Body | None) -> list[Step]:
    calls = [Call(TableRef(name), is_function=True) for name in names]
    return [replace(calls[0], body=query), *calls[1:]] if calls else []


def _execute(cursor: Cursor, _: Bodies) -> list[Step]:
    """An EXECUTE or DO whose SQL is not in a literal. The planner handles the others."""
    cursor.take()
    if cursor.warehouse.scripts.top_level_blocks and cursor.accept("task"):
        return [Call(TableRef(cursor.name()), is_task=True)]
    if cursor.warehouse.scripts.top_level_blocks and cursor.token not in ("immediate", STRING):  # as EXECUTE ALERT
        return [Other()]
    raise ComputedName


def _prepare(cursor: Cursor, _: Bodies) -> list[Step]:
    return [Transaction("commit") if cursor.accept("prepare", "transaction", STRING) else Other()]


def _perform(cursor: Cursor, bodies: Bodies) -> list[Step]:
    """Its rows are thrown away, so any of its functions may be there for what it writes."""
    cursor.take()
    return _dml(cursor_on(f"select {cursor.rest().text}", cursor.platform), bodies, routines.functions_called)


_HANDLERS: dict[str, Callable[[Cursor, Bodies], list[Step]]] = {
    **dict.fromkeys(("select", "with", "insert", "merge", "update", "delete", "values", "table", "from", "("), _dml),
    **dict.fromkeys(("create", "replace"), create.create),
    **dict.fromkeys(("drop", "undrop"), alter.drop),
    **dict.fromkeys(
        ("begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release"), session.transaction
    ),
    **dict.fromkeys(("reset", "discard"), session.reset),
    **dict.fromkeys(("execute", "do"), _execute),
    **dict.fromkeys(("call", "{"), definitions.call),
    **dict.fromkeys(("apply", "auto"), pipelines.flow),
    "alter": alter.alter,
    "cache": create.cache,
    "copy": transfer.copy,
    "explain": _explain,
    "export": transfer.export,
    "load": transfer.load,
    "perform": _perform,
    "prepare": _prepare,
    "refresh": alter.refresh,
    "restore": transfer.restore,
    "set": session.set_,
    "truncate": alter.truncate,
    "unload": transfer.unload,
    "use": session.use,
}
