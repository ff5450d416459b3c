"""Every reason why a table may have a source that we do not know of. A table without a caveat has complete lineage."""

from collections.abc import Iterable
from typing import NamedTuple


class Reason(NamedTuple):
    meaning: str
    # What would mend it. Without one, the table is no blind spot, though it proves no edge stale.
    fix: str = ""


# By code, the most telling first. The ledger stores the codes and JSON shows them, so none is ever renamed.
REASONS: dict[str, Reason] = {}


class Caveat(NamedTuple):
    reason: str
    # Such as the name of the source or routine. Never a value.
    detail: str = ""

    def about(self, detail: object) -> "Caveat":
        return Caveat(self.reason, str(detail))

    @property
    def is_blind_spot(self) -> bool:
        return bool(REASONS[self.reason].fix)

    def __str__(self) -> str:
        meaning = REASONS[self.reason].meaning
        return f"{meaning.removesuffix('.')}: {self.detail}." if self.detail else meaning


Caveats = tuple[Caveat, ...]


def _reason(code: str, meaning: str, fix: str = "") -> Caveat:
    REASONS[code] = Reason(meaning, fix)
    return Caveat(code)


CLIENT_LOAD = _reason(
    "client_load",
    "Rows came from a client, or from files that the log does not name.",
    "If that is expected, list the table under the policy's `entry_points`.",
)
UNKNOWN_STAGE = _reason(
    "unknown_stage",
    "Rows came from a stage whose definition is not in the log.",
    "Ingest the log from before the stage was created, or list the table under the policy's `entry_points`.",
)
UNKNOWN_FUNCTION = _reason(
    "unknown_function",
    "It was filled through a function that may read other tables.",
    "Name the function's tables with `lineage-audit review --supply`, and list the table under `entry_points`.",
)
OTHER_SYSTEM = _reason(
    "other_system",
    "Rows came from another database, through a link or a federated query.",
    "Name its sources with `lineage-audit review --supply`, and list the table under the policy's `entry_points`.",
)
UNREADABLE_STATEMENT = _reason(
    "unreadable_statement",
    "A statement that wrote it was not fully understood.",
    "Find the statement in `lineage-audit review`. The next rebuild that is understood ends this.",
)
UNREAD_CODE = _reason(
    "unread_code",
    "Code whose statements the log does not show may have written it.",
    "Log the statements that the code runs, as pgaudit does, or run it under a user of its own.",
)
UNKNOWN_VIEW = _reason(
    "unknown_view",
    "It read a view whose definition is not known.",
    "Ingest the view's lineage with DataHub's own connector, or create the view again.",
)
UNKNOWN_SOURCE = _reason(
    "unknown_source",
    "It read something that neither the log nor the catalog knows, which may be a view or a stream.",
    "Ingest that source with DataHub's own connector.",
)
UNREADABLE_ROWS = _reason(
    "unreadable_rows",
    "A row of the log that could not be read may have changed it.",
    "Mend the rows that ingestion reports, and ingest again.",
)
LOG_HOLE = _reason(
    "log_hole",
    "The log has a hole in which it may have been changed.",
    "Ingest the missing part of the log. The table's next rebuild also ends this.",
)
BEFORE_LOG = _reason("before_log", "Some of its rows may be older than the log.")
EARLIER_RELEASE = _reason("earlier_release", "An earlier release found its lineage incomplete, and kept no reason.")
FROM_FILES = _reason("from_files", "It was loaded from files, which may hold any table's rows.")
UNLISTED_INPUTS = _reason("unlisted_inputs", "It was filled through a model or the like, which may read other tables.")
ONLY_REPORTED = _reason("only_reported", "A load is known only from a report that may not list all its sources.")
MAY_NOT_HAVE_RUN = _reason("may_not_have_run", "It was written in a branch of a script that may not have run.")
SHARDED = _reason("sharded", "The log may not show all its shards or files.")
UNDER_WAY = _reason("under_way", "It was cleared lately, and more loads of that run may follow.")
NOT_LOADED = _reason("not_loaded", "The log shows no load since it was created or emptied.")

_RANKS = {code: rank for rank, code in enumerate(REASONS)}


def joined(*groups: Iterable[Caveat]) -> Caveats:
    """The first of each reason, so that a table's caveats stay few and a job that repeats itself changes nothing."""
    first: dict[str, Caveat] = {}
    for group in groups:
        for caveat in group:
            first.setdefault(caveat.reason, caveat)
    return tuple(sorted(first.values(), key=lambda caveat: _RANKS[caveat.reason])) if first else ()


def without(caveats: Caveats, unwanted: Caveat) -> Caveats:
    return tuple(caveat for caveat in caveats if caveat.reason != unwanted.reason)
