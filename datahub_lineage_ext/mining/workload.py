"""Keeps the recent statements, masked and counted. SELECTs are only fingerprinted, and never parsed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from hashlib import blake2b
from itertools import count

import msgspec

from datahub_lineage_ext.config import AdhocLineageConfig
from datahub_lineage_ext.ledger.bulk import batches
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.journal import LedgerJournal
from datahub_lineage_ext.ledger.records.workload import (
    CONTEXTS,
    WORKLOAD_LIMITS,
    Context,
    ContextChange,
    KeptStatement,
    WorkloadLimits,
)
from datahub_lineage_ext.ledger.workload import WorkloadStore
from datahub_lineage_ext.logs.spool import Spool
from datahub_lineage_ext.mining.contexts import SessionContexts, context_at
from datahub_lineage_ext.mining.folding import Folded, Run, RunGroup, SelectText
from datahub_lineage_ext.mining.workload_bound import BoundedWorkload, add_runs, first_run
from datahub_lineage_ext.replay.scope import first_given
from datahub_lineage_ext.replay.sources import Defaults
from datahub_lineage_ext.replay.state import Session
from datahub_lineage_ext.replay.statement import Statement
from datahub_lineage_ext.sql.fingerprint import canonical_text, fingerprint_of

_BATCH = 2000
_MOST_CHARACTERS = 200_000
_NAMES_NO_TABLE = re.compile(
    r"(?:begin|start|commit|end|rollback|abort|savepoint|release|set|reset|discard|use)\b[^;(]*;?\s*\Z", re.IGNORECASE
)


_Found = tuple[str, SelectText | None, Run]


class WorkloadWriter:
    """Collects one slice of the log on disk, and adds it to the ledger once replay has shown each session's context."""

    def __init__(self, config: AdhocLineageConfig, defaults: Defaults, had_literals: bool) -> None:
        """`had_literals` says that an earlier run was told to keep them in the journal."""
        self._config, self._defaults = config, defaults
        self._masks_again = had_literals or config.keep_literals
        self._is_kept = cache(lambda user: bool(config.workload_limit) and config.user_pattern.allowed(user))
        self._spool = Spool(RunGroup)
        # Keeps the spool in the order of the log.
        self._positions = count()
        self._contexts = SessionContexts()
        self._times: tuple[int, ...] = ()

    def add_selects(self, folded: Folded) -> None:
        position = next(self._positions)
        self._spool.add_encoded((key, position, group) for key, group in folded.selects.items())
        self._cover(*folded.select_times)

    def texts_of(self, key: str) -> tuple[str, str]:
        """The redacted and the canonical text of a SELECT whose row went without them."""
        selects = (group.select for group in self._spool.items_of(key))
        select = next(select for select in selects if select and select.canonical is not None)
        return select.redacted, select.canonical or canonical_text(select.redacted, self._defaults.platform)

    def add_replayed(self, statement: Statement, sessions: Mapping[str, Session | None]) -> None:
        """`sessions` are those that have or had a state."""
        if statement.session in sessions:
            self._contexts.note(statement, sessions[statement.session])
        if statement.kind == "effect" and not statement.denied and self._is_kept(statement.user):
            context = statement.database, statement.schema
            run = Run(statement.order, statement.session, statement.user, statement.origin.tool, *context)
            self._spool.add(statement.fingerprint, next(self._positions), RunGroup(None, [run]))
            self._cover(statement.time)

    def save(self, ledger: Ledger, journal: LedgerJournal) -> str | None:
        """Gives a warning if statements that recur did not fit."""
        config, key = self._config, self._config.namespace.key
        self._contexts.save(ledger.store(CONTEXTS, key))
        stored = ledger.store(WORKLOAD_LIMITS).get(key)
        times = (*self._times, *((stored.first, stored.last) if stored else ()))
        if not times:
            return None
        limits = stored or WorkloadLimits(first=0, last=0, days=0)
        limits.first, limits.last, limits.days = min(times), max(times), config.workload_days
        store = WorkloadStore(ledger, key)
        bounded = BoundedWorkload(store, limits, config.workload_limit)
        for batch in batches(self._runs(limits.start), _BATCH):
            contexts = ledger.store(CONTEXTS, key).get_many({run.session for _, _, run in batch})
            bounded.put(self._merged(batch, contexts, store, journal))
        lost = bounded.close()
        ledger.store(WORKLOAD_LIMITS).put({key: limits})
        return f"{lost:,} that recur did not fit within workload_limit." if lost and config.workload_limit else None

    def _cover(self, *times: int) -> None:
        if times := (*self._times, *times):
            self._times = min(times), max(times)

    def _runs(self, start: int) -> Iterator[_Found]:
        """By fingerprint, each with the first text that the log showed for it."""
        for fingerprint, groups in self._spool.drain():
            select = None
            for group in groups:
                select = select or group.select
                for run in group.runs:
                    if run.order[0] >= start:
                        yield fingerprint, select, run

    def _merged(
        self,
        batch: list[_Found],
        contexts: Mapping[str, list[ContextChange]],
        store: WorkloadStore,
        journal: LedgerJournal,
    ) -> dict[str, KeptStatement]:
        """The statements of these runs, with the runs that were stored before."""
        written = self._written_texts(journal, {fingerprint for fingerprint, select, _ in batch if not select})
        fresh: dict[str, KeptStatement] = {}
        runs: dict[tuple[str, str, str], list[tuple[int, str]]] = defaultdict(list)
        for fingerprint, select, run in batch:
            session = context_at(contexts[run.session], run.order) if run.session in contexts else None
            context, digest = _context(self._defaults, run.database, run.schema, session)
            if (key := fingerprint + digest) not in fresh:
                text = select.redacted if select else written.get(fingerprint, "")
                if not text or (select and not select.tables and "(" not in text and "table" not in text.lower()):
                    continue
                shown = text[:_MOST_CHARACTERS].replace("\0", " ")
                fresh[key] = KeptStatement(fingerprint, shown, select.tables if select else None, context)
            runs[key, run.user, run.tool].append((run.order[0], run.order[3]))
        statements = fresh | store.get(fresh)
        for (key, user, tool), new in runs.items():
            listed = statements[key].runs
            own = next((each for each in listed if (each.user, each.tool) == (user, tool)), None) if listed else None
            if own is None:
                listed.append(own := first_run(user, tool, *new.pop()))
            if new:
                add_runs(own, new)
        return statements

    def _written_texts(self, journal: LedgerJournal, fingerprints: set[str]) -> dict[str, str]:
        texts = journal.texts(fingerprints)
        if self._masks_again:
            texts = {key: fingerprint_of(text, self._defaults.platform).redacted for key, text in texts.items()}
        return {key: text for key, text in texts.items() if not _NAMES_NO_TABLE.match(text)}


@lru_cache(maxsize=1024)
def _context(
    defaults: Defaults, database: str | None, schema: str | None, session: Context | None
) -> tuple[Context, str]:
    """A run's context, from what its row and its session say, and a digest of that."""
    session = session or Context()
    context = Context(
        first_given(database, session.database, defaults.database),
        first_given(schema, session.schema, defaults.schema),
        session.search_path or defaults.search_path,
    )
    return context, blake2b(msgspec.msgpack.encode(context), digest_size=4).hexdigest()
