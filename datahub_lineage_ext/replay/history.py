"""Keeps each table's recent loads, failed statements and column changes. `jobs/` works out what they mean."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b

from msgspec.structs import replace

from datahub_lineage_ext.logs.origin import is_scratch_name
from datahub_lineage_ext.names import TableName, without_dates
from datahub_lineage_ext.replay.history_records import Query, WriteKind, Writes
from datahub_lineage_ext.replay.scope import NoContextError, ResolvedTable, Scope
from datahub_lineage_ext.replay.state import NameState, Table
from datahub_lineage_ext.sql.plan import AlterColumn, AlterField
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.times import DAY, HOUR

_MOST_RECORDS = 24
_MOST_QUERIES = 10
_MOST_STEPS = 4
_LONGEST_RUN = 3 * HOUR
_MOST_SOURCES = 20
# Five weeks of a nightly load. A more frequent one keeps two weekends.
_LEAST_TIMES = 36
_LEAST_SPAN = 15 * DAY
_COLUMN_CHANGES: dict[str, WriteKind] = {"drop": "drop column", "rename": "rename column", "retype": "retype column"}
_DBT_STAGING = re.compile(r"__dbt_tmp\w*\Z", re.IGNORECASE)


def note(
    scope: Scope, place: ResolvedTable, kind: WriteKind, sources: Iterable[TableName] = (), detail: str = ""
) -> None:
    _note(scope, place, Writes(kind, detail=detail, sources=_listed(sources)), [_query(scope)])


def note_load(
    scope: Scope, place: ResolvedTable, table: Table, sources: Iterable[TableName], read: Iterable[TableName]
) -> None:
    """`read` are the tables that it names. What has just filled a staging table among them is part of the load."""
    time, temporary = scope.statement.time, scope.session.temporary
    staged = (
        temporary.get(name) or scope.metastore.table(name) for name in read if name in temporary or _is_staging(name)
    )
    earlier = (query for each in staged if each for query in each.built_by if time - query.last < _LONGEST_RUN)
    queries = [*(query._replace(first=time, last=time) for query in earlier), _query(scope)]
    if place.temporary or _is_staging(place.name):
        table.built_by = tuple({query.key: query for query in (*table.built_by, *queries)}.values())[-_MOST_STEPS:]
    _note(scope, place, Writes("load", sources=_listed(sources)), queries[-_MOST_STEPS:])


def _note(scope: Scope, place: ResolvedTable, new: Writes, queries: list[Query]) -> None:
    statement = scope.statement
    if not place.temporary:
        new.user, new.role, new.origin = statement.user, statement.role, statement.origin.kind
        _add(scope.metastore.edit(place.name), new, statement.time, [] if statement.denied else queries)


def _query(scope: Scope) -> Query:
    statement, key = scope.statement, scope.statement.undated
    if routines := [each for each in map(scope.metastore.routine, scope.frame.routines) if each]:
        # The call stays the same when its procedure changes.
        key = _digest(
            key or statement.fingerprint, *(overload.text for each in routines for overload in each.overloads)
        )
    fingerprint = statement.failure.fingerprint if statement.failure else statement.fingerprint
    return Query(fingerprint, statement.time, statement.time, 1, statement.query_id, key)


@lru_cache(maxsize=1000)
def _digest(*texts: str) -> str:
    return blake2b(" ".join(texts).encode(errors="replace"), digest_size=8).hexdigest()


def _listed(sources: Iterable[TableName]) -> tuple[TableName, ...]:
    return tuple(sorted(sources)[:_MOST_SOURCES])


@lru_cache(maxsize=50_000)
def _is_staging(name: TableName) -> bool:
    return is_scratch_name(name) or without_dates(name.table) != name.table


def note_failure(scope: Scope) -> None:
    """Against each table that the statement was meant to change, if the log has shown that table written."""
    statement, failure = scope.statement, scope.statement.failure
    if failure is None:
        return
    for parts in failure.targets:
        with suppress(NoContextError):
            named = scope.target(TableRef((*parts[:-1], _DBT_STAGING.sub("", parts[-1])))).name
            states = map(scope.metastore.state, filter(None, (named, _moved_to(scope, named))))
            if state := next((each for each in states if each and each.writes), None):
                new = Writes("failed", statement.user, statement.role, statement.origin.kind, failure.error)
                _add(scope.metastore.edit(state.name), new, statement.time, [_query(scope)])


def note_column(scope: Scope, place: ResolvedTable, step: AlterColumn | AlterField) -> None:
    if kind := _COLUMN_CHANGES.get(step.action):
        note(scope, place, kind, detail=step.column)


def note_moves(scope: Scope, moves: Mapping[TableName, TableName]) -> None:
    """A table that is built under one name and then renamed or swapped in is a load of the name that it gets."""
    metastore, time = scope.metastore, scope.statement.time
    arrivals = [(new, _take_loads(scope, old)) for old, new in moves.items() if not is_scratch_name(new)]
    for name, loads in arrivals:
        for load in loads:
            queries = [query._replace(first=time, last=time, runs=1, returns=0) for query in load.queries]
            _add(metastore.edit(name), replace(load, times=(), queries=()), time, queries)


def _take_loads(scope: Scope, name: TableName) -> list[Writes]:
    """Those that its rows came by, unless it is last night's table that is only making way."""
    state = scope.metastore.state(name)
    if not (state and state.table) or any(_moved_to(scope, other) == name for other in state.table.other_names):
        return []
    since = state.table.rebuilt_at or state.table.last_written or 0
    loads = [each for each in state.writes if each.kind == "load" and each.times[-1] >= since]
    # A name that only ever stages a table has no load of its own.
    if all(len(each.times) == 1 for each in loads):
        scope.metastore.edit(name).writes = ()
    return [replace(each, queries=tuple(query for query in each.queries if query.last >= since)) for each in loads]


def undated(sources: Iterable[TableName]) -> frozenset[str]:
    return frozenset(without_dates(str(source)) for source in sources)


def _moved_to(scope: Scope, name: TableName) -> TableName | None:
    """The name that a table of this name last got. After a swap, the other table may have been dropped under it."""
    state = scope.metastore.state(name)
    return next((removal.to for removal in reversed(state.removals[-2:]) if removal.to), None) if state else None


def _add(state: NameState, new: Writes, time: int, queries: Iterable[Query]) -> None:
    queries = tuple(queries)
    record = next((each for each in state.writes if _is_same(each, new, queries)), None)
    if record is None:
        record = new
        if len(state.writes) >= _MOST_RECORDS:
            # Each run counts as a day, so that many single statements do not push out a monthly load.
            oldest = min(state.writes, key=lambda each: each.times[-1] + min(len(each.times), 30) * DAY)
            state.writes = tuple(each for each in state.writes if each is not oldest)
        state.writes += (record,)
    record.role, record.origin, record.sources = new.role, new.origin, new.sources
    record.times = _with_time(record.times, time)
    for query in queries:
        earlier = next((each for each in record.queries if each.key in (query.key, query.fingerprint)), None)
        others = tuple(each for each in record.queries if each is not earlier)[1 - _MOST_QUERIES :]
        if earlier:
            # One statement between two nightly runs has not taken this one's place.
            between = [each for each in others if earlier.last < each.last < time - HOUR // 2]
            is_back = any(each.runs > 1 or time - earlier.last > DAY + DAY // 2 for each in between)
            runs, returns = earlier.runs + (earlier.last != time), earlier.returns + is_back
            query = query._replace(first=time if is_back else earlier.first, runs=runs, returns=returns)
        record.queries = (*others, query)


def _is_same(record: Writes, new: Writes, queries: tuple[Query, ...]) -> bool:
    if (record.kind, record.user, record.detail) != (new.kind, new.user, new.detail):
        return False
    if new.kind == "failed":
        return record.queries[0].key == queries[0].key
    return record.sources == new.sources or undated(record.sources) == undated(new.sources)


def _with_time(times: tuple[int, ...], time: int) -> tuple[int, ...]:
    if times[-1:] == (time,) or (len(times) > 1 and time - times[-2] <= HOUR):
        times = times[:-1]
    while len(times) >= _LEAST_TIMES and times[0] < time - _LEAST_SPAN:
        times = times[1:]
    return (*times, time)
