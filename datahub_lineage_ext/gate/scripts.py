"""Finds and reads migration scripts, and keeps of each what a deployment runs."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.sql.fingerprint import inner_sql
from datahub_lineage_ext.sql.limits import MAX_DYNAMIC_NESTING
from datahub_lineage_ext.sql.text import script
from datahub_lineage_ext.sql.text.cursor import Cursor
from datahub_lineage_ext.sql.text.outline import Sql

MAX_SCRIPT_BYTES = 5_000_000

# Played after its migration, a rollback would hide the change.
_ROLLBACK_FILE = re.compile(r"(?:(?:.*\.)?(?:down|undo|rollback)|(?-i:U)\d[\d._]*__.*)\.sql", re.IGNORECASE)
_SECTION = re.compile(r"(?im)^[ \t]*--[ \t]*(?:\+goose |\+migrate |migrate:|!|//@)(up|down|undo)s?\b.*$")
_CREATE_OR_ALTER = re.compile(r"\bcreate\s+or\s+(alter)\b")
# Statements that have no lineage, and yet may remove a table or a column.
_OPAQUE = {
    re.compile(r"call\s+(?!system\$)|with\s+\S+\s+as\s+procedure\b"): "a procedure's statements cannot be seen",
    re.compile(r"drop\s+owned\b"): "what DROP OWNED removes cannot be told",
    re.compile(r"(?s)drop\s+(?:type|domain|extension|function|server)\b.*\bcascade\b"): (
        "the columns and views that CASCADE removes cannot be told"
    ),
    re.compile(r"(?s)alter\s+table\b.*\breplace\s+columns\b"): "the effect of REPLACE COLUMNS cannot be told",
}


def script_files(paths: Iterable[str | Path]) -> Iterator[Path]:
    """Files in the order given; a folder's .sql files by name, with V2 before V10."""

    def order(file: Path) -> list[str]:
        return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(file))]

    for path in map(Path, paths):
        if not path.is_dir():
            yield path
        elif files := [file for file in path.rglob("*") if file.suffix.lower() == ".sql" and file.is_file()]:
            yield from sorted(files, key=order)
        else:
            raise LineageError(f"The folder {path} holds no .sql file.")


def read_script(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SCRIPT_BYTES + 1)
    except OSError as error:
        raise LineageError(f"The script {path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_SCRIPT_BYTES:
        raise LineageError(f"The script {path} is larger than {MAX_SCRIPT_BYTES:,} bytes.")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def forward_part(name: str, text: str) -> str:
    """Without the rollback, where a migration tool keeps that in a file or a section of its own."""
    if _ROLLBACK_FILE.fullmatch(name):
        return ""
    head, *sections = _SECTION.split(text)
    directions, bodies = sections[::2], sections[1::2]
    return head + "".join(body for direction, body in zip(directions, bodies, strict=True) if direction.lower() == "up")


def as_replacements(text: str, platform: Platform) -> str:
    """CREATE OR ALTER drops the columns that it leaves out, as CREATE OR REPLACE does."""
    for match in reversed(list(_CREATE_OR_ALTER.finditer(Sql.of(text, platform).outline))):
        text = f"{text[: match.start(1)]}replace{text[match.end(1) :]}"
    return text


def opaque_statements(text: str, platform: Platform) -> list[str]:
    """Why some statements of the script cannot be checked, though they parse."""
    outlines = list(_outlines(Sql.of(text, platform), procedural=False, depth=0))
    return [cause for pattern, cause in _OPAQUE.items() if any(map(pattern.match, outlines))]


def _outlines(sql: Sql, *, procedural: bool, depth: int) -> Iterator[str]:
    for node in script.flattened(script.read_script(sql, procedural=procedural)):
        if isinstance(node, script.StatementSpan):
            if depth < MAX_DYNAMIC_NESTING and (inner := inner_sql(Cursor(sql, *node))):
                yield from _outlines(inner.sql, procedural=inner.procedural, depth=depth + 1)
            else:
                yield sql.outline[node.start : node.end].strip()
