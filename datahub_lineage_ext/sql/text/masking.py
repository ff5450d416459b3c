"""Masks comments and literals. It gives two texts: a canonical one to plan from, and a redacted one to show."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from datahub_lineage_ext.sql.text.cursor import UNKNOWN
from datahub_lineage_ext.sql.text.outline import COMMENT, CUT, Sql
from datahub_lineage_ext.warehouses import WAREHOUSES
from datahub_lineage_ext.warehouses.syntax import TokenSyntax

# Valid wherever a number or a hexadecimal string is, and too large for a position.
NUMBER_MASK = "9999"
_OTHER_NUMBER = "9998"
_IN_EVERY_MASK = "999"
STRING_MASK = f"'{NUMBER_MASK}'"


class Masked(NamedTuple):
    # Holds the literals that bear on lineage, and no others.
    canonical: str
    redacted: str


class Edit(NamedTuple):
    """An exception to plain masking."""

    start: int
    end: int
    masked: Masked


_NUMBER = r"(?:(?<=0)[xob][0-9a-f_]+|[\d_.]*(?:e[-+]?\d+)?)"
# Type sizes, `LIMIT 0` and `1 = 1` are structure rather than values.
_STRUCTURE = (
    r"(?<=\bvarchar\(\d)\d{0,8}\)|(?:(?<=\bnumber\(\d)|(?<=\bnumeric\(\d)|(?<=\bdecimal\(\d))\d?(?:,\s*\d\d?)?\)"
    r"|(?:(?<=limit\s0)|(?<=\stop\s0)|(?<=\sfirst\s0))(?![\w.])"
    r"|(?:(?<=[01])(?<![.]\d)\s*(?:=|<>|!=)|(?<=where\s[012])\s*[=<>])\s*[012](?![\w.])"
)
_CUT_NUMBER = rf"(?:[a-z][-+]?)?(?={UNKNOWN}|\Z)"
# A list that may hold a position. A window's `ORDER BY x)` does not.
_BY = re.compile(r"by(?<=\sby)\s(?=\s*\d|[^(),]{0,2000}[(,])")
_IN_BY_LIST = re.compile(
    r"(?:(?<=by\s)|,)\s*(\d{1,4})(?=\s*(?:[,);]|\Z)|\s+[a-z])|[()\[\]{};]"
    r"|\b(?:select|from|limit|offset|values|having|qualify|window|set|as|by)\b"
)
_OPERAND = re.compile(r"""(?:[)\]'"@]|(\w+))\Z""")
_BEFORE_VALUE = frozenset(
    {"select", "distinct", "all", "top", "case", "when", "then", "else", "and", "or", "not", "between", "like", "in"}
    | {"on", "where", "having", "by", "limit", "offset", "rows", "range", "groups", "first", "next", "from", "for"}
    | {"to", "return", "interval", "of", "default", "as", "values"}
)
_LONGEST_BY_LIST = 2000
_DEEPEST_BY_ITEM = 10


def _values(tokens: TokenSyntax) -> re.Pattern[str]:
    """Matches a string, comment, parameter or number. Its group matches a number that is to be kept."""
    number = f"(?!{tokens.digit_in_name}){_NUMBER}" if tokens.digit_in_name else _NUMBER
    suffix = rf"(?:(?:{tokens.number_suffix})?(?!\w)|{_CUT_NUMBER})" if tokens.number_suffix else ""
    return re.compile(rf"['\f?0-9](?<![\w$]\d)(?:(?<=')'*|(?<=\f)\f*|(?<=\?)|({_STRUCTURE})|{number}{suffix})")


_VALUES = {platform: _values(warehouse.tokens) for platform, warehouse in WAREHOUSES.items()}


def masked(sql: Sql, edits: Iterable[Edit] = (), *, keep_values: bool = False) -> Masked:
    """`keep_values` leaves every literal in the canonical text."""
    masker = _Masker(sql, keep_values)
    end = len(sql.outline[:-1].rstrip("'\"\f")) if sql.outline.endswith(CUT) else len(sql.text)
    done = 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        if done <= edit.start and edit.end <= end:
            masker.mask(done, edit.start)
            masker.canonical.append(edit.masked.canonical)
            masker.redacted.append(edit.masked.redacted)
            done = edit.end
    masker.mask(done, end)
    # A text that was cut inside quotes stays recognisably so.
    texts = "".join(masker.canonical), "".join(masker.redacted)
    return Masked(*(text.removesuffix(" ") + " '" for text in texts)) if end < len(sql.text) else Masked(*texts)


def keeps_no_value(canonical: str, redacted: str) -> bool:
    """Whether the canonical text has a mask for each `?`, so that masking the redacted one gives it again."""
    return canonical.count(_IN_EVERY_MASK) == redacted.count("?")


class _Masker:
    def __init__(self, sql: Sql, keep_values: bool) -> None:
        self.sql, self.keep_values = sql, keep_values
        self.positions = set(_positions(sql.outline))
        self.canonical: list[str] = []
        self.redacted: list[str] = []

    def mask(self, done: int, stop: int) -> None:
        text, outline, platform = self.sql
        canonical, redacted = self.canonical, self.redacted
        hidden = ""
        for value in _VALUES[platform].finditer(outline, done, stop):
            start, end = value.span()
            first, code = outline[start], text[done:start]
            if first == "'":
                hidden, shown = STRING_MASK, "'?'"
            elif first == COMMENT:
                hidden, shown = " ", " " * (end < len(text) and not outline[end].isspace())
            elif value.lastindex or start in self.positions or (first == "?" and self._is_operator(start)):
                continue
            else:
                # Two numbers must not become equal: `WHERE 10 = 20` deletes nothing.
                hidden, shown = _OTHER_NUMBER if hidden == NUMBER_MASK and code.strip() == "=" else NUMBER_MASK, "?"
            if self.keep_values and first != COMMENT:
                hidden = text[start:end]
            canonical += (code, hidden)
            redacted += (code, shown)
            done = end
        canonical.append(text[done:stop])
        redacted.append(text[done:stop])

    def _is_operator(self, position: int) -> bool:
        """Any other `?` is a parameter or a number that was redacted earlier."""
        if not self.sql.warehouse.tokens.question_mark_operator:
            return False
        operand = _OPERAND.search(self.sql.outline[max(position - 500, 0) : position].rstrip()[-20:])
        return bool(operand and operand[1] not in _BEFORE_VALUE)


def _positions(outline: str) -> Iterator[int]:
    """Where a number is a whole item after GROUP BY or ORDER BY."""
    for by in _BY.finditer(outline):
        depth = 0
        for found in _IN_BY_LIST.finditer(outline, by.end(), by.end() + _LONGEST_BY_LIST):
            token = found[0]
            if depth > _DEEPEST_BY_ITEM:
                break
            if token in "([{":
                depth += 1
            elif depth:
                depth -= token in ")]}"
            elif found.lastindex and found.end() < by.end() + _LONGEST_BY_LIST:
                yield found.start(1)
            else:
                break
