"""The steps of a plan that concern stored code and variables. `plan.py` has the others."""

from typing import Literal

import msgspec

from datahub_lineage_ext.sql.query_plan import Body
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.sql.text.definitions import RoutineKind

Events = tuple[Literal["insert", "update", "delete", "truncate"], ...]


class BaseStep(msgspec.Struct, frozen=True, tag=True, omit_defaults=True):
    pass


class Assign(BaseStep, frozen=True):
    """Variables take the columns of a query or of another variable, in order. One variable takes the whole row."""

    variables: tuple[str, ...]
    # With neither, it is not known where the values come from.
    body: Body | None = None
    source: str = ""
    # They keep what they held, as a function's result does at each RETURN NEXT.
    adds: bool = False
    # It only declares the variable, as a row of this table, if there is one.
    like: TableRef | None = None


class Call(BaseStep, frozen=True):
    """Runs stored code, which may write tables that the statement does not name."""

    # None for a procedure whose name is not known.
    routine: TableRef | None = None
    # A SELECT calls it. `body` is then that SELECT, for the first of its functions.
    is_function: bool = False
    # For a procedure, it selects the arguments, if any of them can hold a table's data.
    body: Body | None = None
    # Each argument's name, or `$1` and so on, with the variable that is passed there, if one is.
    arguments: tuple[tuple[str, str], ...] = ()
    # The arguments that name a table, each after its own name.
    names: tuple[tuple[str, str], ...] = ()
    # The variables that take its result.
    into: tuple[str, ...] = ()
    is_task: bool = False


class Define(BaseStep, frozen=True):
    """Creates a procedure, function, task or rule. Without a text, it drops or renames one."""

    routine: TableRef
    # The types of its parameters, which tell routines of one name apart. None stands for any.
    signature: str | None = None
    # The masked statement; empty if the body is in another language or cannot be read.
    text: str | None = None
    kind: RoutineKind = "function"
    # The fewest and the most arguments that it takes.
    arity: tuple[int, int] = (0, 0)
    if_not_exists: bool = False
    to: TableRef | None = None


class ChangeTrigger(BaseStep, frozen=True):
    table: TableRef
    # Empty for all of the table's.
    name: str
    action: Literal["create", "drop", "enable", "disable", "rename"]
    # The function that it runs; for `rename`, its new name.
    function: tuple[str, ...] = ()
    events: Events = ()
    timing: Literal["before", "after", "instead"] = "after"
    # UPDATE OF: it fires only if one of these is set.
    columns: tuple[str, ...] = ()
    # The names under which its function reads the new and the old rows as tables.
    new_table: str = ""
    old_table: str = ""
    # Its arguments, where they name a table.
    names: tuple[tuple[str, str], ...] = ()


class RoutineHeader(msgspec.Struct, frozen=True, kw_only=True):
    """What the plan of a routine's body has besides its steps."""

    # The names of its parameters, and of those that it also gives back.
    parameters: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    # The defaults that name a table, each after its parameter's position.
    default_names: tuple[tuple[int, str], ...] = ()
    # The columns of its result where it declares them, or else the table or type whose rows it returns.
    columns: tuple[str, ...] = ()
    row_type: TableRef | None = None
    # It finds its tables as its caller does, not in its own schema.
    as_caller: bool = False
    search_path: tuple[tuple[str, ...], ...] | None = None
