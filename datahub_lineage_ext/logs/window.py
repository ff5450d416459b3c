"""Which period of a log a run reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from datahub.configuration.common import ConfigModel
from datahub.configuration.datetimes import parse_user_datetime
from pydantic import Field, field_validator, model_validator

from datahub_lineage_ext.logs.reader import ReadContext
from datahub_lineage_ext.times import DAY, HOUR, MINUTE, to_millis

# Times `slice_hours`.
_LONG_SLICE = 7


class WindowConfig(ConfigModel):
    start_time: datetime | None = Field(None, description="Read nothing earlier. A time, or relative, as `-7 days`.")
    end_time: datetime | None = Field(None, description="Read nothing from this time on.")

    @field_validator("start_time", "end_time", mode="before")
    @classmethod
    def _parse(cls, value: Any) -> Any:
        return parse_user_datetime(value) if isinstance(value, str) else value

    @field_validator("start_time", "end_time")
    @classmethod
    def _default_to_utc(cls, moment: datetime | None) -> datetime | None:
        return moment.replace(tzinfo=timezone.utc) if moment and not moment.tzinfo else moment

    @model_validator(mode="after")
    def _check_order(self) -> "WindowConfig":
        if self.start_time and self.end_time and self.start_time >= self.end_time:
            raise ValueError("start_time must be earlier than end_time")
        return self


class LiveWindowConfig(WindowConfig):
    lookback_days: int = Field(30, ge=1, description="How far back the first run reads, unless start_time is set.")
    overlap_minutes: int = Field(60, ge=0, description="Read again, beyond the log's own latency, for late rows.")
    slice_hours: int = Field(24, ge=1, description="A longer period is read in slices, each committed by itself.")
    read_on_dask: bool = Field(False, description="Dask's workers read the log, and so are sent its login.")

    def first_start(self, end: int) -> int:
        return to_millis(self.start_time) if self.start_time else end - self.lookback_days * DAY


@dataclass(frozen=True)
class LiveWindow:
    """Read the rows with `start <= time < end`. Once all are read, take over `covered` and `cursor`."""

    start: int
    end: int
    covered: list[tuple[int, int]]
    cursor: list[int]


class LivePeriod:
    """What a run has to read of each view of a log, handed out slice by slice, oldest first.

    A view's cursor holds the unbroken period read so far, so an earlier `start_time` backfills once and then resumes.
    """

    def __init__(self, config: LiveWindowConfig, context: ReadContext, latencies: Mapping[str, int]) -> None:
        """`latencies` says how late the rows of each view may arrive, by the key of its cursor."""
        self._config, self._context, self._latencies = config, context, latencies
        self._end = min(to_millis(config.end_time), context.now) if config.end_time else context.now
        self._starts = {key: min(self._start(context.cursor.get(key)), self._end) for key in latencies}
        self._read_to = 0

    @property
    def is_read(self) -> bool:
        return self._read_to >= self._end

    def next_slice(self, *, after_empty: bool = False) -> dict[str, LiveWindow]:
        # What is only read again for late rows does not make a period long.
        since = self._read_to or min(start + self._latencies[key] for key, start in self._starts.items())
        length = self._config.slice_hours * HOUR
        # Behind a cursor, each slice makes the ledger replay all that follows it, so there are fewer of them.
        cursor = self._context.cursor
        is_behind = any(since + length < cursor[key][1] for key in self._starts if key in cursor)
        until = since + length * (_LONG_SLICE if after_empty or is_behind else 1)
        until = self._end if until + length // 2 >= self._end else until
        windows = {key: self._window(key, until) for key in self._starts}
        self._read_to = until
        return windows

    def _start(self, done: list[int] | None) -> int:
        config = self._config
        wanted = to_millis(config.start_time) if config.start_time else None
        if done is None or self._end <= done[0] or (wanted is not None and not done[0] <= wanted <= done[1]):
            return config.first_start(self._end)
        return max(done[1] - config.overlap_minutes * MINUTE, wanted or 0)

    def _window(self, key: str, end: int) -> LiveWindow:
        start, done = self._starts[key], self._context.cursor.get(key)
        settled = min(end, self._context.now - self._latencies[key])
        read = [start, max(start, settled)]
        if done is not None and read[0] <= done[1] and done[0] <= read[1]:
            read = [min(read[0], done[0]), max(read[1], done[1])]
        elif done is not None and read[1] < done[0]:
            read = done
        return LiveWindow(max(start, self._read_to), end, [(start, settled)] if start < settled else [], read)
