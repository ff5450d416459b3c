"""Cuts edges out of any aspect that stores them, and puts the pieces back. Pure."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

from datahub_lineage_ext.catalog.graph import edge_entries
from datahub_lineage_ext.catalog.patching import COLUMN_ENTRIES
from datahub_lineage_ext.catalog.records import Json
from datahub_lineage_ext.catalog.urns import parse_field
from datahub_lineage_ext.ledger.records.publishing import AspectKey, Piece

Pair = tuple[str, str]
# Each edge to the (upstream field, downstream field) pairs of it that are to go. With none, all of it goes.
Selection = Mapping[Pair, Set[Pair]]


@dataclass
class Cut:
    value: Json
    pieces: list[Piece] = field(default_factory=list)
    # Each edge that lost something here, to how many column edges it lost.
    edges: Counter[Pair] = field(default_factory=Counter)


def stored_edges(place: AspectKey, value: Json) -> dict[Pair, list[Any]]:
    """The entries that store each entity-level edge. An old and a new field may both hold one."""
    found = defaultdict(list)
    for pair, _, _, entry in edge_entries(*place, value):
        found[pair].append(entry)
    return dict(found)


def mappings(value: Json) -> set[Pair]:
    """The column edges, as pairs of field URNs."""
    return {mapping for entry in value.get(COLUMN_ENTRIES) or () for mapping in _mappings(entry)}


def cut_out(place: AspectKey, value: Json, selection: Selection) -> Cut:
    cut = Cut(dict(value))
    for pair, name, position, entry in edge_entries(*place, value):
        if pair in selection and not selection[pair]:
            cut.pieces.append(Piece(name, position, entry))
            cut.edges[pair] += 0
    removable = _removable(place, value, selection)
    for position, entry in enumerate(value.get(COLUMN_ENTRIES) or ()):
        stale = {mapping: removable[mapping] for mapping in _mappings(entry) if mapping in removable}
        if stale and (rest := _narrowed(entry, stale.keys())) != entry:
            cut.pieces.append(Piece(COLUMN_ENTRIES, position, entry, rest))
            cut.edges.update(stale[mapping] for mapping in stale.keys() - set(_mappings(rest or {})))
    for name in {piece.field for piece in cut.pieces}:
        rests = {piece.position: piece.rest for piece in cut.pieces if piece.field == name}
        entries = (rests.get(position, entry) for position, entry in enumerate(value[name]))
        cut.value[name] = [entry for entry in entries if entry is not None]
    return cut


def put_back(place: AspectKey, value: Json, pieces: Sequence[Piece]) -> Json:
    """Adds the pieces that are absent, and removes nothing. An otherwise unchanged aspect comes back exactly."""
    present, mapped = stored_edges(place, value), mappings(value)
    lists: dict[str, list[Any]] = {}
    for piece in pieces:
        entries = lists.get(piece.field, list(value.get(piece.field) or ()))
        if piece.field != COLUMN_ENTRIES:
            if stored_edges(place, {piece.field: [piece.entry]}).keys() <= present.keys():
                continue
            entries.insert(piece.position, piece.entry)
        elif not _put_columns_back(entries, piece, mapped):
            continue
        lists[piece.field] = entries
    return value | lists


def without_pieces(value: Json, pieces: Sequence[Piece]) -> Json:
    """Repeats a cut, for those of its entries that have not changed since."""
    result = dict(value)
    for piece in pieces:
        if piece.entry in (entries := result.get(piece.field) or []):
            at = entries.index(piece.entry)
            result[piece.field] = [*entries[:at], *filter(None, [piece.rest]), *entries[at + 1 :]]
    return result


def _mappings(entry: Json) -> Iterator[Pair]:
    return ((up, down) for down in entry.get("downstreams") or () for up in entry.get("upstreams") or ())


def _selected(place: AspectKey, mapping: Pair, selection: Selection) -> Pair | None:
    """The selected edge that this column edge is part of. In a job, that may be its input or its output."""
    (upstream, upstream_field), (downstream, downstream_field) = (parse_field(urn) or (urn, "") for urn in mapping)
    if (upstream_field, downstream_field) in selection.get((upstream, downstream), ()):
        return upstream, downstream
    pairs = (upstream, place.urn), (place.urn, downstream)
    return next((pair for pair in pairs if pair in selection and not selection[pair]), None)


def _removable(place: AspectKey, value: Json, selection: Selection) -> dict[Pair, Pair]:
    """If a column edge has to stay in one entry, it stays in all. Otherwise `undo` would think it restored."""
    stale = {mapping: edge for mapping in mappings(value) if (edge := _selected(place, mapping, selection))}
    entries = [entry for entry in value.get(COLUMN_ENTRIES) or () if any(each in stale for each in _mappings(entry))]
    while staying := stale.keys() & {
        each for entry in entries for each in _mappings(_narrowed(entry, stale.keys()) or {})
    }:
        stale = {mapping: edge for mapping, edge in stale.items() if mapping not in staying}
    return stale


def _narrowed(entry: Json, stale: Set[Pair]) -> Json | None:
    """An entry maps each of its upstreams to each of its downstreams, so a field goes only if all its pairs do."""
    upstreams = [up for up in entry["upstreams"] if any((up, down) not in stale for down in entry["downstreams"])]
    downstreams = [down for down in entry["downstreams"] if any((up, down) not in stale for up in upstreams)]
    return entry | {"upstreams": upstreams, "downstreams": downstreams} if downstreams else None


def _put_columns_back(entries: list[Json], piece: Piece, mapped: Set[Pair]) -> bool:
    kept = set(_mappings(piece.rest or {}))
    lost = [mapping for mapping in _mappings(piece.entry) if mapping not in kept]
    absent = [mapping for mapping in lost if mapping not in mapped]
    if absent == lost and piece.rest is None:
        entries.insert(piece.position, piece.entry)
    elif absent == lost and piece.rest in entries:
        in_place = entries[piece.position : piece.position + 1] == [piece.rest]
        entries[piece.position if in_place else entries.index(piece.rest)] = piece.entry
    else:
        entries[piece.position : piece.position] = [
            piece.entry | {"upstreams": [up for up, to in absent if to == down], "downstreams": [down]}
            for down in dict.fromkeys(down for _, down in absent)
        ]
    return bool(absent)
