"""What ingestion stores beside replay's state, and people's decisions."""

from typing import Any, Literal

from msgspec import Struct, field

from datahub_lineage_ext.ledger.records import RecordSet
from datahub_lineage_ext.names import Platform, TableKind, TableName


class Namespace(Struct, frozen=True, kw_only=True):
    platform: str
    env: str = "PROD"
    platform_instance: str | None = None
    convert_urns_to_lowercase: bool | None = None
    environments: dict[str, list[str]] = {}


class Progress(Struct, kw_only=True):
    """How far one namespace's log has been read and replayed."""

    namespace: Namespace
    # By log type, as one namespace may be read both live and from files.
    cursors: dict[str, dict[str, Any]] = {}
    periods: tuple[tuple[int, int], ...] = ()
    last_run: int | None = None
    inventory_at: int | None = None
    # The time of the last statement replayed, and of the last script whose statements may be logged as rows too.
    replayed_to: int | None = None
    last_script: int | None = None
    # These two place the checkpoints.
    newest_day: int = 0
    horizon: int = 0
    # Statements before this time have left the journal.
    settled_before: int | None = None
    swept_at: int | None = None
    # The dialect of its stored SQL, once any run has stored that with its literals.
    unredacted: Platform | None = None
    # The version of the code that last masked, planned and replayed it.
    version: str = ""
    # After a rebuild, until a run meets a statement that could change a table.
    awaits_log: bool = False


class InventoryTable(Struct, frozen=True, omit_defaults=True):
    name: TableName
    kind: TableKind = "table"
    created_at: int | None = None
    dropped_at: int | None = None
    columns: tuple[str, ...] | None = None


class VariableChange(Struct, array_like=True):
    time: int
    name: str
    # None if it was unset, or set to a value that may be private.
    value: str | None


class EdgeDecision(Struct, kw_only=True):
    """A person's decision on an edge between two dataset URNs, or on some of its column pairs."""

    namespace: str
    upstream: str
    downstream: str
    # None where only column pairs were decided.
    verdict: Literal["supplied", "confirmed", "rejected"] | None = None
    accepted_columns: tuple[tuple[str, str], ...] = ()
    rejected_columns: tuple[tuple[str, str], ...] = ()
    # The reviewed statement that it belongs to, if any.
    fingerprint: str = field(default="", name="shape")
    by: str = ""
    time: int = 0


class ReviewDecision(Struct, kw_only=True):
    """Closes a review, for every statement of its fingerprint."""

    by: str = ""
    time: int = 0


PROGRESS = RecordSet("progress", Progress)  # by namespace key
INVENTORY = RecordSet("inventory:{}", InventoryTable)  # by table name
VARIABLES = RecordSet("variables:{}", list[VariableChange])  # by session
EDGE_DECISIONS = RecordSet("edge-decisions", EdgeDecision)  # by both URNs
REVIEW_DECISIONS = RecordSet("review-decisions", ReviewDecision)  # by fingerprint
