"""Counts the runs of kept statements, and holds the workload to its days and its size."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from datahub_lineage_ext.ledger.bulk import batches
from datahub_lineage_ext.ledger.records.workload import KeptStatement, Runs, WorkloadLimits
from datahub_lineage_ext.ledger.workload import Rank, WorkloadStore
from datahub_lineage_ext.times import DAY

# Of one day's runs only the lowest digests are kept. How low they are tells the number of runs within about 3%.
_EXACT_RUNS = 1000
_DIGEST_BYTES = 6
# A weekly job's second run must still be recognised.
_OVERFLOW_DAYS = 8
# An entry of the overflow has this many bits of its run's digest, after those of the statement's key.
_RUN_BITS = 16


def first_run(user: str, tool: str, time: int, query_id: str) -> Runs:
    return Runs(user, tool, time, 1, {time // DAY: _digest(time, query_id)})


def add_runs(runs: Runs, new: Iterable[tuple[int, str]]) -> None:
    """Takes times and query ids. The result does not depend on their order, or on repeats."""
    days: dict[int, set[bytes]] = defaultdict(set)
    for time, query_id in new:
        days[time // DAY].add(_digest(time, query_id))
        runs.last_seen = max(runs.last_seen, time)
    for day, digests in days.items():
        digests.update(_split(runs.days.get(day, b"")))
        runs.days[day] = b"".join(sorted(digests)[: _EXACT_RUNS + 1])
    runs.count = sum(map(_count, runs.days.values()))


def _digest(time: int, query_id: str) -> bytes:
    return blake2b(f"{time} {query_id}".encode(), digest_size=_DIGEST_BYTES).digest()


def _split(digests: bytes) -> Iterator[bytes]:
    return (digests[at : at + _DIGEST_BYTES] for at in range(0, len(digests), _DIGEST_BYTES))


def _count(digests: bytes) -> int:
    if (count := len(digests) // _DIGEST_BYTES) <= _EXACT_RUNS:
        return count
    return max(count, _EXACT_RUNS * 256**_DIGEST_BYTES // int.from_bytes(digests[-_DIGEST_BYTES:], "big"))


class BoundedWorkload:
    """When it is full, statements that were seen once go first, and among equals the oldest."""

    def __init__(self, store: WorkloadStore, limits: WorkloadLimits, most: int) -> None:
        self._store, self._limits, self._most = store, limits, most
        store.remove_before(limits.start)
        self._overflow = dict(store.overflow())
        self._new_overflow: dict[int, array[int]] = defaultdict(lambda: array("Q"))
        # The highest rank that did not fit. What ranks lower need not be written at all.
        self._floor: Rank | None = None
        self._unchecked = self._lost = 0

    def put(self, statements: dict[str, KeptStatement]) -> None:
        fitting = {}
        last = next(reversed(statements), None)
        for key, statement in statements.items():
            if len(statement.runs) > 1 or len(statement.runs[0].days) > 1:
                self._drop_old_runs(statement)
            if self._overflow and statement.count == 1:
                self._add_forgotten_run(key, statement.runs[0])
            # More runs of the last one may follow.
            if self._floor is None or key == last or Rank.of(key, statement) > self._floor:
                fitting[key] = statement
            else:
                self._forget(key, statement)
        if self._unchecked > self._most // 2:
            self._make_room()
        self._store.put(fitting)
        self._unchecked += len(fitting)

    def close(self) -> int:
        """Gives the number of recurring statements that did not fit."""
        self._make_room()
        days = {
            day: array("Q", sorted({*self._overflow.get(day, ()), *entries}))
            for day, entries in self._new_overflow.items()
        }
        self._store.put_overflow(days, self._limits.last // DAY - _OVERFLOW_DAYS)
        return self._lost

    def _drop_old_runs(self, statement: KeptStatement) -> None:
        """Goes by the statement's own last run, so that one that no longer runs need not be counted again."""
        first_day = max(runs.last_seen for runs in statement.runs) // DAY - self._limits.days
        for runs in statement.runs:
            if min(runs.days) < first_day:
                runs.days = {day: digests for day, digests in runs.days.items() if day >= first_day}
                add_runs(runs, ())
        statement.runs = [runs for runs in statement.runs if runs.count]

    def _make_room(self) -> None:
        self._unchecked = 0
        for ranks in batches(self._store.lowest(max(self._store.count() - self._most, 0))):
            for key, statement in self._store.get(rank.key for rank in ranks).items():
                self._forget(key, statement)
            self._store.remove(rank.key for rank in ranks)
            self._floor = max(self._floor or ranks[-1], ranks[-1])

    def _forget(self, key: str, statement: KeptStatement) -> None:
        limits, runs = self._limits, statement.latest
        if statement.count > 1:
            limits.lost_recurring = max(limits.lost_recurring or 0, runs.last_seen)
            self._lost += 1
        else:
            limits.lost_single = max(limits.lost_single or 0, runs.last_seen)
            if runs.last_seen // DAY >= limits.last // DAY - _OVERFLOW_DAYS:
                self._new_overflow[runs.last_seen // DAY].append(_entry(key, runs))

    def _add_forgotten_run(self, key: str, runs: Runs) -> None:
        """Without this, a nightly statement among a million others would always be seen for the first time."""
        entry = _entry(key, runs)
        for day, entries in self._overflow.items():
            at = bisect_left(entries, entry >> _RUN_BITS << _RUN_BITS)
            if at < len(entries) and entries[at] >> _RUN_BITS == entry >> _RUN_BITS and entries[at] != entry:
                runs.days[day] = runs.days.get(day, b"") + entries[at].to_bytes(8, "big")[-_DIGEST_BYTES:]
                add_runs(runs, ())
                return


def _entry(key: str, runs: Runs) -> int:
    """A key starts with the fingerprint and ends with the digest of the context."""
    [digest] = runs.days.values()
    return (int(key[:12], 16) ^ int(key[-8:], 16)) << _RUN_BITS | int.from_bytes(digest[: _RUN_BITS // 8], "big")
