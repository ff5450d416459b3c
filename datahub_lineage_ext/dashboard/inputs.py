"""What the page is made from, and how much of it one file holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.ledger.records.audit import AuditRun, Reconciliation


@dataclass(frozen=True)
class Limits:
    """Every node and edge is always there. Whatever these cut, the page says so where it is missed."""

    # Each of findings, ad-hoc tables and review items.
    rows: int = 10_000
    # Beyond those, each of new, resolved and waived findings.
    extra_findings: int = 1_000
    # A finding's affected assets, and an ad-hoc table's dependents.
    links_per_row: int = 30
    # Drawn for each finding of environment mixing.
    paths: int = 8
    breakdown_rows: int = 1_000
    # Edges with their reasons, columns and SQL.
    detailed_edges: int = 25_000
    column_pairs: int = 250_000
    statements: int = 5_000
    statement_length: int = 4_000


@dataclass(frozen=True)
class PageInputs:
    reconciliation: Reconciliation
    # As it is now, which may be later than the reconciliation.
    graph: LineageGraph
    history: Sequence[AuditRun] = ()
    limits: Limits = Limits()

    def sql(self, fingerprints: Sequence[str]) -> dict[str, str]:
        """The stored SQL of the first fingerprints, as far as the limits go."""
        length, texts = (
            self.limits.statement_length,
            self.graph.evidence.statements(fingerprints[: self.limits.statements]),
        )
        return {
            fingerprint: text if len(text) <= length else f"{text[:length]}\n… ({len(text) - length:,} more characters)"
            for fingerprint, text in texts.items()
        }
