"""What the audit keeps in the ledger: the latest reconciliation, and every run's metrics."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.records.audit import (
    AUDIT_RUNS,
    LATEST_ADHOC_TABLES,
    LATEST_EDGES,
    LATEST_FINDINGS,
    LATEST_NODES,
    LATEST_RUN,
    AuditRun,
    Finding,
    Reconciliation,
)
from datahub_lineage_ext.ledger.store import RecordStore

# A reconciliation's lists are stored in pages, since one record of them all would be copied whole several times.
_LISTS: dict[str, tuple[Any, int]] = {
    "findings": (LATEST_FINDINGS, 100),
    "nodes": (LATEST_NODES, 2000),
    "edges": (LATEST_EDGES, 5000),
    "adhoc_tables": (LATEST_ADHOC_TABLES, 500),
}


def latest_reconciliation(ledger: Ledger) -> Reconciliation | None:
    """The one that was stored last."""
    with ledger.transaction(read_only=True):
        run = ledger.store(LATEST_RUN).get("run")
        return Reconciliation(run=run, **{name: _read_list(ledger, name) for name in _LISTS}) if run else None


def latest_findings(ledger: Ledger) -> list[Finding]:
    """Without their lists of what lay downstream."""
    return [replace(finding, affected=(), paths=()) for finding in _read_list(ledger, "findings")]


def run_history(ledger: Ledger) -> list[AuditRun]:
    """Oldest first."""
    return sorted(ledger.store(AUDIT_RUNS).all().values(), key=lambda run: run.time)


def save_reconciliation(ledger: Ledger, result: Reconciliation) -> None:
    with ledger.transaction():
        for name in _LISTS:
            _write_list(ledger, name, getattr(result, name))
        ledger.store(LATEST_RUN).put({"run": result.run})
        ledger.store(AUDIT_RUNS).put({str(result.run.time): result.run})


def _pages(ledger: Ledger, name: str) -> RecordStore[Any]:
    return ledger.store(_LISTS[name][0])


def _read_list(ledger: Ledger, name: str) -> list[Any]:
    return [item for page in _pages(ledger, name).all().values() for item in page]


def _write_list(ledger: Ledger, name: str, items: Sequence[Any]) -> None:
    pages, size = _pages(ledger, name), _LISTS[name][1]
    pages.clear()
    for start in range(0, len(items), size):
        pages.put({f"{start:010}": items[start : start + size]})
