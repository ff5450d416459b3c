"""Runs through a script's assignments, and puts values where they serve as a name or as SQL."""

import re
from collections.abc import Collection, Mapping
from itertools import count

from datahub_lineage_ext.sql.limits import MAX_DYNAMIC_NESTING, MAX_VARIABLE_CHARACTERS
from datahub_lineage_ext.sql.text.assignments import Assignment, Fill, StatementSpan, variable_name
from datahub_lineage_ext.sql.text.constants import evaluate
from datahub_lineage_ext.sql.text.cursor import STRING, UNKNOWN, Cursor
from datahub_lineage_ext.sql.text.definitions import TRIGGER_NAMES, Definition, placeholder, read_definition
from datahub_lineage_ext.sql.text.outline import Sql, string_literal
from datahub_lineage_ext.sql.text.routines import NAMED
from datahub_lineage_ext.sql.text.script import Branch, Node, flattened, read_script

_NAME_SITE = re.compile(r"\b(?:identifier|result_scan|to_query|table(?=\s*\(\s*[$:?]))\s*(?=\()")
_QUERY_ID = re.compile(r"[\s(]*(?:select\s+)?(?:sqlid|last_query_id\s*\(\s*(?:-\s*(\d{1,4}))?\s*\))[\s)]*")
# Snowflake's own statements name a table by its id: `alter dynamic table /* DB.S.T = */ identifier(4410) refresh`.
_NAME_IN_COMMENT = re.compile(r"/\*\s*(\S.{0,800}?)\s*=\s*\*/\s*\Z")
# What follows a loop's variable: `IN ARRAY ARRAY['a', 'b']`, or a query that only unnests such a list.
_STRINGS = re.compile(
    r"""(?:in|as)[\s(]+(?:array\s+|select\s+(?:(?P<column>\w+|\*)\s+from\s+)?unnest\s*\(\s*)(?:array\s*)?
    \[(?P<strings>\s*'+(?:\s*,\s*'+)*\s*)\](?:\s*\)(?:\s*(?:as\s+)?(?P<field>\w+))?)?[\s)]*""",
    re.VERBOSE,
)
_LOOP = re.compile(r"\bend\s+(?:loop|for)\b")
_MOST_TRIGGER_ARGUMENTS = 5
_PREPARED = "prepared "
_CALL = re.compile(r'([\w$"]+)\s*(?=\()')
_PART = r'(?:[^\W\d][\w$-]{0,254}|"[\w$ -]{1,255}")'
_NAME = re.compile(rf"{_PART}(?:\.{_PART}){{0,2}}")

# By a routine's own name in lower case: the positions and names of the parameters that it uses as names.
_Routines = Mapping[str, Collection[str]]


def substituted(sql: Sql, scope: dict[str, str], routines: _Routines | None = None) -> str:
    """The text with the values put in. `scope` is left as the script leaves it."""
    return _Resolver(sql, 0, routines or {}, procedural=False).run(scope)


class _Resolver:
    def __init__(self, sql: Sql, depth: int, routines: _Routines, *, procedural: bool) -> None:
        self.sql, self.depth, self.routines, self.procedural = sql, depth, routines, procedural
        self.pieces: list[str] = []
        self.done = 0
        self.statements = 0
        # The variables that hold the id of one of the script's queries, each with that query's number.
        self.query_numbers: dict[str, int] = {}

    def run(self, scope: dict[str, str]) -> str:
        self._walk(read_script(self.sql, procedural=self.procedural), scope)
        return "".join(self.pieces) + self.sql.text[self.done :]

    def _replace(self, start: int, end: int, text: str) -> None:
        if start >= self.done:
            self.pieces += (self.sql.text[self.done : start], text)
            self.done = end

    def _walk(self, nodes: list[Node], scope: dict[str, str]) -> None:
        for node in nodes:
            if isinstance(node, Branch):
                self._branch(node, scope)
            elif isinstance(node, Assignment):
                self._assign(node, scope)
            else:
                self._statement(Cursor(self.sql, node.start, node.end), scope)
                self.statements += not isinstance(node, Fill)

    def _assign(self, assignment: Assignment, scope: dict[str, str]) -> None:
        name, span = assignment.name, assignment.value
        scope[name] = evaluate(Cursor(self.sql, *span), scope) if span else UNKNOWN
        self.query_numbers.pop(name, None)
        if span and (query_id := _QUERY_ID.fullmatch(self.sql.outline, *span)):
            self.query_numbers[name] = self.statements - int(query_id[1] or 1)

    def _branch(self, branch: Branch, scope: dict[str, str]) -> None:
        assigned = {node.name for node in flattened(branch.nodes) if isinstance(node, Assignment)}
        before = {name: scope.get(name, UNKNOWN) for name in assigned}
        if branch.loop:
            scope.update(dict.fromkeys(assigned, UNKNOWN))
        if branch.over:
            self._unroll(*branch.over, scope)
        self._walk(branch.nodes, scope)
        for name, value in before.items():
            scope[name] = _either(value, scope.get(name, UNKNOWN))

    def _unroll(self, name: str, over: StatementSpan, body: StatementSpan, scope: dict[str, str]) -> None:
        """A loop over a list of strings that become names or SQL gets its statements once for each of them."""
        outline = self.sql.outline[slice(*body)]
        listed = _STRINGS.fullmatch(self.sql.outline, *over)
        if not listed or self.depth >= MAX_DYNAMIC_NESTING or _LOOP.search(outline):
            return
        values = [item.string() for item in Cursor(self.sql, *listed.span("strings")).items()]
        keys = (name, f"{name}.{listed['field'] or listed['column']}")
        lead = "begin "
        block = Sql.of(f"{lead}{self.sql.text[slice(*body)]} end", self.sql.platform)
        runs = dict.fromkeys(
            _Resolver(block, self.depth + 1, self.routines, procedural=True).run(scope | dict.fromkeys(keys, value))
            for value in (values if len(values) * len(outline) <= MAX_VARIABLE_CHARACTERS else ())
        )
        if len(runs) > 1:
            self._replace(*body, "".join(run[len(lead) : -len("end")] for run in runs))

    def _statement(self, cursor: Cursor, scope: dict[str, str]) -> None:
        start = cursor.start
        in_sql = not (cursor.warehouse.scripts.top_level_blocks or self.procedural)
        if routine := read_definition(cursor):
            self._definition(routine)
            return
        if self.routines and cursor.token not in ("execute", "do"):
            self._name_arguments(cursor, scope)
        if cursor.accept("execute", "immediate") or (self.procedural and cursor.accept("execute")):
            self._execute(cursor, scope)
        elif cursor.accept("do"):
            if cursor.seek(STRING):
                self._body(cursor.until("language"), {}, {}, procedural=True)
        elif in_sql and cursor.accept("prepare"):
            name = _PREPARED + variable_name(cursor)
            scope[name] = cursor.rest().text if cursor.seek("as") and cursor.take() else UNKNOWN
        elif in_sql:
            self._prepared(cursor, scope)
        elif cursor.accept("set", "@", "@") and cursor.seek("=") and cursor.take():
            self._name(cursor, scope)
        else:
            while site := _NAME_SITE.search(self.sql.outline, start, cursor.end):
                argument = Cursor(self.sql, site.end(), cursor.end).group()
                named = argument.token.isdecimal() and _NAME_IN_COMMENT.search(self.sql.text, start, site.start())
                start = argument.end
                if named:
                    self._replace(argument.start, start, string_literal(named[1], cursor.platform, plain=True))
                else:
                    self._name(argument, scope)

    def _definition(self, routine: Definition) -> None:
        """Each parameter stands in the body as a placeholder, which a call fills in."""
        if routine.body is None or self.depth >= MAX_DYNAMIC_NESTING:
            return
        scope = {f"tg_argv{position}": placeholder(position + 1) for position in range(_MOST_TRIGGER_ARGUMENTS)}
        scope |= {name: placeholder(position) for name, position in TRIGGER_NAMES.items()}
        for position, parameter in enumerate(routine.parameters, 1):
            scope[parameter.name] = scope[f"${position}"] = placeholder(position)
        body = _Resolver(routine.body, self.depth + 1, self.routines, procedural=True).run(scope)
        for position, parameter in enumerate(routine.parameters, 1):
            if parameter.default and placeholder(position).lower() in body.lower():
                self._mark_name(parameter.default.start, parameter.default.end, evaluate(parameter.default.copy(), {}))
        if body != routine.body.text:
            self._replace(*routine.span, string_literal(body, self.sql.platform) if routine.is_quoted else body)

    def _name_arguments(self, statement: Cursor, scope: dict[str, str]) -> None:
        for call in _CALL.finditer(self.sql.outline, statement.start, statement.end):
            if not (
                wanted := self.routines.get(self.sql.text[slice(*call.span(1))].strip('"`').lower().rpartition(".")[2])
            ):
                continue
            for position, argument in enumerate(Cursor(self.sql, call.end(), statement.end).group().items(), 1):
                key = variable_name(argument) if argument.peek() in ("=>", ":=") else str(position)
                argument.one_of(("=>", ":="))
                start = argument.start
                value = (
                    argument.group().rest().text.strip("' ") if argument.accept("table") else evaluate(argument, scope)
                )
                if key in wanted:
                    self._mark_name(start, argument.end, value)

    def _mark_name(self, start: int, end: int, value: str) -> None:
        if UNKNOWN not in value and _NAME.fullmatch(value):
            self._replace(start, end, f"{NAMED}({string_literal(value, self.sql.platform, plain=True)})")

    def _prepared(self, cursor: Cursor, scope: dict[str, str]) -> None:
        if cursor.token in ("create", "explain") and "execute" in cursor.rest().outline:
            cursor.seek("execute")
        start = cursor.start
        if cursor.accept("execute") and (statement := scope.get(_PREPARED + variable_name(cursor))):
            if cursor.token == "(":
                cursor.skip()
            self._replace(start, cursor.start, statement + "\n")
        elif cursor.accept("deallocate"):
            cursor.accept("prepare")
            scope.pop(_PREPARED + variable_name(cursor), None)

    def _name(self, argument: Cursor, scope: dict[str, str]) -> None:
        start = argument.start
        if argument.token in ("last_query_id", ""):
            return
        number = self.query_numbers.get(argument.rest().outline.strip().lstrip(":"))
        if number is not None:
            self._replace(start, argument.end, f"last_query_id({number - self.statements})")
        elif UNKNOWN not in (value := evaluate(argument, scope)):
            self._replace(start, argument.end, string_literal(value, argument.platform, plain=True))

    def _execute(self, cursor: Cursor, scope: dict[str, str]) -> None:
        if cursor.token == "from":
            return
        self.query_numbers.clear()
        expression = cursor.until("using", "into")
        sees_all = cursor.warehouse.scripts.dynamic_sql_sees_variables
        inner = {name: value for name, value in scope.items() if name[:1] == "$" or sees_all}
        if cursor.seek("using") and cursor.take():
            for position, argument in zip(count(1), (cursor.group() if cursor.token == "(" else cursor).items()):
                value = evaluate(argument.until("as"), scope)
                names = [variable_name(argument)] if argument.accept("as") else [f"?{position}", str(position)]
                inner.update(dict.fromkeys(names, value))
        self._body(expression, scope, inner, procedural=False)

    def _body(self, expression: Cursor, scope: dict[str, str], inner: dict[str, str], *, procedural: bool) -> None:
        """`inner` holds the variables that the SQL in the expression can see."""
        start = expression.start
        body = evaluate(expression, scope)
        if body == UNKNOWN or self.depth >= MAX_DYNAMIC_NESTING:
            return
        body = _Resolver(Sql.of(body, self.sql.platform), self.depth + 1, self.routines, procedural=procedural).run(
            inner
        )
        scope.update((name, value) for name, value in inner.items() if name[:1] == "$")
        gap = " " if self.sql.outline[expression.end : expression.end + 1].isalpha() else ""
        lead = "" if self.sql.outline[start - 1].isspace() else " "
        self._replace(start, expression.end, lead + string_literal(body, self.sql.platform) + gap)


def _either(before: str, after: str) -> str:
    """A variable's value after a branch that may not have run. If the branch only appends, the start is known."""
    if before == after:
        return before
    return before + UNKNOWN if after.startswith(before) and before != UNKNOWN else UNKNOWN
