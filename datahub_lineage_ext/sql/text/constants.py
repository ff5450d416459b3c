"""Works out the value of a string expression, as far as the text shows it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count, pairwise
from typing import NamedTuple

from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.sql.limits import MAX_BLOCK_NESTING, MAX_VARIABLE_CHARACTERS
from datahub_lineage_ext.sql.text.assignments import variable_name
from datahub_lineage_ext.sql.text.cursor import QUOTED, STRING, UNKNOWN, Cursor
from datahub_lineage_ext.sql.text.masking import NUMBER_MASK
from datahub_lineage_ext.sql.text.outline import CUT, string_literal
from datahub_lineage_ext.sql.text.routines import NAMED

_TEXT_TYPES = ("string", "text", "varchar", "regclass", "name")
_SPECIFIER = re.compile(r"%(?:(\d+)\$)?([-+#0 ']*\d*(?:\.\d+)?)([a-zA-Z%])")
_BEFORE_VALUE = re.compile(
    r"(?:[=<>]|\b(?:between|then|else|[ir]?like)\s|\b(?:values|in)\s*\((?:[^()]*,)?)\s*\Z", re.IGNORECASE
)
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+\.[\w.-]+")
# Masking deals with these itself: a literal or number, an unknown part, and SQL that reads or writes tables.
_STAYS_SQL = re.compile(
    rf"""\A\s*(?:['"]|[-+.\d]*\Z)|{UNKNOWN}|\b(?:select|insert|update|delete|merge|create|drop|call)\s""", re.IGNORECASE
)
# Applied only to arguments that are wholly known.
_FUNCTIONS: dict[str, Callable[..., str]] = {
    "upper": lambda text: text.upper(),
    "lower": lambda text: text.lower(),
    "trim": lambda text: text.strip(" "),
    "chr": lambda code: chr(int(code)),
    "to_varchar": lambda text: text,
    "coalesce": lambda first, *_: first,
}


def evaluate(expression: Cursor, variables: Mapping[str, str], depth: int = 0) -> str:
    """The expression's value, with `UNKNOWN` for each part that is computed."""
    if depth > MAX_BLOCK_NESTING:
        return UNKNOWN
    return _spliced(_piece(term, variables, depth) for term in expression.items("||"))


class _Piece(NamedTuple):
    text: str
    # It is not written out in the expression.
    is_variable: bool = False


def _piece(term: Cursor, variables: Mapping[str, str], depth: int) -> _Piece:
    is_variable = term.token != STRING
    return _Piece(_term(term, variables, depth), is_variable)


def _spliced(pieces: Iterable[_Piece]) -> str:
    """Joins them. A variable that lands unquoted where SQL has a value is masked, or it would pass for a name."""

    def texts() -> Iterator[str]:
        before = ""
        for (text, is_variable), following in pairwise(chain(pieces, [_Piece("")])):
            is_value = is_variable and _BEFORE_VALUE.search(before) and not following.text.startswith(".")
            is_email = is_variable and _EMAIL.fullmatch(text) and before.count("'") % 2 == 0
            yield NUMBER_MASK if is_email or (is_value and not _STAYS_SQL.search(text)) else text
            before = (before + text[-200:])[-200:]

    return _joined(texts())


def _joined(pieces: Iterator[str], separator: str = "") -> str:
    kept, size = [], 0
    for piece in pieces:
        size += len(piece) + len(separator)
        if size > MAX_VARIABLE_CHARACTERS:
            return UNKNOWN
        kept.append(piece)
    return separator.join(kept) if kept else UNKNOWN


def _term(cursor: Cursor, variables: Mapping[str, str], depth: int) -> str:
    if cursor.token == STRING:
        value = cursor.string() + UNKNOWN * cursor.accept(CUT)
    elif cursor.token == "(":
        value = evaluate(cursor.group(), variables, depth + 1)
    elif cursor.token.isdecimal():
        value = cursor.take()
    elif cursor.accept("select"):
        value = evaluate(cursor, variables, depth + 1)
    elif cursor.peek() == "(":
        value = _call(cursor.take(), cursor.group(), variables, depth + 1)
    else:
        value = _variable(cursor, variables)
    if cursor.accept("::"):
        return value if cursor.one_of(_TEXT_TYPES) and not cursor.token else UNKNOWN
    return UNKNOWN if cursor.token else value


def _variable(cursor: Cursor, variables: Mapping[str, str]) -> str:
    if cursor.token == "?":
        position = cursor.sql.outline.count("?", 0, cursor.stop)
        return variables.get(f"{cursor.take()}{position}", UNKNOWN)
    prefix = cursor.one_of(("$", ":")).strip(":")
    if cursor.token != QUOTED and not (cursor.token.isidentifier() or cursor.token.isdecimal()):
        return UNKNOWN
    name = prefix + variable_name(cursor)
    if cursor.accept("."):
        name += f".{variable_name(cursor)}"
    return variables.get(name + cursor.group().token if name == "tg_argv" else name, UNKNOWN)


def _call(function: str, inner: Cursor, variables: Mapping[str, str], depth: int) -> str:
    platform = inner.platform
    if function == "cast":
        value = evaluate(inner.until("as"), variables, depth)
        return value if inner.accept("as") and inner.token in _TEXT_TYPES else UNKNOWN
    if not inner.token:
        return UNKNOWN
    if function == "concat":
        return _spliced(_Piece(evaluate(each.copy(), variables, depth), each.token != STRING) for each in inner.items())
    first, *others = arguments = [evaluate(argument, variables, depth) for argument in inner.items()]
    if function == "concat_ws":
        return _joined(iter(others), first)
    if function in ("format", "format_string", "printf"):
        return _spliced(_formatted(first, others, platform))
    if function in ("quote_ident", "quote_literal", "quote_nullable"):
        return _converted(first, "I" if function == "quote_ident" else "L", platform)
    if function == "replace" and len(others) == 2 and others[0] and UNKNOWN not in others[0]:
        pieces = [piece for part in first.split(others[0]) for piece in (_Piece(others[1], True), _Piece(part))]
        return _spliced(pieces[1:])
    if function in (NAMED, "to_regclass"):
        return first
    if function == "system$reference" and others:
        return others[0]
    if function == "getvariable":
        return variables.get(f"${first.lower()}", UNKNOWN)
    try:
        return UNKNOWN if UNKNOWN in first else _FUNCTIONS[function](*arguments)
    except (KeyError, TypeError, ValueError, OverflowError):
        return UNKNOWN


def _formatted(template: str, arguments: list[str], platform: Platform) -> Iterator[_Piece]:
    done, following = 0, count(1)
    for specifier in _SPECIFIER.finditer(template):
        position, width, conversion = specifier.groups()
        yield _Piece(template[done : specifier.start()])
        done = specifier.end()
        if conversion == "%":
            yield _Piece("%")
            continue
        index = int(position[:9]) if position else next(following)
        following = count(index + 1)
        known = 0 < index <= len(arguments) and not width
        yield _Piece(_converted(arguments[index - 1] if known else UNKNOWN, conversion, platform), conversion != "I")
    yield _Piece(template[done:])


def _converted(value: str, conversion: str, platform: Platform) -> str:
    if conversion == "I":
        return value if re.fullmatch(r"[a-z_][a-z0-9_]*", value) else '"' + value.replace('"', '""') + '"'
    if conversion in "LT":
        return string_literal(value, platform, plain=True)
    return value
