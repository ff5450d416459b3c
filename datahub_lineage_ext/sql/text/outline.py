"""Finds a text's strings, quoted names and comments.

The outline of a text has the same length, so positions carry over. It is in lower case, and every character of a
string is `'`, of a quoted name `"`, and of a comment a form feed, which counts as white space. A pattern run on
an outline therefore needs no dialect and cannot be fooled by what a literal holds.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.warehouses import WAREHOUSES
from datahub_lineage_ext.warehouses.base import Warehouse
from datahub_lineage_ext.warehouses.syntax import TokenSyntax

COMMENT = "\f"
# The last character of an outline whose text ends inside a string, quoted name or comment.
CUT = "\0"
# Deeper comments are taken to run to the end of the text.
_COMMENT_NESTING = 12


class Sql(NamedTuple):
    text: str
    outline: str
    platform: Platform

    @classmethod
    @lru_cache(maxsize=1)
    def of(cls, text: str, platform: Platform) -> "Sql":
        """Cached, since one text is often asked about several times in a row."""
        pattern, blank = _LEXERS[platform]
        # The dotted capital I is the one letter whose lower case is longer.
        outline = pattern.sub(blank, text + "\n").replace("\u0130", "i").replace("\ufeff", COMMENT).lower()
        return cls(text, outline[:-1] if outline[-1] == "\n" else outline[:-2] + CUT, platform)

    @property
    def warehouse(self) -> Warehouse:
        return WAREHOUSES[self.platform]

    def part(self, start: int, end: int | None = None) -> "Sql":
        return Sql(self.text[start:end], self.outline[start:end], self.platform)


def _quoted(mark: str, *, backslash: bool, doubled: bool = True) -> str:
    plain = rf"[^{mark}\\]*" if backslash else f"[^{mark}]*"
    escapes = [r"\\."] * backslash + [mark * 2] * doubled
    return f"(?<={mark}){plain}(?:(?:{'|'.join(escapes)}){plain})*{mark}?" if escapes else f"(?<={mark}){plain}{mark}?"


def _triple(mark: str) -> str:
    return rf"(?<={mark}){mark * 2}[^{mark}\\]*(?:(?:\\.|{mark}(?!{mark * 2}))[^{mark}\\]*)*(?:{mark * 3})?"


def _nested_comment() -> str:
    rest = ".*"
    for _ in range(_COMMENT_NESTING):
        rest = rf"[^*/]*(?:(?:\*(?!/)|/(?!\*)|/\*{rest})[^*/]*)*(?:\*/)?"
    return rf"(?<=/)\*{rest}"


# Each pattern continues from a token's first character. None can fail once it has begun, so none backtracks.
_BLOCK = r"(?<=/)\*.*?(?:\*/|\Z)"
_DOLLARS = r"(?<=\$)(?<![\w$]\$)\$.*?(?:\$\$|\Z)"
_TAGGED = r"(?<=\$)(?<![\w$]\$)((?:[^\W\d]\w*)?\$).*?(?:\$\1|\Z)"
STAGE_PATH = r"""(?<=@)(?:[\w.$%~]|"[^"]*")+/[^\s,;)']*"""


def _patterns(tokens: TokenSyntax) -> list[str]:
    """In the order in which they are tried."""
    marks = "'\"" if tokens.name_quote == "`" else "'"
    patterns = [_triple(mark) for mark in marks if "'''" in tokens.strings]
    if "r'" in tokens.strings:
        patterns += (r"(?<=[rR].)(?<!\w..)" + _quoted(mark, backslash=False, doubled=False) for mark in marks)
    if not tokens.backslash_escapes:
        # An E'' string that continues on the next line keeps its escapes.
        escaped = _quoted("'", backslash=True)
        patterns.append(rf"(?<=[eE].)(?<!\w..){escaped}(?:[ \t]*[\r\n]\s*'{escaped})*")
    patterns += (_quoted(mark, backslash=tokens.backslash_escapes, doubled=tokens.doubled_quotes) for mark in marks)
    patterns.append(_quoted(tokens.name_quote, backslash=not tokens.doubled_quotes, doubled=tokens.doubled_quotes))
    patterns += (rf"(?<={lead[0]}){lead[1:]}[^\r\n]*" for lead in tokens.line_comments)
    patterns.append(_nested_comment() if tokens.nested_comments else _BLOCK)
    optional = {_DOLLARS: "$$" in tokens.strings, _TAGGED: "$tag$" in tokens.strings, STAGE_PATH: tokens.has_stages}
    return patterns + [pattern for pattern, applies in optional.items() if applies]


def _lexer(tokens: TokenSyntax) -> tuple[re.Pattern[str], Callable[[re.Match[str]], str]]:
    fill = dict.fromkeys("'\"$", "'") | dict.fromkeys("-/#", COMMENT) | {tokens.name_quote: '"'}

    def blank(match: re.Match[str]) -> str:
        token = match[0]
        return _blank_stage(token) if token[0] == "@" else fill[token[0]] * len(token)

    # One leading character class lets the engine skip ordinary text quickly.
    return re.compile(f"[-/#'\"`$@](?:{'|'.join(_patterns(tokens))})", re.DOTALL), blank


def _blank_stage(reference: str) -> str:
    """The path after a stage's name may hold `/*` or a value, so it is blanked out like a comment."""
    name = re.sub(r'"[^"]*"', lambda quoted: '"' * len(quoted[0]), reference).partition("/")[0]
    return name.ljust(len(reference), COMMENT)


_LEXERS = {platform: _lexer(warehouse.tokens) for platform, warehouse in WAREHOUSES.items()}


def squeezed(text: str, platform: Platform) -> str:
    """A text without comments, with one space for each run of white space outside quotes."""
    pieces: list[str] = []
    done = 0
    for token in _LEXERS[platform][0].finditer(text):
        if len(token[0].split()) > 1:
            pieces += (re.sub(r"\s+", " ", text[done : token.start()]), token[0])
            done = token.end()
    if not pieces:
        return " ".join(text.split())
    return ("".join(pieces) + re.sub(r"\s+", " ", text[done:])).strip()


_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-3][0-7]{2})|(.))|''", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": " ", "f": " "}


def _unescape(match: re.Match[str]) -> str:
    wide, byte, octal, other = match.groups()
    if octal or wide or byte:
        return chr(int(octal, 8) if octal else int(wide or byte, 16))
    return _CONTROLS.get(other, other) if other else "'"


def string_value(literal: str, platform: Platform) -> str:
    """What a string literal holds. It may have a prefix such as `r` or `E`."""
    tokens = WAREHOUSES[platform].tokens
    quoted = literal.lstrip("rRbBeEnNxXuU&")
    prefix = literal[: len(literal) - len(quoted)].lower()
    if quoted[0] == "$":
        width = quoted.find("$", 1) + 1
    else:
        width = 3 if "'''" in tokens.strings and quoted[:3] == quoted[0] * 3 else 1
    inner = quoted[width:-width]
    if quoted[0] == "$" or "r" in prefix:
        return inner
    if not tokens.backslash_escapes and prefix != "e":
        return inner.replace("''", "'")
    keeps_pairs = quoted[0] == '"' or width == 3
    return _ESCAPE.sub(lambda match: match[0] if keeps_pairs and match[0] == "''" else _unescape(match), inner)


def string_literal(value: str, platform: Platform, *, plain: bool = False) -> str:
    """A literal that holds `value`: in single quotes if `plain`, else in the dialect's most readable quoting."""
    tokens = WAREHOUSES[platform].tokens
    has_double_quoted_strings = tokens.name_quote != '"'
    if not plain and re.search(r"['\\\n\r]", value):
        if has_double_quoted_strings:
            mark = '"""' if "'''" in tokens.strings else '"'
            return mark + value.replace("\\", "\\\\").replace('"', '\\"') + mark
        if "$$" not in value + "$" and ("$$" in tokens.strings or "$tag$" in tokens.strings):
            return f"$${value}$$"
    escaped = value.replace("\\", "\\\\") if tokens.backslash_escapes else value
    return "'" + escaped.replace("'", "\\'" if has_double_quoted_strings else "''") + "'"
