"""What ingestion stores beside replay's state, and people's decisions."""

from typing import Any, Literal

from msgspec import Struct, field

from datahub_lineage_ext.ledger.records import RecordSet
from datahub_lineage_ext.names import Platform, TableKind, TableName
from datahub_lineage_ext.times import iso


class Namespace(Struct, frozen=True, kw_only=True):
    platform: str
    env: str = "PROD"
    platform_instance: str | None = None
    convert_urns_to_lowercase: bool | None = None
    environments: dict[str, list[str]] = {}


Period = tuple[int, int]
HoleReason = Literal["silence", "unreadable rows", "not read"]


class Hole(Struct, frozen=True):
    """A time for which statements may be missing. Its two ends are not part of it."""

    start: int
    end: int
    reason: HoleReason

    def __str__(self) -> str:
        return f"{iso(self.start)} to {iso(self.end)} ({self.reason})"


class UnreadableRows(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Rows that could not be read, somewhere between `start` and `end`."""

    start: int
    end: int
    # The file or view. Reading that part of it again replaces this record.
    source: str = ""
    # How many rows that time held, if most were unreadable, so that it is not covered. Otherwise 0.
    rows: int = 0
    # The words of their masked SQL, among which is the name of each table that they changed. None if unknown.
    words: frozenset[str] | None = None
    # False if no readable row beside them gave their time.
    is_dated: bool = True


class ActiveHour(Struct, frozen=True, array_like=True, gc=False):
    """The times of the first and last row in one hour, and bits from which to estimate how many there were."""

    first: int
    last: int
    rows: int


class Activity(Struct, kw_only=True):
    """The evidence from which a log's coverage is worked out. It reaches some weeks beyond the replay horizon."""

    hours: list[ActiveHour] = []
    # From each file's first row to its last.
    files: list[Period] = []
    # What a live reader has read, and what format 0001 counted as covered.
    stated: list[Period] = []
    # How many runs have brought newer rows since one found the files up to date. None if none ever did.
    late_runs: int | None = None


class Progress(Struct, kw_only=True):
    """How far one namespace's log has been read and replayed."""

    namespace: Namespace
    # By log type, as one namespace may be read both live and from files.
    cursors: dict[str, dict[str, Any]] = {}
    # These four are described in `LogCoverage`.
    periods: tuple[Period, ...] = ()
    holes: tuple[Hole, ...] = ()
    unreadable: tuple[UnreadableRows, ...] = ()
    overdue_at: int | None = None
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
    # The recipe's `default_db`, `default_schema` and `search_path` at that time, as JSON.
    defaults: str = ""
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
    # It is a copy of one in the recipe's `decisions` file, and goes when that one does.
    in_file: bool = False


class ReviewDecision(Struct, kw_only=True):
    """Closes a review, for every statement of its fingerprint."""

    by: str = ""
    time: int = 0


PROGRESS = RecordSet("progress", Progress)  # by namespace key
ACTIVITY = RecordSet("activity", Activity)  # by namespace key
INVENTORY = RecordSet("inventory:{}", InventoryTable)  # by table name
VARIABLES = RecordSet("variables:{}", list[VariableChange])  # by session
EDGE_DECISIONS = RecordSet("edge-decisions", EdgeDecision)  # by both URNs
REVIEW_DECISIONS = RecordSet("review-decisions", ReviewDecision)  # by fingerprint
