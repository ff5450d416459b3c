"""Statements that define, drop and call procedures, functions, tasks, triggers and rules."""

import re
from collections.abc import Iterator
from typing import Any

from datahub_lineage_ext.sql.plan import Call, ChangeTrigger, Define, Events, Other, Step
from datahub_lineage_ext.sql.query_plan import Body
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.sql.statements.bodies import Bodies, ParsedBodies
from datahub_lineage_ext.sql.statements.objects import written_name
from datahub_lineage_ext.sql.text.assignments import variable_name
from datahub_lineage_ext.sql.text.cursor import STRING, Cursor, Unreadable
from datahub_lineage_ext.sql.text.definitions import Definition, Parameter, read_parameters, type_name
from datahub_lineage_ext.sql.text.masking import NUMBER_MASK
from datahub_lineage_ext.sql.text.outline import Sql
from datahub_lineage_ext.sql.text.routines import NAMED, is_built_in

_ABOUT_ROUTINE = re.compile(r"(?:drop|alter) (?:temp(?:orary)? |table )?(procedure|function|routine|task) (?!as )")
_ABOUT_TRIGGER = re.compile(r"(create|drop|alter) (?:or replace )?(?:constraint )?(trigger|rule) ")
_VARIABLE = re.compile(r":?([^\W\d]\w*)\s*")
_WORD = re.compile(r"\$?\w+")
_MOST_ARGUMENTS = 100
# PostgreSQL's other names for a type. A signature has only a type's first word.
_TYPES = {
    "integer": "int",
    "int4": "int",
    "int8": "bigint",
    "boolean": "bool",
    "character": "varchar",
    "decimal": "numeric",
}


def define(routine: Definition, statement: Sql) -> list[Step]:
    is_readable = routine.body is not None and routine.body.text not in ("", NUMBER_MASK)
    passed = [each for each in routine.parameters if each.mode != "out" or routine.kind != "function"]
    most = _MOST_ARGUMENTS if any(each.mode == "variadic" for each in passed) else len(passed)
    arity = sum(not each.is_optional and each.mode != "out" for each in passed), most
    name, steps = routine.name, list[Step]()
    if routine.kind == "rule" and routine.options:
        steps.append(rule := _rule(routine.name[-1], routine.options.copy()))
        name = rule.function
    text = statement.text if is_readable else _stand_in(routine, Cursor(statement))
    return [
        Define(TableRef(name), _signature(routine.parameters), text, routine.kind, arity, routine.if_not_exists),
        *steps,
    ]


def _stand_in(routine: Definition, cursor: Cursor) -> str:
    """For a function in another language that returns a struct: any argument may flow into any field."""
    if not (routine.struct_type and routine.parameters):
        return ""
    names = [written_name((each.name,), cursor) for each in routine.parameters]
    head = f"{written_name(routine.name[-1:], cursor)}({', '.join(f'{name} string' for name in names)})"
    return f"create function {head} returns {routine.struct_type} as (concat({', '.join(names)}))"


def _composite_type(cursor: Cursor) -> list[Step]:
    name = type_name(cursor.name())
    if not (cursor.accept("as") and cursor.token == "("):
        return []
    text = f"create function {written_name(name, cursor)}() returns table {cursor.rest().text} as 'begin end'"
    return [Define(TableRef(name), "", text)]


def _signature(parameters: tuple[Parameter, ...]) -> str:
    return ", ".join(_TYPES.get(each.type, each.type) for each in parameters if each.mode != "out")


def _rule(name: str, cursor: Cursor) -> ChangeTrigger:
    """A rule acts as a trigger whose function has the rule's name and the table's."""
    cursor.expect("as", "on")
    event: Any = cursor.take()
    cursor.expect("to")
    table = cursor.name()
    replaces = cursor.seek("where", "do") == "do" and cursor.peek() == "instead"
    function = (*table[:-1], f"{name} on {table[-1]}")
    events = () if event == "select" else (event,)
    return ChangeTrigger(TableRef(table), name, "create", function, events, "instead" if replaces else "after")


def stored_code(cursor: Cursor) -> list[Step]:
    """Nothing, unless the statement is about a trigger, makes a composite type, or drops or alters a routine."""
    if cursor.warehouse.queries.row_values and (rest := cursor.copy()).accept("create", "type"):
        return _composite_type(rest)
    if head := _ABOUT_TRIGGER.match(cursor.sql.outline, cursor.start):
        return [_trigger(Cursor(cursor.sql, head.end(), cursor.end), head[1])]
    if not (head := _ABOUT_ROUTINE.match(cursor.sql.outline, cursor.start)):
        return []
    rest = Cursor(cursor.sql, head.end(), cursor.end)
    rest.accept("if", "exists")
    kind: Any = "task" if head[1] == "task" else "function"
    steps: list[Step] = []
    for item in rest.items() if cursor.token == "drop" else [rest]:
        name = item.name()
        signature = _signature(tuple(read_parameters(item.group()))) if item.token == "(" else None
        to = (
            item.name()
            if item.accept("rename", "to")
            else (*item.name(), name[-1])
            if item.accept("set", "schema")
            else ()
        )
        if to or cursor.token == "drop":
            steps.append(Define(TableRef(name), signature, kind=kind, to=TableRef(to) if to else None))
    return steps or [Other(ddl=True)]


def _trigger(cursor: Cursor, verb: str) -> Step:
    cursor.accept("if", "exists")
    name = cursor.identifier()
    when = cursor.until("on")
    cursor.expect("on")
    table = TableRef(cursor.name())
    if verb == "drop":
        return ChangeTrigger(table, name, "drop")
    if verb == "alter":
        return ChangeTrigger(table, name, "rename", cursor.name()) if cursor.accept("rename", "to") else Other(ddl=True)
    timing: Any = when.take()
    when.accept("of")
    events: Any = []
    columns: list[str] = []
    for event in when.items("or"):
        events.append(event.take())
        columns += (column.identifier() for column in event.items()) if event.accept("of") else ()
    tables = dict(_transition_tables(cursor.until("execute")))
    cursor.expect("execute")
    cursor.take()
    function = cursor.name()
    names = tuple((key, name) for key, _, name in _arguments(cursor.group()) if name)
    listed: Events = tuple(events)
    return ChangeTrigger(
        table,
        name,
        "create",
        function,
        listed,
        timing,
        tuple(columns),
        tables.get("new", ""),
        tables.get("old", ""),
        names,
    )


def _transition_tables(cursor: Cursor) -> Iterator[tuple[str, str]]:
    while word := cursor.seek("new", "old") and cursor.take():
        if cursor.accept("table"):
            cursor.accept("as")
            yield word, cursor.identifier()


def switched_triggers(action: Cursor, table: TableRef) -> list[Step]:
    """For one action of ALTER TABLE. A replica's trigger does not fire in an ordinary session."""
    verb = action.one_of(("enable", "disable"))
    is_on = action.one_of(("always", "replica")) != "replica" and verb == "enable"
    if not (verb and action.one_of(("trigger", "rule"))):
        return []
    name = "" if action.token in ("all", "user") else action.identifier()
    return [ChangeTrigger(table, name, "enable" if is_on else "disable")]


def call(cursor: Cursor, bodies: Bodies) -> list[Step]:
    """A driver may send it as `{? = call p()}`."""
    cursor.accept("{")
    cursor.seek("call")
    cursor.take()
    try:
        name = cursor.name()
    except Unreadable:
        return [Call()]
    if not cursor.warehouse.routines.functions_write and is_built_in(name, cursor.platform):
        return [Other()]
    arguments = list(_arguments(cursor.group())) if cursor.token == "(" else []
    passed = tuple((key, found[1] if (found := _VARIABLE.fullmatch(sql.outline)) else "") for key, sql, _ in arguments)
    names = tuple((key, name) for key, _, name in arguments if name)
    return [Call(TableRef(name), body=_selected(arguments, cursor, bodies), arguments=passed, names=names)]


def _arguments(listed: Cursor) -> Iterator[tuple[str, Sql, str]]:
    """Each argument's name, its expression, and the table that it names, if any."""
    for position, argument in enumerate(listed.items(), 1):
        key = variable_name(argument) if argument.peek() in ("=>", ":=") else f"${position}"
        argument.one_of(("=>", ":="))
        value = argument.rest()
        is_named = argument.accept(NAMED, "(") and argument.token == STRING
        yield key, value, argument.string() if is_named else ""


def _selected(arguments: list[tuple[str, Sql, str]], cursor: Cursor, bodies: Bodies) -> Body | None:
    if not isinstance(bodies, ParsedBodies):
        return None
    signs = {"select", *bodies.carriers, *bodies.positions}
    items = [
        f"{sql.text} as {written_name((key,), cursor)}"
        for key, sql, _ in arguments
        if not signs.isdisjoint(_WORD.findall(sql.outline))
    ]
    return bodies.query(Sql.of(f"select {', '.join(items)}", cursor.platform)) if items else None
