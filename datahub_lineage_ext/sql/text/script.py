"""Splits a script into statements, assignments and the branches that they lie in."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from datahub_lineage_ext.sql.limits import MAX_BLOCK_NESTING
from datahub_lineage_ext.sql.text import assignments, operations
from datahub_lineage_ext.sql.text.assignments import RUNS, SETTERS, Assignment, Leaf, StatementSpan
from datahub_lineage_ext.sql.text.cursor import Cursor
from datahub_lineage_ext.sql.text.operations import ALL_EVENTS, Truth
from datahub_lineage_ext.sql.text.outline import Sql


class Branch(NamedTuple):
    """Statements that run at most once, or any number of times if `loop`."""

    nodes: list["Node"]
    loop: bool = False
    # In a trigger's function: the events for which they may run.
    events: frozenset[str] = ALL_EVENTS
    # For a loop with a variable: its name, what it runs over, and where the loop's statements are.
    over: tuple[str, StatementSpan, StatementSpan] | None = None
    # It runs when one of the statements beside it fails.
    is_handler: bool = False


Node = Leaf | Branch

_PLAIN_HEAD = re.compile(r"[\s(]*(?:create|insert|merge|update|delete|select|with|drop (?!temp)|alter|copy)")
_PLAIN_WRITE = re.compile(r"((?:insert|merge)\s+into\s[^;]*);?")
_STATEMENT = re.compile(
    r"""[\s(]*(?:
        (?:select|with|insert|merge|create|alter|drop|copy|unload|export|load|cache|grant|revoke|comment|replace)
            (?=[\s(*"])(?=[^;]*?\b(?:
                from|into|overwrite|as|to|on|table|view|schema|database|stream|stage|session|function|procedure|index
                |sequence|warehouse|task|user|role|pipe)\b|\s*[\d'?])
        |update\s[^;]*?\bset\b|delete\s+(?:from\s|\S+\s+where\b)|(?:begin|declare|if|for|while|<<)[^;]*;
        |(?:undrop|truncate|refresh|use|call|execute|set|unset|show|describe|desc|explain|analyze|vacuum|optimize)\s
        |(?:list|ls|remove|rm)\s+@|let\s+\w+[^;]*:=|(?:reindex|refresh|lock|msck|fsck|repair)\s+(?:table|index|repair)\s
        |(?:begin|commit|rollback)\b
    )""",
    re.VERBOSE,
)
_ROUTINE = re.compile(
    r"create\s+(?:\w+\s+){0,5}?(?:procedure|function|task|alert|rule)\s|alter\s+task\s|with\s+\S+\s+as\s+procedure\b"
)
_NOT_ROUTINE = re.compile(r"create\s+(?:\w+\s+){0,5}?(?:view|table(?!\s+function))\s")
_TRANSACTION_WORDS = ("", ";", "transaction", "tran", "work", "name", "isolation", "read")
_CLOSERS = ("end", "else", "elseif", "elsif", "when", "exception", "until")
_LOOPS = ("for", "foreach", "while", "loop", "repeat")
_FILLERS = ("select", "with", "fetch", "execute", "insert", "update", "delete", "call")
_ASSIGNMENT = re.compile(r'[\w$"]+(?:\.[\w$"]+)?\s*(:)?=')
_ELEMENT_ASSIGNMENT = re.compile(r'[\w$"]+(?:\.[\w$"]+)?\s*(?:\[[^;=]*\]|(?:\.[\w$"]+)+)\s*:?=')
_RETURN = re.compile(r"return\b(?!\s+(?:next|query)\b)")


def read_script(sql: Sql, *, procedural: bool = False) -> list[Node]:
    """`procedural` says that the text is the body of a DO."""
    whole = sql.outline.rstrip("; \t\r\n\f")
    if not procedural and ";" not in whole and "->>" not in whole and _PLAIN_HEAD.match(whole):
        return [StatementSpan(0, len(whole))]
    return _ScriptReader(sql, procedural).sequence()


def is_statement(sql: Sql) -> bool:
    """Whether a string's value starts as SQL does, and so is not some other text."""
    return bool(_STATEMENT.match(sql.outline))


def flattened(nodes: list[Node]) -> Iterator[Leaf]:
    for node in nodes:
        if isinstance(node, Branch):
            yield from flattened(node.nodes)
        else:
            yield node


class _ScriptReader:
    def __init__(self, sql: Sql, procedural: bool) -> None:
        self.cursor = Cursor(sql)
        self.syntax = sql.warehouse.scripts
        self.pl_pgsql = procedural and not self.syntax.top_level_blocks
        self.has_blocks = procedural or self.syntax.top_level_blocks
        self.depth = 0
        self.returns = 0
        # The events for which what was read last has surely returned.
        self.ended: frozenset[str] = frozenset()

    def sequence(self) -> list[Node]:
        """What follows a RETURN does not run, and what follows one in a branch may not."""
        whole: list[Node] = []
        nodes, is_sure, ended = whole, True, frozenset[str]()
        while self.cursor.token and not (self.depth and self.cursor.token in _CLOSERS):
            plain = not self.depth and _PLAIN_WRITE.match(self.cursor.sql.outline, self.cursor.start)
            if plain and "->>" not in plain[0]:
                nodes.append(StatementSpan(*plain.span(1)))
                self.cursor.jump(plain.end())
            elif not self.cursor.accept(";"):
                returns, ends = self.returns, self.depth and _RETURN.match(self.cursor.sql.outline, self.cursor.start)
                is_choice = self.cursor.token in ("if", "case")
                nodes += self._next()
                self.returns += bool(ends)
                before, ended = ended, ALL_EVENTS if ends else ended | self.ended if is_choice else ended
                if ends:
                    nodes, is_sure = [], False
                elif (is_sure and self.returns > returns) or ended != before:
                    nodes.append(rest := Branch([], events=ALL_EVENTS - ended))
                    nodes, is_sure = rest.nodes, False
        self.ended = ended
        return whole

    def _nested(self) -> list[Node]:
        if self.depth >= MAX_BLOCK_NESTING:
            rest = StatementSpan(self.cursor.start, self.cursor.end)
            self.cursor.jump(rest.end)
            return [rest]
        self.depth += 1
        nodes = self.sequence()
        self.depth -= 1
        return nodes

    def _next(self) -> list[Node]:
        cursor = self.cursor
        if self.has_blocks:
            self._skip_label()
            while cursor.token.startswith("#") and self.pl_pgsql:  # an option, as `#variable_conflict use_column`
                cursor.take(), cursor.take()
            if cursor.token == "begin" and cursor.peek() not in _TRANSACTION_WORDS:
                return self._block()
            if cursor.token in ("if", "case"):
                return [*self._choice()]
            if cursor.token in _LOOPS:
                return self._loop()
            if cursor.accept("declare"):
                return self._declare()
        outline = cursor.sql.outline
        if _ROUTINE.match(outline, cursor.start) and not _NOT_ROUTINE.match(outline, cursor.start):
            return self._routine()
        return self._simple(self._to_semicolon())

    def _to_semicolon(self) -> Cursor:
        cursor = self.cursor
        end = cursor.sql.outline.find(";", cursor.start)
        piece = Cursor(cursor.sql, cursor.start, cursor.end if end < 0 else end)
        cursor.jump(piece.end)
        return piece

    def _skip_label(self) -> None:
        cursor, ahead = self.cursor, self.cursor.copy()
        closer = ">>" if ahead.accept("<<") else ":"
        ahead.take()
        if ahead.accept(closer) and ahead.token in ("begin", "declare", *_LOOPS):
            cursor.jump(ahead.start)

    def _block(self) -> list[Node]:
        self.cursor.take()
        self.cursor.accept("not", "atomic") or self.cursor.accept("atomic")
        nodes = self._nested()
        self.cursor.accept("exception")
        # A handler seldom runs, so its RETURN casts no doubt on what follows.
        returns = self.returns
        nodes += (arm._replace(is_handler=True) for arm in self._arms())
        self.returns = returns
        return nodes

    def _choice(self) -> Sequence[Node]:
        if self.cursor.take() == "if":
            return self._arms("if")
        subject = self.cursor.until("when").rest().outline.strip("() \t\r\n\f")
        return self._arms(truth_of=operations.one_of if subject == "tg_op" else operations.truth_of)

    def _arms(self, word: str = "", truth_of: Callable[[Cursor], Truth] = operations.truth_of) -> list[Branch]:
        """The arms of an IF, a CASE or an exception handler, and the END. `word` began the first, if it is read."""
        cursor, arms = self.cursor, list[Branch]()
        left, ended, goes_on = ALL_EVENTS, frozenset[str](), frozenset[str]()
        while word := word or cursor.one_of(("when", "elseif", "elsif", "else")):
            truth = Truth(ALL_EVENTS) if word == "else" else truth_of(cursor.until("then", ";"))
            if word != "else":
                cursor.take()
            arms.append(arm := Branch(self._nested(), events=left & truth.possibly))
            ended, goes_on = ended | (arm.events & self.ended), goes_on | (arm.events - self.ended)
            left, word = left - truth.surely, ""
        self.ended = ended - goes_on - left
        self._to_semicolon()
        return arms

    def _loop(self) -> list[Node]:
        cursor = self.cursor
        word = cursor.take()
        counter: list[Node] = []
        header = None
        if word not in ("loop", "repeat"):
            header = cursor.until("do", "loop", ";")
            cursor.take()
            if word != "while":
                counter += assignments.loop_variables(header.copy())
        start, nodes, over = cursor.start, self._nested(), None
        if header and word != "while":
            over = (
                assignments.variable_name(header),
                StatementSpan(header.start, header.end),
                StatementSpan(start, cursor.start),
            )
        self._to_semicolon()
        return [Branch(counter + nodes, loop=True, over=over)]

    def _routine(self) -> list[Node]:
        """A body that is only being defined may hold semicolons."""
        cursor = self.cursor
        start = cursor.start
        if cursor.seek(";", "begin", "declare") == "declare":
            cursor.seek("begin")
        if cursor.token == "begin":
            returns = self.returns
            self._block()
            self.returns = returns
        return [StatementSpan(start, cursor.start)]

    def _declare(self) -> list[Node]:
        nodes = self._declarations()
        if self.depth and self.cursor.token == "begin" and self.syntax.declare_section:
            # An inner block's variable may hide an outer one, whose value is then lost.
            nodes += [*self._block(), *(Assignment(node.name) for node in nodes if isinstance(node, Assignment))]
        return nodes

    def _declarations(self) -> list[Node]:
        cursor = self.cursor
        if self.syntax.declare_section:
            nodes: list[Node] = []
            while cursor.token not in ("", "begin"):
                if not cursor.one_of((";", "declare")):
                    piece = self._to_semicolon()
                    nodes += assignments.row_type(piece.copy()) if self.pl_pgsql else ()
                    nodes += assignments.declaration(piece)
            return nodes
        if cursor.peek() == "handler":
            cursor.seek("begin", "set", ";", *RUNS)
            return [Branch(self._next(), is_handler=True)]
        cursor.accept("or", "replace")
        if cursor.peek() not in SETTERS:
            cursor.one_of(("variable", "var"))
        return [*assignments.declaration(self._to_semicolon())]

    def _simple(self, piece: Cursor) -> list[Node]:
        start, word = piece.start, piece.token
        if not word:
            return []
        if self.has_blocks and (leaves := self._procedural(piece.copy())) is not None:
            return [*leaves]
        if self.syntax.variables != "none" and (
            assigned := assignments.set_variables(piece.copy(), in_block=bool(self.depth))
        ):
            # LAST_QUERY_ID counts a SET like any other statement.
            counted = [StatementSpan(start, piece.end)] if piece.warehouse.sessions.has_result_scan else []
            return [*assigned, *counted]
        may_fill = (self.depth or word == "execute") and word in _FILLERS
        if may_fill and (filled := assignments.into_variables(piece.copy())):
            return [*filled]
        if self.syntax.chains_statements and "->>" in piece.rest().outline:
            links = [link.start() for link in re.compile("->>").finditer(piece.sql.outline, start, piece.end)]
            starts = [start, *(link + len("->>") for link in links)]
            return [StatementSpan(*span) for span in zip(starts, [*links, piece.end], strict=True)]
        return [StatementSpan(start, piece.end)]

    def _procedural(self, piece: Cursor) -> Sequence[Node] | None:
        """None for a statement of plain SQL."""
        assigns = _ASSIGNMENT.match(piece.sql.outline, piece.start, piece.end)
        if piece.accept("let") or (assigns and (assigns[1] or self.pl_pgsql)):
            return assignments.declaration(piece)
        if self.pl_pgsql and _ELEMENT_ASSIGNMENT.match(piece.sql.outline, piece.start, piece.end):
            # As after a branch, the variable may still hold what it held.
            return [Branch([*assignments.declaration(piece)])]
        if piece.token == "async":
            return assignments.filled(piece)
        if piece.token == "return":
            return assignments.returned(piece)
        return assignments.opened(piece) if piece.token == "open" and self.depth else None
