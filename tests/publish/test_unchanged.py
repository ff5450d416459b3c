"""A run that skips unchanged tables sends what a dry run, which compares them all, would."""

import random
from contextlib import nullcontext
from dataclasses import asdict

import pytest

from datahub_lineage_ext import source
from datahub_lineage_ext.catalog.marks import QUERY_PREFIX
from datahub_lineage_ext.publish.lineage import publish_lineage
from tests.support.datahub_server import serve_datahub
from tests.support.estate import Estate, schema_of, upsert, urn
from tests.support.random_log import SCHEMAS, random_rows

T, A = urn("dw.work.t"), urn("dw.work.a")


class Nights:
    def __init__(self, folder, monkeypatch, hub=None):
        self.hub, self.sent, self.skipped = hub, [], 0
        self.estate = Estate(folder, sink=hub and hub.sink())
        self.write(*(schema_of(urn(name), columns) for name, columns in SCHEMAS.items()))
        monkeypatch.setattr(source, "publish_lineage", self._publish)

    def _publish(self, *arguments):
        for unit in publish_lineage(*arguments):
            proposal = unit.metadata
            self.sent.append((proposal.entityUrn, proposal.aspectName, proposal.aspect.value))
            yield unit

    def write(self, *proposals):
        for each in proposals if self.hub else ():
            self.hub.put(each["entityUrn"], each["aspectName"], each["aspect"]["json"])
        self.estate.add_to_catalog(proposals)

    def _outcome(self, **options):
        self.sent = []
        report = self.estate.ingest(**options)
        self.skipped = report.tables_unchanged
        return self.sent, asdict(report.published), report.edges_in_ledger, len(report.warnings)

    def run(self):
        plain = self._outcome(dry_run=True)
        assert self.skipped == 0
        assert self._outcome() == plain
        return {(entity, aspect) for entity, aspect, _ in self.sent}

    def settle(self):
        """The run after a write confirms it, and the one after that skips the table."""
        self.estate.ingest()
        self.estate.ingest()

    @property
    def query(self):
        with self.estate.workspace() as workspace:
            return min(r.urn for r in workspace.catalog.scan(["query"], []) if r.urn.startswith(QUERY_PREFIX))


@pytest.fixture(params=["files", "server"])
def nights(request, tmp_path, monkeypatch):
    with serve_datahub() if request.param == "server" else nullcontext() as hub:
        yield Nights(tmp_path, monkeypatch, hub)


def test_each_change_to_an_unchanged_table_is_noticed_by_the_next_run(nights):
    estate, lineage = nights.estate, (T, "upstreamLineage")
    estate.log("create table t as select x, y from a")
    nights.settle()
    query = nights.query
    assert (nights.run(), nights.skipped) == (set(), 2)
    changes = [
        (lambda: nights.write(upsert(*lineage, {"upstreams": []})), lineage),
        (lambda: nights.write(upsert(query, "status", {"removed": True})), (query, "status")),
        (lambda: nights.write(upsert(T, "globalTags", {"tags": []})), (T, "globalTags")),
        (lambda: nights.write(schema_of(A, ["X", "Y"])), lineage),
        (lambda: estate.log("alter table a rename column y to z"), lineage),
        (lambda: estate.config.update(publish={"sql_text": False}), (query, "queryProperties")),
        (lambda: estate.log("alter table a rename to a2"), lineage),
    ]
    for change, expected in changes:
        nights.settle()
        change()
        assert expected in nights.run()


@pytest.mark.parametrize("lost", [None, "upstreamLineage", "schemaMetadata", "globalTags", "queryProperties"])
def test_first_lineage_needs_no_second_comparison_unless_a_write_was_lost(nights, monkeypatch, lost):
    with monkeypatch.context() as patched:
        publish = source.publish_lineage
        patched.setattr(source, "publish_lineage", lambda *a: (u for u in publish(*a) if u.metadata.aspectName != lost))
        nights.estate.log("create table t as select x, y from a", "create table u as select x from t").ingest()
    sent = nights.run()
    assert ({aspect for _, aspect in sent}, nights.skipped) == (({lost}, 1) if lost else (set(), 3))


def test_a_random_history(nights):
    rng, estate, skipped = random.Random(str(bool(nights.hub))), nights.estate, 0
    rows, readers = random_rows(rng, 400), []
    estate.log("create table t as select * from a", "create table u as select * from t")
    for night in range(14):
        today = rows[2 * night : 2 * night + 2]
        readers.append(f"reader_{night}")
        reading = f"create table {readers[-1]} as select * from {rng.choice(['a', *'tuvw', *readers[:-1]])}"
        estate.write_rows([*today, today[-1] | {"query": reading, "query_id": readers[-1], "session_id": "3"}])
        table = urn(f"dw.work.{rng.choice(readers)}")
        damage = [
            upsert(table, "upstreamLineage", {"upstreams": [{"dataset": A, "type": "COPY"}]}),
            upsert(table, "status", {"removed": rng.random() < 0.5}),
            schema_of(rng.choice([table, A]), rng.choice(["xy", "XY"])),
        ]
        nights.write(*rng.sample(damage, rng.randrange(2)))
        nights.run()
        skipped += nights.skipped
    assert skipped > 14
