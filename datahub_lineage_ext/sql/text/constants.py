"""Works out the value of a string expression, as far as the text shows it."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import count

from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.sql.limits import MAX_BLOCK_NESTING, MAX_VARIABLE_CHARACTERS
from datahub_lineage_ext.sql.text.cursor import QUOTED, STRING, UNKNOWN, Cursor
from datahub_lineage_ext.sql.text.outline import CUT, string_literal
from datahub_lineage_ext.sql.text.script import variable_name

_TEXT_TYPES = ("string", "text", "varchar", "regclass", "name")
_SPECIFIER = re.compile(r"%(?:(\d+)\$)?([-+#0 ']*\d*(?:\.\d+)?)([a-zA-Z%])")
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
    return _joined(_term(term, variables, depth) for term in expression.items("||"))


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
    return variables.get(prefix + variable_name(cursor), UNKNOWN)


def _call(function: str, inner: Cursor, variables: Mapping[str, str], depth: int) -> str:
    platform = inner.platform
    if function == "cast":
        value = evaluate(inner.until("as"), variables, depth)
        return value if inner.accept("as") and inner.token in _TEXT_TYPES else UNKNOWN
    if not inner.token:
        return UNKNOWN
    first, *others = arguments = [evaluate(argument, variables, depth) for argument in inner.items()]
    if function == "concat":
        return _joined(iter(arguments))
    if function == "concat_ws":
        return _joined(iter(others), first)
    if function in ("format", "format_string", "printf"):
        return _joined(_formatted(first, others, platform))
    if function in ("quote_ident", "quote_literal", "quote_nullable"):
        return _converted(first, "I" if function == "quote_ident" else "L", platform)
    if function == "replace" and len(others) == 2 and others[0] and UNKNOWN not in others[0]:
        return _joined(iter(first.split(others[0])), others[1])
    if function == "getvariable":
        return variables.get(f"${first.lower()}", UNKNOWN)
    try:
        return UNKNOWN if UNKNOWN in first else _FUNCTIONS[function](*arguments)
    except (KeyError, TypeError, ValueError, OverflowError):
        return UNKNOWN


def _formatted(template: str, arguments: list[str], platform: Platform) -> Iterator[str]:
    done, following = 0, count(1)
    for specifier in _SPECIFIER.finditer(template):
        position, width, conversion = specifier.groups()
        yield template[done : specifier.start()]
        done = specifier.end()
        if conversion == "%":
            yield "%"
            continue
        index = int(position[:9]) if position else next(following)
        following = count(index + 1)
        known = 0 < index <= len(arguments) and not width
        yield _converted(arguments[index - 1] if known else UNKNOWN, conversion, platform)
    yield template[done:]


def _converted(value: str, conversion: str, platform: Platform) -> str:
    if conversion == "I":
        return value if re.fullmatch(r"[a-z_][a-z0-9_]*", value) else '"' + value.replace('"', '""') + '"'
    if conversion in "LT":
        return string_literal(value, platform, plain=True)
    return value
