"""Whether each routine and trigger that stands still runs after the change."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from datahub_lineage_ext.gate.changes import Hit, key_of, spell
from datahub_lineage_ext.gate.effects import ALL_COLUMNS, Effects, Touched
from datahub_lineage_ext.gate.outcomes import Outcome, Trial, routine_key, trigger_key
from datahub_lineage_ext.gate.state import ChangedState
from datahub_lineage_ext.ledger.workload import words_of
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.actions import flat_steps
from datahub_lineage_ext.replay.metastore import Metastore
from datahub_lineage_ext.replay.routines import OWN_SCHEMA_FIRST, StandingCode, standing_code
from datahub_lineage_ext.replay.scope import Scope
from datahub_lineage_ext.replay.sources import Defaults, PlansOnly
from datahub_lineage_ext.replay.state import Routine, Session, Trigger
from datahub_lineage_ext.replay.statement import Statement
from datahub_lineage_ext.sql.binding.checking import unknown_columns
from datahub_lineage_ext.sql.fingerprint import fingerprint_of
from datahub_lineage_ext.sql.plan import Select, Step
from datahub_lineage_ext.sql.planner import plan_body, plan_statement
from datahub_lineage_ext.sql.text.cursor import Cursor, cursor_on
from datahub_lineage_ext.sql.text.definitions import read_definition
from datahub_lineage_ext.sql.text.outline import Sql
from datahub_lineage_ext.warehouses import WAREHOUSES

# A plan leaves these out, since no data flows through them.
_CONDITION = re.compile(r"(?<!end )\b(?:else?if|if|while)\b(?=[^;]*?\(\s*select\b)")
_ROW_FIELD = re.compile(r'\b(?:new|old)\.(?=[^\W\d]|")')


class CodeChecks:
    def __init__(self, state: ChangedState, effects: Effects) -> None:
        self._state, self._effects, self._platform = state, effects, state.log.platform
        self._journal = PlansOnly({}, cache(partial(plan_body, platform=self._platform)))
        self._stored = list(state.log.states.current(Routine))

    def redefined(self) -> Iterator[Hit]:
        """A function whose text changes, though nothing that it reads does, may give other values."""
        state = self._state
        for name, new in state.changes.routines.items():
            old = {each.signature: each.text for each in (state.before.routine(name) or Routine(name)).overloads}
            for overload in (each for each in new.overloads if each.kind == "function" and each.signature in old):
                was, now = (self._body(text).text.lower().split() for text in (old[overload.signature], overload.text))
                if was != now and not _names_any(old[overload.signature], set(state.originals)):
                    shown = spell(key_of(name))
                    self._effects.alter(routine_key(name), ALL_COLUMNS, f"it calls {shown}, which is redefined")
                    yield Hit("routine", self._masked(overload.text), "its definition changes", shown)

    def judge(self, touched: Touched) -> None:
        state = self._state
        stored = [each for each in self._stored if any(_names_any(own.text, set(touched)) for own in each.overloads)]
        scope = Scope(state, Defaults(self._platform), Session(), Statement("", 2**62, ""))
        for code in standing_code(scope, self._journal, stored, ()):
            self._judge_routine(code)
        for name in touched:
            table = state.table(name)
            for key, trigger in table.triggers.items() if table else ():
                self._judge_trigger(name, key, trigger)

    def _judge_routine(self, code: StandingCode) -> None:
        steps = [*flat_steps(code.plan), *self._conditions(code.overload.text)]
        before, after = (self._run(code, steps, side) for side in (self._state.before, self._state))
        if not (reasons := after.new_problems(before)):
            return
        hit = Hit(
            "routine", self._masked(code.overload.text), "; ".join(reasons), spell(key_of(code.name)), after.targets
        )
        self._effects.hits[code.name, code.overload.signature] = True, hit
        self._effects.fail(routine_key(code.name), code.name, reasons[0])
        if "trigger" in words_of(code.overload.text) or code.overload.kind == "rule":
            for name, _, trigger in self._state.triggers():
                if trigger.function == code.name:
                    self._break(name, trigger, reasons[0])

    def _judge_trigger(self, table: TableName, name: str, trigger: Trigger) -> None:
        """For the fields of NEW and OLD that its function names."""
        state, warehouse = self._state, WAREHOUSES[self._platform]
        history = state.history(table)
        for overload in (state.routine(trigger.function) or Routine(table)).overloads:
            body = self._body(overload.text)
            fields = [Cursor(body, found.end()).identifier() for found in _ROW_FIELD.finditer(body.outline)]
            before = state.relation(history.name if history and history.name else table, state.before)
            # A function that several tables share may name the fields of each.
            lost = set(unknown_columns(fields, state.relation(table), warehouse)) - set(
                unknown_columns(fields, before, warehouse)
            )
            reasons = {
                *map(str, lost),
                *(f"column {each} does not exist" for each in fields if history and each in history.vacated),
            }
            if reasons and not trigger.disabled:
                place = f"{name} on {spell(key_of(table))}"
                self._effects.hits[table, name] = (
                    True,
                    Hit("trigger", self._masked(overload.text), "; ".join(sorted(reasons)), place, [table]),
                )
                self._break(table, trigger, min(reasons))
        if cause := self._effects.broken.get(routine_key(trigger.function)):
            self._break(table, trigger, cause)

    def _break(self, table: TableName, trigger: Trigger, reason: str) -> None:
        for event in () if trigger.disabled else trigger.events:
            self._effects.fail(trigger_key(table, event), table, reason)

    def _run(self, code: StandingCode, steps: list[Step], metastore: Metastore) -> Outcome:
        own, is_after = code.scope, metastore is self._state
        scope = Scope(metastore, own.defaults, Session(search_path=OWN_SCHEMA_FIRST), own.statement, replace(own.frame))
        return Trial(scope, self._effects.rebuilt[None][is_after], self._effects.broken if is_after else {}).run(steps)

    def _conditions(self, definition: str) -> Iterator[Step]:
        body = self._body(definition)
        for found in _CONDITION.finditer(body.outline):
            condition = Cursor(body, found.end()).until("then", "loop", "do", ";").rest()
            steps = plan_statement(f"select {condition.text}", self._platform).steps
            yield from (step for step in steps if isinstance(step, Select))

    def _body(self, definition: str) -> Sql:
        routine = read_definition(cursor_on(definition, self._platform))
        return routine.body if routine and routine.body else Sql.of("", self._platform)

    def _masked(self, definition: str) -> str:
        return fingerprint_of(definition, self._platform).redacted


def _names_any(text: str, names: set[TableName]) -> bool:
    words = words_of(text)
    return any(words_of(name.table) <= words for name in names)
