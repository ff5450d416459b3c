"""Keeps a table's content small when each load comes through a staging table with a new name."""

from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.content import Feed, bridge, merge_feeds
from datahub_lineage_ext.replay.metastore import Metastore

_MOST_DROPPED_SOURCES = 32


def fold_dropped_sources(
    metastore: Metastore, name: TableName, feeds: tuple[Feed, ...], understood: bool
) -> tuple[tuple[Feed, ...], bool]:
    """Dropped sources are kept in case they come back. Once there are too many, the older half is bridged."""
    if len(feeds) <= _MOST_DROPPED_SOURCES:
        return feeds, understood
    dropped = sorted((time, feed.source) for feed in feeds if (time := _dropped_at(metastore, feed.source)) is not None)
    if len(dropped) <= _MOST_DROPPED_SOURCES:
        return feeds, understood
    folded = {source for _, source in dropped[: -_MOST_DROPPED_SOURCES // 2]}
    sightings = metastore.edit(name).sightings
    kept = [feed for feed in feeds if feed.source not in folded]
    for feed in (feed for feed in feeds if feed.source in folded):
        seen = sightings.pop(feed.source, None)
        for content in map(metastore.content, feed.versions or ("",)):
            understood &= content.understood
            for bridged in bridge(feed, content):
                kept.append(bridged)
                if seen:
                    sightings[bridged.source] = seen.joined(sightings.get(bridged.source, seen))
    return merge_feeds(kept), understood


def _dropped_at(metastore: Metastore, name: TableName) -> int | None:
    state = metastore.state(name)
    is_dropped = state and state.table is None and state.removals and state.removals[-1].to is None
    return state.removals[-1].time if state and is_dropped else None
