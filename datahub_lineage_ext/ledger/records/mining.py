"""The ledger's shelves that ingestion fills, and people's decisions."""

from typing import Any, Literal

import msgspec

from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.store import RecordStore
from datahub_lineage_ext.logs.entries import InventoryTable
from datahub_lineage_ext.names import Platform


class Progress(msgspec.Struct, kw_only=True):
    """How far one namespace's log has been read and replayed."""

    namespace: Namespace
    # By log type, as one namespace may be fed both live and from files.
    cursors: dict[str, dict[str, Any]] = {}
    periods: tuple[tuple[int, int], ...] = ()
    last_run: int | None = None
    inventory_at: int | None = None
    # The time of the last statement replayed, and of the last script that might have logged children.
    replayed_to: int | None = None
    last_script: int | None = None
    # The day and the horizon from which the present checkpoints were laid out.
    newest_day: int = 0
    horizon: int = 0
    # Statements before this time have left the journal.
    settled_before: int | None = None
    swept_at: int | None = None
    # The dialect of its stored SQL, once any run has stored that with its literals.
    unredacted: Platform | None = None


class VariableChange(msgspec.Struct, array_like=True):
    time: int
    name: str
    # None if it was unset, or set to something that the ledger may not hold.
    value: str | None


class EdgeDecision(msgspec.Struct, kw_only=True):
    """A person's word on an edge between two dataset URNs, or on some of its column pairs."""

    namespace: str
    upstream: str
    downstream: str
    # None where only column pairs were decided.
    verdict: Literal["supplied", "confirmed", "rejected"] | None = None
    accepted_columns: tuple[tuple[str, str], ...] = ()
    rejected_columns: tuple[tuple[str, str], ...] = ()
    # The reviewed statement that it belongs to, if any.
    fingerprint: str = msgspec.field(default="", name="shape")
    by: str = ""
    time: int = 0


class ReviewDecision(msgspec.Struct, kw_only=True):
    """Closes a review, for every statement of its fingerprint."""

    by: str = ""
    time: int = 0


def progress_store(ledger: Ledger) -> RecordStore[Progress]:
    """By namespace key."""
    return ledger.store("progress", Progress)


def inventory_store(ledger: Ledger, namespace: str) -> RecordStore[InventoryTable]:
    return ledger.store(f"inventory:{namespace}", InventoryTable)


def variables_store(ledger: Ledger, namespace: str) -> RecordStore[list[VariableChange]]:
    """By session."""
    return ledger.store(f"variables:{namespace}", list[VariableChange])


def edge_decisions(ledger: Ledger) -> RecordStore[EdgeDecision]:
    return ledger.store("edge-decisions", EdgeDecision)


def review_decisions(ledger: Ledger) -> RecordStore[ReviewDecision]:
    """By fingerprint."""
    return ledger.store("review-decisions", ReviewDecision)
