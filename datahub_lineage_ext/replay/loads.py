"""Adds a statement's lineage to what a table holds."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from datahub_lineage_ext.caveats import MAY_NOT_HAVE_RUN, NOT_LOADED, UNREADABLE_STATEMENT, joined, without
from datahub_lineage_ext.confidence import Signal
from datahub_lineage_ext.locations import PARTIAL
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay import columns, history, partitions
from datahub_lineage_ext.replay.actions import Action
from datahub_lineage_ext.replay.content import EARLIER_ROWS, Content, Feed, bridge, for_version, with_signal
from datahub_lineage_ext.replay.flows import ColumnFlow, best_flows
from datahub_lineage_ext.replay.parts import MOST_FEEDS, whole, with_feeds
from datahub_lineage_ext.replay.query_lineage import QueryLineage
from datahub_lineage_ext.replay.scope import ResolvedTable, Scope
from datahub_lineage_ext.replay.state import NameState, Sighting, Table
from datahub_lineage_ext.sql.plan import Write
from datahub_lineage_ext.times import earliest

_UNREADABLY = Signal("rebuilt_unreadably")
_MOST_SIGHTINGS_OF_FORMER_SOURCES = 200


class Load:
    """Its methods say whether another table fed the target."""

    def __init__(self, scope: Scope, action: Action, named: Sequence[TableName]) -> None:
        """`named` are the tables that the statement reads, before temporary ones are bridged."""
        self._named = named
        self.scope = scope
        self._action = action

    def store_with_relatives(
        self, place: ResolvedTable, step: Write, lineage: QueryLineage, erased: Sequence[str]
    ) -> bool:
        """A write reaches the table's ancestors, its partitions and, unless it inserts, the tables that inherit."""
        scope, table = self.scope, self.scope.edit_table(place)
        is_routed = partitions.is_partitioned(scope, table)
        goes_down = is_routed or (step.events != ("insert",) and not step.only)
        # Rows from a client come often, and add nothing the second time.
        is_news = lineage.feeds or not set(lineage.caveats) <= set(scope.metastore.content(table.content).caveats)
        below = partitions.descendants(scope, place) if goes_down and is_news else []
        above = partitions.ancestors(scope, place)
        family = {each.name for each in (place, *below, *above)}
        fed = False
        for each in (*below, place):
            own = scope.edit_table(each)
            rows = _as_own_rows(
                lineage, family, each.name, own.content if each != place and "insert" not in step.events else None
            )
            if erased and not self._action.conditional:
                columns.erase(scope, own, erased)
            fed |= self.store(each, own, rows, replacing=step.overwrite)
            # A partitioned table has no rows of its own, but one from before the log may have unknown partitions.
            if own.children and not (
                partitions.is_partitioned(scope, own) and scope.metastore.edit(each.name).created_at
            ):
                apart = Table(content=own.own_content, generated=own.generated)
                rows = rows if "insert" in step.events else _as_own_rows(lineage, family, each.name, apart.content)
                self.store(each, apart, rows, replacing=False, sighted=False)
                own.own_content = apart.content
        for each in above:
            parent = scope.edit_table(each)
            rows = lineage._replace(feeds=[partitions.shown_in(parent, feed) for feed in lineage.feeds])
            self.store(each, parent, _as_own_rows(rows, family, each.name, None), replacing=False)
        if erased:
            partitions.gather(scope, place)
        return fed

    def store(
        self, place: ResolvedTable, table: Table, lineage: QueryLineage, *, replacing: bool, sighted: bool = True
    ) -> bool:
        metastore, statement = self.scope.metastore, self.scope.statement
        replacing = replacing and not place.name.table.endswith(PARTIAL)
        fresh = [feed for feed in lineage.feeds if place.temporary or feed.source != place.name]
        sources = {feed.source for feed in fresh}
        earlier = metastore.content(table.content)
        caveats = joined(
            lineage.caveats,
            [UNREADABLE_STATEMENT] * self._action.partial,
            [MAY_NOT_HAVE_RUN] * self._action.conditional,
        )
        kept: list[Feed] = []
        within: list[ColumnFlow] = list(table.generated)
        for feed in (feed for feed in lineage.feeds if feed.source not in sources):
            for version in feed.versions or ("",):
                own = for_version(feed, version)
                moves = tuple(flow for flow in own.flows if flow.upstream.lower() != flow.downstream.lower())
                within += (*moves, *columns.onward(metastore.content(version).within, own.flows))
                if moves and not replacing and version == table.content:
                    kept += (each for each in self._own_rows(replace(own, flows=moves, uses=()), 0) if each.flows)
                elif replacing or version != table.content:
                    kept += self._own_rows(own, len(fresh))
                    caveats = joined(caveats, metastore.content(version).caveats)
        if not replacing or self._action.conditional:
            start = replace(earlier, caveats=joined(earlier.caveats, caveats))
            fresh = [self._without_round_trip(feed, place.name, table.content) for feed in fresh]
        else:
            start = Content(caveats=caveats)
            if self._action.partial:
                kept[:0] = (with_signal(feed, _UNREADABLY) for feed in whole(earlier, metastore.content).feeds)
        if NOT_LOADED not in lineage.caveats and (fresh or not lineage.feeds):
            start = replace(start, caveats=without(start.caveats, NOT_LOADED))
        if within:
            start = replace(
                start, within=best_flows((*start.within, *within, *columns.onward(tuple(within), table.generated)))
            )
        feeds = (columns.with_generated(feed, table.generated) for feed in kept + fresh)
        content = with_feeds(metastore, start, feeds, lineage.columns)
        if replacing:
            metastore.note_replaced(table)
        if not (content.feeds and content == earlier):
            table.content = metastore.intern(content)
        if replacing and len(fresh) == len(lineage.feeds):
            table.since, table.other_names = statement.time, ()
        self.scope.note_write(place)
        table.since = earliest((table.since, lineage.since))
        table.add_names(lineage.aliases)
        if replacing:
            table.rebuilt_at, table.reviews = statement.time, ()
        if replacing or table.origin is None:
            table.origin = None if statement.denied else statement.origin
        if sighted and NOT_LOADED not in lineage.caveats:
            history.note_load(self.scope, place, table, sources, self._named)
        if sighted and not place.temporary:
            self._sight(place.name, sources, content, table.rebuilt_at or 0)
        self._note_removals(place, table, sources, lineage.removals, sighted)
        return bool(fresh)

    def _note_removals(
        self, place: ResolvedTable, table: Table, sources: set[TableName], then: Mapping[TableName, int], sighted: bool
    ) -> None:
        """A temporary table may be read after its source has lost its name to another table."""
        metastore = self.scope.metastore
        for source in sources if place.temporary or (sighted and then) else ():
            state = metastore.state(source) or NameState(source)
            number = then.get(source, state.next_removal)
            if place.temporary:
                table.source_removals[source] = number
            elif removal := next((each for each in state.removals if each.number >= number), None):
                metastore.edit(place.name).sightings[source].read_before = removal.time

    def _own_rows(self, feed: Feed, other_feeds: int) -> Iterable[Feed]:
        """Where the rows came from that a table takes from itself. Many sources are named by their version."""
        content = self.scope.metastore.content(feed.versions[0])
        if content.parts or len(content.feeds) > other_feeds + MOST_FEEDS:
            return [replace(feed, source=EARLIER_ROWS)]
        return bridge(feed, content, record_via=False)

    def _without_round_trip(self, feed: Feed, target: TableName, present: str) -> Feed:
        """A staging table may have read the target, as for a watermark. That adds nothing if no value changes column.

        Left in, it would make each night's version of the target refer to the one before.
        """
        metastore = self.scope.metastore
        if len(feed.versions) != 1 or feed.unread:
            return feed
        staged = metastore.content(feed.versions[0])
        back = next((inner for inner in staged.feeds if inner.source == target), None)
        if not back or (back.versions or ("",)) != (present,):
            return feed
        if any(flow.upstream != flow.downstream for flow in next(bridge(feed, replace(staged, feeds=(back,)))).flows):
            return feed
        others = replace(staged, feeds=tuple(inner for inner in staged.feeds if inner is not back))
        return replace(feed, versions=tuple(filter(None, [metastore.intern(others)])))

    def _sight(self, name: TableName, sources: set[TableName], content: Content, rebuilt_at: int) -> None:
        metastore, statement = self.scope.metastore, self.scope.statement
        state = metastore.edit(name)
        for source in sorted(sources):
            seen = state.sightings.setdefault(source, Sighting(statement.time))
            if seen.source_since is None or seen.last < rebuilt_at:
                seen.source_since = read.known_since if (read := metastore.table(source)) else None
            seen.add(statement)
        if content.lists_all and len(state.sightings) > len(content.feeds) + 2 * _MOST_SIGHTINGS_OF_FORMER_SOURCES:
            former = state.sightings.keys() - {feed.source for feed in content.feeds}
            oldest_first = sorted(former, key=lambda source: (state.sightings[source].last, source))
            for source in oldest_first[:-_MOST_SIGHTINGS_OF_FORMER_SOURCES]:
                del state.sightings[source]


def _as_own_rows(lineage: QueryLineage, family: set[TableName], name: TableName, version: str | None) -> QueryLineage:
    """Rows from a table's parent or partition are its own. With `version`, they are those that it held itself."""
    feeds = [
        replace(feed, source=name, versions=feed.versions if version is None else (version,))
        if feed.source in family
        else feed
        for feed in lineage.feeds
    ]
    return lineage._replace(feeds=feeds)
