"""Stores each fingerprint's text and plan, and plans it again if the stored plan is not by today's code."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from datahub_lineage_ext.code_version import code_version
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.journal import LedgerJournal, StoredQuery
from datahub_lineage_ext.ledger.records.mining import REVIEW_DECISIONS
from datahub_lineage_ext.mining.planners import Job, Planners
from datahub_lineage_ext.sql.fingerprint import Fingerprint, fingerprint_of
from datahub_lineage_ext.sql.limits import MAX_CHARACTERS

# Ends the fingerprint of a statement that the log cut short.
CUT = "-cut"

_MOST_SHOWN_CHARACTERS = 200_000
_WORD = re.compile(r"\w+")
_HARMLESS_WORDS = frozenset({"9999", "9998", "__unknown__", "search_path", "true", "false"})


class QueryText(NamedTuple):
    fingerprint: Fingerprint
    # What people get to see.
    shown: str
    # None for a SELECT that is kept only in case a later RESULT_SCAN reads it.
    job: Job | None


class PlanCache:
    def __init__(self, ledger: Ledger, journal: LedgerJournal, planners: Planners) -> None:
        self.parsed = 0
        # The fingerprints whose plan has changed, so that their earlier statements must be replayed.
        self.changed: set[str] = set()
        # Those that hung or crashed the parser in this run. The next run that meets them tries again.
        self.given_up: set[str] = set()
        self._journal = journal
        self._planners = planners
        self._decisions = ledger.store(REVIEW_DECISIONS)
        decided = self._decisions.all()
        # An upgrade may give a statement another fingerprint, so a closed review is also known by its text.
        self._decided_texts = {
            _spaced(fingerprint_of(query.text, planners.platform).redacted): decided[key]
            for key, query in journal.queries(decided).items()
            if query.version != code_version()
        }

    def add(self, texts: Mapping[str, QueryText]) -> None:
        versions = self._journal.plan_versions(texts)
        jobs = {
            key: text.job
            for key, text in texts.items()
            if text.job and versions.get(key) != code_version() and key not in self.given_up
        }
        earlier = {key: query.plan for key, query in self._journal.queries(jobs.keys() & versions.keys()).items()}
        rows = {key: StoredQuery(_shown(text)) for key, text in texts.items() if key not in versions}
        for (key, job), plan in zip(jobs.items(), self._planners.plan(list(jobs.values())), strict=True):
            version, canonical = code_version(), storable_canonical(texts[key].fingerprint, plan)
            if job in self._planners.given_up:
                self.given_up.add(key)
                plan, version = earlier.get(key) or plan, ""
            if earlier.get(key) not in (None, plan):
                self.changed.add(key)
            rows[key] = StoredQuery(_shown(texts[key]), plan, version, canonical)
        self.parsed += len(jobs)
        self._journal.put_queries(rows)
        if self._decided_texts:
            closed = {key: self._decided_texts.get(_spaced(texts[key].fingerprint.redacted)) for key in rows}
            self._decisions.put({key: decision for key, decision in closed.items() if decision})


def _shown(text: QueryText) -> str:
    return text.shown[:_MOST_SHOWN_CHARACTERS].replace("\0", " ")


def _spaced(text: str) -> str:
    return " ".join(text.split())


def storable_canonical(fingerprint: Fingerprint, plan: bytes) -> str | None:
    """The canonical text keeps literals that may be names. It is stored only if the plan shows that they all are."""
    canonical, redacted = fingerprint.canonical, fingerprint.redacted
    if len(canonical) > MAX_CHARACTERS or "\0" in canonical:
        return None
    kept, shown = set(canonical.split()), set(redacted.split())
    hidden = _words(" ".join(kept - shown)) - _words(" ".join(shown - kept)) - _HARMLESS_WORDS
    return None if hidden and hidden - _words(repr(msgspec.msgpack.decode(plan))) else canonical


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
