"""Derives the lineage that holds now: renames are followed, and tables that are gone are bridged."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from datahub_lineage_ext import field_paths
from datahub_lineage_ext.caveats import Caveats, joined
from datahub_lineage_ext.logs.origin import is_scratch_name
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.content import (
    EARLIER_ROWS,
    Content,
    Feed,
    bridge,
    for_version,
    merge_feeds,
    merge_pair,
)
from datahub_lineage_ext.replay.flows import best_flows
from datahub_lineage_ext.replay.parts import MOST_FEEDS, whole
from datahub_lineage_ext.replay.state import NameState, Sighting, Table
from datahub_lineage_ext.times import earliest
from datahub_lineage_ext.traversal import leaves_first

States = Callable[[TableName], NameState | None]

# A longer chain of dropped tables is one that grows each night. Its far end is bridged once for all its readers.
_LONGEST_USUAL_CHAIN = 8
_NAME_START = 6
_DIGITS = re.compile(r"\d.*")


class Upstream(NamedTuple):
    feed: Feed
    sighting: Sighting


class Upstreams(NamedTuple):
    upstreams: dict[TableName, Upstream]
    # Why it may have other sources.
    caveats: Caveats
    # The tables that some of its rows came from, and that have since been dropped or renamed.
    gone: dict[TableName, Upstream]
    # As in `Table`, with the tables that were bridged.
    since: int | None


class _Path(NamedTuple):
    """A feed into the table, with the tables between the two bridged."""

    feed: Feed
    sighting: Sighting
    # The table that read the feed's source.
    reader: TableName
    # The number of tables bridged, counted from the table's own earlier rows if it leads through them.
    length: int = 0
    through_itself: bool = False


def follow_renames(states: States, name: TableName, since: int) -> TableName | None:
    """Where the table that had `name` at `since` is now; None if it was dropped."""
    state = states(name)
    removal = next((d for d in state.removals if d.time >= since), None) if state else None
    while removal:
        if removal.to is None:
            return None
        name, number = removal.to, removal.next_number
        state = states(name)
        removal = next((d for d in state.removals if d.number >= number), None) if state else None
    return name if state is None or state.table else None


class PresentLineage:
    def __init__(self, states: States, contents: Callable[[str], Content]) -> None:
        self._states, self._contents = states, contents
        self._shortened: dict[str, Content] = {}
        # For each of those, the dropped tables that it leaves out. One stands for all whose names start alike.
        self._left_out: dict[str, dict[tuple[str, ...], TableName]] = {}

    def of(self, state: NameState) -> Upstreams:
        if state.table is None:
            return Upstreams({}, (), {}, None)
        content = whole(self._contents(state.table.content), self._contents)
        caveats, since = content.caveats, state.table.known_since
        upstreams: dict[TableName, Upstream] = {}
        gone: dict[TableName, Upstream] = {}
        # What has been followed into each version, so that many paths to it cost no more than one.
        followed: dict[tuple[TableName | None, str], set[object]] = defaultdict(set)
        for direct in content.feeds:
            sighting = state.sightings.get(direct.source) or Sighting(state.table.last_written or 0)
            if direct.source != state.name and (table := self._table(direct.source)):
                _add(upstreams, _as_it_is_now(direct, direct.source, table), sighting)
                continue
            waiting = deque(self._first_paths(direct, sighting, state))
            while waiting:
                path = waiting.popleft()
                feed = path.feed
                source = self._present_name(feed.source, self._read_at(path))
                if source != feed.source and feed.source != EARLIER_ROWS:
                    gone.setdefault(feed.source, Upstream(feed, path.sighting))
                if source in (None, state.name) or path.through_itself:
                    since = earliest((since, self._read_since(path)))
                if source and source != state.name:
                    _add(upstreams, _as_it_is_now(feed, source, self._table(source)), path.sighting)
                    continue
                is_own = feed.source in (state.name, EARLIER_ROWS)
                is_far = not is_own and path.length >= _LONGEST_USUAL_CHAIN
                # Nearby, each load follows its own sources, since it gives them their sightings.
                follower = None if is_own or is_far or path.through_itself else direct.source
                for digest in feed.versions or ("",):
                    if _adds_to(followed[follower, digest], reader := for_version(feed, digest)):
                        version = self._far_version(digest, state.name) if is_far else self._contents(digest)
                        for name in self._left_out[digest].values() if is_far else ():
                            gone.setdefault(name, Upstream(feed, path.sighting))
                        caveats = joined(
                            caveats, version.caveats if is_own else version.caveats_for_reader(feed.source)
                        )
                        waiting += _onward(path._replace(feed=reader), version, state if is_own else None)
        return Upstreams(upstreams, caveats, gone, since)

    def _first_paths(self, feed: Feed, seen: Sighting, reader: NameState) -> list[_Path]:
        """Two, if the first load and the last read different tables of one name, which have both been renamed."""
        whole = _Path(feed, seen, reader.name)
        if len(feed.versions) < 2 or self._table(feed.source):
            return [whole]
        start = max(seen.first, (reader.table and reader.table.known_since) or 0)
        first, last = (self._present_name(feed.source, time) for time in (start, self._read_at(whole)))
        if first in (None, last):
            return [whole]
        earlier = Sighting(start, 1, (start,), seen.origins)
        return [
            _Path(for_version(feed, feed.versions[0]), earlier, reader.name),
            *(whole._replace(feed=for_version(feed, version)) for version in feed.versions[1:]),
        ]

    def _read_at(self, path: _Path) -> int:
        """A bridged table read its source before it was read itself, and the source may have changed names since."""
        reader = self._states(path.reader) if path.length else None
        seen = reader.sightings.get(path.feed.source) if reader else None
        if (own := seen if path.length else path.sighting) and own.read_before and own.last <= path.sighting.last:
            return own.read_before
        earlier = (time for time in (seen.recent if seen else ()) if time <= path.sighting.last)
        return max(earlier, default=path.sighting.last)

    def _read_since(self, path: _Path) -> int | None:
        """When the rows that came this way began to gather in the path's source."""
        if path.through_itself:
            return path.sighting.first
        reader = self._states(path.reader)
        seen = reader.sightings.get(path.feed.source) if reader else None
        return seen.source_since if seen else None

    def _table(self, name: TableName) -> Table | None:
        state = self._states(name)
        return state.table if state else None

    def _present_name(self, name: TableName, read_at: int) -> TableName | None:
        """An edge stays with its upstream's name if a table has that name now, and else follows the renames."""
        state = self._states(name)
        if state is None or state.table:
            return None if name == EARLIER_ROWS else name
        since = min(read_at, state.removals[-1].time) if state.removals else read_at
        moved = follow_renames(self._states, name, since)
        if moved is None or is_scratch_name(moved):
            return None
        # The name got another table, which was dropped, and the one that made way for it has other rows by now.
        table, was_dropped = self._table(moved), bool(state.removals) and state.removals[-1].to is None
        return None if was_dropped and table and (table.rebuilt_at or 0) > read_at else moved

    def _far_version(self, digest: str, reader: TableName) -> Content:
        for each in leaves_first(digest, self._dropped_versions, self._shortened):
            self._shortened[each] = self._shorten(self._contents(each))
            self._left_out[each] = self._dropped_behind(each)
        short = self._shortened[digest]
        # It no longer says which of the reader's own versions it read.
        return self._contents(digest) if any(feed.source == reader for feed in short.feeds) else short

    def _dropped_versions(self, digest: str) -> Iterator[str]:
        for feed in self._contents(digest).feeds:
            yield from feed.versions or ("",) if self._is_dropped(feed.source) else ()

    def _dropped_behind(self, digest: str) -> dict[tuple[str, ...], TableName]:
        names: dict[tuple[str, ...], TableName] = {}
        for version in self._dropped_versions(digest):
            names |= self._left_out[version]
        for name in (feed.source for feed in self._contents(digest).feeds if self._is_dropped(feed.source)):
            names.setdefault((*name[:2], _DIGITS.sub("", name.table[:_NAME_START])), name)
        return names

    def _is_dropped(self, name: TableName) -> bool:
        state = self._states(name)
        return bool(state and not state.table and all(removal.to is None for removal in state.removals))

    def _shorten(self, content: Content) -> Content:
        """Bridges the dropped sources, unless that makes too many feeds."""
        feeds: list[Feed] = []
        caveats = content.caveats
        for feed in content.feeds:
            if not self._is_dropped(feed.source):
                feeds.append(replace(feed, versions=(), unread=()) if self._table(feed.source) else feed)
                continue
            for digest in feed.versions or ("",):
                if (version := self._shortened[digest]).parts:
                    return content
                feeds += bridge(for_version(feed, digest), version)
                caveats = joined(caveats, version.caveats_for_reader(feed.source))
        merged = merge_feeds(feeds)
        is_small = sum(len(feed.versions) or 1 for feed in merged) <= MOST_FEEDS
        return replace(content, feeds=merged, caveats=caveats) if is_small else content


def _onward(path: _Path, version: Content, own: NameState | None) -> Iterator[_Path]:
    """The paths that go on through a version of the path's source. `own` is set if that is the table itself."""
    for part in filter(None, version.parts):
        yield path._replace(feed=replace(path.feed, versions=(part,)))
    for feed in bridge(path.feed, version, record_via=not own):
        if own:
            # Reading its own rows does not load the table from their sources again.
            yield _Path(feed, own.sightings.get(feed.source, path.sighting), own.name, 0, True)
        else:
            yield path._replace(feed=feed, reader=path.feed.source, length=path.length + 1)


def _adds_to(followed: set[object], reader: Feed) -> bool:
    """Notes what the feed takes from its source, and says whether any of that is new."""
    before = len(followed)
    followed.add((reader.type, frozenset(reader.signals), reader.columns_complete, reader.empty))
    followed.update(reader.uses, ((*f[:2], frozenset(f.signals), f.kind, f.empty) for f in reader.flows))
    return len(followed) > before


def _as_it_is_now(feed: Feed, source: TableName, table: Table | None) -> Feed:
    feed = replace(feed, source=source, versions=(), unread=())
    if not table or not table.column_moves:
        return feed
    moves = table.column_moves
    flows = (flow._replace(upstream=to) for flow in feed.flows if (to := field_paths.moved(flow.upstream, moves)))
    uses = filter(None, (field_paths.moved(column, moves) for column in feed.uses))
    return replace(feed, flows=best_flows(flows), uses=tuple(uses))


def _add(upstreams: dict[TableName, Upstream], feed: Feed, sighting: Sighting) -> None:
    earlier = upstreams.get(feed.source)
    if earlier:
        feed, sighting = merge_pair(earlier.feed, feed), earlier.sighting.joined(sighting)
    upstreams[feed.source] = Upstream(feed, sighting)
