"""What goes wrong between the warehouse and the audit, and whether the log gives a sign of it.

Damage gives a sign unless it says here that it does not. A row that is there but cannot be read or placed is a sign.
Rows that are missing give one if the silence that they leave does: `silences` has that rule.
"""

import random
import re
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from tests.simulation.export import Export, Line
from tests.simulation.generator import FOREVER, pick
from tests.simulation.jobs import DAY, HOUR, midnight

_WRONG_TIMES = {"1970": "1970-01-01T00:00:00+00:00", "2099": "2099-01-01T00:00:00+00:00"}
_SNOWFLAKE_TEXT_LIMIT = 100_000


@dataclass
class Damage:
    kind: str
    account: str
    # The lines that stand in place of each row.
    lines: dict = field(default_factory=dict)
    # By the number of the night: what the runner does differently then.
    mishaps: dict = field(default_factory=dict)
    # Rows that are simply not there, and rows that are wrong and look right.
    missing: list = field(default_factory=list)
    disguised: list = field(default_factory=list)
    # The audits that lack them.
    since: datetime | None = None
    until: datetime = FOREVER

    def gives_sign(self, now, silences):
        if not (self.since or now) <= now < self.until:
            return True
        missing, disguised = ([row for row in rows if row.time <= now] for rows in (self.missing, self.disguised))
        return not disguised and silences.betray(missing)


@dataclass(frozen=True)
class Mishap:
    # Wrong values in the recipe.
    recipe: dict = field(default_factory=dict)
    # "copy" after the night; "restore" or "lose" before it.
    ledger: str | None = None
    # Ingestion is killed before its nth statement to the ledger, or else before its output is written.
    killed_at: int | None = None
    retried: bool = False


def draw_damage(history):
    """Three histories in ten have none, and a quarter of the others two kinds."""
    rng = random.Random(f"damage {history.plan.seed}")
    count = 0 if rng.random() < 0.3 else 1 if rng.random() < 0.75 else 2
    damager, damages = _Damager(history, rng), []
    # With part of the log gone for good, other damage could not be judged by the rest.
    kinds = _KINDS if count == 1 else {kind: weight for kind, weight in _KINDS.items() if kind is not _Damager.rotation}
    while len(damages) < count:
        damage = pick(rng, kinds)(damager)
        if damage and not any(_overlap(damage, other) for other in damages):
            damages.append(damage)
    return damages


def _overlap(one, other):
    return not one.lines.keys().isdisjoint(other.lines) or not one.mishaps.keys().isdisjoint(other.mishaps)


def when(time):
    return f"{time:%a %Y-%m-%d %H:%M:%S}"


class _Damager:
    def __init__(self, history, rng):
        self.plan, self.rng, self.export = history.plan, rng, Export(history.plan)
        self.nights = [night.time for night in self.plan.nights]
        self.rows = [row for row in history.rows if row.time < self.plan.end]
        self.writes = [row for row in self.rows if row.step.statement.verb != "select"]

    def hole(self):
        start, end = self._period()
        if self.export.split == "day" and end - start > DAY:
            start, end = midnight(start), midnight(end) + DAY
        lost, before, after = self._between(start, end), self._between(None, start), self._between(end, None)
        if not (before and after):
            return None
        inside = self.export.file_of(before[-1]) == self.export.file_of(after[0])
        damage = self._lose(f"hole {'inside a file' if inside else 'between files'}", lost)
        return self._with_stray_row(damage, after[0])

    def stop(self):
        start = self._aim().time - self.rng.uniform(0, 3) * DAY
        before = self._between(None, start)
        if start < self.plan.start + 10 * DAY:
            return None
        return self._with_stray_row(self._lose("log stops", self._between(start, None)), before[-1])

    def dropped_row(self):
        return self._lose("one row dropped", [self._aim()])

    def late_rows(self):
        rows = self._between(*self._period()) if self.rng.random() < 0.6 else [self._aim()]
        later = [time for time in self.nights if time > rows[-1].time][1:]
        if not later:
            return None
        lines = {row: [Line(row, file="late", arrives=later[0])] for row in rows}
        return Damage("late rows", f"{_span(rows)} come on {when(later[0])}", lines, missing=rows, until=later[0])

    def repeated_rows(self):
        rows = self._between(*self._period())
        again = self.rng.choice([time for time in self.nights if time > rows[-1].time])
        lines = {row: [Line(row), Line(row, file="again", arrives=again)] for row in rows}
        return Damage("repeated rows", f"{_span(rows)} come again on {when(again)}", lines)

    def misdated_row(self):
        row, year = self._aim(), pick(self.rng, {"1970": 2, "2099": 2, None: 1})
        if year:
            return self._change(f"row dated {year}", row, timestamp=_WRONG_TIMES[year])
        time = max(self.plan.start, row.time - self.rng.uniform(1, 20) * DAY)
        return self._change("row dated some days early", row, timestamp=time.isoformat(), disguised=True)

    def half_written_file(self):
        night, whole = self.rng.choice(list(pairwise([*self.nights, FOREVER])))
        rows = self._between(night - 3 * DAY, night)
        rows = [row for row in rows if self.export.file_of(row) == self.export.file_of(rows[-1])]
        writes = [row for row in rows if row.step.statement.verb != "select"]
        if not writes:
            return None
        cut = self.rng.choice([row for row in writes if not row.step.run.due] or writes[-8:])
        lines = {row: [Line(row, arrives=whole)] for row in rows[rows.index(cut) :]}
        lines[cut].append(Line(cut, unwritten=self.rng.randint(3, len(cut.sql)), leaves=whole))
        return Damage("half-written file", f"on {when(night)} the file ends within {_row(cut)}", lines)

    def unreadable_statement(self):
        row, kind = self._aim(), self.rng.choice(["text hidden", "text in unknown syntax", "one bad row"])
        if kind == "one bad row":
            return Damage(kind, _row(row), {row: [Line(row, broken=True)]})
        unknown = row.sql.replace(" from ", " from >> ") + " !! using lens (x)"
        return self._change(kind, row, query="<redacted>" if kind == "text hidden" else unknown)

    def cut_statement(self):
        """After FROM, or within a name, which is then no table's."""
        row = self._aim()
        ends = [end for found in re.finditer(r" from( \w+\.\w\w)", row.sql) for end in found.span(1)]
        return self._change("text cut", row, query=row.sql[: self.rng.choice(ends)]) if ends else None

    def lost_branch(self):
        """The text is cut before a UNION, so the rest is valid. Only its length can tell."""
        row = self._aim()
        rest, union, _ = row.sql.rpartition(" union all ")
        if not union or row.step.statement.verb == "merge":
            return None
        if self.plan.dialect.platform == "snowflake" and self.rng.random() < 0.7:
            return self._change("text cut at the log's limit", row, query=rest.ljust(_SNOWFLAKE_TEXT_LIMIT))
        return self._change("text cut, and still valid", row, query=rest, disguised=True)

    def bad_period(self):
        rows, share = self._between(*self._period()), self.rng.uniform(0.7, 1)
        spoil = self.rng.choice([{"broken": True}, {"values": {"timestamp": "#VALUE!"}}])
        lines = {row: [Line(row, **spoil)] for row in rows if self.rng.random() < share}
        return Damage("mostly bad rows", f"{len(lines)} of {_span(rows)}", lines) if lines else None

    def corrected_recipe(self):
        wrong = {"env": "DEV", "default_schema": "public"}
        if self.plan.platform_instance:
            wrong = {"platform_instance": None}
        key, number = self.rng.choice(list(wrong)), self.rng.randrange(1, len(self.nights))
        damage = Damage(f"wrong {key}", f"it is {wrong[key]} until {when(self.nights[number])}")
        damage.mishaps = dict.fromkeys(range(number), Mishap(recipe={key: wrong[key]}))
        if key == "default_schema":
            damage.disguised = [row for row in self.rows if row.step.run.job and row.step.run.job.bare_names]
            damage.until = self.nights[number]
        return damage

    def ledger(self):
        first, _, last = self.nights
        if self.rng.random() < 0.5:
            number = self.rng.choice([1, 2])
            mishaps = {number: Mishap(ledger="lose")}
            return Damage("ledger lost", f"before {when(self.nights[number])}", mishaps=mishaps)
        mishaps = {0: Mishap(ledger="copy"), 2: Mishap(ledger="restore")}
        return Damage("ledger restored", f"before {when(last)}, as of {when(first)}", mishaps=mishaps)

    def rotation(self):
        """As `ledger`, and the older part of the log has been deleted by then."""
        damage = self.ledger()
        damage.since = self.nights[max(damage.mishaps)]
        oldest = damage.since - self.rng.uniform(14, 28) * DAY
        damage.lines = {row: [Line(row, leaves=damage.since)] for row in self._between(None, oldest)}
        if damage.kind == "ledger restored":
            damage.missing = self._between(self.nights[0], oldest)
        damage.kind += ", old log deleted"
        damage.account += f"; the log then starts on {when(oldest)}"
        return damage

    def kill(self):
        number, retried = self.rng.randrange(len(self.nights)), self.rng.random() < 0.5
        night, mishap = self.nights[number], Mishap(killed_at=self.rng.randint(1, 70), retried=retried)
        damage = Damage(
            "killed", f"on {when(night)}, {'and' if retried else 'not'} run again", mishaps={number: mishap}
        )
        if not retried:
            damage.missing = self._between(self.nights[number - 1] if number else None, night)
            damage.since, damage.until = night, night + HOUR
        return damage

    def _aim(self):
        """Damage to an ordinary run is mended by the next. So mostly a change, or a job's last run before an audit."""
        rng = self.rng
        audit = rng.choice([night.time for night in self.plan.nights if night.audits])
        writes = [row for row in self.writes if row.time < audit] or self.writes
        last_runs = {row.step.run.job: row.step.run for row in writes if row.step.run.due}
        changes = [row for row in writes if not row.step.run.due]
        latest = [row for row in writes if row.step.run in last_runs.values()]
        return rng.choice(rng.choices([changes, changes[-4:], latest, writes], [3, 3, 3, 1])[0] or writes)

    def _period(self):
        """From two hours to three weeks."""
        length = 2 * HOUR * 250 ** self.rng.random()
        start = self._aim().time - self.rng.random() * length
        return start, start + length

    def _between(self, start, end):
        return [row for row in self.rows if (start or row.time) <= row.time < (end or FOREVER)]

    def _lose(self, kind, rows):
        return Damage(kind, _span(rows), {row: [] for row in rows}, missing=rows)

    def _change(self, kind, row, *, disguised=False, **values):
        account = f"{_row(row)} has {', '.join(f'{name} {text.rstrip()!r}' for name, text in values.items())}"
        return Damage(kind, account, {row: [Line(row, values)]}, disguised=[row] if disguised else [])

    def _with_stray_row(self, damage, beside):
        """A harmless row with a wrong date, which makes the log seem to reach across what is lost."""
        if self.rng.random() < 0.25:
            year = self.rng.choice(list(_WRONG_TIMES))
            values = {"timestamp": _WRONG_TIMES[year], "query": "select 1", "query_id": "stray", "session_id": "0"}
            damage.lines[beside] = [Line(beside), Line(beside, values | {"user": "monitor", "status": "SUCCESS"})]
            damage.kind += ", with a misdated row"
            damage.account += f"; `select 1` is dated {year}"
        return damage


def _row(row):
    return f"the row of {when(row.time)} (`{row.sql[:70]}`)"


def _span(rows):
    return (
        _row(rows[0]) if len(rows) == 1 else f"the {len(rows)} rows from {when(rows[0].time)} to {when(rows[-1].time)}"
    )


# How often each is tried. Some do not fit every history.
_KINDS = {
    _Damager.hole: 8,
    _Damager.stop: 2,
    _Damager.dropped_row: 1,
    _Damager.late_rows: 2,
    _Damager.repeated_rows: 1,
    _Damager.misdated_row: 2,
    _Damager.half_written_file: 1.5,
    _Damager.unreadable_statement: 2,
    _Damager.cut_statement: 2,
    _Damager.lost_branch: 4,
    _Damager.bad_period: 1.5,
    _Damager.corrected_recipe: 2.5,
    _Damager.ledger: 1,
    _Damager.rotation: 2,
    _Damager.kill: 1,
}
