"""The second pass: puts each session's rows into the journal, masked, with one plan for each fingerprint."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from hashlib import blake2b
from typing import NamedTuple

from msgspec.structs import replace

from datahub_lineage_ext.config import AdhocLineageConfig
from datahub_lineage_ext.ledger.bulk import batches
from datahub_lineage_ext.ledger.journal import LedgerJournal
from datahub_lineage_ext.ledger.records.mining import VariableChange
from datahub_lineage_ext.ledger.store import RecordStore
from datahub_lineage_ext.logs.checks import ODD_NAME_IN_SQL, has_odd_name
from datahub_lineage_ext.logs.entries import BadRow, rollback_id
from datahub_lineage_ext.mining.folding import OUTCOME_OF, Row
from datahub_lineage_ext.mining.intake import Intake
from datahub_lineage_ext.mining.outcomes import OutcomeCounter
from datahub_lineage_ext.mining.plan_cache import CUT, PlanCache, QueryText
from datahub_lineage_ext.mining.planners import Job
from datahub_lineage_ext.mining.variables import SessionVariables
from datahub_lineage_ext.names import without_dates
from datahub_lineage_ext.replay.results import RESULT_TAIL
from datahub_lineage_ext.replay.statement import Statement
from datahub_lineage_ext.replay.unread_code import argument_digests
from datahub_lineage_ext.sql.arguments import NameParameters
from datahub_lineage_ext.sql.bound_names import has_bound_name, with_subject
from datahub_lineage_ext.sql.fingerprint import Fingerprint, fingerprint_of
from datahub_lineage_ext.sql.variables import pin_query_ids
from datahub_lineage_ext.times import HOUR

# Snowflake ends a session after four idle hours.
_OPEN_SESSION = 4 * HOUR
_BATCH = 1000
# In statements.
_LONGEST_TRANSACTION = 1000
_MOST_REMEMBERED_ROWS = 200
_QUOTED = re.compile(r"'([^'\s]+)'")


class _Candidate(NamedTuple):
    session: str
    row: Row
    # Its text, with variables in place.
    text: str
    # A SELECT at the end of an open session may never be read again, so it is not parsed.
    needs_plan: bool = True


@dataclass
class JournalWriter:
    config: AdhocLineageConfig
    journal: LedgerJournal
    plans: PlanCache
    variables: RecordStore[list[VariableChange]]
    is_known_name: Callable[[Row, tuple[str, ...]], bool]
    outcomes: OutcomeCounter
    settled_before: int | None
    name_parameters: NameParameters
    # The span of the statements that this run added or changed.
    earliest: int | None = None
    latest: int = 0
    # The times of the rows that turned out to be bad once their variables were in place.
    rejected: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._allowed_users: dict[str, bool] = {}

    def run(self, intake: Intake, on_batch: Callable[[int], None]) -> None:
        stored = self.variables.all()
        candidates = (
            candidate
            for session, rows in intake.sessions()
            for candidate in self._candidates(intake, session, rows, stored.get(session, []))
        )
        for batch in batches(candidates, _BATCH):
            self._store(batch, intake)
            on_batch(len(batch))

    def withdraw(self, half_written: Iterable[tuple[str, int | None]]) -> None:
        for query_id, time in half_written:
            # The journal adds to an id that is taken, and to that of a row without a time.
            stored = self.journal.statements([query_id, f"{query_id}@{time}", f"{query_id}-1"]).values()
            for statement in (each for each in stored if time in (None, each.time)):
                self.journal.remove([statement.query_id])
                self.earliest = min(statement.time, self.earliest or statement.time)

    def _candidates(
        self, intake: Intake, session: str, rows: Iterator[Row], stored: list[VariableChange]
    ) -> Iterator[_Candidate]:
        variables = SessionVariables(self.config.platform, stored)
        # Rows that change nothing, kept in case a RESULT_SCAN reads their result.
        idle: deque[Row] = deque(maxlen=_MOST_REMEMBERED_ROWS)
        recent: deque[Row] = deque(maxlen=_MOST_REMEMBERED_ROWS)
        counts, row = self.outcomes.counts, None
        for row in rows:
            recent.append(row)
            if not intake.is_replayed(row.entry):
                counts[OUTCOME_OF[row.kind]] += 1
                if row.kind == "read" and "$" in (row.entry.text or "") and variables:
                    row.entry = replace(row.entry, text=variables.resolve(row.entry.text or "", row.time))
                idle.append(row)
                continue
            text = row.entry.text or ""
            if row.kind == "effect":
                if "last_query_id" in text.lower():
                    text = pin_query_ids(
                        text, self.config.platform, partial(self._query_id_at, session, recent), RESULT_TAIL
                    )
                text = self.name_parameters.marked(variables.resolve(text, row.time), variables.values)
                if text != row.entry.text and has_odd_name(text, self.config.platform):
                    intake.reject(BadRow(row.entry.label, ODD_NAME_IN_SQL))
                    self.rejected.append(row.time)
                    continue
                if idle and "result_scan" in text.lower():
                    yield from (_Candidate(session, read, intake.text_of(read)) for read in _scanned(idle, text))
            yield _Candidate(session, row, text)
        for read in list(idle)[-RESULT_TAIL:]:
            if read.time >= intake.newest - _OPEN_SESSION and read.kind != "witness":
                yield _Candidate(session, read, intake.text_of(read), needs_plan=False)
        if row and (changes := variables.to_store(lambda parts: self.is_known_name(row, parts))):
            self.variables.put({session: changes})

    def _query_id_at(self, session: str, recent: deque[Row], index: int) -> str | None:
        """What LAST_QUERY_ID(index) gives in the last of the rows. A positive index counts from the session's start."""
        if not 0 < abs(index) < len(recent):
            return None
        if index > 0 and (len(recent) == recent.maxlen or self.journal.neighbours(recent[0].statement(session), -1)):
            return None
        return recent[index - 1].query_id

    def _store(self, batch: list[_Candidate], intake: Intake) -> None:
        known = self.journal.statements(candidate.row.query_id for candidate in batch)
        changed: dict[str, Statement] = {}
        texts: dict[str, QueryText] = {}
        for candidate in batch:
            row = candidate.row
            earlier = known.get(row.query_id)
            if earlier and self._is_another_statement(candidate, earlier):
                row.query_id = f"{row.query_id}@{row.time}"
                earlier = known.get(row.query_id) or self.journal.statement(row.query_id)
            statement = self._statement(candidate, earlier, texts)
            if intake.is_replayed(row.entry):
                self._count(row, earlier, statement)
            if statement:
                known[row.query_id] = changed[row.query_id] = statement
                first = min(self._first_affected(statement), (earlier or statement).time)
                self.earliest = first if self.earliest is None else min(first, self.earliest)
                self.latest = max(self.latest, statement.time)
        self.plans.add(texts)
        self._put_in_reported_names(changed.values())
        self.journal.add(changed.values())

    def _first_affected(self, statement: Statement) -> int:
        """A ROLLBACK may undo statements that an earlier run took as committed."""
        transaction = statement.transaction_id
        if not transaction or statement.query_id != rollback_id(transaction):
            return statement.time
        before = self.journal.neighbours(statement, -_LONGEST_TRANSACTION)
        return min(each.time for each in (statement, *before) if each.transaction_id == transaction)

    def _put_in_reported_names(self, statements: Iterable[Statement]) -> None:
        """Goes by the stored text, since the warehouse's report may come runs after the statement."""
        reported = [s for s in statements if s.reported and s.kind in ("effect", "witness") and not s.truncated]
        stored = self.journal.texts({statement.fingerprint for statement in reported})
        texts: dict[str, QueryText] = {}
        for statement in reported:
            text = stored.get(statement.fingerprint, "")
            write = max(statement.reported, key=lambda each: (each.ddl, each.sources))
            if any(other.target != write.target for other in statement.reported):
                continue
            if text and not has_bound_name(text, self.config.platform):
                continue
            cloned = write.sources[0] if len(write.sources) == 1 else ()
            named = write.ddl or with_subject(text, self.config.platform, write.target, cloned)
            if named != text:
                self._set_text(statement, named, fingerprint_of(named, self.config.platform), texts, True)
        self.plans.add(texts)

    def _is_another_statement(self, candidate: _Candidate, earlier: Statement) -> bool:
        """Whether a known query id now names another statement, as in exports that number their own rows."""
        row = candidate.row
        if row.time == earlier.time or row.entry.time is None or row.entry.truncated or earlier.truncated:
            return False
        if not (row.kind == "effect" and candidate.text and earlier.kind != "witness"):
            return False
        return bool(earlier.fingerprint) and self._fingerprint(candidate).key != earlier.fingerprint

    def _count(self, row: Row, earlier: Statement | None, statement: Statement | None) -> None:
        if statement is None:
            repeated = earlier or self.journal.was_settled(row.query_id, row.time)
            self.outcomes.counts["duplicate" if repeated else "too_old"] += 1
        elif row.kind != "effect":
            self.outcomes.counts[OUTCOME_OF[row.kind]] += 1
        elif earlier and earlier.kind == "effect":
            self.outcomes.counts["witness"] += 1
        else:
            self.outcomes.await_replay(statement)

    def _statement(
        self, candidate: _Candidate, earlier: Statement | None, texts: dict[str, QueryText]
    ) -> Statement | None:
        """What the journal should now hold for the row, or None if it adds nothing."""
        row = candidate.row
        if self.settled_before is not None and row.time < self.settled_before:
            return None
        reported = tuple(dict.fromkeys((earlier.reported if earlier else ()) + row.entry.reported))
        if earlier and not _tells_more(row, earlier):
            return None if reported == earlier.reported else replace(earlier, reported=reported)
        statement = row.statement(candidate.session)
        statement.reported = reported
        if row.kind in ("effect", "read"):
            self._set_text(statement, candidate.text, self._fingerprint(candidate), texts, candidate.needs_plan)
        if row.kind == "effect":
            statement.arguments = argument_digests(candidate.text)
        if row.kind in ("effect", "witness"):
            statement.origin = row.entry.origin
        if row.entry.failure:
            statement.failure, statement.undated = row.entry.failure, _undated(row.entry.redacted)
        if not self._is_allowed(statement.user):
            statement.denied, statement.user, statement.role = True, "", ""
        return statement

    def _fingerprint(self, candidate: _Candidate) -> Fingerprint:
        entry = candidate.row.entry
        if entry.is_masked and candidate.text == entry.text:
            return Fingerprint(entry.fingerprint, entry.redacted, candidate.text)
        return fingerprint_of(candidate.text, self.config.platform)

    def _set_text(
        self, statement: Statement, text: str, fingerprint: Fingerprint, texts: dict[str, QueryText], needs_plan: bool
    ) -> None:
        statement.fingerprint = fingerprint.key + CUT * statement.truncated
        statement.undated = _undated(fingerprint.redacted) if statement.kind == "effect" else ""
        if needs_plan or statement.fingerprint not in texts:
            shown = text if self.config.keep_literals else fingerprint.redacted
            job = Job(text, statement.truncated, is_canonical=text == fingerprint.canonical) if needs_plan else None
            texts[statement.fingerprint] = QueryText(fingerprint, shown, job)

    def _is_allowed(self, user: str) -> bool:
        if user not in self._allowed_users:
            self._allowed_users[user] = self.config.user_pattern.allowed(user)
        return self._allowed_users[user]


@lru_cache(maxsize=4096)
def _undated(redacted: str) -> str:
    text = without_dates(redacted)
    return (
        "" if text == redacted else blake2b(" ".join(text.split()).encode(errors="replace"), digest_size=8).hexdigest()
    )


def _tells_more(row: Row, earlier: Statement) -> bool:
    """The text arrived after its reported lineage, or a later read shows that the statement failed after all."""
    if earlier.kind == "witness":
        return row.kind != "witness"
    return row.kind == "failed" and earlier.kind != "failed"


def _scanned(idle: deque[Row], text: str) -> list[Row]:
    """Takes out the rows that this RESULT_SCAN might read, by position or by id."""
    ids = set(_QUOTED.findall(text))
    taken = [idle.pop() for _ in range(min(RESULT_TAIL, len(idle)))]
    return taken + [row for row in idle if row.query_id in ids]
