"""The true edges of one moment, and what a whole log could have told about each table by then.

An edge stays with a name that is in use, else follows the table to its new name, else bridges it. A stream stands for
its base table. The reader of a view has true edges from the view, and from the tables that the view read at the time.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.simulation.jobs import DAY
from tests.simulation.statements import CLIENT_LOADS, EXTRA_COLUMN


class Edge(NamedTuple):
    upstream: str
    downstream: str
    # Set for the column edge into the extra column.
    column: str = ""

    def __str__(self):
        return f"{self.upstream} -> {self.downstream}{self.column and '.'}{self.column}"


class Proof(NamedTuple):
    """What a whole log shows of a table's sources, or of its loss."""

    # The earliest statement that it rests on.
    since: object
    # Why it proves nothing.
    doubt: str | None = None


@dataclass
class LogKnowledge:
    """What the undamaged log has shown so far."""

    start: object
    # The users seen to change each table.
    writers: dict = field(default_factory=lambda: defaultdict(set))
    # Calls for which it has neither the procedure's definition nor its statements.
    unreadable_calls: set = field(default_factory=set)
    # By user, and by procedure.
    last_unreadable_call: dict = field(default_factory=dict)
    last_runs: dict = field(default_factory=dict)

    def ties(self, table):
        """The users and the procedure whose unreadable calls may have written it."""
        return {*self.writers[table], f"{table}_load"}


class Truth:
    def __init__(self, time, warehouse, log, *, with_edges=True):
        self.time = time
        tables = [table for table in warehouse.tables.values() if table.kind != "stream"]
        self.columns = {table.name: ["day", "trail", *[EXTRA_COLUMN] * table.has_extra_column] for table in tables}
        self.views = {table.name for table in tables if table.kind == "view"}
        self.edges = set()
        # Those that a running job still feeds, or that were fed in the last four days.
        self.active = set()
        # Those that only unreadable code feeds, with nothing in the log to tie it to that table.
        self.untraceable = set()
        # Those that the next run will make true, since a view has been redefined.
        self.coming = set()
        # Neither true nor stale: see `_is_disputed`.
        self.disputed = set()
        self.proofs = {}
        for table in tables if with_edges else ():
            self._add(table, warehouse, log)
        for name, step in warehouse.gone.items():
            self.proofs[name] = Proof(step.time, _doubt_since(step.time, name, log))

    def _add(self, table, warehouse, log):
        since, doubt, traceable, edges = table.built.time, None, set(), set()
        for load in table.reads.values():
            origins = list(_origins(load, warehouse.tables))
            found = {edge for _, name in origins if name and name != table.name for edge in _edges(name, table, load)}
            for read, name in origins:
                if read.statement.verb in CLIENT_LOADS:
                    doubt = "a client loaded the table"
                if not name or read.table.kind == "view":
                    since = min(since, read.built.time)
                    if read.built.time < log.start:
                        doubt = "it reads a view, stream or dropped table that is older than the log"
                if read.table.kind in ("view", "stream"):
                    self.coming.update(Edge(now.name, table.name) for now in warehouse.tables[read.name].reads.values())
            if any(_is_disputed(read, warehouse) for read, name in origins if not name):
                self.disputed |= found
                continue
            edges |= found
            if self._is_active(load.step, log):
                self.active |= found
            if load.step not in log.unreadable_calls or log.ties(table.name) & {
                load.step.run.user,
                load.step.statement.target,
            }:
                traceable |= found
        self.edges |= edges
        self.untraceable |= edges - traceable
        self.proofs[table.name] = Proof(since, _doubt_since(table.built.time, table.name, log) or doubt)

    def _is_active(self, step, log):
        job = step.run.job
        return self.time - step.time < 4 * DAY or bool(
            job and self.time < job.stops and log.last_runs.get(job) is step.run
        )


def _edges(upstream, table, load):
    edge = Edge(upstream, table.name)
    return {edge, edge._replace(column=EXTRA_COLUMN)} if load.statement.has_extra_column else {edge}


def _is_disputed(read, warehouse):
    """The table was read, replaced and then renamed. Its edge may as well follow the name as bridge the old rows."""
    return read.name in warehouse.gone and warehouse.gone[read.name].statement.verb == "rename"


def _origins(load, tables):
    """Each read on the way of a load's rows, with the name that its edge starts from, if it has one."""
    pending, seen = [load], {load}
    while pending:
        read = pending.pop()
        lives = tables.get(read.table.name) is read.table
        name = read.name if read.name in tables else read.table.name if lives else None
        name = None if read.table.kind in ("stream", "temporary") else name
        yield read, name
        if not name or read.table.kind == "view":
            pending += [inner for inner in read.reads if inner not in seen]
            seen.update(read.reads)


def _doubt_since(time, name, log):
    if time < log.start:
        return "the table was last rebuilt before the log"
    if any(log.last_unreadable_call.get(tie, time) > time for tie in log.ties(name)):
        return "unreadable code may have written the table since"
    return None
