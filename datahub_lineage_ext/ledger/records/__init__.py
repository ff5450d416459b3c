"""The stored format: every record that the ledger holds. docs/ledger.md says how to change it."""

from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class RecordSet(Generic[T]):
    """JSON records of one type under text keys. A `{}` in the name takes a namespace key or a run's number."""

    name: str
    record_type: type[T]
