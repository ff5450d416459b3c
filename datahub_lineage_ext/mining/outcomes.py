"""Gives every row that a run reads exactly one outcome."""

from collections import Counter

from datahub_lineage_ext.replay.statement import Outcome, Statement

# A statement of several steps takes the outcome that comes last here.
_PRECEDENCE: tuple[Outcome, ...] = (
    "no_lineage",
    "awaiting_commit",
    "rolled_back",
    "lineage",
    "script_parent",
    "manual_review",
)
_RANK = {outcome: rank for rank, outcome in enumerate(_PRECEDENCE)}


class OutcomeCounter:
    def __init__(self) -> None:
        self.rows = 0
        self.counts: Counter[Outcome] = Counter()
        # The fingerprints whose review a person has closed.
        self.decided: set[str] = set()
        self._replayed: dict[str, Outcome] = {}

    @property
    def saw_changes(self) -> bool:
        return bool(self._replayed or self.counts["witness"])

    def await_replay(self, statement: Statement) -> None:
        self._replayed[statement.query_id] = "no_lineage"

    def report(self, statement: Statement, outcome: Outcome) -> None:
        """Replay also reports the statements of earlier runs that it goes over again; those do not count."""
        earlier = self._replayed.get(statement.query_id)
        if outcome == "manual_review" and statement.fingerprint in self.decided:
            outcome = "no_lineage"
        if earlier and (earlier == "awaiting_commit" or _RANK[outcome] > _RANK[earlier]):
            self._replayed[statement.query_id] = outcome

    def totals(self) -> dict[str, int]:
        return dict(sorted((self.counts + Counter(self._replayed.values())).items()))
