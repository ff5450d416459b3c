"""Where a table's rows came from. Its `Content` has one `Feed` for each source table, with the column flows.

A content is immutable and holds no times, and is stored under its digest. So a recurring job makes the same one each
night, and a reader can name the version that it read.
"""

from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec
from msgspec.structs import replace

from datahub_lineage_ext.caveats import BEFORE_LOG, CLIENT_LOAD, NOT_LOADED, Caveats
from datahub_lineage_ext.confidence import Signal, Signals, score
from datahub_lineage_ext.flow_kinds import in_sequence
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.flows import ColumnFlow, Inputs, best_flows, record_flows
from datahub_lineage_ext.sql.bound import ALL

CONFIRMED = Signal("witness_confirms")
# As a feed's source, it stands for rows that the table had before, under whatever name. It is always bridged.
EARLIER_ROWS = TableName.external(":earlier rows")
_MOST_VIA = 8


class Feed(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The lineage from one source table into this one."""

    source: TableName
    # The digests of the source's content when it was read. If the source is dropped, its own sources replace it.
    versions: tuple[str, ...] = ()
    type: Literal["TRANSFORMED", "VIEW", "COPY"] = "TRANSFORMED"
    signals: Signals = ()
    via: tuple[str, ...] = ()
    flows: tuple[ColumnFlow, ...] = ()
    uses: tuple[str, ...] = ()
    columns_complete: bool = True
    # Each (version, upstream column, downstream column) that did not flow: its statement read another version.
    unread: tuple[tuple[str, str, str], ...] = ()
    # No row came from the source, as in a query with WHERE FALSE.
    empty: bool = False


class Content(msgspec.Struct, frozen=True, omit_defaults=True):
    feeds: tuple[Feed, ...] = ()
    # Set if a feed has a `*` over unknown columns: the table's known columns, which did not come from that `*`.
    named_columns: tuple[str, ...] = ()
    # Why it may have other sources than these.
    caveats: Caveats = ()
    # In place of `feeds`: the digests of the contents that hold them. See `parts.py`.
    parts: tuple[str, ...] = ()
    # The flows from its own columns into others of them. An upstream column keeps the name that it had then.
    within: tuple[ColumnFlow, ...] = ()

    @property
    def lists_all(self) -> bool:
        """Whether `feeds` names every table that was read."""
        return not self.parts and all(feed.source != EARLIER_ROWS for feed in self.feeds)

    @property
    def referred_to(self) -> set[str]:
        """The digests of its parts, and of the versions that it read."""
        return set(self.parts).union(*(feed.versions for feed in self.feeds))

    def caveats_for_reader(self, name: TableName) -> Caveats:
        """Nobody reads an empty staging table, so something loaded it that the log does not show."""
        return tuple(CLIENT_LOAD.about(name) if caveat == NOT_LOADED else caveat for caveat in self.caveats)


UNKNOWN = Content(caveats=(BEFORE_LOG,))
EMPTY = Content(caveats=(NOT_LOADED,))


def merge_feeds(feeds: Iterable[Feed]) -> tuple[Feed, ...]:
    """One feed per source. Where two show the same thing, the better evidence wins, and on a tie the earlier."""
    merged: dict[TableName, Feed] = {}
    for feed in feeds:
        earlier = merged.get(feed.source)
        merged[feed.source] = feed if earlier is None or earlier == feed else merge_pair(earlier, feed)
    return tuple(merged.values())


def merge_pair(earlier: Feed, later: Feed) -> Feed:
    best = later if score(later.signals).value > score(earlier.signals).value else earlier
    versions = [version for version in earlier.versions if version not in later.versions] + list(later.versions)
    return replace(
        best,
        versions=earlier.versions if len(versions) == len(earlier.versions) else tuple(versions),
        type=earlier.type if earlier.type == later.type else "TRANSFORMED",
        flows=best_flows(earlier.flows + later.flows),
        uses=tuple(dict.fromkeys(earlier.uses + later.uses)),
        columns_complete=earlier.columns_complete and later.columns_complete,
        unread=_unread(earlier, later, versions),
        empty=earlier.empty and later.empty,
    )


def _unread(earlier: Feed, later: Feed, versions: list[str]) -> tuple[tuple[str, str, str], ...]:
    if len(versions) < 2:
        return ()
    pairs = [{flow[:2] for flow in feed.flows if not flow.empty} for feed in (earlier, later)]
    if pairs[0] == pairs[1] and not earlier.unread and not later.unread:
        return ()
    unread = {(version, *pair) for version in versions for pair in pairs[0] | pairs[1]}
    for feed, own in zip((earlier, later), pairs, strict=True):
        unread -= {(version, *pair) for version in feed.versions for pair in own}.difference(feed.unread)
    return tuple(sorted(unread))


def for_version(feed: Feed, version: str) -> Feed:
    """The feed with only those flows that read this version of its source."""
    if feed.versions == (version,) and not feed.unread:
        return feed
    unread = set(feed.unread)
    flows = tuple(flow for flow in feed.flows if (version, *flow[:2]) not in unread)
    return replace(feed, versions=(version,), flows=flows, unread=())


def with_signal(feed: Feed, signal: Signal) -> Feed:
    doubt = (signal,)
    flows = tuple(flow._replace(signals=chain(flow.signals, doubt)) for flow in feed.flows)
    return replace(feed, signals=chain(feed.signals, doubt), flows=flows)


def with_rows(feed: Feed, present: bool) -> Feed:
    return replace(feed, empty=not present, flows=tuple(flow._replace(empty=not present) for flow in feed.flows))


def chain(first: Signals, second: Signals) -> Signals:
    """The signals of an edge that spans two hops. It counts as confirmed only if the warehouse reported both."""
    if first == second:
        return first
    return tuple(signal for signal in dict.fromkeys(first + second) if signal != CONFIRMED)


def bridge(reader: Feed, content: Content, *, record_via: bool = True) -> Iterator[Feed]:
    """Skips over the source of `reader`: gives feeds straight from the sources in that table's `content`."""
    via = (str(reader.source), *reader.via) if record_via else reader.via
    named = {column.lower() for column in content.named_columns}
    stars = [flow for feed in content.feeds for flow in feed.flows if flow.downstream == ALL]
    read_apart: dict[ColumnFlow, set[str]] = {}
    for field, record in record_flows(reader.flows).items():
        read_apart.setdefault(record, set()).add(field.upstream.lower())
    for feed in _per_version(content.feeds):
        inputs = Inputs(feed.flows, named, stars)
        flows = (
            through(first, flow)
            for flow in reader.flows
            for first in inputs.of(flow.upstream, read_apart.get(flow, ()))
        )
        used = (first.upstream for column in reader.uses for first in inputs.of(column))
        yield Feed(
            source=feed.source,
            versions=feed.versions,
            type=reader.type if reader.type == feed.type else "TRANSFORMED",
            signals=chain(feed.signals, reader.signals),
            via=tuple(dict.fromkeys(feed.via + via))[-_MOST_VIA:],
            flows=best_flows(flows),
            uses=tuple(dict.fromkeys((*feed.uses, *used))),
            columns_complete=feed.columns_complete and reader.columns_complete,
            empty=feed.empty or reader.empty,
        )


def through(first: ColumnFlow, second: ColumnFlow) -> ColumnFlow:
    signals, kind = chain(first.signals, second.signals), in_sequence(first.kind, second.kind)
    fingerprint = second.fingerprint or first.fingerprint
    return ColumnFlow(first.upstream, second.downstream, signals, fingerprint, kind, first.empty or second.empty)


def _per_version(feeds: Iterable[Feed]) -> Iterator[Feed]:
    for feed in feeds:
        yield from (for_version(feed, version) for version in feed.versions) if feed.unread else (feed,)
