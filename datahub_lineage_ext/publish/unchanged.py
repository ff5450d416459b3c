"""Spares a run the tables that needed no change last time, if nothing that they depend on has changed since.

For each such table the ledger keeps one checksum of its state, its sources, the settings, the code, and what DataHub
holds for it. Every run reads DataHub's part afresh, so an edge that was wiped is still put back at once.
For a table's first lineage, DataHub's part is what it will hold if every write arrives.
"""

import hashlib
from collections.abc import Collection, Container, Iterable, Mapping
from functools import cached_property
from itertools import islice

import msgspec
from msgspec.structs import replace

from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.code_version import package_version
from datahub_lineage_ext.evidence.contents import Contents
from datahub_lineage_ext.evidence.timeline import States
from datahub_lineage_ext.ledger.journal import LedgerJournal
from datahub_lineage_ext.ledger.records.mining import EDGE_DECISIONS
from datahub_lineage_ext.ledger.records.publishing import PRUNED_EDGES, PUBLISHED, UNCHANGED, Published, Unchanged
from datahub_lineage_ext.ledger.states import StateStore
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.publish import datasets
from datahub_lineage_ext.publish.proposals import Proposal
from datahub_lineage_ext.publish.published import NOTHING_PUBLISHED
from datahub_lineage_ext.publish.queries import QUERY_ASPECTS, wanted_queries
from datahub_lineage_ext.publish.request import PublishRequest
from datahub_lineage_ext.publish.wanted import Target
from datahub_lineage_ext.replay.lineage import PresentLineage
from datahub_lineage_ext.replay.state import NameState
from datahub_lineage_ext.traversal import walk

# A table with more sources than this, those behind dropped tables included, is always compared.
_MOST_SOURCES = 200

# By URN and aspect.
_Checksums = dict[str, dict[str, bytes]]

_encode = msgspec.msgpack.Encoder().encode
_encode_sorted = msgspec.msgpack.Encoder(order="deterministic").encode


class UnchangedTables:
    """Call `find` before the evidence is loaded, and `remember` once the other tables are compared."""

    def __init__(self, request: PublishRequest) -> None:
        self._request = request
        self._store = request.ledger.store(UNCHANGED, request.namespace.key)
        self._states: States = {}
        # The rest is by URN. For each table that may be skipped: its name, those of its sources, and its checksum
        # without the SQL.
        self._names: dict[str, TableName] = {}
        self._sources: dict[str, list[TableName]] = {}
        self._inputs: dict[str, bytes] = {}
        self._outdated: set[str] = set()
        self._quiet: list[Target] = []
        # The tables that got their first lineage, each with what the ledger now says was published for it.
        self._first_writes: list[tuple[Target, Published]] = []
        # What DataHub held for the tables that may get theirs, with those writes on top.
        self._expected: _Checksums = {}
        self.skipped: dict[str, Unchanged] = {}

    @cached_property
    def published(self) -> dict[str, Published]:
        """As it was before this run."""
        return self._request.ledger.store(PUBLISHED, self._request.namespace.key).all()

    def find(self, states: States, catalogs: Mapping[str, CatalogTables]) -> set[TableName]:
        """The tables to skip. `catalogs` has the tables of every log on the ledger."""
        self._states = states
        # The schemas that replay read may be older than the checksums.
        self._request.tables.forget_schemas()
        for urn, name in self._candidates(catalogs).items():
            if (sources := self._sources_of(name)) is not None:
                self._names[urn], self._sources[urn] = name, sources
        self._inputs = self._read_inputs(self._names)
        stored = self._store.all()
        checksums = self._checksums({urn: each.fingerprints for urn, each in stored.items() if urn in self._names})
        self.skipped = {urn: stored[urn] for urn, checksum in checksums.items() if checksum == stored[urn].checksum}
        self._outdated = stored.keys() - self.skipped.keys()
        unpublished = self._names.keys() - self.published.keys() - self.skipped.keys()
        self._expected = self._read_catalog(
            {urn: NOTHING_PUBLISHED for urn in sorted(unpublished) if self._is_fed(urn)}
        )
        return {self._names[urn] for urn in self.skipped}

    def note_quiet(self, target: Target) -> None:
        """It was compared, and needed no change."""
        if target.urn in self.published:
            self._quiet.append(target)

    def note_first_write(self, target: Target, published: Published, changes: Iterable[Proposal]) -> None:
        if not (target.wanted and self._is_fed(target.urn)):
            return
        # As the next comparison would count them.
        target.counts["edges_unchanged"] = len(target.wanted)
        self._first_writes.append((target, published))
        for change in changes:
            assert change.entityUrn and change.aspectName and change.aspect
            self._expected.setdefault(change.entityUrn, {})[change.aspectName] = (
                self._request.catalog.expected_checksum(
                    change.aspectName, change.aspect.value, is_patch=change.changeType == "PATCH"
                )
            )

    def remember(self, idle: Iterable[Target]) -> None:
        """The `idle` ones have nothing to publish."""
        # Without that privilege, a query that is missing gives no proposal either.
        if "query" in self._request.privileges.denied:
            self._quiet, self._first_writes = [], []
        targets = {target.urn: target for target in (*idle, *self._quiet) if target.urn in self._names}
        # If DataHub changed during the run, we cannot tell which state was compared.
        steady = [urn for urn, inputs in self._read_inputs(targets).items() if inputs == self._inputs[urn]]
        first = {target.urn: published for target, published in self._first_writes}
        self._inputs |= self._inputs_of(first, first, self._expected, created=first)
        targets |= {target.urn: target for target, _ in self._first_writes}
        fingerprints = {
            urn: tuple(query.fingerprint for query in wanted_queries(targets[urn]).values())
            for urn in self._with_known_sources([targets[urn] for urn in (*steady, *first)])
        }
        records = {
            urn: Unchanged(checksum, fingerprints[urn], dict(targets[urn].counts), tuple(targets[urn].tags))
            for urn, checksum in self._checksums(fingerprints).items()
        }
        if records or self._outdated:
            with self._request.ledger.transaction():
                self._store.remove(self._outdated)
                self._store.put(records)

    def _candidates(self, catalogs: Mapping[str, CatalogTables]) -> dict[str, TableName]:
        """The live tables whose lineage comes from one name in this log alone, with no person's say in it."""
        request, ledger = self._request, self._request.ledger
        ruled_out = {decision.downstream for decision in ledger.store(EDGE_DECISIONS).all().values()}
        ruled_out.update(pruned.downstream for pruned in ledger.store(PRUNED_EDGES).all().values())
        for key in catalogs.keys() - {request.namespace.key}:
            other = StateStore(ledger, key)
            ruled_out.update(map(catalogs[key].urn, (*other.names(), *other.inventory())))
        names: dict[str, TableName] = {}
        for name, state in self._states.items():
            urn = request.tables.urn(name)
            if names.setdefault(urn, name) != name or not state.table or state.table.reviews:
                ruled_out.add(urn)
        return {urn: name for urn, name in names.items() if urn not in ruled_out and request.allows_table(name)}

    def _sources_of(self, name: TableName) -> list[TableName] | None:
        """The table itself and all that it has read, through dropped tables. None if one of these was renamed."""

        def read_by(reader: TableName) -> Iterable[TableName]:
            state = self._states.get(reader)
            return state.sightings if state and (reader == name or not state.table) else ()

        sources = list(islice(walk([name], read_by), _MOST_SOURCES + 1))
        gone = (state for state in map(self._states.get, sources) if state and not state.table)
        is_renamed = any(removal.to for state in gone for removal in state.removals)
        return None if is_renamed or len(sources) > _MOST_SOURCES else sources

    def _is_fed(self, urn: str) -> bool:
        return len(self._sources.get(urn, ())) > 1

    def _with_known_sources(self, targets: list[Target]) -> Iterable[str]:
        """Those whose lineage looks at no name which the checksum leaves out. In doubt, it is worked out again."""
        direct = {target.urn for target in targets if target.table and target.table.is_direct}
        yield from sorted(direct)
        urns = [target.urn for target in targets if target.urn not in direct]
        states = [self._states[self._names[urn]] for urn in urns]
        contents = Contents(StateStore(self._request.ledger, self._request.namespace.key), states)
        looked_at: set[TableName] = set()

        def look_up(name: TableName) -> NameState | None:
            looked_at.add(name)
            return self._states.get(name)

        for urn, state in zip(urns, states, strict=True):
            looked_at.clear()
            PresentLineage(look_up, contents).of(state)
            if looked_at.issubset(self._sources[urn]):
                yield urn

    def _read_inputs(self, urns: Collection[str]) -> dict[str, bytes]:
        published = {urn: self.published[urn] for urn in urns if urn in self.published}
        return self._inputs_of(urns, published, self._read_catalog(published))

    def _read_catalog(self, published: Mapping[str, Published]) -> _Checksums:
        catalog, tables = self._request.catalog, self._request.tables
        held = catalog.checksums(published, datasets.ASPECTS_OF_OURS)
        held |= catalog.checksums((urn for each in published.values() for urn in each.queries), QUERY_ASPECTS)
        # A source's schema decides how its columns are spelled.
        read = {tables.urn(source) for urn in published for source in self._sources[urn]}
        return held | catalog.checksums(sorted(read - published.keys()), [datasets.SCHEMA])

    def _inputs_of(
        self, urns: Collection[str], published: Mapping[str, Published], held: _Checksums, created: Container[str] = ()
    ) -> dict[str, bytes]:
        request, tables = self._request, self._request.tables
        sources = {
            name: self._as_source(name, created) for name in {name for urn in urns for name in self._sources[urn]}
        }
        settings = [package_version(), request.config.model_dump(), request.min_confidence, request.on_server]
        shared = _encode_sorted([*settings, request.redact is None])
        inputs = {}
        for urn in urns:
            parts = [shared, self._own_state(self._names[urn]), *map(sources.__getitem__, self._sources[urn])]
            if sent := published.get(urn):
                spelling = [held.get(tables.urn(name), {}).get(datasets.SCHEMA) for name in self._sources[urn]]
                queries = {query: held.get(query) for query in sent.queries}
                parts.append(_encode_sorted([sent, held.get(urn), queries, spelling]))
            inputs[urn] = hashlib.sha256(_encode(parts)).digest()
        return inputs

    def _own_state(self, name: TableName) -> bytes:
        """Without the time of its columns, which each reading of the warehouse's inventory moves on."""
        state = self._states[name]
        table = state.table and replace(state.table, columns_at=state.table.columns_at and 1)
        return _encode(replace(state, table=table))

    def _as_source(self, name: TableName, created: Container[str]) -> bytes:
        """All that a reader's lineage takes from it. Being loaded again is no change."""
        state = self._states.get(name)
        moves = {} if state is None else state.table and state.table.column_moves
        urn, exists, lower = self._request.tables.naming_of(name)
        return _encode([name, moves, urn, exists or urn in created, lower])

    def _checksums(self, fingerprints: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
        """Adds the SQL that each table's queries show."""
        journal = LedgerJournal(self._request.ledger, self._request.namespace.key)
        texts = journal.texts({key for keys in fingerprints.values() for key in keys})
        return {
            urn: hashlib.sha256(_encode([self._inputs[urn], *map(texts.get, keys)])).hexdigest()[:32]
            for urn, keys in fingerprints.items()
        }
