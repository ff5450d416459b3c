from datahub_lineage_ext.ledger.database import open_ledger
from datahub_lineage_ext.ledger.records.workload import KeptStatement, Runs
from datahub_lineage_ext.ledger.workload import WorkloadStore

TEXTS = {
    "last": "select a from shop.ORDERS",
    "quoted": 'select a from "Orders"\nwhere b = ?',
    "longer": "select a from orders_daily, backorders",
    "accents": 'select a from "ÄRZTE" x',
    "underscore": "select a from a_b",
    "any letter": "select a from axb",
    "shard": "select a from events_20260302",
    "wildcard": "select a from `events_*`",
}
# With so many names, the texts are searched in another way.
UNUSED = [f"unused{number}" for number in range(9)]


def test_statements_are_found_by_whole_words_in_any_case(postgres_url, tmp_path):
    kept = {key: KeptStatement(key, text, (), runs=[Runs("kim", "", 1, 1)]) for key, text in TEXTS.items()}
    with open_ledger(postgres_url or str(tmp_path / "ledger.db")) as ledger:
        store = WorkloadStore(ledger, "own")
        store.put(kept)
        WorkloadStore(ledger, "other").put({"elsewhere": kept["last"]})

        assert store.get(TEXTS) == kept
        assert store.keys_naming([]) == []
        for others in [], UNUSED:
            assert set(store.keys_naming(["orders", *others])) == {"last", "quoted"}
            assert set(store.keys_naming(["Ärzte", "A_B", *others])) == {"accents", "underscore"}
            assert store.keys_naming(["a_b", *others]) == ["underscore"]
            assert store.keys_naming(["events", *others]) == []
            assert set(store.keys_naming(["events", *others], shards=True)) == {"shard", "wildcard"}
