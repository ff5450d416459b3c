"""A row's text to a plan. Never raises and never logs SQL."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from msgspec import structs
from sqlglot.errors import SqlglotError

from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.sql.fingerprint import InnerSql, canonical_text, fingerprint_of, inner_sql
from datahub_lineage_ext.sql.limits import TooLarge
from datahub_lineage_ext.sql.plan import (
    NAMES_NO_TARGET,
    Call,
    Conditional,
    Constrain,
    Create,
    Other,
    Plan,
    Review,
    ReviewReason,
    Step,
    Write,
)
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.sql.statements.bodies import ParsedBodies
from datahub_lineage_ext.sql.statements.constraints import with_constraints
from datahub_lineage_ext.sql.statements.definitions import define
from datahub_lineage_ext.sql.statements.dispatch import steps_of
from datahub_lineage_ext.sql.statements.jumps import with_earlier_turn, with_interrupted_values
from datahub_lineage_ext.sql.statements.salvage import DETAILS, salvage
from datahub_lineage_ext.sql.statements.session import own_search_path
from datahub_lineage_ext.sql.statements.variables import carriers, fill_steps
from datahub_lineage_ext.sql.text.assignments import RESULT, Assignment, Fill, StatementSpan
from datahub_lineage_ext.sql.text.cursor import UNKNOWN, ComputedName, Cursor, Unreadable, cursor_on
from datahub_lineage_ext.sql.text.definitions import read_definition
from datahub_lineage_ext.sql.text.masking import NUMBER_MASK
from datahub_lineage_ext.sql.text.operations import ALL_EVENTS
from datahub_lineage_ext.sql.text.outline import CUT, Sql
from datahub_lineage_ext.sql.text.script import Branch, Node, flattened, read_script

_UNKNOWN_VALUE = re.compile(rf"(?i)((?:[=<>]|\b(?:limit|offset|like|between)) ?){UNKNOWN}(?![\w.$])")
_BLOCK = re.compile(r"(?:#\w+ \w+ )*(?:<< ?\w+ ?>> ?|\w+ ?: ?)?(?:declare\b|begin\b(?! atomic\b))")
_ATOMIC = re.compile(r"(?is)\Abegin atomic |(?<=;) ?end;?\Z")
_AS_CALLER = re.compile(r"\bexecute as (?:restricted )?caller\b")
_CALL_ARGUMENTS = re.compile(r"\bcall [^;(]{1,500}\(([^;]*)")
_NO_VARIABLES = ParsedBodies()


def plan_statement(text: str, platform: Platform, *, truncated: bool = False, is_canonical: bool = False) -> Plan:
    """`truncated` says that the log cut the text."""
    return _Planner(None).plan(text if is_canonical else canonical_text(text, platform), platform, truncated=truncated)


def give_up(text: str, platform: Platform, reason: ReviewReason) -> Plan:
    """The plan of a text that is not to be parsed: its targets and the tables that it reads, and a review."""
    return _Planner(reason).plan(canonical_text(text, platform), platform, truncated=False)


def plan_body(definition: str, platform: Platform, refusal: ReviewReason | None = None) -> Plan:
    """What a call does, from the text of a `Define`."""
    routine = read_definition(cursor_on(definition, platform))
    if not (routine and routine.body and routine.options):
        return Plan((Review("unsupported", DETAILS["unsupported"]),))
    if routine.body.outline.strip() == "nothing":
        return Plan(())
    names = tuple(each.name.replace("$", "_") for each in routine.parameters)
    try:
        columns, row_type = routine.result_columns, routine.row_type
    except Unreadable:
        columns = row_type = ()
    given = {*names, *map(str.lower, columns), *(("new", "old") if not names else ())}
    body, is_block = routine.body, _BLOCK.match(routine.body.outline)
    if routine.kind == "function" and not is_block:
        body = _as_block(body, routine.struct_type)
    # Outside a block, a parameter looks like a column on any warehouse.
    bare = given if not is_block or body.warehouse.scripts.variables != "prefixed" else ()
    positions = {f"${position}": name for position, name in enumerate(names, 1)}
    bodies = ParsedBodies(bare, given, {} if body.warehouse.queries.positional_columns else positions)
    steps = _Planner(refusal).script(body, bodies, procedural=True)
    return Plan(
        tuple(steps),
        parameters=tuple(
            name
            for name, each in zip(names, routine.parameters, strict=True)
            if each.mode != "out" or routine.kind != "function"
        ),
        outputs=tuple(name for name, each in zip(names, routine.parameters, strict=True) if "out" in each.mode),
        default_names=tuple(routine.default_names),
        columns=(RESULT,) if routine.returns_one_value else columns,
        row_type=TableRef(row_type) if row_type else None,
        as_caller=bool(_AS_CALLER.search(routine.options.rest().outline)),
        search_path=own_search_path(routine.options.copy(), routine.span),
    )


def _as_block(body: Sql, struct_type: str) -> Sql:
    """A function in plain SQL returns what its last statement gives, or its one expression."""
    text = _ATOMIC.sub("", body.text).rstrip("; ")
    last = Sql.of(text, body.platform).outline.rfind(";") + 1
    result = text[last:].strip().removeprefix("return ").removeprefix("RETURN ")
    result = f"cast(({result}) as {struct_type})" if struct_type else result
    return Sql.of(f"begin {text[:last]} return {result}; end", body.platform)


@dataclass
class _Planner:
    # Why nothing is to be parsed, if so.
    refusal: ReviewReason | None
    children: list[str] = field(default_factory=list)

    def plan(self, canonical: str, platform: Platform, *, truncated: bool) -> Plan:
        sql = Sql.of(canonical, platform)
        if sql.outline in ("", "<redacted>"):
            return Plan((Review("text_redacted", DETAILS["text_redacted"]),))
        steps = self.script(sql, None, procedural=False, truncated=truncated)
        return Plan(tuple(steps) or (Other(),), tuple(self.children))

    def script(self, sql: Sql, outer: ParsedBodies | None, *, procedural: bool, truncated: bool = False) -> list[Step]:
        """`outer` has the variables that it is given, if it is part of another statement or a routine's body."""
        nodes = read_script(sql, procedural=procedural)
        cut = truncated or sql.outline.endswith(CUT)
        is_script = outer is not None or nodes != [StatementSpan(0, len(sql.text))]
        bodies = _with_own_variables(outer or _NO_VARIABLES, sql, nodes) if is_script else _NO_VARIABLES
        steps = self._steps(nodes, _ScriptContext(sql, bodies, cut, is_script))
        if cut and not (steps and isinstance(steps[-1], Review) and steps[-1].reason == "text_cut"):
            steps.append(Review("text_cut", DETAILS["text_cut"]))
        return steps

    def _steps(self, nodes: list[Node], script: "_ScriptContext") -> list[Step]:
        steps: list[Step] = []
        handlers: list[int] = []
        for node in nodes:
            if isinstance(node, StatementSpan):
                steps += self._statement(Cursor(script.sql, *node), script)
            elif isinstance(node, Fill):
                # An expression names a variable bare on any warehouse.
                bodies = replace(script.bodies, variables={*script.bodies.variables, *script.bodies.carriers})
                inner = replace(script, bodies=bodies, known={}) if node.form == "value" else script
                steps += fill_steps(node, script.sql, inner.bodies, partial(self._part, inner))
            elif isinstance(node, Branch) and (branch := self._steps(node.nodes, script)):
                handlers += [len(steps)] * node.is_handler
                branch = with_earlier_turn(branch) if node.loop else branch
                steps.append(Conditional(tuple(branch), tuple(sorted(ALL_EVENTS - node.events))))
        return with_interrupted_values(steps, handlers) if handlers else steps

    def _part(self, script: "_ScriptContext", sql: Sql) -> list[Step]:
        return self._statement(Cursor(sql), replace(script, cut=False))

    def _statement(self, cursor: Cursor, script: "_ScriptContext") -> list[Step]:
        sql = cursor.rest()
        if cursor.token in ("execute", "do") and (body := inner_sql(cursor)):
            return self._dynamic(body, Cursor(cursor.sql, body.end, cursor.end), script)
        refusal = "text_cut" if script.cut and cursor.end == len(script.sql.text) else self.refusal
        if refusal != "text_cut" and (routine := read_definition(cursor)):
            steps = define(routine, sql)
            # Snowflake's WITH ... AS PROCEDURE ends with its call.
            is_called = cursor.token == "with" and (call := Cursor(cursor.sql, routine.span[1], cursor.end)).seek(
                "call"
            )
            return steps + (script.understood(call.rest()) if is_called else [Call()] * (cursor.token == "with"))
        steps = salvage(sql, refusal) if refusal else script.understood(sql)
        if refusal == "text_cut":
            steps = [*_cut_definition(sql), *steps]
        if script.has_children and not all(isinstance(step, NAMES_NO_TARGET) for step in steps):
            self.children.append(fingerprint_of(sql.text, sql.platform).key)
        return steps

    def _dynamic(self, body: InnerSql, rest: Cursor, script: "_ScriptContext") -> list[Step]:
        """PostgreSQL's USING gives the values of `$1` and so on."""
        steps: list[Step] = []
        positions = {}
        passes = script.bodies.carriers and not rest.warehouse.scripts.top_level_blocks and rest.seek("using")
        for position, value in enumerate(rest.items(), 1) if passes and rest.take() else ():
            name = positions[f"${position}"] = f"using_{position}"
            bodies = replace(script.bodies, carriers={*script.bodies.carriers, name})
            steps += fill_steps(Fill(value.start, value.end, (name,)), rest.sql, bodies, partial(self._part, script))
        given = script.bodies if rest.warehouse.scripts.dynamic_sql_sees_variables else _NO_VARIABLES
        given = replace(given, carriers={*given.carriers, *positions.values()}, positions=positions)
        inner = self.script(body.sql, given, procedural=body.procedural)
        return steps + (list(map(_with_unknown_values, inner)) if script.bodies.carriers else inner)


def _cut_definition(sql: Sql) -> list[Step]:
    """It still replaced the routine, so later calls must not run the earlier body."""
    with suppress(Unreadable):
        if (routine := read_definition(Cursor(sql))) and routine.kind != "rule":
            return define(routine._replace(body=None), sql)
    return []


def _with_unknown_values(step: Step) -> Step:
    """The values in SQL that was put together may be those of any variable."""
    if isinstance(step, Write) and step.from_client and step.body and not step.body.values:
        return structs.replace(step, body=structs.replace(step.body, unresolved=True))
    return step


def _with_own_variables(given: ParsedBodies, sql: Sql, nodes: list[Node]) -> ParsedBodies:
    leaves = list(flattened(nodes))
    look_like_columns = sql.warehouse.scripts.variables != "prefixed"
    variables = {leaf.name for leaf in leaves if isinstance(leaf, Assignment) and look_like_columns}
    fills = [leaf for leaf in leaves if isinstance(leaf, Fill)]
    # A procedure may give a value back through its argument.
    passed = {word for call in _CALL_ARGUMENTS.findall(sql.outline) for word in re.findall(r"\w+", call)}
    passed.intersection_update(leaf.name for leaf in leaves if isinstance(leaf, Assignment))
    found = carriers(sql, fills, {*given.carriers, *given.positions, *passed}).difference(given.positions)
    return replace(given, variables=variables.union(given.variables), carriers=found)


@dataclass(frozen=True)
class _ScriptContext:
    sql: Sql
    bodies: ParsedBodies
    cut: bool
    has_children: bool
    # A dump holds the same INSERT many thousands of times, once its values are masked.
    known: dict[str, list[Step]] = field(default_factory=dict)

    def understood(self, sql: Sql) -> list[Step]:
        if sql.text not in self.known:
            self.known[sql.text] = _understood(sql, self.bodies)
        return self.known[sql.text]


def _understood(sql: Sql, bodies: ParsedBodies) -> list[Step]:
    if ";" in sql.outline and not sql.outline.startswith(("create", "alter")):
        # The rest of a script whose blocks are nested too deeply.
        return [Review("too_large", DETAILS["too_large"])]
    if UNKNOWN in sql.text:
        sql = Sql.of(_UNKNOWN_VALUE.sub(rf"\g<1>{NUMBER_MASK}", sql.text), sql.platform)
    if UNKNOWN in sql.text or "${" in sql.outline:
        return salvage(sql, "dynamic_sql")
    try:
        steps = with_constraints(steps_of(Cursor(sql), bodies), sql)
    except ComputedName:
        return salvage(sql, "dynamic_sql")
    except (TooLarge, RecursionError, MemoryError):
        return salvage(sql, "too_large")
    except (Unreadable, SqlglotError):
        return salvage(sql, "text_cut" if sql.outline.count("(") > sql.outline.count(")") else "parse_error")
    except Exception:  # one odd tree must not end a run, and the error's text may quote SQL
        return salvage(sql, "unsupported")
    last = next((step for step in reversed(steps) if not isinstance(step, Constrain)), None)
    if isinstance(last, Create | Write) and last.body and last.body.unresolved:
        steps.append(Review("dynamic_sql", DETAILS["dynamic_sql"], (last.target,)))
    return steps
