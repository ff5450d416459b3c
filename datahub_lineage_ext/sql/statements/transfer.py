"""Statements that move rows between tables and files: COPY, UNLOAD, EXPORT DATA and LOAD DATA."""

import re

from datahub_lineage_ext.sql.plan import Create, Other, Select, Step, Write
from datahub_lineage_ext.sql.queries import location_ref, plan_link, plan_load
from datahub_lineage_ext.sql.refs import TableRef, table_or_path
from datahub_lineage_ext.sql.statements.bodies import Bodies
from datahub_lineage_ext.sql.statements.objects import written_name
from datahub_lineage_ext.sql.text.cursor import STRING, ComputedName, Cursor
from datahub_lineage_ext.sql.text.masking import NUMBER_MASK
from datahub_lineage_ext.sql.text.outline import Sql

_STAGE = re.compile(r"@[^\s,)]*")
_OWN_STAGE = re.compile("@[^/]*[%~]")


def locations(cursor: Cursor) -> list[TableRef]:
    """Consumes a stage, a URL or a list of URLs. A local file, or a user's or table's own stage, names nothing."""
    if cursor.token == "[":
        return [ref for item in cursor.group().items() for ref in locations(item)]
    if stage := _STAGE.match(cursor.sql.outline, cursor.start, cursor.end):
        text = cursor.sql.text[cursor.start : stage.end()]
        cursor.jump(stage.end())
    else:
        text = cursor.string() if cursor.token == STRING else NUMBER_MASK
    return [] if text == NUMBER_MASK or _OWN_STAGE.match(text) else [location_ref(text, cursor.platform)]


def stage_url(cursor: Cursor) -> TableRef | None:
    cursor.seek("url")
    return next(iter(locations(cursor)), None) if cursor.accept("url", "=") else None


def copy(cursor: Cursor, bodies: Bodies) -> list[Step]:
    cursor.take()
    is_job = cursor.token == "job" and cursor.peek() in ("run", "list", "show", "alter", "drop")
    if is_job or cursor.accept("files", "into") or cursor.token == "analyze" or _only_validates(cursor.copy()):
        return [Other()]
    cursor.one_of(("into", "binary"))
    if cursor.token == "(":
        return bodies.dml(cursor.group().rest())
    if cursor.token in ("@", STRING):
        return _unload_into(cursor, bodies)
    target = table_or_path(cursor.name())
    columns = cursor.group().rest().text if cursor.token == "(" else "*"
    if cursor.seek("from", "to") == "to":
        query = Sql.of(f"select {columns} from {written_name(target.parts, cursor)}", cursor.platform)
        return [Select(bodies.query(query), is_copy=True)]
    cursor.take()
    if cursor.token == "(":
        cursor = cursor.group()
        cursor.seek("from")
        cursor.take()
    return [load_from(target, locations(cursor))]


def pipe(cursor: Cursor, bodies: Bodies) -> list[Step]:
    """A pipe's loads get no rows in the log, so its definition counts as its COPY."""
    cursor.seek("as")
    cursor.expect("as")
    loads = (
        step for step in copy(cursor.group() if cursor.token == "(" else cursor, bodies) if isinstance(step, Write)
    )
    return [
        Other(ddl=True),
        *(Write(load.target, plan_link(*(load.body.tables if load.body else ()))) for load in loads),
    ]


def _only_validates(cursor: Cursor) -> bool:
    return bool(cursor.seek("from") and cursor.seek("validation_mode", "validate", "noload"))


def unload(cursor: Cursor, bodies: Bodies) -> list[Step]:
    cursor.take()
    query = Sql.of(cursor.group().string(), cursor.platform)
    cursor.expect("to")
    return _written_out(locations(cursor), query, bodies)


def export(cursor: Cursor, bodies: Bodies) -> list[Step]:
    if not (cursor.accept("export", "data") and cursor.seek("options") and cursor.take()):
        return [Other()]
    targets = _option(cursor.group(), "uri")
    cursor.accept("as")
    return _written_out(targets, cursor.rest(), bodies)


def load(cursor: Cursor, _: Bodies) -> list[Step]:
    if not cursor.accept("load", "data"):
        return [Other()]
    cursor.accept("local")
    sources = locations(cursor) if cursor.accept("inpath") else []
    overwrite = cursor.accept("overwrite")
    cursor.accept("into")
    temporary = cursor.peek() == "table" and bool(cursor.one_of(("temp", "temporary")))
    cursor.accept("table")
    target = TableRef(cursor.name())
    partial = cursor.token == "partition" and cursor.peek() == "("
    partial |= cursor.seek("partitions", "files") == "partitions"
    if cursor.seek("files") and cursor.take():
        sources = _option(cursor.group(), "uris")
    write = load_from(target, sources, overwrite=overwrite and not partial)
    return [Create(target, temporary=True, if_not_exists=True), write] if temporary else [write]


def _option(options: Cursor, name: str) -> list[TableRef]:
    options.seek(name)
    return locations(options) if options.accept(name, "=") else []


def load_from(target: TableRef, sources: list[TableRef], *, overwrite: bool = False) -> Write:
    return Write(target, plan_load(*sources) if sources else None, overwrite)


def _unload_into(cursor: Cursor, bodies: Bodies) -> list[Step]:
    targets = locations(cursor)
    cursor.expect("from")
    if cursor.token == "(":
        return _written_out(targets, cursor.group().rest(), bodies)
    source = TableRef(cursor.name())
    return [Write(target, plan_load(source)) for target in targets] or [Select(plan_load(source))]


def _written_out(targets: list[TableRef], query: Sql, bodies: Bodies) -> list[Step]:
    if query.text == NUMBER_MASK:
        raise ComputedName
    return [Write(target, bodies.query(query)) for target in targets] or [Select(bodies.query(query))]


def restore(cursor: Cursor, _: Bodies) -> list[Step]:
    """An earlier version's rows come back, from sources that the statement does not name."""
    cursor.take()
    cursor.accept("table")
    return [Write(table_or_path(cursor.name()), None, restores=True)]
