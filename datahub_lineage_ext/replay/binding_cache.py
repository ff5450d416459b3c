"""A recurring job meets the same schemas each time, so it is bound once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from datahub_lineage_ext.replay.content import Feed
from datahub_lineage_ext.replay.flows import ColumnFlow
from datahub_lineage_ext.replay.frames import SAVED
from datahub_lineage_ext.sql.binding import bind
from datahub_lineage_ext.sql.bound import ALL, Bound, ColumnUse, Relation
from datahub_lineage_ext.sql.bound import ColumnFlow as BoundFlow
from datahub_lineage_ext.sql.query_plan import Body
from datahub_lineage_ext.sql.refs import TableRef

_MOST_BINDINGS = 2500


@dataclass(slots=True)
class Binding:
    # The cache's key holds its id, so it must stay alive.
    body: Body
    bound: Bound
    # Those of the last statement that asked, with its fingerprint. Many statements share a routine's body.
    _feeds: tuple[str, dict[TableRef, Feed]] | None = None

    def feeds(self, refs: Iterable[TableRef], fingerprint: str) -> dict[TableRef, Feed]:
        if self._feeds is None or self._feeds[0] != fingerprint:
            self._feeds = fingerprint, feeds_of(self.bound.flows, self.bound.uses, refs, fingerprint)
        return self._feeds[1]


class BindingCache:
    def __init__(self, bare_variables: bool) -> None:
        self._bind = partial(bind, bare_variables=bare_variables)
        self._known: dict[tuple[Any, ...], Binding] = {}

    def bind(self, body: Body, relations: dict[TableRef, Relation], target: Relation | None, creating: bool) -> Binding:
        key = (id(body), target, creating, *(relations.items() if body.values else relations.values()))
        known = self._known.get(key)
        if known is None:
            if len(self._known) >= _MOST_BINDINGS:
                self._known.clear()
            known = self._known[key] = Binding(body, self._bind(body, relations, target, creating=creating))
        return known


def feeds_of(
    flows: Iterable[BoundFlow], uses: Iterable[ColumnUse], refs: Iterable[TableRef], fingerprint: str
) -> dict[TableRef, Feed]:
    """One for each of the sources, without the source itself."""
    parts: dict[TableRef, tuple[list[ColumnFlow], dict[str, None]]] = {ref: ([], {}) for ref in refs}
    over_unknown = set()
    for ref, upstream, downstream, signals, kind, empty in flows:
        parts[ref][0].append(ColumnFlow(upstream, downstream, signals, fingerprint, kind, empty))
        if ALL in (upstream, downstream):
            over_unknown.add(ref)
    for use in uses:
        parts[use.table][1][use.column] = None
    return {
        ref: Feed(SAVED, flows=tuple(own), uses=tuple(used), columns_complete=ref not in over_unknown)
        for ref, (own, used) in parts.items()
    }
