"""A schema dump, as `pg_dump -s`, `pg_dumpall -s` or a warehouse's GET_DDL gives it."""

import re
from collections.abc import Iterable, Iterator

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.entries import StoredDefinition
from datahub_lineage_ext.logs.files.content import FileText, UnreadableFile
from datahub_lineage_ext.logs.files.locate import LogFile, locate

_MOST_CHARACTERS = 200_000_000
# psql's own commands, which end with their line.
_COMMAND = re.compile(r"\\(connect|restrict|unrestrict|encoding)\b(.*)")
_DATABASE = re.compile(r"""dbname='([^']+)'|^\s*"([^"]+)"\s*$|^\s*(\S+)\s*$""")


def read_dumps(patterns: Iterable[str], encoding: str | None) -> list[StoredDefinition]:
    try:
        return [part for file in locate(patterns) for part in _parts(_lines(file, encoding))]
    except (LineageError, UnreadableFile, OSError) as error:
        raise LineageError(f"`log.schema_dump` cannot be read: {str(error).rstrip('.')}.") from None


def _lines(file: LogFile, encoding: str | None) -> Iterator[str]:
    with file.open() as raw:
        text, size = FileText(raw, encoding, lambda: None), 0
        if not (text.head.strip() or text.damage):
            raise UnreadableFile(f"{file.name} is empty, as a failed dump leaves it")
        if text.head.startswith("PGDMP"):
            raise UnreadableFile(f"{file.name} is in pg_dump's custom format; turn it into SQL with `pg_restore -s -f`")
        for line in text.lines():
            if (size := size + len(line)) > _MOST_CHARACTERS:
                raise UnreadableFile(f"{file.name} has over {_MOST_CHARACTERS:,} characters; dump the schema alone")
            yield line
        if text.damage:
            raise UnreadableFile(f"{file.name}: {text.damage}")


def _parts(lines: Iterable[str]) -> Iterator[StoredDefinition]:
    """One for each database."""
    database, kept = None, list[str]()
    for line in lines:
        if not (command := _COMMAND.match(line)):
            kept.append(line)
        elif command[1] == "connect" and (name := _DATABASE.search(command[2])):
            yield StoredDefinition("".join(kept), database)
            database, kept = name[name.lastindex or 0], []
    yield StoredDefinition("".join(kept), database)
