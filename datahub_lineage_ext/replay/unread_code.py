"""Code that we could not read may have written tables that its statement does not name.

Those are taken to be the tables that its user was seen to write, and those that its arguments, name or body mention.
Only the time is kept, under a key for each of these. A table is checked against them when it is read.
"""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import combinations

from datahub_lineage_ext.caveats import UNREAD_CODE, Caveat
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.metastore import Metastore
from datahub_lineage_ext.replay.scope import Scope
from datahub_lineage_ext.replay.state import NameState, UnreadCode
from datahub_lineage_ext.sql.arguments import may_define
from datahub_lineage_ext.times import DAY, WEEK

_CALL = re.compile(r"[\s{]*(?:call|select)\s[^(]{1,300}\(", re.IGNORECASE)
# The last part of what may be a table's name, alone in a string or in TABLE(...).
_NAME = re.compile(r"""(?:'|\btable\s*\()(?:["`]?[\w$-]+["`]?\.){0,2}["`]?([^\W\d][\w$]*)["`]?[')]""", re.IGNORECASE)
_WRITTEN = re.compile(
    r"""\b(?:(?:into|update|overwrite|table)\s+(?:table\s+|if\s+not\s+exists\s+)?|save_?as_?table\s*\(\s*'?)
    (?:["`]?[\w$-]+["`]?\.){0,2}["`]?([^\W\d][\w$]*)""",
    re.IGNORECASE | re.VERBOSE,
)
_MOST_ARGUMENTS = 20
_MOST_WORDS = 8


def argument_digests(text: str) -> tuple[int, ...]:
    """For a routine's definition, those of the tables that its body seems to write, in whatever language."""
    if may_define(text):
        return tuple(dict.fromkeys(map(name_digest, _WRITTEN.findall(text))))[:_MOST_ARGUMENTS]
    call = _CALL.match(text)
    return tuple(map(name_digest, _NAME.findall(text, call.end())[:_MOST_ARGUMENTS])) if call else ()


@lru_cache(maxsize=50_000)
def name_digest(table: str) -> int:
    """An argument may be a private value, so this is too short to find it again by."""
    return zlib.crc32(table.lower().encode(errors="replace")) % 2**18


def _names_within(routine: str) -> Iterator[str]:
    """`sp_load_fct_orders` may write `fct_orders` or `orders`."""
    words = routine.lower().split("_")[-_MOST_WORDS:] if routine else []
    return ("_".join(words[start:end]) for start, end in combinations(range(len(words) + 1), 2))


def note_unread_code(scope: Scope, detail: str, routine: str = "", mentions: Iterable[int] = ()) -> None:
    """`mentions` are the digests of the names in its body."""
    statement = scope.statement
    _note(scope, detail, [f"user:{statement.user}", *(f"name:{each}" for each in (*statement.arguments, *mentions))])
    note_unread_writes(scope, detail, _names_within(routine))


def note_unread_writes(scope: Scope, detail: str, tables: Iterable[str]) -> None:
    """By their bare names."""
    _note(scope, detail, (f"table:{table.lower()}" for table in tables))


def _note(scope: Scope, detail: str, keys: Iterable[str]) -> None:
    statement = scope.statement
    for key in keys:
        earlier = scope.metastore.unread_code(key)
        since = earlier.recurs_since if earlier and statement.time - earlier.time <= WEEK + DAY else None
        scope.metastore.changes.unread_code[key] = UnreadCode(key, statement.time, detail, since or statement.time)


def note_unknown_tables(scope: Scope, source: tuple[str, ...], destination: tuple[str, ...]) -> None:
    """They came with a schema or database, and may have the name of any table that has left the destination."""
    key, detail = f"into:{'.'.join(destination)}", f"whatever built {'.'.join(source)}"
    scope.metastore.changes.unread_code[key] = UnreadCode(key, scope.statement.time, detail)


def last_unread_code(state: NameState, by_key: Callable[[str], UnreadCode | None]) -> UnreadCode | None:
    """The last that may have changed the table of this name."""
    found = list(filter(None, map(by_key, _keys_of(state.name, state.writers, state.table is None))))
    return max(found, key=lambda code: code.time) if found else None


@lru_cache(maxsize=4096)
def _keys_of(name: TableName, writers: tuple[str, ...], is_gone: bool) -> tuple[str, ...]:
    database, schema, table = name
    keys = (f"name:{name_digest(table)}", f"table:{table.lower()}", *(f"user:{user}" for user in writers))
    return (*keys, f"into:{database}", f"into:{database}.{schema}") if is_gone else keys


def unread_since_built(metastore: Metastore, state: NameState | None) -> Caveat | None:
    if state and state.table and (code := last_unread_code(state, metastore.unread_code)):
        return UNREAD_CODE.about(code.detail) if code.time >= (state.table.known_since or 0) else None
    return None
