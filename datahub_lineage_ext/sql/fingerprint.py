"""A statement's fingerprint: its text without comments and values. Never imports sqlglot.

Statements are planned from their canonical text, and the key is that text's hash. So two statements with one key
always have one plan, and a plan cannot hold a value.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.sql.limits import MAX_DYNAMIC_NESTING
from datahub_lineage_ext.sql.text.assignments import Assignment
from datahub_lineage_ext.sql.text.cursor import STRING, UNKNOWN, Cursor
from datahub_lineage_ext.sql.text.definitions import PLACEHOLDER, read_definition
from datahub_lineage_ext.sql.text.edits import meaningful_literals, shrunk_lists, unquoted_secrets, url_credentials
from datahub_lineage_ext.sql.text.inline_rows import without_inline_rows
from datahub_lineage_ext.sql.text.masking import STRING_MASK, Edit, Masked, masked
from datahub_lineage_ext.sql.text.outline import CUT, Sql, squeezed, string_literal
from datahub_lineage_ext.sql.text.routines import NAMED
from datahub_lineage_ext.sql.text.script import flattened, is_statement, read_script
from datahub_lineage_ext.sql.text.substitution import substituted

_ORDINARY = re.compile(
    r"""[\s(]*(?:select|with(?!\s+\S+\s+as\s+procedure\b)|insert|merge|update|delete|drop\s|create[\w\s."]{0,200}?\s(?:table|view)[\w\s."-]*?\sas\b)"""
)
_INNER_SQL = re.compile(r"(?:execute(?:\s+immediate)?|do(?:\s+language\s+\w+)?|unload\s*\()\s*")
_MAX_CACHED_LENGTH = 10_000


class Fingerprint(NamedTuple):
    key: str
    redacted: str
    canonical: str


class InnerSql(NamedTuple):
    start: int
    end: int
    sql: Sql
    procedural: bool


def fingerprint_of(text: str, platform: Platform) -> Fingerprint:
    return fingerprint_of_sql(Sql.of(text, platform))


def canonical_text(text: str, platform: Platform) -> str:
    return fingerprint_of(text, platform).canonical


def fingerprint_of_sql(sql: Sql) -> Fingerprint:
    """Cached, because a log repeats many statements word for word."""
    return (_cached_fingerprint if len(sql.text) < _MAX_CACHED_LENGTH else _fingerprint)(sql)


def _fingerprint(sql: Sql) -> Fingerprint:
    if (text := without_inline_rows(sql.text, sql.platform)) is not sql.text:
        sql = Sql.of(text, sql.platform)
    if (not _is_ordinary(sql) or "identifier" in sql.outline) and (known := substituted(sql, {})) != sql.text:
        sql = Sql.of(known, sql.platform)
    canonical, redacted = _masked(sql, 0, procedural=False)
    key = blake2b(canonical.encode(errors="surrogatepass"), digest_size=12).hexdigest()
    return Fingerprint(key, redacted, canonical)


_cached_fingerprint = lru_cache(maxsize=1024)(_fingerprint)


def _is_ordinary(sql: Sql) -> bool:
    """One query or write, with no variables, settings or inner statements."""
    return ";" not in sql.outline.rstrip("; \t\r\n\f") and bool(_ORDINARY.match(sql.outline))


def _masked(sql: Sql, depth: int, *, procedural: bool, stored: bool = False) -> Masked:
    """`stored` says that it is a routine's body, whose canonical text the ledger keeps."""
    edits = [*meaningful_literals(sql), *shrunk_lists(sql), *url_credentials(sql)]
    if not _is_ordinary(sql):
        inner: list[Edit] = []
        for node in flattened(read_script(sql, procedural=procedural)):
            if not isinstance(node, Assignment):
                edits += unquoted_secrets(Cursor(sql, node.start, node.end))
                if depth < MAX_DYNAMIC_NESTING:
                    inner += _inner_edits(Cursor(sql, node.start, node.end), depth + 1, stored)
        # Of two edits that start together, the first counts.
        edits[:0] = inner
    canonical, redacted = masked(sql, edits)
    has_quoted_text = '"' in sql.outline or any(edit.masked.canonical for edit in edits)
    canonical = squeezed(canonical, sql.platform) if has_quoted_text else " ".join(canonical.split())
    return Masked(canonical.rstrip("; "), redacted.strip())


def inner_sql(statement: Cursor) -> InnerSql | None:
    """The SQL in the literal that EXECUTE IMMEDIATE, DO or UNLOAD is given."""
    lead = _INNER_SQL.match(statement.sql.outline, statement.start, statement.end)
    literal = Cursor(statement.sql, lead.end() if lead else statement.end, statement.end)
    if literal.token != STRING:
        return None
    start, end = literal.start, literal.stop
    sql = Sql.of(literal.string(), statement.platform)
    is_whole = literal.token in ("", "using", "into", "language", ")")
    return InnerSql(start, end, sql, statement.token == "do") if is_whole and is_statement(sql) else None


def _inner_edits(statement: Cursor, depth: int, stored: bool) -> Iterator[Edit]:
    """Masks the SQL that a statement holds, as a body or in a literal."""
    if (routine := read_definition(statement)) and routine.body:
        body = _masked(routine.body, depth, procedural=True, stored=True)
        yield Edit(*routine.span, _quoted(body, statement.platform) if routine.is_quoted else body)
        # Only now does it show whether a parameter becomes a name, or lands in a literal of dynamic SQL.
        used = set(map(int, PLACEHOLDER.findall(body.canonical)))
        for position, default in enumerate((each.default for each in routine.parameters), 1):
            if default and default.token == NAMED and position not in used:
                yield Edit(default.start, default.end, Masked(STRING_MASK, "'?'"))
    elif inner := inner_sql(statement):
        sql = inner.sql
        canonical, redacted = _masked(sql, depth, procedural=inner.procedural, stored=stored)
        if UNKNOWN in sql.text and not inner.procedural:
            # The unknown part may open a quote, so what follows it may be a value.
            start = _masked(sql.part(0, sql.text.index(UNKNOWN)), depth, procedural=False)
            redacted = f"{start.redacted} ..."
            if stored and (sql.outline.endswith(CUT) or "'" in sql.outline.partition(UNKNOWN)[2]):
                canonical = f"{start.canonical} {UNKNOWN}"
        yield Edit(inner.start, inner.end, _quoted(Masked(canonical, redacted), statement.platform))


def _quoted(texts: Masked, platform: Platform) -> Masked:
    return Masked(*(string_literal(text, platform) for text in texts))
