"""Publishes the difference between the evidence and the catalog. A write that was lost is sent again next run."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from datahub.ingestion.api.workunit import MetadataWorkUnit

from datahub_lineage_ext.catalog import marks
from datahub_lineage_ext.catalog.records import EVERY_ASPECT, Record
from datahub_lineage_ext.ledger.bulk import batches
from datahub_lineage_ext.ledger.records.publishing import FIRST_PUBLISHED, PUBLISHED, Published
from datahub_lineage_ext.progress import with_progress
from datahub_lineage_ext.publish import datasets, tags
from datahub_lineage_ext.publish.difference import LineageDifference, Retractions
from datahub_lineage_ext.publish.edges import LINEAGE, LineageChange, lineage_proposal
from datahub_lineage_ext.publish.new_datasets import NewDatasets
from datahub_lineage_ext.publish.proposals import Proposal, set_removed
from datahub_lineage_ext.publish.published import NOTHING_PUBLISHED, note_withheld
from datahub_lineage_ext.publish.queries import (
    QUERY_ASPECTS,
    WantedQuery,
    query_proposals,
    repair_old_queries,
    wanted_queries,
)
from datahub_lineage_ext.publish.request import PublishRequest
from datahub_lineage_ext.publish.unchanged import UnchangedTables
from datahub_lineage_ext.publish.wanted import Target, split_targets

_BATCH = 500


@dataclass
class _DatasetUpdate:
    """What is to happen to one downstream."""

    target: Target
    record: Record
    published: Published
    # We created it, or do so now.
    ours: bool
    writable: bool
    difference: LineageDifference
    change: LineageChange
    retractions: Retractions
    queries: dict[str, WantedQuery]
    deleting: bool
    stored_queries: dict[str, Record] = field(default_factory=dict)
    next_published: Published = NOTHING_PUBLISHED

    @property
    def losses(self) -> int:
        return len(self.retractions) or int(self.deleting)

    @property
    def is_first_write(self) -> bool:
        """All that it sends is a new aspect, and nothing is left to do once that has arrived."""
        aspects = self.record.aspects
        is_new = self.published == NOTHING_PUBLISHED and not self.stored_queries and LINEAGE not in aspects
        return is_new and self.writable and not (self.ours and aspects) and not self.difference.is_trimmed


def publish_lineage(request: PublishRequest, unchanged: UnchangedTables | None = None) -> Iterator[MetadataWorkUnit]:
    """`unchanged` has the tables that were left out of the evidence."""
    for proposal in _Publisher(request, unchanged or UnchangedTables(request)).proposals():
        # A primary work unit would revive a soft-deleted dataset, and let stateful ingestion delete others' datasets.
        yield MetadataWorkUnit(f"{proposal.entityUrn}-{proposal.aspectName}", mcp_raw=proposal, is_primary_source=False)


class _Publisher:
    def __init__(self, request: PublishRequest, unchanged: UnchangedTables) -> None:
        self._request = request
        self._unchanged = unchanged
        self._counts = request.counts
        self._store = request.ledger.store(PUBLISHED, request.namespace.key)
        self._published = unchanged.published
        self._first_run = request.ledger.store(FIRST_PUBLISHED).get(request.namespace.key) is None
        log = request.evidence.logs.get(request.namespace.key)
        self._awaits_log = bool(log and log.awaits_log)
        self._new_datasets = NewDatasets(request)
        self._tags_in_use: set[str] = set()
        self._queries_in_use: set[str] = set()

    def proposals(self) -> Iterator[Proposal]:
        request = self._request
        published = self._count_unchanged()
        # The limit on mass retraction applies to the total, so these wait until all are planned.
        losing: list[_DatasetUpdate] = []
        targets, idle = split_targets(request, self._published.keys() - self._unchanged.skipped.keys())
        for batch in with_progress(batches(targets, _BATCH), "Comparing tables with the catalog", len(targets), len):
            plans = self._plan_batch(batch)
            published += sum(len(plan.difference.our_edges) for plan in plans)
            losing += [plan for plan in plans if plan.losses]
            yield from self._carry_out([plan for plan in plans if not plan.losses])
        if self._may_retract(sum(plan.losses for plan in losing), published):
            for plan in losing:
                self._include_retractions(plan)
        else:
            for plan in losing:
                plan.deleting = False
        note_withheld(request.ledger, request.namespace.key, self._counts.retractions_withheld)
        for plans in batches(losing, _BATCH):
            yield from self._carry_out(plans)
        used = {tag: tags.DESCRIPTIONS[tag] for tag in sorted(self._tags_in_use)}
        yield from (each for each in tags.define_tags(request.catalog, used) if request.privileges.may_write("tag"))
        may_exist = not self._first_run or published > 0
        yield from repair_old_queries(request, self._published, self._queries_in_use, may_exist=may_exist)
        self._new_datasets.warn()
        self._unchanged.remember(idle)
        if self._first_run:
            request.ledger.store(FIRST_PUBLISHED).put({request.namespace.key: request.now})

    def _count_unchanged(self) -> int:
        """Counts the skipped tables as comparing them would have. Gives how many edges of ours they have."""
        for urn, table in self._unchanged.skipped.items():
            self._counts.add(table.counts)
            self._tags_in_use.update(table.tags)
            self._queries_in_use.update(self._published.get(urn, NOTHING_PUBLISHED).queries)
        return sum(table.counts.get("edges_unchanged", 0) for table in self._unchanged.skipped.values())

    def _plan_batch(self, targets: list[Target]) -> list[_DatasetUpdate]:
        """Also records what is about to be published, which must be stored before any write leaves."""
        records = self._read(targets)
        plans = [self._plan(target, records.get(target.urn)) for target in targets]
        urns = [urn for plan in plans for urn in (*plan.queries, *plan.published.queries)]
        stored = self._request.catalog.fetch(urns, QUERY_ASPECTS)
        changed = {}
        for plan in plans:
            plan.stored_queries = {
                urn: stored[urn] for urn in (*plan.queries, *plan.published.queries) if urn in stored
            }
            plan.next_published = _next_published(plan)
            if plan.next_published != plan.published:
                changed[plan.target.urn] = plan.next_published
        if changed:
            with self._request.ledger.transaction():
                self._store.put({urn: new for urn, new in changed.items() if new != NOTHING_PUBLISHED})
                self._store.remove(urn for urn, published in changed.items() if published == NOTHING_PUBLISHED)
        return plans

    def _read(self, targets: list[Target]) -> dict[str, Record]:
        """Reads all of a dataset's aspects only if we need to know whether anyone else has written to it."""
        catalog = self._request.catalog
        created = {target.urn for target in targets if self._published.get(target.urn, NOTHING_PUBLISHED).created}
        dropped = {target.urn for target in targets if not target.table or target.table.dropped_at is not None}
        records = catalog.fetch((target.urn for target in targets if target.urn not in created), datasets.ASPECTS)
        records |= catalog.fetch(sorted(created), datasets.ASPECTS_OF_OURS)
        marked = {urn for urn, record in records.items() if datasets.is_ours(record)}
        in_doubt = (created ^ marked) | {urn for urn in marked & dropped if not records[urn].removed}
        return records | catalog.fetch(sorted(in_doubt & records.keys()), EVERY_ASPECT)

    def _plan(self, target: Target, record: Record | None) -> _DatasetUpdate:
        published = self._published.get(target.urn, NOTHING_PUBLISHED)
        if record is None:
            record = Record(target.urn, {}, {})
            ours = writable = target.deserves_dataset and self._new_datasets.admit(target)
        else:
            # Its creation may have been cut short before the mark was written.
            ours = datasets.is_ours(record) or (published.created and datasets.is_untouched(record))
            restorable = target.deserves_dataset and datasets.is_deleted_by_us(record)
            writable = restorable or not record.removed
        if not writable:
            self._counts.edges_skipped += len(target.wanted)
            target = Target(target.urn, target.table, target.observed)
        difference = LineageDifference(target, record, published, self._request)
        retractions = difference.retractions(first_run=self._first_run)
        # If the ledger knows nothing of the table, the dataset goes only once all our edges into it do.
        may_delete = ours and (target.table is not None or retractions.edges.issuperset(difference.our_edges))
        return _DatasetUpdate(
            target=target,
            record=record,
            published=published,
            ours=ours,
            writable=writable,
            difference=difference,
            change=difference.additions(),
            retractions=retractions,
            queries=wanted_queries(target),
            deleting=may_delete and self._is_due_for_deletion(target, record, published),
        )

    def _is_due_for_deletion(self, target: Target, record: Record, published: Published) -> bool:
        if target.table is None:
            # Late rows, an upgrade or a rebuild have shown that the name meant another table, or a temporary one.
            is_gone = published.created and datasets.is_ours(record)
        else:
            is_gone = self._request.evidence.drop_stands(target.table, self._request.now)
        return (
            is_gone
            and (published.created or not self._first_run)
            and not record.removed
            and datasets.is_untouched(record)
        )

    def _may_retract(self, losses: int, published: int) -> bool:
        config = self._request.config
        limit = max(config.max_retractions, config.max_retraction_share * published)
        if not losses or (not self._awaits_log and (losses <= limit or config.allow_mass_retraction)):
            return True
        self._counts.retractions_withheld = losses
        if self._awaits_log:
            self._request.warn("Nothing was retracted", "No statement has been mined since the rebuild.")
            return False
        self._request.warn(
            "Mass retraction stopped",
            f"This run would retract {losses} edges or datasets, with {published} edges published, so it retracts "
            "nothing. If that is intended, run once with `publish.allow_mass_retraction: true`.",
        )
        return False

    def _include_retractions(self, plan: _DatasetUpdate) -> None:
        plan.change.remove_edges = sorted(plan.retractions.edges)
        plan.change.remove_columns |= plan.retractions.columns
        self._counts.edges_retracted += len(plan.retractions.edges)
        self._counts.column_edges_retracted += len(plan.retractions.columns)

    def _carry_out(self, plans: list[_DatasetUpdate]) -> Iterator[Proposal]:
        request = self._request
        fingerprints = {query.fingerprint for plan in plans for query in plan.queries.values() if query.may_show_sql}
        statements = request.evidence.statements(fingerprints) if fingerprints and request.config.sql_text else {}
        for plan in plans:
            yield from (changes := list(self._changes(plan, statements)))
            if not changes and plan.writable and plan.difference.is_empty and not plan.published.review_tag:
                self._unchanged.note_quiet(plan.target)
            elif changes and plan.is_first_write:
                self._unchanged.note_first_write(plan.target, plan.next_published, changes)

    def _changes(self, plan: _DatasetUpdate, statements: dict[str, str]) -> Iterator[Proposal]:
        if plan.ours:
            yield from self._keep_dataset(plan)
        yield from self._set_tags(plan)
        yield from self._set_queries(plan, statements)
        if proposal := lineage_proposal(plan.record, plan.change, on_server=self._request.on_server):
            yield proposal
        if plan.deleting:
            self._counts.datasets_soft_deleted += 1
            yield from datasets.soft_delete(plan.target.urn)

    def _keep_dataset(self, plan: _DatasetUpdate) -> Iterator[Proposal]:
        target, record = plan.target, plan.record
        if not target.table or not target.deserves_dataset:
            return
        if record.removed:
            self._counts.datasets_restored += 1
            yield set_removed(target.urn, False)
        if datasets.is_deleted_by_us(record):
            yield datasets.remove_marks(target.urn, marks.DELETED_KEY)
        yield from datasets.describe(target.table, record, on_server=self._request.on_server)

    def _set_tags(self, plan: _DatasetUpdate) -> Iterator[Proposal]:
        target, record = plan.target, plan.record
        add, remove = target.tags, []
        if plan.ours and target.deserves_dataset and target.table and target.table.origin == "adhoc":
            add.append(marks.ADHOC_TAG)
        if target.needs_review:
            add.append(marks.REVIEW_TAG)
            self._counts.review_tags_added += marks.REVIEW_TAG not in tags.tags_on(record)
        elif plan.published.review_tag and not self._awaits_log:
            remove.append(marks.REVIEW_TAG)
            self._counts.review_tags_removed += marks.REVIEW_TAG in tags.our_tags_on(record)
        self._tags_in_use.update(add)
        if proposal := tags.tag_proposal(record, add, remove, on_server=self._request.on_server):
            yield proposal

    def _set_queries(self, plan: _DatasetUpdate, statements: dict[str, str]) -> Iterator[Proposal]:
        in_use, privileges = plan.difference.queries_after(plan.change), self._request.privileges
        for urn, query in plan.queries.items():
            if urn in in_use:
                self._queries_in_use.add(urn)
                sql = statements.get(query.fingerprint) if query.may_show_sql else None
                changes = list(query_proposals(query, sql, plan.stored_queries.get(urn)))
                if changes and privileges.may_write("query"):
                    self._counts.queries_written += 1
                    yield from changes
        for urn in sorted(plan.published.queries - in_use):
            if urn in plan.stored_queries and not plan.stored_queries[urn].removed and privileges.may_write("query"):
                yield set_removed(urn, True)


def _next_published(plan: _DatasetUpdate) -> Published:
    live = {urn for urn, record in plan.stored_queries.items() if not record.removed}
    still_there = live | plan.difference.queries_after(LineageChange())
    return Published(
        upstreams=plan.difference.published_upstreams(),
        supplied=plan.difference.published_as_supplied(),
        columns=plan.difference.published_columns(),
        queries=(plan.published.queries & still_there).union(plan.queries),
        created=plan.ours and not (plan.record.removed and not plan.target.deserves_dataset),
        review_tag=plan.target.needs_review
        or (plan.published.review_tag and marks.REVIEW_TAG in tags.our_tags_on(plan.record)),
    )
