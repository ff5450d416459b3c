"""Starts one namespace's mining over."""

from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.records.mining import inventory_store, progress_store, variables_store
from datahub_lineage_ext.ledger.states import erase_namespace
from datahub_lineage_ext.mining.run import ingestion_job
from datahub_lineage_ext.publish.published import forget_published


def forget_namespace(ledger: Ledger, namespace: Namespace) -> None:
    key = namespace.key
    with ledger.exclusive(ingestion_job(namespace)), ledger.transaction():
        erase_namespace(ledger, key)
        progress_store(ledger).remove([key])
        inventory_store(ledger, key).clear()
        variables_store(ledger, key).clear()
        forget_published(ledger, key)
