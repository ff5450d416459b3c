"""Starts one namespace's mining over."""

from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.records.mining import inventory_shelf, progress_shelf, variables_shelf
from datahub_lineage_ext.ledger.states import erase_namespace
from datahub_lineage_ext.mining.run import ingestion_job
from datahub_lineage_ext.publish.claims import forget_claims


def forget_namespace(ledger: Ledger, namespace: Namespace) -> None:
    key = namespace.key
    with ledger.exclusive(ingestion_job(namespace)), ledger.transaction():
        erase_namespace(ledger, key)
        progress_shelf(ledger).remove([key])
        inventory_shelf(ledger, key).clear()
        variables_shelf(ledger, key).clear()
        forget_claims(ledger, key)
