"""The one graph search."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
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
