"""What a name refers to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from datahub_lineage_ext.sql.binding.hints import Hints
from datahub_lineage_ext.sql.binding.rows import (
    NOTHING,
    TRANSFORMED,
    Column,
    Inputs,
    RowType,
    Wildcard,
    as_value,
    distinct,
    marked,
    one_of,
    one_value,
)
from datahub_lineage_ext.sql.query_plan import Name

# Where a table's columns are not known: how often a name is an earlier alias rather than a column, and the odds
# that a subquery's name is its own table's although the query around it has such a column too.
_ALIAS_SHARE = 0.98
_INNER_ODDS = 24


class Member(NamedTuple):
    """A source that a qualifier can name."""

    row: RowType
    # The alias, or the table's name as written, in lower case.
    name: Name
    value: str
    prefer: str = ""


class QueryScope:
    def __init__(
        self, members: Sequence[Member], rows: Sequence[RowType], outer: QueryScope | None, hints: Hints
    ) -> None:
        self.members = members
        # What `*` and unqualified names see: not a semi-joined source, and a column of USING only once.
        self.rows = rows
        self._outer = outer
        self._hints = hints
        self._by_name: dict[str, Member] = {}
        for member in members:
            if member.prefer != "column":
                self._by_name.setdefault(member.name[-1], member)
        for member in members:
            # Its last name is no alias. It is still taken for one where it can be no column either.
            if member.prefer == "column" and not member.row.wildcards and not self._known(member.name[-1]):
                self._by_name.setdefault(member.name[-1], member)

    def resolve(self, name: Name, aliases: Mapping[str, Column], *, alone: bool = False) -> Column:
        """The column, or the struct field, that a name means. `alone` says that it is a whole select item."""
        if len(name) == 1:
            member = self._by_name.get(name[0].lower())
            if member and member.prefer == "source" and name[0].lower() not in aliases:
                return _value_of(member, name[0])
            return self._column_or_alias(name[0], aliases, alone)
        if len(name) == 2 and (member := self._by_name.get(name[0].lower())) and (column := member.row.find(name[1])):
            return column
        for scope in self._outwards():
            for split in range(1, min(len(name), 4)):
                if (member := scope.member(name[:split])) and not (split == 1 and scope._is_record(member, name)):
                    return self.field(self._column_of(member, name[split]), name[split + 1 :])
            if scope._known(name[0]):
                break
        return self.field(self._column_or_alias(name[0], aliases, True), name[1:])

    def member(self, qualifier: Name) -> Member | None:
        last = qualifier[-1].lower()
        if len(qualifier) == 1:
            return self._by_name.get(last)
        return next((each for each in self.members if _same_table(each.name, qualifier)), None)

    def visible_member(self, qualifier: Name) -> Member | None:
        return next(filter(None, (scope.member(qualifier) for scope in self._outwards())), None)

    def _is_record(self, member: Member, name: Name) -> bool:
        """Whether `a.b` starts at a column that is named like its table, because the table `a` has no `b`."""
        row = member.row
        return not (row.wildcards or member.value == "element" or row.find(name[1])) and bool(self._known(name[0]))

    def _outwards(self) -> Iterator[QueryScope]:
        scope: QueryScope | None = self
        while scope is not None:
            yield scope
            scope = scope._outer

    def _known(self, name: str) -> Column | None:
        if len(self.rows) == 1:
            return self.rows[0].find(name)
        found = [column for row in self.rows if (column := row.find(name))]
        if len(found) < 2:
            return found[0] if found else None
        # The warehouse would have refused an ambiguous name, so one of the schemas has changed since.
        found = [column for column in found if column.name == name] or found
        return Column(name, one_of([(column.inputs, 1 / len(found)) for column in found], "ambiguous_column"))

    def _column_or_alias(self, name: str, aliases: Mapping[str, Column], alone: bool) -> Column:
        if column := self._known(name):
            return column
        wildcards, hints = self._wildcards(), self._hints
        member = self.member((name,))
        is_variable = name.lower() in hints.variables and self._outer is None and not self.rows
        if member and not is_variable and self._stands_for_value(member, name, alone):
            return as_value(member.row, name)
        if _is_position(name):
            return (_at_position(self.rows[0], name) if self.rows else None) or NOTHING
        alias = aliases.get(name.lower())
        if name.lower() in hints.variables and not hints.proves(wildcards, name):
            return alias or self._certain(name) or self._variable(name) or Column(name, {})
        odds = sum(each.odds for each in wildcards)
        alternative = alias or (
            self._outer and (self._outer._certain(name) or (odds < 1 and self._outer._guessed(name)))
        )
        inputs = (
            hints.guess(wildcards, name, certain=not alternative and not self._has_outer_rows()) if wildcards else None
        )
        if inputs is None:
            return alternative or self._not_found(name)
        if not alternative or hints.proves(wildcards, name):
            return Column(name, inputs)
        if alias:
            return _either(alias.inputs, inputs, _ALIAS_SHARE, "alias_or_column")
        inner = _INNER_ODDS * odds
        return _either(inputs, alternative.inputs, inner / (inner + 1), "inner_or_outer_column")

    def _variable(self, name: str) -> Column | None:
        """The variables are the members of the outermost scope."""
        *_, outermost = self._outwards()
        member = outermost.member((name,))
        return one_value(member.row) if member and member.value == "element" else None

    def _stands_for_value(self, member: Member, name: str, alone: bool) -> bool:
        """A table's alias may mean its whole row, unless the table has a column of that name."""
        if member.value == "row" and member.row.wildcards:
            return not alone and not self._hints.proves(member.row.wildcards, name)
        return bool(member.value)

    def _has_outer_rows(self) -> bool:
        return self._outer is not None and bool(self._outer.rows or self._outer._outer)

    def _guessed(self, name: str) -> Column | None:
        guesses = (self._hints.guess(scope._wildcards(), name, certain=False) for scope in self._outwards())
        return next((Column(name, inputs) for inputs in guesses if inputs is not None), None)

    def _certain(self, name: str) -> Column | None:
        return next(filter(None, (scope._known(name) for scope in self._outwards())), None)

    def _not_found(self, name: str) -> Column:
        """A name that no source of this scope is known to have, or can have."""
        for scope in self._outwards():
            if (member := scope.member((name,))) and member.value:
                return as_value(member.row, name)
        if column := self._guessed(name):
            return column
        fallbacks = distinct(each for row in self.rows for each in row.fallbacks)
        return Column(name, self._hints.last_resort(fallbacks, name, bare=True) or {})

    def _wildcards(self) -> Sequence[Wildcard]:
        return (
            self.rows[0].wildcards
            if len(self.rows) == 1
            else distinct(each for row in self.rows for each in row.wildcards)
        )

    def _column_of(self, member: Member, name: str) -> Column:
        if column := member.row.find(name):
            return column
        if _is_position(name):
            return _at_position(member.row, name) or NOTHING
        if member.value == "element":
            row = member.row
            element = row.find(member.name[-1]) or (len(row.columns) == 1 and row.columns[0])
            return self.field(element or Column(name, row.inputs), (name,))
        return self._hints.column(member.row, name) or NOTHING

    def field(self, column: Column, path: Name) -> Column:
        """Where a struct's fields are not known, a field stands for the whole column."""
        for step in path:
            fields = column.fields
            field = fields and (_at_position(fields, step) if _is_position(step) else self._hints.column(fields, step))
            column = field or Column(step, marked(column.inputs, TRANSFORMED))
        return column


def _value_of(member: Member, name: str) -> Column:
    """A source's whole row. An array's element that is not known to be a struct is a column of its own row."""
    is_plain = member.value == "element" and member.row.whole is None
    return (member.row.find(name) if is_plain else None) or as_value(member.row, name)


def _same_table(name: Name, qualifier: Name) -> bool:
    pairs = zip(reversed(name), reversed(qualifier), strict=False)
    return all(not own or not written or own == written.lower() for own, written in pairs)


def _at_position(row: RowType, name: str) -> Column | None:
    """The column that a position such as `$1` means."""
    if 0 < int(name[1:]) <= row.ends[0]:
        column = row.columns[int(name[1:]) - 1]
        return Column(name, column.listed_inputs, column.fields)
    return None


def _is_position(name: str) -> bool:
    return name[:1] == "$" and name[1:].isdigit()


def _either(likely: Inputs, other: Inputs, share: float, reason: str) -> Column:
    return Column("", one_of([(likely, share), (other, 1 - share)], reason))
