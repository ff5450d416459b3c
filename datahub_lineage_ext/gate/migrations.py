"""Plays migration scripts on the known tables, and reports the net effect."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from datahub_lineage_ext.gate.changes import Change, ChangeSet, Key, KnownTables, spell
from datahub_lineage_ext.gate.scripts import as_replacements, forward_part, opaque_statements
from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.sql import plan
from datahub_lineage_ext.sql.binding import bind
from datahub_lineage_ext.sql.bound import Relation
from datahub_lineage_ext.sql.planner import plan_statement
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.warehouses import WAREHOUSES


@dataclass(eq=False)
class _Table:
    # Each column's name now, to its name before the scripts; None for one that they added.
    columns: dict[str, str | None]
    complete: bool
    # False once the table is made anew: a plan has its column names, but no types.
    same_types: bool = True
    retyped: set[str] = field(default_factory=set)
    # Its columns before the scripts.
    before: list[str] = field(default_factory=list)

    def copy(self) -> "_Table":
        return replace(self, columns=dict(self.columns), retyped=set(self.retyped), before=[])


class _CannotTell(Exception):
    pass


class Migration:
    """`database` and `schema` are where each script starts. Without them a short name must match one table only."""

    def __init__(self, warehouse: KnownTables, platform: Platform, database: str | None, schema: str | None) -> None:
        self._warehouse = warehouse
        self._platform = platform
        self._start = ((database or "").lower(), (schema or "").lower())
        self._database, self._schemas = self._start[0], [self._start[1]]
        self._originals: dict[Key, _Table] = {}
        # Every name that the scripts have touched; None where it is gone.
        self._tables: dict[Key, _Table | None] = {}
        self._made: set[Key] = set()
        self._temporary: set[str] = set()
        self._result = ChangeSet()

    def run(self, name: str, text: str) -> None:
        self._database, self._schemas, self._temporary = self._start[0], [self._start[1]], set()
        forward = forward_part(name, text)
        if text.strip() and not forward.strip():
            self._result.notes.append(f"{name} is a rollback, so it is left out.")
        self._result.unchecked += [f"{name}: {cause}" for cause in opaque_statements(forward, self._platform)]
        self._play(name, plan_statement(as_replacements(forward, self._platform), self._platform).steps)

    def result(self) -> ChangeSet:
        changes = [change for key in sorted(self._originals) for change in self._compare(key)]
        notes = [
            f"{spell(key)} is made anew; its column names are compared, their types are not."
            for key in sorted(self._originals)
            if (table := self._tables[key]) and table.complete and not table.same_types
        ]
        unchecked, notes = (list(dict.fromkeys(each)) for each in (self._result.unchecked, self._result.notes + notes))
        return ChangeSet(changes, unchecked, notes)

    def _play(self, name: str, steps: Iterable[plan.Step]) -> None:
        for step in steps:
            try:
                if isinstance(step, plan.Conditional):
                    self._play(name, step.steps)
                else:
                    self._apply(step)
            except _CannotTell as cause:
                self._result.unchecked.append(f"{name}: {cause}")

    def _apply(self, step: plan.Step) -> None:
        match step:
            case plan.Review(reason="text_cut"):
                raise _CannotTell("parse error: a statement ends too early")
            # A script without statements reads as a log row without text.
            case plan.Review() if step.reason != "text_redacted":
                raise _CannotTell(": ".join(filter(None, (step.reason.replace("_", " "), step.detail))))
            case plan.UseContext():
                self._database = self._database if step.database is None else step.database.lower()
                if step.schema is not None or step.database is not None:
                    self._schemas = [(step.schema or "").lower()]
            case plan.SearchPath():
                self._schemas = [parts[-1].lower() for parts in step.path or ()] or [self._start[1]]
            case plan.ChangeContainer():
                self._change_container(step)
            case plan.Create(temporary=True):
                self._temporary.add(step.target.parts[-1])
            case plan.Create():
                self._create(step)
            case plan.Drop() | plan.Rename() | plan.Swap() | plan.AlterColumn() if step.target.kind == "table":
                if len(step.target.parts) > 1 or step.target.parts[0] not in self._temporary:
                    self._change_table(step)
                elif isinstance(step, plan.Drop | plan.Rename):
                    self._temporary.remove(step.target.parts[0])

    def _create(self, step: plan.Create) -> None:
        key = self._resolve(step.target.parts, 3)
        if self._table(key) and not step.replace:
            return
        if step.replace and key not in self._tables and not all(key):
            self._require(key)
        model = step.clone or step.like
        if model and (source := self._table(self._resolve(model.parts, 3))):
            self._tables[key] = source.copy()
            return
        names, complete = step.columns or (), step.columns is not None
        if step.body:
            relations = {ref: self._relation(ref) for ref in step.body.tables}
            names, complete, *_ = bind(step.body, relations, None, creating=True)
        self._tables[key] = _Table({name.lower(): name.lower() for name in names}, complete, same_types=False)

    def _change_table(self, step: plan.Drop | plan.Rename | plan.Swap | plan.AlterColumn) -> None:
        key = self._resolve(step.target.parts, 3)
        table = self._require(key)
        if isinstance(step, plan.Drop):
            self._tables[key] = None
        elif isinstance(step, plan.Rename):
            stays = WAREHOUSES[self._platform].ddl.rename_keeps_schema or not self._schemas[0]
            to = _qualify(step.to.parts, key[:2] if stays else (self._database or key[0], self._schemas[0]), 3)
            self._move([(key, to)])
        elif isinstance(step, plan.Swap):
            other = self._resolve(step.other.parts, 3)
            self._require(other)
            self._move([(key, other), (other, key)])
        elif table:
            _alter(table, step)

    def _change_container(self, step: plan.ChangeContainer) -> None:
        length = 1 if step.container == "database" else 2
        key = self._resolve(step.name, length)
        if step.action in ("create", "clone", "undrop"):
            self._made.add(key)
            if not step.replace:
                return
        elif key not in self._warehouse and key not in self._made:
            raise _CannotTell(f"neither the catalog nor the ledger has the {step.container} {spell(key)}")
        other = _qualify(step.other, key, length)
        moves = [(table, other + table[length:]) for table in self._under(key)]
        returns = [(table, key + table[length:]) for table in self._under(other)] if step.other else []
        if step.action in ("rename", "swap"):
            self._made.add(other)
            self._move(moves + returns if step.action == "swap" else moves)
        else:
            self._tables.update({table: None for table, _ in moves})
            self._tables.update({to: table.copy() for source, to in returns if (table := self._table(source))})

    def _under(self, container: Key) -> list[Key]:
        keys = sorted({*self._warehouse, *self._tables})
        return [key for key in keys if key[: len(container)] == container and self._table(key)]

    def _move(self, moves: list[tuple[Key, Key]]) -> None:
        moved = {to: self._table(source) for source, to in moves}
        for to in moved:
            self._table(to)
        self._tables.update({source: None for source, _ in moves} | moved)

    def _resolve(self, parts: Sequence[str], length: int) -> Key:
        patterns = [_qualify(parts, (self._database, schema), length) for schema in self._schemas]
        for pattern in patterns:
            found = [pattern] if pattern in self._tables else self._warehouse.matching(pattern)
            if len(found) > 1:
                raise _CannotTell(f"{spell(pattern)} could be {' or '.join(map(spell, found[:3]))}; qualify it")
            if found:
                return found[0]
        return next((pattern for pattern in patterns if not pattern[-2:][0].startswith("$")), patterns[0])

    def _table(self, key: Key) -> _Table | None:
        if key not in self._tables and key in self._warehouse:
            names = self._warehouse.columns(key)
            table = _Table({name: name for name in names or ()}, complete=names is not None, before=names or [])
            self._tables[key] = self._originals[key] = table
        return self._tables.get(key)

    def _require(self, key: Key) -> _Table | None:
        """Nothing depends on an unknown table, provided that its schema is one that we see."""
        table = self._table(key)
        if key not in self._tables:
            if not all(key) or not (key[:2] in self._warehouse or key[:2] in self._made or key[:1] in self._made):
                problem = "nor its schema" if all(key) else "under that short name; qualify it"
                raise _CannotTell(f"the catalog and the ledger do not have {spell(key)}, {problem}")
            self._result.notes.append(f"{spell(key)} is in neither the catalog nor the ledger.")
        return table

    def _relation(self, ref: TableRef) -> Relation:
        table = self._table(self._resolve(ref.parts, 3)) if ref.kind == "table" else None
        return Relation(tuple(table.columns), table.complete) if table else Relation()

    def _compare(self, key: Key) -> Iterator[Change]:
        old, new = self._originals[key], self._tables[key]
        if new is None:
            to = next((spell(name) for name, table in self._tables.items() if table is old), None)
            yield Change(key, "renamed" if to else "dropped", to=to)
        elif new is not old and not (new.complete and old.complete):
            yield Change(key, "rebuilt")
        else:
            now_called = {origin: name for name, origin in new.columns.items()}
            for column in old.before:
                if column not in new.columns:
                    yield Change(key, "renamed" if column in now_called else "dropped", column, now_called.get(column))
                elif column in new.retyped or (new is old and new.columns[column] != column):
                    yield Change(key, "retyped", column)


def _alter(table: _Table, step: plan.AlterColumn) -> None:
    column = step.column.lower()
    if step.action == "add":
        table.columns.setdefault(column, None)
        return
    if column not in table.columns and column not in table.before:
        # The known schema is old or missing, or this is a field of a struct.
        table.columns[column] = column
        table.before.append(column)
    if step.action == "retype":
        table.retyped.add(column)
    elif column in table.columns:
        origin = table.columns.pop(column)
        if step.to:
            table.columns[step.to.lower()] = origin


def _qualify(parts: Sequence[str], defaults: Key, length: int) -> Key:
    written = ("",) * (length - len(parts)) + tuple(part.lower() for part in parts[-length:])
    return tuple(part or default for part, default in zip(written, (*defaults, ""), strict=False))
