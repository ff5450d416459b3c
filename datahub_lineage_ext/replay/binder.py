"""Binds a statement's query to the tables as they were when it ran, which gives its lineage."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal

from msgspec.structs import replace

from datahub_lineage_ext.caveats import (
    CLIENT_LOAD,
    FROM_FILES,
    OTHER_SYSTEM,
    UNKNOWN_FUNCTION,
    UNKNOWN_SOURCE,
    UNKNOWN_STAGE,
    UNLISTED_INPUTS,
    UNREADABLE_STATEMENT,
    Caveat,
    joined,
)
from datahub_lineage_ext.confidence import score
from datahub_lineage_ext.field_paths import column_of
from datahub_lineage_ext.logs.origin import is_scratch_name
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.binding_cache import BindingCache, feeds_of
from datahub_lineage_ext.replay.calls import Arguments, Calls
from datahub_lineage_ext.replay.content import Feed, bridge, merge_feeds, with_signal
from datahub_lineage_ext.replay.flows import ColumnFlow
from datahub_lineage_ext.replay.frames import SAVED, Effects, SavedResult
from datahub_lineage_ext.replay.lifecycle import view_now
from datahub_lineage_ext.replay.lineage import follow_renames
from datahub_lineage_ext.replay.partitions import with_partitioned
from datahub_lineage_ext.replay.parts import whole
from datahub_lineage_ext.replay.query_lineage import QueryLineage
from datahub_lineage_ext.replay.routines import Found, find
from datahub_lineage_ext.replay.scope import ResolvedTable, Scope
from datahub_lineage_ext.replay.unread_code import unread_since_built
from datahub_lineage_ext.sql.bound import ALL, Bound, BoundCall, Relation
from datahub_lineage_ext.sql.query_plan import Body
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.times import earliest

_MOST_ALIAS_HOPS = 8
_MOST_NESTED_VIEWS = 50
_SURE = 0.95
# Snowflake can also select from a procedure.
_CALLABLE = {"function": ("function",), "table_function": ("function", "procedure")}

_Source = ResolvedTable | SavedResult | None

is_scratch = lru_cache(maxsize=50_000)(is_scratch_name)


class QueryBinder:
    def __init__(
        self, scope: Scope, bindings: BindingCache, results: Callable[[TableRef], SavedResult], calls: Calls
    ) -> None:
        self._scope = scope
        self._bindings = bindings
        self._results = results
        self._calls = calls

    def bind(
        self, body: Body, target: Relation | None, *, creating: bool = False, effects: Effects | None = None
    ) -> QueryLineage:
        """The result may still have temporary tables as sources; `bridge_transient` replaces those.

        The functions that it calls are run, with these `effects`.
        """
        scope = self._scope
        sources = {ref: self._source(ref) for ref in body.tables}
        caveats = list(_caveats_of(body))
        if body.values:
            caveats += self._add_values(body, sources, effects)
        relations = {ref: self._relation(source) for ref, source in sources.items()}
        binding = self._bindings.bind(body, relations, target, creating)
        bound = binding.bound
        is_opaque = body.opaque or any(ref.kind == "table_function" and ref not in sources for ref in body.values)
        feeds: list[Feed] = []
        for ref, feed in binding.feeds(sources, scope.statement.fingerprint).items():
            complete = feed.columns_complete and not is_opaque and ref.kind != "url"
            feed, source = replace(feed, columns_complete=complete, empty=ref in bound.empty), sources[ref]
            if isinstance(source, SavedResult):
                # A single value that only filters gives no edge.
                if feed.flows or ref.kind != "variable" or (feed.uses and len(source.relation.columns) != 1):
                    feeds += bridge(feed, source.content, record_via=False)
                    caveats += source.content.caveats
            elif source:
                feeds += with_partitioned(scope, source, self.feed_from(source, feed, earlier=ref in body.earlier))
                if not relations[ref].complete and not source.name.is_external:
                    _learn_columns(scope, source, ref, bound)
            else:
                caveats.append(self._why_unnamed(ref))
        aliases = [name for source in sources.values() if isinstance(source, ResolvedTable) for name in source.aliases]
        states = list(map(scope.metastore.state, aliases))
        caveats += filter(None, (unread_since_built(scope.metastore, state) for state in states))
        since = earliest(state.table.rebuilt_at for state in states if state and state.table)
        return QueryLineage(feeds, joined(caveats), bound.columns, bound.complete, bound.fields, tuple(aliases), since)

    def result_of(self, body: Body, effects: Effects | None = None) -> SavedResult:
        return self.bridge_transient(self.bind(body, None, effects=effects)).as_result()

    def copy_of(
        self, place: ResolvedTable, edge_type: Literal["TRANSFORMED", "COPY"], *, earlier: bool = False
    ) -> QueryLineage:
        """All its columns, as they are."""
        relation, fingerprint = self._scope.relation(place), self._scope.statement.fingerprint
        columns = relation.columns if relation.complete else (*relation.columns, ALL)
        flows = tuple(
            ColumnFlow(each, each, relation.list_signals, fingerprint, "copy") for each in columns + relation.fields
        )
        feed = self.feed_from(
            place, Feed(place.name, type=edge_type, flows=flows, columns_complete=relation.complete), earlier=earlier
        )
        return QueryLineage([feed], (), relation.columns, relation.complete, relation.fields)

    def rows_of(self, place: ResolvedTable, version: str | None = None) -> SavedResult:
        """As they are now, or in another version of the table's content."""
        rows = self.copy_of(place, "TRANSFORMED")
        if version is not None:
            rows = rows._replace(feeds=[replace(feed, versions=(version,)) for feed in rows.feeds])
        return self.bridge_transient(rows).as_result()

    def _source(self, ref: TableRef) -> _Source:
        if ref.kind == "result":
            return self._results(ref)
        tables = self._scope.frame.tables
        return tables[ref.parts[0]] if tables and len(ref.parts) == 1 and ref.parts[0] in tables else self.locate(ref)

    def _add_values(self, body: Body, sources: dict[TableRef, _Source], effects: Effects | None) -> Iterator[Caveat]:
        """Adds the variables, and the results of the functions that are known."""
        scope, known = self._scope, dict[TableRef, Found]()
        for ref in body.values:
            if ref.kind == "variable":
                sources[ref] = scope.frame.variables.get(ref.parts[0], SavedResult())
            elif (found := find(scope, ref, _CALLABLE[ref.kind])) and found.is_readable:
                known[ref], sources[ref] = found, SavedResult()
            elif ref.kind == "table_function" or _may_read_tables(scope, ref, found):
                yield UNKNOWN_FUNCTION.about(".".join(ref.parts))
        if not known:
            return
        relations = {ref: self._relation(source) for ref, source in sources.items()}
        for call in self._bindings.bind(body, relations, None, False).bound.calls:
            if (ref := call.function) in known:
                found = find(scope, ref, _CALLABLE[ref.kind], len(call.arguments)) or known[ref]
                values = {key: self._argument(call, key, sources) for key in call.arguments}
                tables = {key: self.rows_of(scope.source(table)) for key, table in call.tables}
                returned = self._calls.run(scope, found, Arguments(values, call.names, tables), effects)
                sources[ref] = returned.result if returned else SavedResult()

    def _argument(self, call: BoundCall, key: str, sources: dict[TableRef, _Source]) -> SavedResult:
        flows = [flow for flow in call.flows if column_of(flow.downstream) == key]
        fields = tuple(path for path in call.fields if column_of(path) == key)
        feeds: list[Feed] = []
        caveats: list[Caveat] = []
        for ref, feed in feeds_of(flows, (), (flow.table for flow in flows), self._scope.statement.fingerprint).items():
            if isinstance(source := sources[ref], SavedResult):
                # An inner function's columns were not known when the arguments were bound.
                if ALL in (flow.upstream for flow in feed.flows) and source.relation.complete:
                    whole = feed.flows[0]
                    feed = Feed(SAVED, flows=tuple(whole._replace(upstream=each) for each in source.relation.columns))
                feeds += bridge(feed, source.content, record_via=False)
                caveats += source.content.caveats
            elif source:
                feeds += with_partitioned(self._scope, source, self.feed_from(source, feed))
        return self.bridge_transient(QueryLineage(feeds, joined(caveats), (key,), True, fields)).as_result()

    def _why_unnamed(self, ref: TableRef) -> Caveat:
        place = self._scope.source(ref)
        if ref.kind != "stage":
            return UNKNOWN_SOURCE.about(place.name)
        # Clients put the files into a stage that has no URL.
        return CLIENT_LOAD if self._scope.table(place) else UNKNOWN_STAGE.about(str(place.name).replace("@", ""))

    def feed_from(self, place: ResolvedTable, feed: Feed, *, earlier: bool = False) -> Feed:
        """Completes a feed with the table that it reads, as that table is now or was `earlier`."""
        metastore = self._scope.metastore
        table = self._scope.table(place) or self._scope.edit_table(place)
        self._scope.note_read(place)
        if not place.temporary and (caveat := unread_since_built(metastore, metastore.state(place.name))):
            metastore.add_caveat(metastore.edit_table(place.name), caveat)
        version = view_now(metastore, table) if table.kind == "view" and not place.temporary else table.content
        feed = replace(
            feed, source=place.name, versions=table.earlier_versions if earlier else (version,) if version else ()
        )
        for signal in place.signals:
            feed = with_signal(feed, signal)
        return feed

    def bridge_transient(self, lineage: QueryLineage, views: tuple[TableName, ...] = ()) -> QueryLineage:
        """Replaces each temporary or scratch table by its own sources. `views` are those being expanded."""
        feeds: list[Feed] = []
        caveats, since, removals = lineage.caveats, lineage.since, dict(lineage.removals)
        for feed in lineage.feeds:
            was_temporary = bool(views) and feed.source.is_external and ":" not in feed.source.table
            if was_temporary or feed.source in self._scope.session.temporary or is_scratch(feed.source):
                contents = self._scope.metastore.content
                content = whole(contents(feed.versions[0] if feed.versions else ""), contents)
                passed_on = (
                    content.caveats_for_reader(feed.source) if feed.versions else (UNKNOWN_SOURCE.about(feed.source),)
                )
                inner = QueryLineage(list(bridge(feed, content)), passed_on)
                table = self._scope.session.temporary.get(feed.source)
                if table and table.kind == "view" and feed.source not in views and len(views) < _MOST_NESTED_VIEWS:
                    inner = self.bridge_transient(self._as_of_now(inner), (*views, feed.source))
                feeds += inner.feeds
                caveats = joined(caveats, inner.caveats)
                since = earliest((since, table.known_since if table else None))
                removals |= table.source_removals if table and table.kind != "view" else {}
            else:
                feeds.append(feed)
        for feed in lineage.feeds if removals else ():
            removals.pop(feed.source, None)
        return lineage._replace(feeds=feeds, caveats=caveats, since=since, removals=removals)

    def _as_of_now(self, lineage: QueryLineage) -> QueryLineage:
        """A temporary view reads its sources when it is read itself."""
        temporary = self._scope.session.temporary
        feeds = [
            replace(feed, versions=(temporary[feed.source].content,)) if feed.source in temporary else feed
            for feed in lineage.feeds
        ]
        return lineage._replace(feeds=list(merge_feeds(feeds)))

    def inside(self, view: TableName) -> "QueryBinder":
        return QueryBinder(self._scope.inside(view), self._bindings, self._results, self._calls)

    def locate(self, ref: TableRef) -> ResolvedTable | None:
        place = self.behind_aliases(self._scope.source(ref))
        if place and ref.path:
            return ResolvedTable(TableName.external(place.name.table.rstrip("/") + ref.path), aliases=place.aliases)
        return place

    def behind_aliases(self, place: ResolvedTable) -> ResolvedTable | None:
        """Follows streams and stages. None for an internal stage, or one whose definition is not in the log."""
        for _ in range(_MOST_ALIAS_HOPS):
            table = self._scope.table(place)
            if not (table and table.is_alias):
                return None if place.name.table.startswith("@") else place
            if table.alias_of is None:
                break
            name, temporary = table.alias_of, table.alias_of in self._scope.session.temporary
            moved = None if temporary else follow_renames(self._scope.metastore.state, name, table.rebuilt_at or 0)
            place = ResolvedTable(moved or name, temporary, aliases=(*place.aliases, place.name))
        return None

    def _relation(self, source: _Source) -> Relation:
        if isinstance(source, SavedResult):
            return source.relation
        return self._scope.relation(source) if source else Relation()


def _caveats_of(body: Body) -> Iterator[Caveat]:
    if body.unseen == "always":
        yield OTHER_SYSTEM
        return
    if body.unresolved:
        yield UNREADABLE_STATEMENT
    if any(ref.kind in ("stage", "url") for ref in body.tables):
        yield FROM_FILES
    elif body.opaque:
        yield OTHER_SYSTEM if body.unseen else UNLISTED_INPUTS


def _may_read_tables(scope: Scope, function: TableRef, found: Found | None) -> bool:
    """For a scalar function of unknown code. In another language, it can read tables only if it can write them."""
    rules = scope.warehouse.routines
    if not rules.functions_read:
        return False
    return rules.functions_write if found else len(function.parts) > 1 or not rules.bare_names_built_in


def _learn_columns(scope: Scope, place: ResolvedTable, ref: TableRef, bound: Bound) -> None:
    """Remembers the columns that a table of unknown schema surely has, to resolve later ambiguous names."""
    table = scope.table(place)
    known = {column.lower() for column in table.columns} if table else set()
    named = [(column_of(flow.upstream), flow.signals) for flow in bound.flows if flow.table == ref]
    named += [(column_of(use.column), use.signals) for use in bound.uses if use.table == ref]
    new = {
        column.lower(): column
        for column, signals in named
        if column != ALL and column.lower() not in known and score(signals).value >= _SURE
    }
    if new:
        scope.edit_table(place).columns += tuple(new.values())
