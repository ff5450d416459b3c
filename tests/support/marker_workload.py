"""Seeded random work on a real PostgreSQL that spreads one tagged column, and what `trace` makes of its log.

Every value of `src.email` holds a marker. A column that holds one at the end is a copy, whatever any parser thinks.
A client, and code that neither the log nor a dump shows, change the marker, so that such copies can be told apart.
"""

import random
import subprocess
from collections import Counter
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import psycopg

from datahub_lineage_ext import times
from datahub_lineage_ext.catalog.files import FileCatalog
from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.config import parse_config
from datahub_lineage_ext.impact.trace import Tracer
from datahub_lineage_ext.ledger.database import open_ledger
from datahub_lineage_ext.logs.open import open_reader
from datahub_lineage_ext.mining.run import Mining
from tests.support.estate import Estate, name_of, upsert, urn

TAG = "urn:li:tag:pii"
MARKER, UNSEEN_MARKER = "pii", "hid"
MODES = ("duration", "statement_all", "pgaudit_all", "duration_and_pgaudit")
STEPS = 22
_LARGEST_SOURCE = 5000
_BEFORE_THE_LOG = f"""
CREATE SCHEMA etl; GRANT ALL ON SCHEMA etl, public TO loader;
CREATE TABLE src AS SELECT id, '{MARKER}' || id AS email, 'name' || id AS name FROM generate_series(1, 8) id;
CREATE TABLE etl.src AS SELECT id, 'other' || id AS email, name FROM src;
CREATE TABLE legacy (id int, contact text); CREATE TABLE legacy_log (id int, was text);
CREATE FUNCTION keep_legacy() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN INSERT INTO public.legacy_log VALUES (new.id, new.contact); RETURN new; END $$;
"""
_OLD_CODE = """CREATE FUNCTION fill_legacy() RETURNS void LANGUAGE sql AS $$
    INSERT INTO public.legacy SELECT id, {} FROM public.src $$;"""
_OLD_TRIGGER = "CREATE TRIGGER keep AFTER INSERT ON legacy FOR EACH ROW EXECUTE FUNCTION keep_legacy()"
_TABLES = """
SELECT n.nspname || '.' || c.relname, c.relkind, c.relispartition,
    array_agg(a.attname::text ORDER BY a.attnum) FILTER (WHERE a.attname <> 'id'),
    array_agg(a.attname::text ORDER BY a.attnum) FILTER (WHERE a.attname <> 'id' AND a.attgenerated = '')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
WHERE c.relkind IN ('r', 'p', 'v') AND n.nspname IN ('public', 'etl') AND a.attnum > 0 AND NOT a.attisdropped
GROUP BY 1, 2, 3 ORDER BY 1"""


@dataclass
class Table:
    name: str
    kind: str
    is_partition: bool
    columns: list
    writable: list
    # Each column's values as one text, in lower case.
    values: dict
    ids: int


def look(connection):
    listed = [row for row in connection.execute(_TABLES) if row[3]]
    queries = (
        "SELECT count(DISTINCT id), ARRAY[{}] FROM {}".format(
            ", ".join(f"coalesce(lower(string_agg({column}::text, ' ')), '')" for column in row[3]), row[0]
        )
        for row in listed
    )
    found = connection.execute(" UNION ALL ".join(queries)).fetchall()
    pairs = zip(listed, found, strict=True)
    return [Table(*row[:4], row[4] or [], dict(zip(row[3], texts, strict=True)), ids) for row, (ids, texts) in pairs]


class Workload:
    """Each method that the weights name gives the statements of one step."""

    def __init__(self, seed, observer, connect):
        self.random, self.observer, self.connect = random.Random(seed), observer, connect
        self.client = connect()
        self.numbers = count(1)
        self.history = []
        # Calls that can be made again, and the tables that have a trigger.
        self.calls, self.watched = ["SELECT fill_legacy()"], []

    def step(self):
        self.tables = look(self.observer)
        weights = {self.build: 4, self.load: 3, self.empty: 1, self.rename: 1, self.drop: 1, self.view: 1}
        weights |= {self.overwrite: 2, self.expand: 2, self.generate: 1, self.stage: 1, self.undo: 1}
        weights |= {self.routine: 5, self.call_again: 1, self.function: 3, self.trigger: 3, self.fire: 2}
        weights |= {self.partition: 1, self.attach: 1, self.detach: 1, self.inherit: 1, self.as_role: 0.5}
        weights |= {self.through_client: 0.4}
        for statement in self.random.choices(list(weights), list(weights.values()))[0]():
            self.run(statement)

    def run(self, statement, connection=None):
        self.history.append(statement)
        try:
            (connection or self.client).execute(statement)
        except psycopg.Error as error:
            self.history.append(f"   -- {type(error).__name__}")

    def new(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def source(self):
        """One with rows, so that what a statement says flows does flow."""
        filled = [t for t in self.tables if t.ids and sum(map(len, t.values.values())) < _LARGEST_SOURCE]
        return self.random.choice([t for t in filled if t.name != "etl.src"])

    def targets(self, *, filled=False):
        """None or one."""
        own = [t for t in self.tables if t.kind != "v" and t.writable and not t.name.endswith(".src")]
        own = [table for table in own if table.ids or not filled]
        return self.random.sample(own, min(len(own), 1))

    def value(self, table, prefix=""):
        one, two = (prefix + column for column in self.random.choices(table.columns, k=2))
        forms = [one, one, one, f"upper({one})", f"concat({one}, '-', {two})", f"({one} IS NULL)::text", "'k'::text"]
        return self.random.choice(forms)

    def query(self, table=None, named=None):
        """Of the columns id, a and b."""
        table = table or self.source()
        first, second = self.value(table), self.value(table)
        if self.random.random() < 0.1:
            second = f"(count({table.columns[0]}) OVER ())::text"
        condition = self.random.choice(
            ["", "", " WHERE id > 0", f" WHERE {table.columns[0]} IS DISTINCT FROM 'secret'"]
        )
        return f"SELECT id, {first} AS a, {second} AS b FROM {named or table.name}{condition}"

    def table(self):
        name = self.new("t")
        return name, f"CREATE TABLE {name} (id int, a text, b text)"

    def build(self):
        empty = self.random.choice([""] * 6 + [" LIMIT 0", " WITH NO DATA"])
        return [f"CREATE TABLE {self.new('t')} AS {self.query()}{empty}"]

    def insert(self, table):
        column = self.random.choice(table.writable)
        return f"INSERT INTO {table.name} (id, {column}) SELECT id, a FROM ({self.query()}) q"

    def load(self):
        return [self.insert(table) for table in self.targets()]

    def empty(self):
        return [f"{self.random.choice(['TRUNCATE', 'DELETE FROM'])} {table.name}" for table in self.targets()]

    def rename(self):
        return [f"ALTER TABLE {table.name} RENAME TO {self.new('r')}" for table in self.targets()]

    def drop(self):
        return [f"DROP TABLE {table.name} CASCADE" for table in self.targets()]

    def view(self):
        return [f"CREATE VIEW {self.new('v')} AS {self.query()}"]

    def undo(self):
        return ["BEGIN", *self.random.choice([self.routine, self.overwrite, self.load])(), "ROLLBACK"]

    def overwrite(self):
        return [
            f"UPDATE {table.name} SET {self.random.choice(table.writable)} = "
            + self.random.choice(["NULL", "'erased'", self.value(table)])
            for table in self.targets(filled=True)
        ]

    def expand(self):
        for table in self.targets(filled=True) if self.random.random() < 0.9 else self.tagged():
            old, new = self.random.choice(table.columns), self.new("c")
            yield f"ALTER TABLE {table.name} ADD COLUMN {new} text"
            yield f"UPDATE {table.name} SET {new} = {old} WHERE {new} IS NULL"
            if table.name != "public.src" and self.random.random() < 0.7:
                yield f"ALTER TABLE {table.name} DROP COLUMN {old}"
                yield from [f"ALTER TABLE {table.name} RENAME {new} TO {self.new('c')}"] * (self.random.random() < 0.3)

    def tagged(self):
        return [table for table in self.tables if table.name == "public.src"]

    def generate(self):
        for table in self.targets() if self.random.random() < 0.9 else self.tagged():
            value = f"lower({self.random.choice(table.writable)})"
            yield f"ALTER TABLE {table.name} ADD {self.new('g')} text GENERATED ALWAYS AS ({value}) STORED"

    def stage(self):
        name = self.new("m")
        fill = f"INSERT INTO {name} "
        create = f"CREATE TEMP TABLE {name} (id int, a text, b text) ON COMMIT DELETE ROWS"
        keep = f"CREATE TABLE {self.new('t')} AS SELECT * FROM {name}"
        return [create, fill + self.query(), "BEGIN", fill + self.query(), keep, "COMMIT"]

    def routine(self):
        (target, create), name, table = self.table(), self.new("p"), self.source()
        query, column = self.query(table), self.random.choice(table.columns)
        body = self.random.choice(
            [
                f"INSERT INTO {target} {query};",
                f"TRUNCATE {target}; INSERT INTO {target} {query}; RETURN; INSERT INTO {target} {self.query()};",
                f"CREATE TEMP TABLE work AS {query}; INSERT INTO {target} SELECT id, b, a FROM work; DROP TABLE work;",
                f"FOR r IN {query} LOOP v := r.a; INSERT INTO {target} VALUES (r.id, r.b, v); END LOOP;",
                f"SELECT string_agg(DISTINCT {column}, ''), count({column}) INTO v, w FROM {table.name}; "
                f"INSERT INTO {target} SELECT n, w, v FROM generate_series(1, 8) n;",
                f"OPEN c FOR {query}; LOOP FETCH c INTO i, v, w; EXIT WHEN NOT FOUND; "
                f"INSERT INTO {target} (id, a) VALUES (i, w); END LOOP; CLOSE c;",
                f"EXECUTE format($q$INSERT INTO %I {self.query(table, '%s')}$q$, dst, origin);",
            ]
        )
        block = f"DECLARE r record; c refcursor; i int; v text; w text; BEGIN {body} END"
        is_function = self.random.random() < 0.5
        kind, returns, verb = ("FUNCTION", "RETURNS void", "SELECT") if is_function else ("PROCEDURE", "", "CALL")
        yield create
        for text in ([f"BEGIN INSERT INTO {target} {self.query()}; END"] * (self.random.random() < 0.2)) + [block]:
            yield f"CREATE OR REPLACE {kind} {name}(origin text, dst text) {returns} LANGUAGE plpgsql AS $$ {text} $$"
        call = f"{verb} {name}('{table.name}', '{target}')"
        if self.random.random() < 0.3:
            inner = f"{'PERFORM' if is_function else verb} {name}('{table.name}', into_)"
            yield f"CREATE PROCEDURE {name}_outer(into_ text) LANGUAGE plpgsql AS $$ BEGIN {inner}; END $$"
            call = f"CALL {name}_outer('{target}')"
        self.calls.append(call)
        yield from [call] * (self.random.random() < 0.9)

    def call_again(self):
        return [self.random.choice(self.calls)]

    def function(self):
        name, rows = self.new("f"), "TABLE (id int, a text, b text)"
        table, other = self.source(), self.source()
        lookup = f"SELECT string_agg(DISTINCT {self.value(table)}, '') FROM {table.name} WHERE id >= least(key, 1)"
        definition, query = self.random.choice(
            [
                (f"() RETURNS {rows} LANGUAGE sql AS $$ {self.query()} $$", f"SELECT * FROM {name}()"),
                (
                    f"() RETURNS {rows} LANGUAGE plpgsql AS $$ #variable_conflict use_column\n"
                    f"BEGIN RETURN QUERY {self.query()}; END $$",
                    f"SELECT f.id, f.b AS a, f.a AS b FROM {name}() f",
                ),
                (
                    f"(key int, unused text) RETURNS text LANGUAGE sql AS $$ {lookup} $$",
                    f"SELECT id, {name}(id, {other.columns[0]}) AS a, 'k'::text AS b FROM {other.name}",
                ),
                (
                    "(one text, two text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN upper(two); END $$",
                    f"SELECT id, {name}({self.value(other)}, {self.value(other)}) AS a FROM {other.name}",
                ),
            ]
        )
        return [f"CREATE FUNCTION {name}{definition}", f"CREATE TABLE {self.new('t')} AS {query}"]

    def trigger(self):
        for table in self.targets(filled=True) if self.random.random() < 0.8 else self.tagged():
            (audit, create), name, column = self.table(), self.new("k"), self.random.choice(table.columns)
            insert = f"INSERT INTO public.{audit}"
            when, each, body = self.random.choice(
                [
                    ("AFTER UPDATE OR DELETE", "FOR EACH ROW", f"{insert} VALUES (old.id, old.{column}, tg_op)"),
                    ("AFTER INSERT", "FOR EACH ROW", f"{insert} VALUES (new.id, {self.value(table, 'new.')})"),
                    ("BEFORE UPDATE", "FOR EACH ROW", f"{insert} VALUES (new.id, 'k', to_jsonb(old)::text)"),
                    ("AFTER UPDATE", "REFERENCING OLD TABLE AS was", f"{insert} SELECT id, {column} FROM was"),
                    ("BEFORE INSERT", "FOR EACH ROW", f"new.{table.writable[-1]} := new.{table.writable[0]}"),
                ]
            )
            yield create
            yield f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body}; RETURN new; END $$"
            yield f"CREATE TRIGGER {name} {when} ON {table.name} {each} EXECUTE FUNCTION {name}()"
            self.watched.append(table.name)
            yield from self.changes(table)

    def fire(self):
        watched = [table for table in self.tables if table.name in self.watched and table.ids]
        return self.changes(self.random.choice(watched)) if watched else []

    def changes(self, table):
        touch = f"UPDATE {table.name} SET id = id WHERE id > 0"
        return [touch] if table.name == "public.src" else self.random.sample([touch, self.insert(table)], 1)

    def partition(self):
        name = self.new("whole")
        yield f"CREATE TABLE {name} (id int, a text, b text) PARTITION BY RANGE (id)"
        for part, bounds in ((f"{name}_low", "(1) TO (5)"), (f"{name}_high", "(5) TO (9)")):
            yield f"CREATE TABLE {part} PARTITION OF {name} FOR VALUES FROM {bounds}"
        yield f"INSERT INTO {name} {self.query()}"
        yield f"INSERT INTO {name}_low SELECT 1, a, b FROM ({self.query()}) q"

    def attach(self):
        name, part = self.new("whole"), self.new("part")
        yield f"CREATE TABLE {name} (id int, a text, b text) PARTITION BY LIST (id)"
        yield f"CREATE TABLE {part} AS {self.query()}"
        yield f"ALTER TABLE {name} ATTACH PARTITION {part} DEFAULT"

    def detach(self):
        pairs = self.observer.execute("SELECT inhparent::regclass::text, inhrelid::regclass::text FROM pg_inherits")
        for parent, child in self.random.sample(found := sorted(pairs), min(len(found), 1)):
            is_partition = any(table.is_partition and table.name == f"public.{child}" for table in self.tables)
            yield (
                f"ALTER TABLE {parent} DETACH PARTITION {child}"
                if is_partition
                else f"ALTER TABLE {child} NO INHERIT {parent}"
            )

    def inherit(self):
        (parent, create), child = self.table(), self.new("child")
        yield from (create, f"CREATE TABLE {child} (extra text) INHERITS ({parent})")
        yield f"INSERT INTO {child} (id, a, extra) {self.query()}"
        yield from [f"INSERT INTO {parent} {self.query()}"] * (self.random.random() < 0.5)

    def as_role(self):
        self.run(f"ALTER ROLE loader SET search_path = {self.random.choice(['etl, public', 'public, etl'])}")
        with self.connect(user="loader") as loader:
            self.run(f"CREATE TABLE {self.new('t')} AS SELECT id, email AS a, name AS b FROM src", loader)
        return []

    def through_client(self):
        (target, create), table = self.table(), self.source()
        column = self.random.choice(table.columns)
        self.run(create)
        query = f"SELECT id, {column} FROM {table.name}"
        self.history.append(f"-- a client takes `{query}` into {target}")
        with self.client.cursor() as cursor:
            if self.random.random() < 0.5:
                rows = cursor.execute(query).fetchall()
            else:
                with cursor.copy(f"COPY ({query}) TO STDOUT") as export:
                    rows = list(export.rows())
            with cursor.copy(f"COPY {target} (id, a) FROM STDIN") as load:
                for key, value in rows:
                    load.write_row((key, value and value.lower().replace(MARKER, UNSEEN_MARKER)))
        return []


def run_workload(postgres, folder, seed):
    """Gives the counts, and a line for each copy that was missed or listed falsely."""
    postgres.reset()
    mode, has_dump = MODES[seed % len(MODES)], seed % 5 != 4
    with postgres.connect() as observer:
        observer.execute("DROP ROLE IF EXISTS loader; CREATE ROLE loader LOGIN SUPERUSER")
        observer.execute(
            _BEFORE_THE_LOG
            + _OLD_CODE.format("email" if has_dump else f"replace(email, '{MARKER}', '{UNSEEN_MARKER}')")
        )
        observer.execute(_OLD_TRIGGER if has_dump else "SELECT")
        schemas = {f"{postgres.database}.{table.name}": ["id", *table.columns] for table in look(observer)}
        estate = estate_of(postgres, folder, schemas, has_dump)
        workload = Workload(seed, observer, lambda user="postgres": postgres.connect(mode, user=user))
        with workload.client:
            for _ in range(STEPS):
                workload.step()
        tables = [table for table in look(observer) if table.kind != "v"]
    postgres.collect(folder / "log", "csv")
    (folder / "workload.sql").write_text(";\n".join(workload.history))
    counts, faults = _compare(tables, trace_of(estate))
    return counts + Counter(workloads=1, statements=len(workload.history)), faults


def estate_of(postgres, folder, schemas, has_dump):
    field = {"fieldPath": "email", "globalTags": {"tags": [{"tag": TAG}]}}
    source = urn(f"{postgres.database}.public.src", "postgres")
    tagged = upsert(source, "editableSchemaMetadata", {"editableSchemaFieldInfo": [field]})
    estate = Estate(
        folder, schemas, platform="postgres", proposals=[tagged], default_db=postgres.database, default_schema=None
    )
    if has_dump:
        program = postgres.server.programs / "pg_dump"
        subprocess.run([program, "-s", "-f", folder / "schema.sql", postgres.server.url(postgres.database)], check=True)
        estate.config["log"]["schema_dump"] = str(Path(folder, "schema.sql"))
    return estate


def trace_of(estate):
    """Mines without DataHub's pipeline, which would take most of the time."""
    config = parse_config(estate.config)
    with open_ledger(config.ledger) as ledger:
        tables = CatalogTables(FileCatalog(config.catalog_files), config.namespace)
        Mining(config, ledger, tables, times.now(), lambda title, detail: None).run(
            lambda context: open_reader(config.log, context)
        )
    with estate.workspace() as workspace:
        tracer = Tracer(workspace.lineage(), workspace.catalog, workspace.ledger)
        return tracer.trace([TAG], workspace.workload(tracer.graph))


def _compare(tables, trace):
    def short(dataset):
        return name_of(dataset).partition(".")[2]

    def holding(marker):
        places = ((table.name, column, text) for table in tables for column, text in table.values.items())
        return {(name, column) for name, column, text in places if marker in text} - {("public.src", "email")}

    listed = {(short(copy.node.urn), column) for copy in trace.copies for column in copy.columns or [None]}
    listed.discard(("public.src", "email"))
    named = {short(dataset) for spot in trace.blind_spots if not spot.users for dataset in spot.tables}
    shown, unseen = holding(MARKER), holding(UNSEEN_MARKER) - holding(MARKER)
    missed = {place for place in shown if place not in listed and (place[0], None) not in listed}
    # Code that no log shows may have written any table, which a blind spot without tables says.
    anywhere = any(not spot.tables for spot in trace.blind_spots)
    silent = {place for place in missed if place[0] not in named}
    silent |= {place for place in unseen - listed if place[0] not in named and not anywhere}
    true = shown | unseen | {(name, None) for name, _ in shown | unseen}
    faults = {"missed": missed, "missed in silence": silent, "listed falsely": listed - true}
    # These are not on the list, so a true one also counts as missed.
    maybe = {(short(spot.tables[0]), column) for spot in trace.blind_spots for column in spot.columns}
    counts = Counter({"copies": len(shown), "copies by a client or unknown code": len(unseen), "listed": len(listed)})
    counts.update({"named as 'may hold'": len(maybe), "named as 'may hold', and do": len(maybe & true)})
    counts.update({kind: len(places) for kind, places in faults.items()})
    return counts, [
        f"{kind}: {name}.{column}" for kind, places in faults.items() for name, column in sorted(places, key=str)
    ]
