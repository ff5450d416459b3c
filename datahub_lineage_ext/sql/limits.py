"""How large and how deep a statement may be. Past a limit it goes to manual review."""

import re
from itertools import accumulate

# Characters left once comments, values and rows of constants are gone. Snowflake accepts 1 MB in all.
MAX_CHARACTERS = 2_000_000
# Brackets and CASE expressions inside each other.
MAX_NESTING = 200
# Blocks, branches and loops inside each other.
MAX_BLOCK_NESTING = 50
# EXECUTE IMMEDIATE or DO inside each other.
MAX_DYNAMIC_NESTING = 4
# Nodes that the parser may build beyond two for each character. It backtracks, on some forms exponentially.
MAX_SPARE_NODES = 200_000
# A longer value of a variable counts as unknown.
MAX_VARIABLE_CHARACTERS = 1_000_000

_SIMPLE_CHARACTERS = 50_000
_SIMPLE_NESTING = 10
_NOT_BRACKETS = bytes(set(range(256)) - set(b"()[]{}"))
_ROUND = bytes.maketrans(b"[]{}", b"()()")
_NESTING = re.compile(r"[(\[{]|\bcase\b|([)\]}]|\bend\b)")


class TooLarge(Exception):
    """A statement is past a limit."""


def check_size(outline: str) -> None:
    if len(outline) > MAX_CHARACTERS:
        raise TooLarge
    if sum(map(outline.count, ("(", "[", "{", "case"))) > MAX_NESTING:
        depths = accumulate(-1 if closer else 1 for closer in _NESTING.findall(outline))
        if max(depths, default=0) > MAX_NESTING:
            raise TooLarge


def is_simple(text: str) -> bool:
    """Whether planning the text is surely quick, and safe to do in this process."""
    if len(text) > _SIMPLE_CHARACTERS:
        return False
    brackets = text.encode(errors="replace").translate(_ROUND, _NOT_BRACKETS)
    for _ in range(_SIMPLE_NESTING):
        brackets = brackets.replace(b"()", b"")
    return len(brackets) < 3
