"""The graph searches."""

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def walk(
    starts: Iterable[T], neighbours: Callable[[T], Iterable[T]], came_from: dict[T, T | None] | None = None
) -> Iterator[T]:
    """Breadth first: the starts, then all that they lead to, each once.

    `came_from` is filled with each item's predecessor. Items that it already holds are not visited again.
    """
    came_from = {} if came_from is None else came_from
    pending = deque(start for start in dict.fromkeys(starts) if start not in came_from)
    came_from.update(dict.fromkeys(pending))
    while pending:
        item = pending.popleft()
        yield item
        for other in neighbours(item):
            if other not in came_from:
                came_from[other] = item
                pending.append(other)


def leaves_first(start: T, below: Callable[[T], Iterable[T]], done: Container[T]) -> Iterator[T]:
    """Each item after all that lie below it, in a graph of any depth that has no cycle.

    The caller adds each item to `done` before asking for the next. Items that it already holds are left out.
    """
    pending = [start]
    while pending:
        if pending[-1] in done:
            pending.pop()
        elif waiting := [item for item in below(pending[-1]) if item not in done]:
            pending += waiting
        else:
            yield pending.pop()
