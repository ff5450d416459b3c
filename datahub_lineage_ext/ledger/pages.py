"""The pages that hold the last audit's graph."""

from collections.abc import Iterable

from sqlalchemy import delete, select

from datahub_lineage_ext.ledger.bulk import batches, upsert
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.schema import graph_pages

_AT_ONCE = 100


def replace_pages(ledger: Ledger, pages: Iterable[tuple[str, bytes]]) -> None:
    """Each page comes with the name of the part that it belongs to."""
    rows = ((part, number, body) for number, (part, body) in enumerate(pages))
    with ledger.transaction():
        ledger.connection.execute(delete(graph_pages))
        for batch in batches(rows, _AT_ONCE):
            upsert(ledger.connection, graph_pages, batch)


def read_pages(ledger: Ledger, part: str) -> list[bytes]:
    query = select(graph_pages.c.body).where(graph_pages.c.part == part).order_by(graph_pages.c.number)
    return list(ledger.connection.scalars(query))
