"""Runs the triggers that a change to a table fires, with the rows as NEW and OLD."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from datahub_lineage_ext.caveats import joined
from datahub_lineage_ext.replay import partitions, routines
from datahub_lineage_ext.replay.binder import QueryBinder
from datahub_lineage_ext.replay.calls import Arguments, Calls, Returned
from datahub_lineage_ext.replay.columns import emptied, with_generated
from datahub_lineage_ext.replay.content import Content, merge_feeds
from datahub_lineage_ext.replay.frames import SavedResult, by_way_of
from datahub_lineage_ext.replay.query_lineage import QueryLineage
from datahub_lineage_ext.replay.scope import ResolvedTable, Scope
from datahub_lineage_ext.replay.state import Table, Trigger
from datahub_lineage_ext.replay.unread_code import note_unread_code
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.sql.text.definitions import TRIGGER_NAMES


class _Fired(NamedTuple):
    place: ResolvedTable
    trigger: Trigger
    old: SavedResult


class Triggers:
    """Those of one change. It must be made before the change is applied."""

    def __init__(self, scope: Scope, binder: QueryBinder, calls: Calls) -> None:
        self._scope, self._binder, self._calls = scope, binder, calls
        self._fired: list[_Fired] = []
        self._events: Collection[str] = ()

    def find(self, place: ResolvedTable, events: Collection[str], written: Collection[str] = ()) -> "Triggers":
        """`written` has the columns that an UPDATE sets."""
        scope, self._events = self._scope, events
        table = scope.table(place) or Table()
        above = partitions.ancestors(scope, place) if table.is_partition else ()
        below = (
            partitions.descendants(scope, place)
            if events != ("insert",) or partitions.is_partitioned(scope, table)
            else ()
        )
        for each in (place, *above, *below):
            for _, trigger in sorted((scope.table(each) or table).triggers.items()):
                shared = set(events).intersection(trigger.events)
                if trigger.columns and {c.lower() for c in written}.isdisjoint(map(str.lower, trigger.columns)):
                    shared.discard("update")
                if shared and not trigger.disabled:
                    holder = place if each in above else each
                    old = self._binder.rows_of(holder) if shared != {"insert"} else SavedResult()
                    self._fired.append(_Fired(holder, trigger, old))
        return self

    @property
    def replace_the_change(self) -> bool:
        return any(fired.trigger.timing == "instead" for fired in self._fired)

    def before(self, place: ResolvedTable, lineage: QueryLineage) -> QueryLineage:
        """Gives what is written once the triggers have changed NEW."""
        for fired in (fired for fired in self._fired if fired.trigger.timing == "before"):
            returned = self._run(fired, self._new(fired, lineage))
            if not (returned and returned.frame.changed_fields):
                continue
            fields, new = returned.frame.changed_fields, returned.frame.variables["new"]
            replaced = [name for name, surely in fields.items() if surely]
            changes = new.picked([(name, name) for name in fields]).content
            feeds = [replace(feed, flows=emptied(feed.flows, replaced)) for feed in lineage.feeds]
            feeds += by_way_of(changes.feeds, [fired.trigger.function])
            lineage = lineage._replace(feeds=feeds, caveats=joined(lineage.caveats, changes.caveats))
        return lineage

    def after(self, lineage: QueryLineage | None = None) -> None:
        for fired in (fired for fired in self._fired if fired.trigger.timing != "before" or lineage is None):
            self._run(fired, self._new(fired, lineage) if lineage else SavedResult())

    def _new(self, fired: _Fired, lineage: QueryLineage) -> SavedResult:
        """A new row holds what this statement wrote, and a changed row also what it held before."""
        scope, events = self._scope, set(self._events).intersection(fired.trigger.events)
        if events == {"delete"}:
            return SavedResult()
        if fired.trigger.timing == "instead":
            written = lineage._replace(columns=scope.relation(fired.place).columns, columns_complete=True).as_result()
            return fired.old.also(written) if "update" in events else written
        if "update" in events and fired.trigger.timing == "after":
            return self._binder.rows_of(fired.place)
        generated = scope.edit_table(fired.place).generated
        feeds = merge_feeds(with_generated(feed, generated) for feed in lineage.feeds)
        version = scope.metastore.intern(Content(feeds, lineage.columns, lineage.caveats, within=generated))
        return self._binder.rows_of(fired.place, version).also(fired.old)

    def _run(self, fired: _Fired, new: SavedResult) -> Returned | None:
        scope, trigger, table = self._scope, fired.trigger, fired.place.name
        name = TableRef(tuple(filter(None, trigger.function)))
        found = routines.find(scope, name, ("function", "rule"))
        if not (found and found.is_readable):
            note_unread_code(scope, f"trigger function {trigger.function}")
            return None
        own = {TRIGGER_NAMES["tg_table_name"]: table.table, TRIGGER_NAMES["tg_table_schema"]: table.schema}
        names = (*trigger.names, *((f"${position}", name) for position, name in own.items()))
        tables = {trigger.new_table: new, trigger.old_table: fired.old}
        events = set(self._events).intersection(trigger.events)
        return self._calls.run(scope, found, Arguments({"new": new, "old": fired.old}, names, tables, events), "all")
