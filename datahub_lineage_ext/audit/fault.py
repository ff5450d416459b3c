"""What a rule reports, before it gets an id, a severity, a reach and a life."""

from typing import NamedTuple

from datahub_lineage_ext.ledger.records.audit import Severity

DEFAULT_SEVERITIES: dict[str, Severity] = {
    "ghost": "warning",
    "stale.dropped": "error",
    "stale.superseded": "error",
    "stale.column": "error",
    "stale.silent": "warning",
    "env.mixing": "error",
    "drift.undeclared": "warning",
    "drift.unobserved": "warning",
    "cycle": "info",
    "unread": "info",
}


class Fault(NamedTuple):
    rule: str
    upstream: str
    downstream: str
    summary: str
    evidence: tuple[str, ...]
    fix: str
    suggestion: str | None = None
    columns: tuple[tuple[str, str], ...] = ()


def listing(names: list[str], limit: int = 5, total: int | None = None) -> str:
    """`total` counts them all where `names` is cut."""
    left_out = (total or len(names)) - len(names[:limit])
    more = f" and {left_out:,} more" if left_out else ""
    return ", ".join(names[:limit]) + more if names else "no table"
