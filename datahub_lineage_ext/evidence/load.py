"""Reads the whole ledger into Evidence."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping

from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.catalog.records import Catalog
from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.code_version import code_version
from datahub_lineage_ext.evidence.builder import EvidenceBuilder, NameFacts
from datahub_lineage_ext.evidence.contents import Contents
from datahub_lineage_ext.evidence.decisions import apply_decisions
from datahub_lineage_ext.evidence.model import Evidence, LogCoverage, ReviewItem
from datahub_lineage_ext.evidence.timeline import States, apply_inventory, apply_reads, states_at
from datahub_lineage_ext.ledger.codec import from_record
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.journal import LedgerJournal
from datahub_lineage_ext.ledger.records.mining import (
    ACTIVITY,
    EDGE_DECISIONS,
    PROGRESS,
    REVIEW_DECISIONS,
    EdgeDecision,
    Progress,
)
from datahub_lineage_ext.ledger.states import StateStore
from datahub_lineage_ext.names import Platform, TableName
from datahub_lineage_ext.replay.state import NameState, ReviewState, UnreadCode
from datahub_lineage_ext.sql.fingerprint import fingerprint_of
from datahub_lineage_ext.times import HOUR
from datahub_lineage_ext.traversal import walk

# Picks names, given the states of one log and the catalog's tables for each log.
Skip = Callable[[States, Mapping[str, CatalogTables]], Container[TableName]]


def load_evidence(
    ledger: Ledger,
    catalog: Catalog,
    *,
    as_of: int | None = None,
    known: Mapping[str, CatalogTables] | None = None,
    keep_literals: bool = False,
    decisions: Mapping[str, EdgeDecision] | None = None,
    skip: Mapping[str, Skip] | None = None,
) -> Evidence:
    """`known` holds the catalog's tables for the namespaces whose caller has read them already.

    `decisions` take the place of the ledger's. `skip` leaves tables out of a namespace, and the edges into them.
    """
    evidence = Evidence()
    with ledger.transaction(read_only=True):
        decided = set(ledger.store(REVIEW_DECISIONS).all())
        connect_evidence(evidence, ledger, catalog, keep_literals=keep_literals)
        evidence.catalogs |= {key: tables for key, tables in (known or {}).items() if key in evidence.catalogs}
        for key, progress in _logs(ledger).items():
            _add_namespace(evidence, ledger, progress, decided, as_of, (skip or {}).get(key))
        _drop_superseded(evidence)
        decisions = ledger.store(EDGE_DECISIONS).all() if decisions is None else decisions
        apply_decisions(evidence, (each for each in decisions.values() if as_of is None or each.time <= as_of))
    _rank_reviews(evidence)
    return evidence


def connect_evidence(evidence: Evidence, ledger: Ledger, catalog: Catalog, *, keep_literals: bool) -> None:
    """Sets the fields that read the catalog and the ledger when they are asked."""
    logs = _logs(ledger)
    to_redact = {key: _dialect_to_redact(progress, keep_literals) for key, progress in logs.items()}
    evidence.statements = lambda fingerprints: _statements(ledger, to_redact, set(fingerprints))
    evidence.catalogs = {
        key: CatalogTables(catalog, from_record(log.namespace, Namespace)) for key, log in logs.items()
    }


def _logs(ledger: Ledger) -> dict[str, Progress]:
    return dict(sorted(ledger.store(PROGRESS).all().items(), key=lambda item: _reach(item[1])))


def _reach(progress: Progress) -> tuple[int, int]:
    """Two logs show the same tables once a recipe's env or instance has changed, and the old one goes no further."""
    return progress.periods[-1][1] if progress.periods else 0, progress.last_run or 0


def _dialect_to_redact(progress: Progress, keep_literals: bool) -> Platform | None:
    """Stored SQL is redacted again if an older release stored it, or it has literals that this recipe does not keep."""
    if progress.unredacted:
        return None if keep_literals else progress.unredacted
    return None if progress.version == code_version() else progress.namespace.platform


def _statements(ledger: Ledger, to_redact: Mapping[str, Platform | None], fingerprints: set[str]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for key, dialect in to_redact.items():
        for fingerprint, text in LedgerJournal(ledger, key).texts(fingerprints - texts.keys()).items():
            texts[fingerprint] = fingerprint_of(text, dialect).redacted if dialect else text
    return texts


def _add_namespace(
    evidence: Evidence, ledger: Ledger, progress: Progress, decided: set[str], as_of: int | None, skip: Skip | None
) -> None:
    key = from_record(progress.namespace, Namespace).key
    store, tables = StateStore(ledger, key), evidence.catalogs[key]
    states = {state.name: state for state in store.current(NameState)}
    reviews, facts = [], NameFacts(store.last_reads())
    if as_of is None:
        reviews = [review for review in store.current(ReviewState) if review.fingerprint not in decided]
        unread_code = {code.key: code for code in store.current(UnreadCode)}
        open_reviews = {review.fingerprint for review in reviews}
        facts = NameFacts(facts.last_reads, open_reviews, unread_code, store.inventory(), progress.inventory_at or 0)
        apply_inventory(states, facts.inventory.values(), facts.inventory_at)
        apply_reads(states, facts.last_reads)
    else:
        states = states_at(as_of, states, store.snapshots(as_of))
    skipped = skip(states, evidence.catalogs) if skip else ()
    shown = [state for name, state in states.items() if name not in skipped]
    tables.prefetch({name for state in shown if state.table for name in (state.name, *state.sightings)})
    contents = Contents(store, sorted((each for each in shown if each.table), key=lambda each: tables.urn(each.name)))
    EvidenceBuilder(key, tables, states.get, contents).add_to(evidence, shown, facts)
    for name, reader, time in store.tool_reads():
        readers = evidence.tool_reads.setdefault(tables.urn(name), {})
        readers[reader] = max(time, readers.get(reader, 0))
    evidence.logs[key] = LogCoverage.of(progress)
    evidence.logs[key].active_hours = activity.hours if (activity := ledger.store(ACTIVITY).get(key)) else ()
    evidence.reviews += _open_reviews(evidence, key, reviews)


def _drop_superseded(evidence: Evidence) -> None:
    """Drops an edge that only another log showed, if the table was rebuilt since and that log has not repeated it.

    A second log of the table's own warehouse has nothing to add to a rebuild.
    """
    for pair, edge in list(evidence.edges.items()) if len(evidence.logs) > 1 else ():
        table = evidence.tables[edge.downstream]
        if not table.caveats and table.rebuilt_at and table.namespace not in edge.logs:
            read_to = min(max((end for _, end in evidence.logs[key].periods), default=0) for key in edge.logs)
            platforms = {evidence.logs[key].namespace.platform for key in (table.namespace, *edge.logs)}
            is_second = len(platforms) == 1 and not table.name.is_external and edge.last_seen < table.rebuilt_at
            if is_second or edge.last_seen + HOUR < table.rebuilt_at < read_to - HOUR:
                former = table.former_upstreams
                former[edge.upstream] = max(evidence.edges.pop(pair).last_seen, former.get(edge.upstream, 0))


def _open_reviews(evidence: Evidence, namespace: str, reviews: list[ReviewState]) -> Iterable[ReviewItem]:
    """A review ends by itself once its targets are dropped, or rebuilt by a statement that is understood."""
    targets = defaultdict(list)
    for table in evidence.tables.values():
        for fingerprint in table.reviews:
            targets[fingerprint].append(table.urn)
    for review in reviews:
        if targets[review.fingerprint] or not review.targets:
            yield ReviewItem(
                fingerprint=review.fingerprint,
                namespace=namespace,
                reason=review.reason,
                detail=review.detail,
                count=review.count,
                first_seen=review.first_seen,
                last_seen=review.last_seen,
                user=review.user,
                query_id=review.query_id,
                targets=tuple(targets[review.fingerprint]),
            )


def _rank_reviews(evidence: Evidence) -> None:
    if not evidence.reviews:
        return
    readers = defaultdict(list)
    for upstream, downstream in evidence.edges:
        readers[upstream].append(downstream)
    for review in evidence.reviews:
        review.dependents = len(set(walk(review.targets, readers.__getitem__))) - len(review.targets)
    evidence.reviews.sort(key=lambda review: (-review.dependents, -review.count, review.fingerprint))
