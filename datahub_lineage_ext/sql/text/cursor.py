"""Walks a statement's tokens on demand, so that the query after a DDL header is never tokenized twice."""

import re
from collections.abc import Container, Iterator

from datahub_lineage_ext.locations import location_of, trimmed
from datahub_lineage_ext.names import Platform, fold
from datahub_lineage_ext.sql.text.outline import Sql, string_value
from datahub_lineage_ext.warehouses import WAREHOUSES

STRING = "'"
QUOTED = '"'
# Stands for the part of a computed string that the log does not show.
UNKNOWN = "__unknown__"

_TOKEN = re.compile(r"""\s*(?:((?:[rbenx]{1,2}|u&)?'+)|("+)|(#?\w[\w$]*|\|\||:=|::|=>|<<|>>|\S)|\Z)""")
_BRACKET = re.compile(r"[(\[{]|([)\]}])")
# A BigQuery project may lie within a domain: example.com:project.
_PATH_PART = re.compile(r"^[\w.-]+\.\w+:[^.]+|[^.]+")
_DASHED = re.compile(r"\w+(?:-\w+)*")


class Unreadable(Exception):
    """The statement does not go on as its grammar says."""


class ComputedName(Unreadable):
    """A name is only known when the statement runs."""


class Cursor:
    """`token` is a word in lower case, a symbol, `STRING`, `QUOTED`, or empty at the end."""

    def __init__(self, sql: Sql, start: int = 0, end: int | None = None) -> None:
        self.sql = sql
        self.platform = sql.platform
        self.warehouse = WAREHOUSES[sql.platform]
        self.end = len(sql.text) if end is None else end
        self.jump(start)

    def jump(self, position: int) -> None:
        match = _TOKEN.match(self.sql.outline, position, self.end)
        group = match and match.lastindex
        if match and group:
            self.start, self.stop = match.span(group)
            self.token = STRING if group == 1 else QUOTED if group == 2 else match[3]
        else:
            self.token, self.start, self.stop = "", self.end, self.end

    def copy(self) -> "Cursor":
        return Cursor(self.sql, self.start, self.end)

    def take(self) -> str:
        token = self.token
        self.jump(self.stop)
        return token

    def peek(self) -> str:
        return Cursor(self.sql, self.stop, self.end).token

    def accept(self, *tokens: str) -> bool:
        """Consumes all of the tokens, or none."""
        if self.token != tokens[0]:
            return False
        start = self.start
        if all(self.take() == token for token in tokens):
            return True
        self.jump(start)
        return False

    def expect(self, *tokens: str) -> None:
        if not self.accept(*tokens):
            raise Unreadable

    def one_of(self, tokens: Container[str]) -> str:
        return self.take() if self.token and self.token in tokens else ""

    def skip(self) -> None:
        """Moves past one token, or past a whole bracket or CASE expression."""
        open_cases = 0
        while self.token:
            open_cases += (self.token == "case") - (self.token == "end")
            if self.token in ("(", "[", "{"):
                self.jump(self._closing() + 1)
            elif self.take() == "." and self.token in ("case", "end"):
                self.take()
            if open_cases <= 0 or self.token == ";":
                return

    def seek(self, *tokens: str) -> str:
        """Moves to the first of the tokens outside brackets, and gives it."""
        while self.token and self.token not in tokens:
            self.skip()
        return self.token

    def until(self, *tokens: str) -> "Cursor":
        start = self.start
        self.seek(*tokens)
        return Cursor(self.sql, start, self.start)

    def group(self) -> "Cursor":
        """What the bracket at the cursor holds."""
        inner = Cursor(self.sql, self.stop, self._closing())
        self.jump(inner.end + 1)
        return inner

    def items(self, separator: str = ",") -> Iterator["Cursor"]:
        while self.token:
            yield self.until(separator)
            self.take()

    def rest(self) -> Sql:
        return self.sql.part(self.start, self.end)

    def string(self) -> str:
        """The value of a string, or of several that follow each other."""
        if self.token != STRING:
            raise Unreadable
        pieces = []
        while self.token == STRING:
            pieces.append(string_value(self.sql.text[self.start : self.stop], self.platform))
            self.take()
        return "".join(pieces)

    def identifier(self) -> str:
        written = self.sql.text[self.start : self.stop]
        if UNKNOWN in written.lower() or self.token == "$":
            raise ComputedName
        if self.token == QUOTED:
            self.take()
            name = written[1:-1].replace(written[0] * 2, written[0])
            if "/" in name and (scheme := self.warehouse.naming.path_scheme):
                return trimmed(location_of(name, scheme) or name)
            return fold(name, self.platform, quoted=True)
        if not (self.token[:1].isalnum() or self.token[:1] in ("_", "#")):
            raise Unreadable
        self.take()
        return fold(written, self.platform)

    def name(self) -> tuple[str, ...]:
        """The folded parts of a dotted name, or of the name that IDENTIFIER('...') holds."""
        if self.token == "identifier" and self.peek() == "(":
            self.take()
            return self.group().name_in_string()
        parts = self._name_part()
        while self.accept("."):
            parts += [""] if self.token == "." else self._name_part()
        if self.token == "$" and not self.sql.outline[self.start - 1].isspace():
            raise ComputedName
        return tuple(parts)

    def name_in_string(self) -> tuple[str, ...]:
        if self.token != STRING:
            raise ComputedName
        inner = cursor_on(self.string(), self.platform)
        parts = inner.name()
        if self.token or inner.token:
            raise ComputedName
        return parts

    def _name_part(self) -> list[str]:
        if not self.warehouse.naming.quoted_paths:
            return [self.identifier()]
        dashed = _DASHED.match(self.sql.outline, self.start, self.end)
        self.stop = dashed.end() if dashed else self.stop
        return _PATH_PART.findall(self.identifier()) or [""]

    def _closing(self) -> int:
        depth = 0
        for bracket in _BRACKET.finditer(self.sql.outline, self.start, self.end):
            depth += -1 if bracket.lastindex else 1
            if not depth:
                return bracket.start()
        return self.end


def cursor_on(text: str, platform: Platform) -> Cursor:
    return Cursor(Sql.of(text, platform))
