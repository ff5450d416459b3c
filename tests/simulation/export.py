"""The log as the files that lie in the recipe's folder on each night."""

import json
import os
import random
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from tests.simulation.generator import FOREVER, pick
from tests.simulation.history import Row

_COLUMNS = ("timestamp", "query_id", "user", "session_id", "status", "query")


@dataclass(frozen=True)
class Line:
    """A row as a file shows it."""

    row: Row
    # In place of the row's own values.
    values: dict = field(default_factory=dict)
    # In place of the file that its time belongs to.
    file: str | None = None
    # It is there once its row has happened, from `arrives` until `leaves`.
    arrives: datetime | None = None
    leaves: datetime = FOREVER
    # Only its first few characters are left.
    broken: bool = False
    # Its last characters and its line end are not written yet.
    unwritten: int = 0


class Export:
    def __init__(self, plan):
        rng = random.Random(f"export {plan.seed}")
        self.split = pick(rng, {"day": 2, "week": 2, "ingestion": 2, "never": 1})
        self.format = pick(rng, {"jsonl": 3, "csv": 1})
        self.columns = _COLUMNS if rng.random() < 0.85 else tuple(name for name in _COLUMNS if name != "query_id")
        self._nights = [night.time for night in plan.nights]
        self._written = {}
        self._plain = {}

    def __str__(self):
        return f"{self.format}, " + ("one growing file" if self.split == "never" else f"a file for each {self.split}")

    def file_of(self, row):
        if self.split == "ingestion":
            return f"export-{bisect_left(self._nights, row.time)}"
        return row.time.strftime({"day": "%Y-%m-%d", "week": "%G-w%V", "never": "queries"}[self.split])

    def write(self, folder, rows, replaced, now):
        """Brings the folder up to date. `replaced` has the lines that stand in place of a row."""
        texts, times = defaultdict(list), {}
        for row in rows:
            if row.time > now:
                break
            for name, text, time in self._lines(row, replaced.get(row), now):
                texts[name].append(text)
                times[name] = max(time, times.get(name, time))
        header = ",".join(self.columns) + "\n" if self.format == "csv" else ""
        for name in self._written.keys() - texts.keys():
            (folder / f"{name}.{self.format}").unlink()
        for name, lines in texts.items():
            if self._written.get(name) != lines:
                path = folder / f"{name}.{self.format}"
                path.write_text(header + "".join(lines))
                os.utime(path, (times[name].timestamp(),) * 2)
        self._written = texts

    def _lines(self, row, lines, now):
        if lines is None:
            if row not in self._plain:
                self._plain[row] = [(self.file_of(row), self._text(Line(row)), row.time)]
            return self._plain[row]
        return [
            (line.file or self.file_of(row), self._text(line), line.arrives or row.time)
            for line in lines
            if (line.arrives or now) <= now < line.leaves
        ]

    def _text(self, line):
        row = line.row
        status = "SUCCESS" if row.succeeded else "FAIL"
        own = (row.time.isoformat(), f"q{row.number}", row.step.run.user, str(row.session), status, row.sql)
        values = dict(zip(_COLUMNS, own, strict=True)) | line.values
        if self.format == "csv":
            text = ",".join(f'"{values[name]}"' if name == "query" else values[name] for name in self.columns)
        else:
            text = json.dumps({name: values[name] for name in self.columns})
        if line.unwritten:
            return text[: -line.unwritten]
        return (text[:18] if line.broken else text) + "\n"
