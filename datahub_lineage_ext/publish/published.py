"""What this ledger has wanted in the catalog. Marks tell our writes from others'; claims tell this recipe's."""

import zlib

import msgspec

from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.store import RecordStore
from datahub_lineage_ext.publish.edges import ColumnPath


class Published(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """For one downstream. An item stays until it is neither wanted nor in the catalog: a sink confirms nothing."""

    upstreams: frozenset[str] = frozenset()
    # Those of them that only a person's decision gave.
    supplied: frozenset[str] = frozenset()
    # The `column_digest` of each column edge.
    columns: frozenset[int] = frozenset()
    queries: frozenset[str] = frozenset()
    created: bool = False
    review_tag: bool = False


NOTHING_PUBLISHED = Published()


def column_digest(path: ColumnPath) -> int:
    return zlib.crc32((path.downstream + path.upstream).encode())


def published_store(ledger: Ledger, namespace_key: str) -> RecordStore[Published]:
    """By downstream URN."""
    return ledger.store(f"claims/{namespace_key}", Published)


def first_runs(ledger: Ledger) -> RecordStore[int]:
    """When each namespace first published from this ledger."""
    return ledger.store("first_published", int)


def forget_published(ledger: Ledger, namespace_key: str) -> None:
    """The next run is then a first one, and retracts nothing."""
    with ledger.transaction():
        published_store(ledger, namespace_key).clear()
        first_runs(ledger).remove([namespace_key])
