"""`trace` against the marker values in a real server. `benchmarks/trace_proof.py` runs many more workloads."""

import pytest

from tests.support.marker_workload import estate_of, run_workload, trace_of


# In 5196 a column is erased and loaded again. In 5456 the caller repeats a statement of the body.
@pytest.mark.parametrize("seed", [*range(5), 5196, 5456])
def test_trace_lists_the_columns_that_hold_the_marker(postgres, tmp_path, seed):
    counts, faults = run_workload(postgres, tmp_path, seed)
    assert counts["copies"]
    assert faults == []


@pytest.mark.parametrize("has_dump", [False, True])
def test_a_trigger_that_is_older_than_the_log_is_followed_or_named(postgres, tmp_path, has_dump):
    schemas = {f"{postgres.database}.public.{name}": ["id", "email"] for name in ("src", "kept")}
    with postgres.connect() as unlogged:
        unlogged.execute(
            """CREATE TABLE src AS SELECT 1 AS id, 'a' AS email; CREATE TABLE kept (id int, email text);
            CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN INSERT INTO kept VALUES (old.id, old.email); RETURN new; END $$;
            CREATE TRIGGER keep AFTER UPDATE ON src FOR EACH ROW EXECUTE FUNCTION keep()"""
        )
    estate = estate_of(postgres, tmp_path, schemas, has_dump)
    with postgres.connect("pgaudit_all") as client:
        client.execute("UPDATE src SET id = 2 WHERE id = 1")
    postgres.collect(tmp_path / "log", "csv")
    trace = trace_of(estate)
    named = [table for spot in trace.blind_spots if "trigger" in spot.reason for table in spot.tables]
    assert (len(trace.copies), len(named), len(trace.notes)) == ((2, 0, 0) if has_dump else (1, 1, 1))
    assert all("kept" in table for table in named)
