"""A log row as the ledger keeps it: everything that replay needs, and no SQL."""

from typing import Literal, NamedTuple

import msgspec

from datahub_lineage_ext.logs.entries import ReportedWrite
from datahub_lineage_ext.logs.origin import Origin

Outcome = Literal[
    "lineage",
    "no_lineage",
    "manual_review",
    "read_only",
    "failed",
    "rolled_back",
    "awaiting_commit",
    "script_parent",
    "witness",
    "duplicate",
    "too_old",
    "bad_row",
]

# An `effect` may change a table or the session. A `read` or `other` is kept only for RESULT_SCAN. A `witness` is
# lineage that the warehouse reports, whose SQL has not arrived.
StatementKind = Literal["effect", "read", "other", "failed", "witness"]

# The origin of statements by users that the recipe's `user_pattern` denies.
DENIED = "denied"


class Failure(NamedTuple):
    """What is kept of a failed statement that was meant to change tables."""

    error: str
    fingerprint: str
    # The names as written.
    targets: tuple[tuple[str, ...], ...]
    # A script or a call may have committed some of its work. `call` is the procedure's name.
    is_script: bool = False
    call: tuple[str, ...] = ()


class Statement(msgspec.Struct, omit_defaults=True, gc=False):
    query_id: str
    time: int
    session: str
    kind: StatementKind = "effect"
    fingerprint: str = ""
    sequence: int = 0
    user: str = ""
    database: str | None = None
    schema: str | None = None
    origin: Origin = Origin()
    denied: bool = False
    role: str = ""
    failure: Failure | None = None
    # If a name in it holds a date: a hash of its masked text without the dates.
    undated: str = ""
    truncated: bool = False
    reported: tuple[ReportedWrite, ...] = ()
    transaction_id: str | None = None
    neutral: bool = False
    # For a call: the `name_digest` of each argument that may name a table.
    arguments: tuple[int, ...] = ()
    # A call or block whose statements are sure to have rows of their own.
    has_rows: bool = False

    @property
    def order(self) -> tuple[int, int, int, str]:
        """Length goes before the id, so that q9 precedes q10."""
        return self.time, self.sequence, len(self.query_id), self.query_id
