"""Starts one namespace's mining over."""

from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.records.mining import INVENTORY, PROGRESS, VARIABLES
from datahub_lineage_ext.ledger.states import erase_namespace
from datahub_lineage_ext.mining.run import ingestion_job
from datahub_lineage_ext.publish.published import forget_published


def forget_namespace(ledger: Ledger, namespace: Namespace) -> None:
    key = namespace.key
    with ledger.exclusive(ingestion_job(key)), ledger.transaction():
        erase_namespace(ledger, key)
        ledger.store(PROGRESS).remove([key])
        ledger.store(INVENTORY, key).clear()
        ledger.store(VARIABLES, key).clear()
        forget_published(ledger, key)
