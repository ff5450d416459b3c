"""Which statements call a routine that gives out a table's data, or that writes what it is given."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

from datahub_lineage_ext.ledger.records.workload import KeptStatement
from datahub_lineage_ext.ledger.workload import words_of
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.actions import flat_steps
from datahub_lineage_ext.replay.routines import OWN_SCHEMA_FIRST, StandingCode, standing_code
from datahub_lineage_ext.replay.scope import Scope
from datahub_lineage_ext.replay.sources import Defaults, PlansOnly
from datahub_lineage_ext.replay.state import Routine, Session
from datahub_lineage_ext.replay.statement import Statement
from datahub_lineage_ext.sql.plan import Assign, Plan, Select, Step, Write
from datahub_lineage_ext.sql.planner import plan_body
from datahub_lineage_ext.sql.text.assignments import RESULT
from datahub_lineage_ext.traversal import walk
from datahub_lineage_ext.warehouses import WAREHOUSES
from datahub_lineage_ext.workload.access import Access, accesses
from datahub_lineage_ext.workload.kept import KeptWorkload

_CALLED = re.compile(r'(\w+)"?\s*\(')


class RoutineReads:
    """By today's definitions. A routine that gives anything back is taken to give all that its variables got."""

    def __init__(self, log: KeptWorkload) -> None:
        self._log = log
        self._plans = PlansOnly({}, cache(partial(plan_body, platform=log.platform)))
        self._routines = [
            (routine, words_of(" ".join(overload.text for overload in routine.overloads)))
            for routine in log.states.current(Routine)
        ]

    def calls(self, tables: set[str], is_wanted: Callable[[Access], bool]) -> list[KeptStatement]:
        """`tables` has the bare names of the tables whose accesses may be wanted."""
        readers = [
            code.name.table for table in tables for code in self._naming(table) if any(map(is_wanted, _reads(code)))
        ]
        names = set(walk(readers, lambda name: (code.name.table for code in self._naming(name))))
        called = re.compile(rf"""(?i)(?<!\w)(?:{"|".join(map(re.escape, names))})["`]?\s*\(""")
        return [statement for statement in self._log.naming(names) if called.search(statement.text)] if names else []

    def written_by(self, query: str) -> Iterator[tuple[TableName, TableName]]:
        """Each function that the query calls, with each table into which that writes its variables."""
        called = set(_CALLED.findall(query.lower())) if WAREHOUSES[self._log.platform].routines.functions_write else ()
        for code in self._standing([each for each, _ in self._routines if each.name.table.lower() in called]):
            writes = (s for s in flat_steps(code.plan) if isinstance(s, Write) and s.body and s.body.values)
            found = accesses(code.scope, Plan(tuple(writes)), "", columns=False)
            yield from ((code.name, access.table) for access in found if access.kind == "write")

    def _naming(self, name: str) -> Iterator[StandingCode]:
        """The routines that give something out, and whose text may hold the name."""
        wanted = words_of(name)
        return filter(_giving_out, self._standing([routine for routine, words in self._routines if wanted <= words]))

    def _standing(self, routines: list[Routine]) -> Iterator[StandingCode]:
        defaults = Defaults(self._log.platform, search_path=OWN_SCHEMA_FIRST)
        scope = Scope(self._log.metastore, defaults, Session(), Statement("", 2**62, ""))
        return standing_code(scope, self._plans, routines, ())


def _giving_out(code: StandingCode) -> tuple[Step, ...]:
    """Its exports, the queries whose rows its caller gets and, if it has a result, its assignments."""
    steps = flat_steps(code.plan)
    shows_rows = code.scope.warehouse.scripts.top_level_blocks or "copy" in words_of(code.overload.text)
    given_back = {RESULT, *code.plan.outputs, *map(str.lower, code.plan.columns)}
    assignments = [step for step in steps if isinstance(step, Assign)]
    has_result = any(not given_back.isdisjoint(step.variables) for step in assignments)
    queries = (step for step in steps if isinstance(step, Select) and shows_rows)
    return (*queries, *(assignments if has_result else ()))


def _reads(code: StandingCode) -> Iterator[Access]:
    return accesses(code.scope, Plan(_giving_out(code)), "", columns=True)
