"""All that can be told from one row alone. It is most of a night's work, and any worker can do it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from datahub.configuration.common import AllowDenyPattern
from msgspec.structs import astuple

from datahub_lineage_ext.config import AdhocLineageConfig
from datahub_lineage_ext.logs.entries import LogEntry
from datahub_lineage_ext.logs.origin import Origin, OriginClassifier, Reader
from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.replay.actions import flat_steps
from datahub_lineage_ext.replay.statement import Failure, StatementKind
from datahub_lineage_ext.sql.fingerprint import fingerprint_of, fingerprint_of_sql
from datahub_lineage_ext.sql.plan import Review
from datahub_lineage_ext.sql.planner import give_up
from datahub_lineage_ext.sql.text.cursor import Cursor, Unreadable
from datahub_lineage_ext.sql.text.masking import STRING_MASK
from datahub_lineage_ext.sql.text.outline import Sql
from datahub_lineage_ext.sql.triage import stands_alone, tables_named, triage

Names = tuple[tuple[str, ...], ...]

_MOST_REMEMBERED = 20_000
_tables_by_fingerprint: dict[tuple[Platform, str], Names] = {}


class ScannedEntry(LogEntry):
    """Its `text` is masked or gone, unless the journal needs the literals, as for a SET or a CALL."""

    kind: StatementKind = "effect"
    # A digest of the row, if it has no query id.
    digest: str = ""
    origin: Origin = Origin()
    reader: Reader = Reader()
    # Of a SELECT, or of a write that was masked or failed.
    fingerprint: str = ""
    redacted: str = ""
    # Whether `text` is the canonical text of that fingerprint.
    is_masked: bool = False
    # Those that a SELECT names.
    tables: Names = ()
    failure: Failure | None = None


@dataclass(frozen=True)
class Scanner:
    """It is sent to the workers, so it holds only these few settings of the recipe."""

    platform: Platform
    classifier: OriginClassifier
    keep_literals: bool
    # The users whose SELECTs the workload keeps.
    kept_users: AllowDenyPattern | None
    # A worker masks every SELECT. Otherwise one that is not kept is masked only if the journal takes it.
    on_workers: bool
    _kept: dict[str, bool] = field(default_factory=dict)

    @classmethod
    def of(cls, config: AdhocLineageConfig, *, on_workers: bool) -> "Scanner":
        kept = config.user_pattern if config.workload_limit else None
        return cls(config.platform, OriginClassifier(config.origins), config.keep_literals, kept, on_workers)

    def keeps(self, user: str) -> bool:
        if user not in self._kept:
            self._kept[user] = bool(self.kept_users and self.kept_users.allowed(user))
        return self._kept[user]

    def scan(self, entries: Iterable[LogEntry]) -> list[ScannedEntry]:
        """Takes each step for all the rows before the next, which a CPU does faster than all steps row by row."""
        scanned = list(map(self._classified, entries))
        reads, writes = (
            [(entry, Sql.of(entry.text or "", self.platform)) for entry in scanned if entry.kind == kind]
            for kind in ("read", "effect")
        )
        for entry, sql in writes:
            if stands_alone(sql, is_read=False):
                self._mask(entry, sql, True)
        for entry, sql in reads:
            if self.on_workers or self.keeps(entry.user or ""):
                self._mask(entry, sql, stands_alone(sql, is_read=True))
        for entry, sql in reads:
            entry.tables = self._tables(sql, entry.fingerprint)
        return scanned

    def _classified(self, entry: LogEntry) -> ScannedEntry:
        scanned, text = ScannedEntry(*astuple(entry)), entry.text or ""
        kind = scanned.kind = self._kind_of(entry)
        scanned.digest = "" if entry.query_id else entry.invented_id()
        scanned.tag = scanned.application = None
        if kind in ("effect", "witness"):
            scanned.origin = self.classifier.classify(entry)
        elif kind == "read":
            scanned.reader = self.classifier.reader(entry)
        elif text:
            scanned.text = ""
            if kind == "failed" and entry.error and triage(text, self.platform) == "effect":
                self._set_failure(scanned, text)
        return scanned

    def _kind_of(self, entry: LogEntry) -> StatementKind:
        if not entry.succeeded:
            return "failed"
        if entry.text is None:
            return "witness"
        return triage(entry.text, self.platform) if entry.text else "effect"

    def _mask(self, scanned: ScannedEntry, sql: Sql, may_drop_text: bool) -> None:
        scanned.fingerprint, scanned.redacted, canonical = fingerprint_of_sql(sql)
        # A literal that bears on lineage, such as a path, might not come through a second masking unchanged.
        if may_drop_text and not self.keep_literals and "'" not in canonical.replace(STRING_MASK, ""):
            scanned.text, scanned.is_masked = canonical, True

    def _tables(self, sql: Sql, fingerprint: str) -> Names:
        if not fingerprint:
            return tuple(tables_named(sql))
        tables = _tables_by_fingerprint.get((self.platform, fingerprint))
        if tables is None:
            if len(_tables_by_fingerprint) >= _MOST_REMEMBERED:
                _tables_by_fingerprint.clear()
            tables = _tables_by_fingerprint[self.platform, fingerprint] = tuple(tables_named(sql))
        return tables

    def _set_failure(self, scanned: ScannedEntry, text: str) -> None:
        """The text is not kept: with a quote left open, masking cannot tell its values from its names."""
        steps = flat_steps(give_up(text, self.platform, "parse_error"))
        targets = (
            ref.parts for step in steps if isinstance(step, Review) for ref in step.targets if ref.kind == "table"
        )
        key, scanned.redacted, _ = fingerprint_of(text, self.platform)
        scanned.failure = Failure(scanned.error, key, tuple(dict.fromkeys(targets)), *_partly_done(text, self.platform))


def _partly_done(text: str, platform: Platform) -> tuple[bool, tuple[str, ...]]:
    """Whether it is a script that does not roll back as a whole, and the procedure that it calls."""
    sql = Sql.of(text, platform)
    if (cursor := Cursor(sql)).accept("call"):
        with suppress(Unreadable):
            return False, cursor.name()
    is_script = ";" in sql.outline.rstrip("; \t\r\n\f") or cursor.token in ("do", "execute")
    return is_script and (not sql.warehouse.transactions.error_aborts or "commit" in text.lower()), ()
