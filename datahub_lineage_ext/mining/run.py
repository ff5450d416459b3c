"""One run: reads a log, and updates the ledger in one transaction for each slice, cursor and facts together."""

import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice

from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.code_version import code_version
from datahub_lineage_ext.config import AdhocLineageConfig
from datahub_lineage_ext.evidence.model import LogCoverage
from datahub_lineage_ext.ledger.codec import to_record
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.journal import LedgerJournal
from datahub_lineage_ext.ledger.records.mining import (
    ACTIVITY,
    PROGRESS,
    REVIEW_DECISIONS,
    VARIABLES,
    Activity,
    Hole,
    Progress,
    UnreadableRows,
)
from datahub_lineage_ext.ledger.records.publishing import FIRST_PUBLISHED
from datahub_lineage_ext.ledger.states import StateStore
from datahub_lineage_ext.logs.entries import BadRow, rollback_id
from datahub_lineage_ext.logs.reader import LogReader, ReadContext
from datahub_lineage_ext.logs.spreading import Spreading
from datahub_lineage_ext.logs.window import LiveWindowConfig
from datahub_lineage_ext.mining.checkpoints import Checkpoints
from datahub_lineage_ext.mining.coverage import update_coverage
from datahub_lineage_ext.mining.definitions import Definitions
from datahub_lineage_ext.mining.folding import Row, scan_and_fold
from datahub_lineage_ext.mining.intake import Intake
from datahub_lineage_ext.mining.journal_writer import JournalWriter
from datahub_lineage_ext.mining.misdated import forget_misdated
from datahub_lineage_ext.mining.outcomes import OutcomeCounter
from datahub_lineage_ext.mining.plan_cache import PlanCache
from datahub_lineage_ext.mining.planners import Planners
from datahub_lineage_ext.mining.retention import compact
from datahub_lineage_ext.mining.scanner import Scanner
from datahub_lineage_ext.mining.schemas import TodaysSchemas
from datahub_lineage_ext.mining.upgrade import Upgrade
from datahub_lineage_ext.mining.workload import WorkloadWriter
from datahub_lineage_ext.names import TableName, fold
from datahub_lineage_ext.progress import ProgressBar, with_progress
from datahub_lineage_ext.replay.metastore import Metastore
from datahub_lineage_ext.replay.replayer import Replayer
from datahub_lineage_ext.replay.routines import definitions_of
from datahub_lineage_ext.replay.sources import Defaults
from datahub_lineage_ext.replay.state import Routine
from datahub_lineage_ext.sql.arguments import NameParameters
from datahub_lineage_ext.times import HOUR, iso
from datahub_lineage_ext.warehouses import WAREHOUSES

_LONGEST_SCRIPT = 6 * HOUR


@dataclass
class MiningResult:
    rows: int
    outcomes: dict[str, int]
    shapes_parsed: int


class Mining:
    def __init__(
        self,
        config: AdhocLineageConfig,
        ledger: Ledger,
        catalog: CatalogTables,
        now: int,
        warn: Callable[[str, str], None],
    ) -> None:
        self._config = config
        self._ledger = ledger
        self._catalog = catalog
        self._now = now
        self._warn = warn
        self._key = config.namespace.key
        self._defaults = defaults_of(config)
        self._store = StateStore(ledger, self._key)
        self._progress = ledger.store(PROGRESS).get(self._key) or Progress(
            namespace=to_record(config.namespace), awaits_log=self._key in ledger.store(FIRST_PUBLISHED).all()
        )
        self._outcomes = OutcomeCounter()
        # A statement that hangs the parser is tried once a run, not once a slice.
        self._given_up: set[str] = set()
        self._definitions = Definitions((), self._defaults)

    def run(
        self,
        open_log: Callable[[ReadContext], LogReader],
        on_commit: Callable[[MiningResult], None] = lambda result: None,
    ) -> MiningResult:
        """Commits the log slice by slice. `on_commit` gets the totals so far, which stand if a later slice fails."""
        config, progress = self._config, self._progress
        cursor = progress.cursors.get(config.log.type, {})
        context = ReadContext(config.platform, self._now, cursor, self._warn, config.env, config.platform_instance)
        parsed, result, known_holes = 0, MiningResult(0, {}, 0), set(progress.holes)
        scanner = Scanner.of(config, on_workers=config.workers > 1 or bool(config.dask_scheduler))
        with Planners(config.platform, config.workers, config.dask_scheduler) as planners:
            context = replace(context, spreading=self._spreading(planners, scanner))
            reader = planners.enter_context(closing(open_log(context)))
            for number, entries in enumerate(reader.slices()):
                intake = self._new_intake()
                intake.read(entries, scanner, planners)
                listed = None if number else reader.inventory()
                if not number:
                    self._definitions = Definitions(reader.definitions(), self._defaults)
                inventory = None if listed is None else list(listed)
                if not reader.has_more:
                    reader.close()
                with self._ledger.transaction():
                    if inventory is not None:
                        self._store.replace_inventory(inventory)
                        progress.inventory_at = reader.inventory_at
                    settled = progress.settled_before
                    parsed += self._mine(intake, reader, planners)
                    self._save_progress(reader, settled)
                result = MiningResult(self._outcomes.rows, self._outcomes.totals(), parsed)
                on_commit(result)
        planners.warn_of_failures(self._warn)
        self._warn_at_the_end(known_holes)
        return result

    def _spreading(self, workers: Planners, scanner: Scanner) -> Spreading | None:
        log, scan = self._config.log, partial(scan_and_fold, scanner)
        # Whoever reads a live log needs its login.
        if workers.on_dask and (not isinstance(log, LiveWindowConfig) or log.read_on_dask):
            return Spreading(workers.submit, workers.count, scan)
        return Spreading(workers.submit_locally, workers.processes, scan) if workers.processes > 1 else None

    def _warn_at_the_end(self, known_holes: set[Hole]) -> None:
        progress = self._progress
        if too_old := self._outcomes.counts["too_old"]:
            self._warn(
                "Rows older than the replay horizon were left out",
                f"{too_old} rows lie before {iso(progress.settled_before or 0)}. To take them in, run "
                "`lineage-audit rebuild` and then ingest the whole log again.",
            )
        for hole in LogCoverage.of(progress).holes(0, self._now):
            if hole not in known_holes:
                self._warn(
                    "The log has a hole", f"{hole}. Changes in that time are unseen until its rows are ingested."
                )

    @cached_property
    def _schemas(self) -> TodaysSchemas:
        return TodaysSchemas(self._catalog, self._ledger, self._store, self._progress.inventory_at)

    def _mine(self, intake: Intake, reader: LogReader, planners: Planners) -> int:
        """Gives the number of fingerprints that were parsed."""
        progress = self._progress
        journal = LedgerJournal(self._ledger, self._key, planners.plan_text)
        plans = PlanCache(self._ledger, journal, planners)
        plans.given_up = self._given_up
        if upgraded := progress.version != code_version():
            self._upgrade(journal, plans)
        known = {*definitions_of(self._store.current(Routine)), *self._definitions.texts, *intake.definitions}
        names = NameParameters(self._defaults.platform, known)
        writer = self._write_journal(intake, reader, journal, plans, names)
        upgraded |= self._definitions.are_first(self._store) | self._take_new_defaults()
        starts = [] if writer.earliest is None else [writer.earliest]
        if (upgraded or plans.changed) and progress.replayed_to is not None:
            starts += islice((s.time for s in journal.all() if upgraded or s.fingerprint in plans.changed), 1)
        if starts:
            self._replay(
                journal,
                intake.workload,
                range(min(starts), writer.latest),
                partial(self._definitions.apply, planners=planners, names=names),
            )
        if note := intake.workload.save(self._ledger, journal):
            self._warn("Not every statement could be kept for impact and the gate", note)
        if starts:
            compact(self._ledger, journal, self._store, progress, self._config.history_days)
        self._store.add_selects(intake.last_reads())
        return plans.parsed

    def _new_intake(self) -> Intake:
        def on_bad_row(row: BadRow) -> None:
            self._warn("A row of the log could not be read", f"{row.location}: {row.problem}")

        workload = WorkloadWriter(self._config, self._defaults, had_literals=bool(self._progress.unredacted))
        return Intake(self._defaults, self._now, self._outcomes, on_bad_row, workload)

    def _upgrade(self, journal: LedgerJournal, plans: PlanCache) -> None:
        progress = self._progress
        progress.version = code_version()
        if count := forget_misdated(progress, journal, self._store, self._now):
            self._warn("Rows from the future were taken out", f"An earlier release had let in {count:,} of them.")
        if start := Upgrade(self._config, self._ledger, journal, plans).run():
            journal.settle(start)
            progress.horizon = progress.settled_before = start
            self._warn(
                "Some stored statements cannot be parsed again",
                f"The lineage from before {iso(start)} stays as the earlier release mined it, and late rows from "
                "before then are left out. Each statement is parsed again when it recurs.",
            )

    def _take_new_defaults(self) -> bool:
        """Whether the recipe now gives short names another meaning, so that the journal must be replayed."""
        progress, config = self._progress, self._config
        before = progress.defaults
        progress.defaults = json.dumps([config.default_db, config.default_schema, config.search_path])
        if before in ("", progress.defaults):
            return False
        if progress.settled_before is not None:
            self._warn(
                "The recipe's `default_db`, `default_schema` or `search_path` has changed",
                f"Statements from before {iso(progress.settled_before)} keep the meaning that the earlier recipe gave "
                "them. If that was wrong, run `lineage-audit rebuild --apply`, and ingest the whole log again.",
            )
        return True

    def _write_journal(
        self, intake: Intake, reader: LogReader, journal: LedgerJournal, plans: PlanCache, names: NameParameters
    ) -> JournalWriter:
        metastore, defaults = Metastore(self._store, self._schemas), self._defaults

        def is_known_name(row: Row, parts: tuple[str, ...]) -> bool:
            """A table, a schema, a database, or a new table in a known schema."""
            database = row.entry.database or defaults.database or ""
            schema = row.entry.schema or defaults.schema or WAREHOUSES[defaults.platform].sessions.default_schema or ""
            if len(parts) > 1:
                return metastore.has_schema((database, *parts)[-3:-1]) or metastore.has_schema(parts)
            is_container = metastore.has_schema((database, *parts)) or bool(metastore.names_under(parts))
            return is_container or metastore.exists(TableName(database, schema, parts[0]))

        variables = self._ledger.store(VARIABLES, self._key)
        writer = JournalWriter(
            self._config, journal, plans, variables, is_known_name, self._outcomes, self._progress.settled_before, names
        )
        writer.withdraw(reader.withdrawn)
        with ProgressBar("Parsing statements") as bar:
            writer.run(intake, bar.advance)
        self._progress.unreadable += tuple(UnreadableRows(start=time, end=time + 1) for time in writer.rejected)
        return writer

    def _replay(
        self, journal: LedgerJournal, workload: WorkloadWriter, times: range, adopt: Callable[..., None]
    ) -> None:
        earliest, latest = times.start, times.stop
        progress, store, schemas = self._progress, self._store, self._schemas
        previous = Checkpoints(progress.newest_day, progress.horizon)
        if progress.last_script is not None and 0 <= earliest - progress.last_script < _LONGEST_SCRIPT:
            # The new rows may be that script's own statements, logged separately.
            earliest = max(progress.last_script, progress.settled_before or 0)
        if progress.replayed_to is not None and earliest <= progress.replayed_to:
            earliest = previous.before(earliest)
            store.rewind(earliest)
        checkpoints = Checkpoints.following(previous, latest, self._config.replay_horizon_days)
        for epoch in store.epochs():
            if checkpoints.before(epoch) != epoch:
                store.merge_epoch(epoch, checkpoints.before(epoch))

        metastore = Metastore(store, schemas)
        self._outcomes.decided.update(self._ledger.store(REVIEW_DECISIONS).all())
        replayer = Replayer(metastore, journal, self._defaults, self._outcomes.report)
        adopt(replayer, metastore, time=earliest)
        pages = journal.pages_since(earliest)
        for page in with_progress(pages, "Replaying statements", journal.count_since(earliest), len):
            journal.load_plans({statement.fingerprint for statement in page if statement.kind == "effect"})
            self._catalog.prefetch(replayer.likely_names(page))
            replayer.rollbacks = journal.statements({rollback_id(s.transaction_id) for s in page if s.transaction_id})
            epoch = checkpoints.before(page[0].time)
            for statement in page:
                if checkpoints.before(statement.time) != epoch:
                    store.save(metastore.take_changes(), epoch)
                    epoch = checkpoints.before(statement.time)
                replayer.apply(statement)
                workload.add_replayed(statement, metastore.changes.sessions)
            store.save(metastore.take_changes(), epoch)
            progress.replayed_to = page[-1].time
        progress.newest_day, progress.horizon = checkpoints
        progress.last_script = replayer.last_script_time or progress.last_script

    def _save_progress(self, reader: LogReader, settled: int | None) -> None:
        config, progress, activities = self._config, self._progress, self._ledger.store(ACTIVITY)
        activity = activities.get(self._key) or Activity(stated=list(progress.periods))
        update_coverage(progress, activity, reader, settled)
        activities.put({self._key: activity})
        progress.namespace = to_record(config.namespace)
        # A log that was read only in part must not pass for a quiet one.
        progress.last_run = progress.last_run if reader.has_more else self._now
        progress.cursors[config.log.type] = reader.cursor
        progress.awaits_log &= not self._outcomes.saw_changes
        if config.keep_literals:
            progress.unredacted = config.platform
        self._ledger.store(PROGRESS).put({self._key: progress})


def ingestion_job(namespace_key: str) -> str:
    return f"ingestion for {namespace_key}"


def defaults_of(config: AdhocLineageConfig) -> Defaults:
    def stored(name: str) -> str:
        quoted = len(name) > 2 and name[0] == name[-1] and name[0] in '"`'
        return fold(name[1:-1] if quoted else name, config.platform, quoted=quoted)

    return Defaults(
        config.platform,
        stored(config.default_db) if config.default_db else None,
        stored(config.default_schema) if config.default_schema else None,
        tuple((stored(schema),) for schema in config.search_path) if config.search_path else None,
    )
