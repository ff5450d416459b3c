"""Statements that put rows into a table."""

from msgspec.structs import replace

from datahub_lineage_ext.caveats import (
    BEFORE_LOG,
    CLIENT_LOAD,
    FROM_FILES,
    NOT_LOADED,
    ONLY_REPORTED,
    UNKNOWN_FUNCTION,
)
from datahub_lineage_ext.confidence import Signal
from datahub_lineage_ext.logs.entries import ReportedWrite
from datahub_lineage_ext.names import TableKind, TableName
from datahub_lineage_ext.replay import columns, lifecycle, partitions, reported
from datahub_lineage_ext.replay.actions import Action
from datahub_lineage_ext.replay.binder import QueryBinder
from datahub_lineage_ext.replay.calls import Calls
from datahub_lineage_ext.replay.content import (
    Content,
    Feed,
    bridge,
    with_rows,
    with_signal,
)
from datahub_lineage_ext.replay.flows import best_flows
from datahub_lineage_ext.replay.frames import Effects, by_way_of
from datahub_lineage_ext.replay.loads import Load
from datahub_lineage_ext.replay.query_lineage import QueryLineage
from datahub_lineage_ext.replay.scope import ResolvedTable, Scope
from datahub_lineage_ext.replay.state import Table
from datahub_lineage_ext.replay.triggers import Triggers
from datahub_lineage_ext.sql.bound import Relation
from datahub_lineage_ext.sql.plan import Clear, Create, Events, Generate, Review, Write
from datahub_lineage_ext.times import HOUR, earliest

_MAY_NOT_HAVE_RUN = Signal("may_not_have_run")
_MAY_HAVE_EXISTED = Signal("may_have_existed")
_TEXT_CUT = Signal("text_cut")

_UNSEEN = "The rows come from another system, a function or a stage that the log does not show."

_MOST_NESTED_VIEWS = 8
_DEFINED_BY_QUERY = ("view", "materialized_view", "dynamic_table")


class TableWriter:
    """Applies one action."""

    def __init__(self, scope: Scope, action: Action, binder: QueryBinder, calls: Calls) -> None:
        self.scope = scope
        self.fed = False
        # What the SQL alone says that it wrote into each table.
        self.parsed: list[tuple[TableName, list[Feed]]] = []
        # Set if the rows come from a source that no log shows, and a person should look.
        self.review: Review | None = None
        self._action = action
        self.binder = binder
        self._calls = calls
        self._doubts = [_MAY_NOT_HAVE_RUN] if action.conditional else []
        if action.statement.truncated:
            self._doubts.append(_TEXT_CUT)

    def create(self, step: Create) -> None:
        scope = self.scope
        place = scope.new(step.target, temporary=step.temporary)
        if step.if_not_exists and self._existed(place):
            scope.edit_table(place)
            return
        if step.clone:
            self.clone(place, scope.source(step.clone), step.kind, earlier=step.clones_earlier)
            return
        if step.body:
            own_schema = step.kind in _DEFINED_BY_QUERY and scope.warehouse.ddl.views_resolve_in_own_schema
            binder = self.binder.inside(place.name) if own_schema else self.binder
            effects: Effects | None = "nothing" if step.kind == "view" or step.empty else None
            lineage = binder.bind(step.body, scope.todays_relation(place), creating=True, effects=effects)
            if step.empty:
                # A materialized view without data still has its definition, which REFRESH will run.
                feeds = [with_rows(feed, False) for feed in lineage.feeds if step.kind != "table"]
                lineage = lineage._replace(
                    feeds=feeds, caveats=(NOT_LOADED,) if step.kind == "table" else lineage.caveats
                )
        elif step.like:
            model = scope.relation(scope.note_read(scope.source(step.like)))
            lineage = QueryLineage([], (NOT_LOADED,), model.columns, model.complete, model.fields)
        else:
            caveat = FROM_FILES if step.kind == "external_table" else NOT_LOADED
            lineage = QueryLineage([], (caveat,), step.columns or (), step.columns is not None, step.fields)
        if step.kind in ("view", "materialized_view"):
            lineage = lineage._replace(feeds=[replace(feed, type="VIEW") for feed in lineage.feeds])
        table = Table(step.kind, drop_on_commit=step.drop_on_commit, clear_on_commit=step.clear_on_commit)
        self._build(place, table, lineage, step.late_binding)
        self._check_sources(step, place, lineage)

    def clone(self, place: ResolvedTable, source: ResolvedTable, kind: TableKind, *, earlier: bool = False) -> None:
        self._build(place, Table(kind), self.binder.copy_of(source, "COPY", earlier=earlier))

    def write(self, step: Write) -> None:
        scope = self.scope
        place = scope.target(step.target) if step.target.kind == "table" else self.binder.locate(step.target)
        if place is None:
            return
        bound = self.binder.bind(step.body, self._writable(place)) if step.body else QueryLineage([], ())
        if scope.session.dynamic_overwrite:
            step = replace(step, overwrite=False)
        if step.restores:
            step, bound = replace(step, overwrite=True), self.binder.copy_of(place, "TRANSFORMED", earlier=True)
        if (step.from_client and all(feed.source == place.name for feed in bound.feeds)) or not step.body:
            bound = bound.with_caveat(BEFORE_LOG if step.restores else CLIENT_LOAD)
        named, (place, bound) = place, self._behind_views(place, bound, step.events)
        step = step if place == named else replace(step, erased=())
        lineage, table = self._finished(place, bound), scope.edit_table(place)
        if not (table.triggers or table.parents or table.children or step.erased):
            self._store(place, table, lineage, replacing=step.overwrite)
        else:
            triggers = Triggers(scope, self.binder, self._calls).find(place, step.events, bound.columns)
            lineage = triggers.before(place, lineage)
            if not triggers.replace_the_change:
                self.fed |= self._load().store_with_relatives(place, step, lineage, _erased(step, place, bound))
            triggers.after(lineage)
        self._check_sources(step, place, bound)
        if step.adds_columns and not table.columns_complete:
            table.columns = tuple(dict.fromkeys(table.columns + lineage.columns))

    def clear(self, step: Clear) -> None:
        triggers = Triggers(self.scope, self.binder, self._calls)
        place, _ = self._behind_views(named := self.scope.target(step.target), QueryLineage([], ()), ("delete",))
        triggers.find(place, ("truncate" if step.truncate else "delete",))
        # A step that may not have run never removes lineage, and a view may show only some of the rows.
        if place == named and not (self._action.conditional or triggers.replace_the_change):
            lifecycle.clear(self.scope, step)
        triggers.after()

    def generate(self, step: Generate) -> None:
        place = self.scope.target(step.target)
        feeds = self.binder.bind(step.body, None, effects="nothing").feeds if step.body else []
        flows = tuple(flow for feed in feeds if feed.source == place.name for flow in feed.flows)
        for each in (place, *partitions.descendants(self.scope, place)):
            columns.set_generated(self.scope, self.scope.edit_table(each), step.column, flows)

    def _behind_views(
        self, place: ResolvedTable, rows: QueryLineage, events: Events
    ) -> tuple[ResolvedTable, QueryLineage]:
        """A write to a view of one table goes into that table, unless a trigger takes it."""
        for _ in range(_MOST_NESTED_VIEWS if self.scope.warehouse.ddl.writable_views else 0):
            view = self.scope.table(place)
            if not view or view.kind != "view" or any(set(events) & set(t.events) for t in view.triggers.values()):
                break
            shown = [feed for feed in self.scope.metastore.content(view.content).feeds if feed.flows]
            if not shown:
                break
            back = tuple(
                f._replace(upstream=f.downstream, downstream=f.upstream) for f in shown[0].flows if f.kind == "copy"
            )
            feeds = [
                each
                for feed in rows.feeds
                for each in (
                    bridge(feed, Content((shown[0],)), record_via=False) if feed.source == place.name else [feed]
                )
            ]
            feeds = [replace(feed, flows=best_flows(columns.onward(feed.flows, back))) for feed in feeds]
            written = tuple(flow.downstream for flow in back if flow.upstream in rows.columns)
            place = ResolvedTable(shown[0].source, shown[0].source in self.scope.session.temporary)
            rows = rows._replace(feeds=feeds, columns=written)
        return place, rows

    def _writable(self, place: ResolvedTable) -> Relation:
        """A write by position leaves out generated columns, or on PostgreSQL those at the end."""
        relation, table = self.scope.relation(place), self.scope.table(place)
        if not (table and table.generated):
            return relation
        generated, names = {flow.downstream for flow in table.generated}, list(relation.columns)
        while names and names[-1] in generated:
            names.pop()
        keeps_place = self.scope.warehouse.ddl.generated_columns_have_a_position
        return relation._replace(columns=tuple(name for name in names if keeps_place or name not in generated))

    def supply(self, write: ReportedWrite) -> None:
        """Applies a write that the warehouse reports and the SQL did not show."""
        place = ResolvedTable(write.target, write.target in self.scope.session.temporary)
        lineage = self._finished(place, QueryLineage([], () if write.exhaustive else (ONLY_REPORTED,)))
        table = self.scope.edit_table(place)
        if write.replaces:
            table.columns, table.fields, table.columns_complete, table.column_moves = (), (), False, {}
        self._store(place, table, lineage, replacing=write.replaces)

    def _check_sources(self, step: Create | Write, place: ResolvedTable, lineage: QueryLineage) -> None:
        if not (step.body and lineage.caveats):
            return
        by_function = not getattr(step, "from_client", False) and any(
            c.reason == UNKNOWN_FUNCTION.reason for c in lineage.caveats
        )
        if (by_function and any(ref.kind == "table_function" for ref in step.body.values)) or step.body.unseen:
            is_unseen = step.body.unseen == "always" or all(feed.source == place.name for feed in lineage.feeds)
        else:
            is_unseen = by_function and bool(step.body.values) and not lineage.feeds
        if is_unseen:
            self.review = Review("unseen_source", _UNSEEN, (step.target,) if step.target.kind == "table" else ())

    def _existed(self, place: ResolvedTable) -> bool:
        scope = self.scope
        if place.temporary or scope.metastore.state(place.name):
            return scope.table(place) is not None and not self._is_reported(place)
        created_at = scope.metastore.schemas.created_at(place.name)
        if created_at is None and scope.metastore.schemas.knows(place.name):
            self._doubts.append(_MAY_HAVE_EXISTED)
        # A long CTAS is logged well after its table appears.
        return created_at is not None and created_at < scope.statement.time - HOUR

    def _is_reported(self, place: ResolvedTable) -> bool:
        return any(write.target == place.name and write.sources for write in self.scope.statement.reported)

    def _build(self, place: ResolvedTable, table: Table, lineage: QueryLineage, late_binding: bool = False) -> None:
        scope = self.scope
        previous = scope.table(place)
        if previous:
            table.content, table.since, table.other_names = previous.content, previous.known_since, previous.other_names
        table.columns, table.columns_complete = lineage.columns, lineage.columns_complete and not self._action.partial
        table.fields, table.columns_at = lineage.fields, scope.statement.time
        if _MAY_HAVE_EXISTED in self._doubts:
            # If it did exist, its rows and columns are still the earlier ones, so this proves no edge stale.
            lineage, table.columns_at = lineage.with_caveat(BEFORE_LOG), None
        if (
            table.kind in _DEFINED_BY_QUERY
            and scope.warehouse.ddl.views_bind_to_tables
            and not (place.temporary or late_binding)
        ):
            for feed in lineage.feeds:
                scope.metastore.edit_table(feed.source).views[place.name] = scope.statement.time
        # Bridge first, as the new table may shadow one that it reads. A temporary view is bridged when it is read.
        waits = place.temporary and table.kind == "view" and all(feed.source != place.name for feed in lineage.feeds)
        lineage = lineage if waits else self._finished(place, lineage)
        lifecycle.install(scope, place, table)
        self._store(place, table, lineage, replacing=True)

    def _load(self) -> Load:
        return Load(self.scope, self._action, [feed.source for _, feeds in self.parsed[-1:] for feed in feeds])

    def _store(self, place: ResolvedTable, table: Table, lineage: QueryLineage, *, replacing: bool) -> None:
        self.fed |= self._load().store(place, table, lineage, replacing=replacing)

    def _finished(self, place: ResolvedTable, lineage: QueryLineage) -> QueryLineage:
        """Adds the statement's own signals and its reported lineage, and then bridges temporary tables."""
        feeds = lineage.feeds
        self.parsed.append((place.name, feeds))
        if routines := self.scope.frame.routines:
            feeds = by_way_of(feeds, routines)
        if ran := self._calls.defined_at:
            lineage = lineage._replace(aliases=(*lineage.aliases, *ran), since=earliest((lineage.since, *ran.values())))
        for doubt in self._doubts:
            feeds = [with_signal(feed, doubt) for feed in feeds]
        for write in self.scope.statement.reported:
            if write.target == place.name:
                feeds = reported.compare(feeds, write, self.scope.statement.fingerprint, self._reported_feed)
        return self.binder.bridge_transient(lineage._replace(feeds=feeds))

    def _reported_feed(self, source: TableName) -> Feed | None:
        place = self.binder.behind_aliases(ResolvedTable(source, source in self.scope.session.temporary))
        return place and self.binder.feed_from(place, Feed(source))


def _erased(step: Write, place: ResolvedTable, lineage: QueryLineage) -> list[str]:
    """The columns that keep nothing of what they held."""
    own = (flow for feed in lineage.feeds if feed.source == place.name for flow in feed.flows)
    kept = {flow.downstream.lower() for flow in own if flow.upstream == flow.downstream and flow.kind != "count"}
    return [column for column in step.erased if column.lower() not in kept]
