"""A job as a log entry. Load, copy and extract jobs and destination tables become equivalent SQL."""

import re
from dataclasses import dataclass, field

from datahub_lineage_ext.logs.entries import LogEntry, ReportedWrite
from datahub_lineage_ext.names import TableName, undecorated

_OVERWRITES = frozenset({"WRITE_TRUNCATE", "WRITE_TRUNCATE_DATA", "WRITE_EMPTY"})
_FILLS_TABLE = frozenset({"SELECT", "CREATE_TABLE_AS_SELECT", "INSERT", "MERGE", "UPDATE"})
_SELECT = re.compile(r"[\s(]*(?:select|with)\b", re.IGNORECASE)
_BARE_NAME = re.compile(
    r"\b(?:from|join|using|into|insert|merge|update|table|view|exists)\s+(?=([\w*]+)(?![\w*.-]))", re.IGNORECASE
)


@dataclass
class BigQueryJob:
    # QUERY, COPY, LOAD, EXTRACT, or BACKGROUND for BigQuery's own upkeep.
    kind: str
    query: str | None = None
    statement_type: str | None = None
    destination: TableName | None = None
    # None where the log does not say; the job then counts as adding, so that no edge is retracted on a guess.
    write_disposition: str | None = None
    # What a query referenced, or a copy or extract job read.
    tables: list[TableName] = field(default_factory=list)
    views: list[TableName] = field(default_factory=list)
    uris: list[str] = field(default_factory=list)
    legacy_sql: bool = False

    def fill(self, entry: LogEntry) -> LogEntry:
        if self.kind == "QUERY" and not self.statement_type and _SELECT.match(self.query or ""):
            self.statement_type = "SELECT"
        entry.text = self._text()
        entry.has_logged_children = self.statement_type == "SCRIPT"
        entry.service_user = (entry.user or "").endswith(".gserviceaccount.com")
        if entry.schema is None and (table := self._named_bare()):
            entry.database, entry.schema = table.database, table.schema
        target = self._target
        if target and self.statement_type in _FILLS_TABLE:
            sources = self._direct_sources(target, readable=bool(entry.text) and not entry.truncated)
            replaces = self.statement_type == "SELECT" and self._replaces
            entry.reported = (ReportedWrite(target, sources, replaces=replaces),) if sources else ()
        return entry

    @property
    def _target(self) -> TableName | None:
        return _plain(self.destination) if self.destination and not _is_temporary(self.destination) else None

    @property
    def _replaces(self) -> bool:
        return self.write_disposition in _OVERWRITES and not (self.destination and "$" in self.destination.table)

    def _text(self) -> str:
        target = self._target
        everything = " UNION ALL ".join(f"SELECT * FROM {quote(*_plain(table))}" for table in self.tables)
        if self.kind == "QUERY":
            if self.legacy_sql:
                return ""  # A comma in legacy SQL's FROM is a UNION, so parsing it would give wrong lineage.
            query = self.query or ""
            return self._write(target, query) if query and target and self.statement_type == "SELECT" else query
        if self.kind == "COPY" and target and self.tables:
            if self._replaces and len(self.tables) == 1:
                return f"CREATE OR REPLACE TABLE {quote(*target)} COPY {quote(*_plain(self.tables[0]))}"
            return self._write(target, everything)
        if self.kind == "COPY" and target:
            # JOBS does not list what was copied. An unknown name sends the target to review.
            return self._write(target, "SELECT * FROM ${source_of_copy_job}")
        if self.kind == "LOAD" and target:
            uris = ", ".join(_enclose(uri, "'") for uri in self.uris)
            mode = "OVERWRITE" if self._replaces else "INTO"
            return f"LOAD DATA {mode} {quote(*target)} FROM FILES (uris = [{uris}])"
        if self.kind == "EXTRACT" and self.tables and self.uris:
            uri = _enclose(self.uris[0], "'")
            return f"EXPORT DATA OPTIONS (uri = {uri}) AS {everything}"
        return ""

    def _write(self, target: TableName, query: str) -> str:
        if self._replaces:
            return f"CREATE OR REPLACE TABLE {quote(*target)} AS\n{query}"
        # An appending job matches columns by name, where a plain INSERT goes by position.
        return f"INSERT INTO {quote(*target)} BY NAME\n{query}"

    def _named_bare(self) -> TableName | None:
        """A table that the text names without its dataset. It shows the job's default dataset, which JOBS omits."""
        text = (self.query or "").replace("`", "")
        written = [self._target] if self._target and self.statement_type != "SELECT" else []
        for table in (*written, *self.views, *self.tables):
            qualified = _is_temporary(table) or _mentions(text, f"{table.schema}.{table.table}")
            if not qualified and table.table in _BARE_NAME.findall(text):
                return table
        return None

    def _direct_sources(self, target: TableName, *, readable: bool) -> tuple[TableName, ...]:
        """BigQuery also lists the tables behind views, so where the text can be read, it must name the table."""
        listed = dict.fromkeys(_plain(table) for table in (*self.tables, *self.views) if not _is_temporary(table))
        listed.pop(target, None)
        if not readable and not self.views:
            return tuple(listed)
        text = (self.query or "").replace("`", "")
        return tuple(table for table in listed if _mentions(text, f"{table.schema}.{table.table}"))


def is_housekeeping(job: BigQueryJob) -> bool:
    """A job without SQL that changes no lasting table and exports none."""
    if job.kind == "EXTRACT":
        return not (job.tables and job.uris)
    if job.kind == "BACKGROUND":
        return True
    return job.kind != "QUERY" and job.destination is not None and _is_temporary(job.destination)


def quote(*parts: str) -> str:
    return ".".join(_enclose(part, "`") for part in parts)


def _enclose(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark).replace("\n", "\\n") + mark


def _plain(table: TableName) -> TableName:
    return table._replace(table=undecorated(table.table))


def _is_temporary(table: TableName) -> bool:
    return table.schema.startswith("_") or "INFORMATION_SCHEMA" in f"{table.schema}.{table.table}"


def _mentions(text: str, name: str) -> bool:
    start = text.find(name)
    while start >= 0:
        around = text[max(start - 1, 0) : start] + text[start + len(name) :][:1]
        if not re.search(r"\w", around):
            return True
        start = text.find(name, start + 1)
    return False
