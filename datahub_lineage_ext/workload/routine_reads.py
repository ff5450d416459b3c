"""Which statements call a routine that gives back a table's data."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

from datahub_lineage_ext.ledger.records.workload import KeptStatement
from datahub_lineage_ext.ledger.workload import words_of
from datahub_lineage_ext.replay.actions import flat_steps
from datahub_lineage_ext.replay.routines import OWN_SCHEMA_FIRST, StandingCode, standing_code
from datahub_lineage_ext.replay.scope import Scope
from datahub_lineage_ext.replay.sources import Defaults, PlansOnly
from datahub_lineage_ext.replay.state import Routine, Session
from datahub_lineage_ext.replay.statement import Statement
from datahub_lineage_ext.sql.plan import Assign, Plan
from datahub_lineage_ext.sql.planner import plan_body
from datahub_lineage_ext.sql.text.assignments import RESULT
from datahub_lineage_ext.traversal import walk
from datahub_lineage_ext.workload.access import Access, accesses
from datahub_lineage_ext.workload.kept import KeptWorkload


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

    def _naming(self, name: str) -> Iterator[StandingCode]:
        """The routines with a result whose text may hold the name."""
        log, wanted = self._log, words_of(name)
        if routines := [routine for routine, words in self._routines if wanted <= words]:
            defaults = Defaults(log.platform, search_path=OWN_SCHEMA_FIRST)
            scope = Scope(log.metastore, defaults, Session(), Statement("", 2**62, ""))
            yield from filter(_has_result, standing_code(scope, self._plans, routines, ()))


def _assignments(code: StandingCode) -> tuple[Assign, ...]:
    return tuple(step for step in flat_steps(code.plan) if isinstance(step, Assign))


def _has_result(code: StandingCode) -> bool:
    given_back = {RESULT, *code.plan.outputs, *map(str.lower, code.plan.columns)}
    return any(not given_back.isdisjoint(step.variables) for step in _assignments(code))


def _reads(code: StandingCode) -> Iterator[Access]:
    return accesses(code.scope, Plan(_assignments(code)), "", columns=True)
