"""`rebuild`: what the new run does not confirm goes, and nothing goes before that run."""

import json

import pytest

from tests.support.estate import Estate

SCHEMAS = {"dw.work.a": ["x", "y"], "dw.work.known": ["x"]}
LOG = (
    "create table if not exists t as select x from a",
    "insert into dw.work.known (x) select x from a",
    "insert into u select * from identifier($unknown)",
)


def live(estate, kind):
    with estate.workspace() as workspace:
        return {record.urn for record in workspace.catalog.scan([kind], ["status"]) if not record.removed}


def catalog(estate):
    return estate.tables(), estate.columns(), live(estate, "dataset"), live(estate, "query")


@pytest.fixture
def mistaken(tmp_path):
    estate = Estate(tmp_path / "mistaken", SCHEMAS, default_schema="wrong")
    estate.log(*LOG).ingest()
    estate.config["default_schema"] = "work"
    assert estate.audit("rebuild", "--apply").exit_code == 0
    return estate


def test_the_catalog_ends_as_if_the_recipe_had_been_right(mistaken, tmp_path):
    right = Estate(tmp_path / "right", SCHEMAS)
    right.log(*LOG).ingest()
    mistaken.ingest()
    assert catalog(mistaken) == catalog(right)

    mistaken.audit("rebuild", "--apply")
    mistaken.ingest()
    assert mistaken.output() == []


def test_the_limit_on_mass_retraction_holds(mistaken):
    before = catalog(mistaken)
    mistaken.config["publish"] = {"max_retractions": 1}

    assert mistaken.ingest().published.retractions_withheld == 3
    assert all(set(then) <= set(now) for then, now in zip(before, catalog(mistaken), strict=True))


def test_nothing_goes_before_the_log_is_back(mistaken):
    (log,) = (mistaken.folder / "log").iterdir()
    rows = log.read_text().splitlines(keepends=True)
    log.write_text(rows[0].replace(LOG[0], "select 1").replace("q1", "q0"))

    assert "since the rebuild" in mistaken.ingest().as_string()
    assert mistaken.output() == []
    assert json.loads(mistaken.audit("prune", "--format", "json").stdout)["edges"] == []

    log.write_text(rows[0])
    mistaken.ingest()
    assert mistaken.tables() == {("dw.work.a", "dw.work.t"), ("dw.wrong.a", "dw.work.known")}
