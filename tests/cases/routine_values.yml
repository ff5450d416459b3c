# Arguments, variables and results of routines.
- id: bigquery-temp-functions-before-the-query
  platform: bigquery
  schemas: {pings: [client, info, info.os, info.version]}
  log:
    - |
      CREATE TEMP FUNCTION norm(i ANY TYPE) AS (STRUCT(LOWER(i.os) AS os, SAFE_CAST(SPLIT(i.version, '.')[SAFE_OFFSET(0)] AS INT64) AS major));
      CREATE TEMP FUNCTION js(x STRING) RETURNS STRING DETERMINISTIC LANGUAGE js AS r"""return x.trim();""";
      CREATE OR REPLACE TABLE work.clients AS SELECT js(client) AS client, norm(info).* FROM work.pings;
  columns: [pings.client -> clients.client, 'pings.info:os -> clients.os', 'pings.info:version -> clients.major']
- id: bigquery-procedure-with-for-and-format
  platform: bigquery
  schemas: {src: [id, email], dst: [id, email]}
  log:
    - |
      CREATE OR REPLACE PROCEDURE `dw.work.copy_table`(IN from_table STRING, IN to_table STRING, OUT n INT64)
      OPTIONS (strict_mode = false, description = "copies; really")
      BEGIN
        DECLARE q STRING;
        SET q = FORMAT("""INSERT INTO `dw.work.%s` (id, email) SELECT id, email FROM `dw.work.%s`""", to_table, from_table);
        EXECUTE IMMEDIATE q;
        SET n = @@row_count;
      END
    - DECLARE n INT64; CALL `dw.work.copy_table`('src', 'dst', n);
  columns: [src.id -> dst.id, src.email -> dst.email]
- id: redshift-sql-function-with-positions
  platform: redshift
  schemas: {users: [first, last, age]}
  log:
    - >-
      create or replace function f_name (varchar, varchar, int) returns varchar stable as $$ select $1 || ' ' || $2 $$
      language sql
    - create table names diststyle all sortkey (n) as select f_name(first, last, age) as n from users
  columns: [users.first -> names.n, users.last -> names.n]
- id: postgres-trigger-by-operation
  platform: postgres
  schemas: {users: [id, email], added: [email], removed: [email]}
  log:
    - |
      CREATE FUNCTION track() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN
        IF TG_OP = 'INSERT' THEN INSERT INTO added VALUES (NEW.email);
        ELSIF TG_OP = 'DELETE' THEN INSERT INTO removed VALUES (OLD.email);
        END IF;
        RETURN COALESCE(NEW, OLD);
      END $$
    - CREATE TRIGGER track AFTER INSERT OR UPDATE OR DELETE ON users FOR EACH ROW EXECUTE FUNCTION track()
    - UPDATE users SET email = lower(email) WHERE id = 1
    - INSERT INTO users VALUES (2, 'a@b.c')
  columns: [users.email -> added.email]
- id: postgres-foreach-over-table-names
  platform: postgres
  schemas: {a: [x], b: [x], t: [x]}
  log:
    - |
      DO $$ DECLARE n text; BEGIN
        FOREACH n IN ARRAY ARRAY['a', 'b'] LOOP
          EXECUTE format('INSERT INTO t SELECT x FROM %I', n);
        END LOOP;
      END $$
  columns: [a.x -> t.x, b.x -> t.x]
- id: bigquery-for-over-names
  platform: bigquery
  schemas: {eu: [id], us: [id], all_: [id]}
  log:
    - |
      FOR r IN (SELECT region FROM UNNEST(['eu', 'us']) AS region) DO
        EXECUTE IMMEDIATE FORMAT('INSERT INTO work.all_ SELECT id FROM work.%s', r.region);
      END FOR;
  columns: [eu.id -> all_.id, us.id -> all_.id]
- id: databricks-procedure-with-identifier
  platform: databricks
  schemas: {a: [x], t: [x]}
  log:
    - |
      CREATE OR REPLACE PROCEDURE copy_in(IN src STRING, IN dst STRING DEFAULT 't')
      LANGUAGE SQL SQL SECURITY INVOKER MODIFIES SQL DATA COMMENT 'x'
      AS BEGIN
        INSERT INTO IDENTIFIER(dst) BY NAME SELECT * FROM IDENTIFIER('dw.work.' || src);
      END
    - CALL copy_in('a')
  columns: [a.x -> t.x]
- id: postgres-generic-audit-trigger
  platform: postgres
  schemas: {users: [id, email], audit.log: [tbl, op, old_row, new_row]}
  log:
    - |
      CREATE OR REPLACE FUNCTION audit.if_modified() RETURNS trigger AS $body$
      DECLARE r audit.log;
      BEGIN
        r.tbl = TG_TABLE_NAME::text; r.op = substring(TG_OP, 1, 1);
        IF TG_OP IN ('UPDATE', 'DELETE') THEN r.old_row = to_jsonb(OLD.*); END IF;
        IF TG_OP <> 'DELETE' THEN r.new_row = to_jsonb(NEW) - 'password'; END IF;
        INSERT INTO audit.log VALUES (r.*);
        RETURN NULL;
      END; $body$ LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public
    - CREATE TRIGGER a AFTER INSERT OR UPDATE OR DELETE ON users FOR EACH ROW EXECUTE PROCEDURE audit.if_modified()
    - DELETE FROM users WHERE id = 3
  columns: [users.id -> audit.log.old_row, users.email -> audit.log.old_row]
- id: postgres-function-of-a-row
  platform: postgres
  schemas: {users: [id, first, last]}
  log:
    - CREATE FUNCTION full_name(u users) RETURNS text LANGUAGE sql IMMUTABLE RETURN u.first || ' ' || u.last
    - CREATE TABLE names AS SELECT id, full_name(u) AS n FROM users u
  columns: [users.id -> names.id, users.first -> names.n, users.last -> names.n]
- id: postgres-procedure-with-arrays
  platform: postgres
  schemas: {users: [id, email], mails: [email]}
  log:
    - |
      CREATE PROCEDURE collect() LANGUAGE plpgsql AS $$
      DECLARE r record; found_ text[] := '{}'; i int := 1;
      BEGIN
        FOR r IN SELECT email FROM users LOOP found_[i] := r.email; i := i + 1; END LOOP;
        INSERT INTO mails SELECT unnest(found_);
      END $$
    - CALL collect()
  columns: [users.email -> mails.email]
- id: snowflake-python-udtf-over-a-table
  schemas: {docs: [id, body]}
  log:
    - |
      create or replace function words(s string) returns table (w string) language python runtime_version = '3.11' packages = ('nltk') handler = 'W' as $$
      class W:
          def process(self, s):
              for w in s.split(): yield (w,)
      $$
    - create table ws as select d.id, t.w from docs d, table(words(d.body) over (partition by d.id)) t
  columns: [docs.id -> ws.id, docs.body -> ws.w]
- id: snowflake-snowpark-call-table-procedure
  schemas: {o: [id, v]}
  log:
    - >-
      create procedure rows_() returns table (id int, v int) language sql as declare r resultset default (select id, v
      from o); begin return table(r); end
    - CALL rows_()
    - CREATE TABLE t AS SELECT $1 AS "ID", $2 AS "V" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))
  columns: [o.id -> t.id, o.v -> t.v]
- id: bigquery-function-returns-a-declared-struct
  platform: bigquery
  schemas: {u: [name, mail]}
  log:
    - >-
      CREATE FUNCTION work.parts(n STRING, m STRING) RETURNS STRUCT<first STRING, domain STRING> AS ((SPLIT(n, '
      ')[OFFSET(0)], NET.HOST(m)))
    - CREATE TABLE work.t AS SELECT work.parts(name, mail).* FROM work.u
  columns: [u.name -> t.first, u.mail -> t.domain]
- id: bigquery-js-function-with-a-declared-struct
  platform: bigquery
  schemas: {v: [ua]}
  log:
    - >-
      CREATE FUNCTION work.parse_ua(s STRING) RETURNS STRUCT<os STRING, browser STRING> LANGUAGE js OPTIONS (library =
      ['gs://lib/ua.js']) AS "return parse(s);"
    - CREATE TABLE work.t AS SELECT work.parse_ua(ua).* FROM work.v
  columns: [v.ua -> t.os, v.ua -> t.browser]
- id: postgres-return-next-rowtype
  platform: postgres
  schemas: {u: [id, email]}
  log:
    - |
      CREATE FUNCTION all_u() RETURNS SETOF u AS $$
      DECLARE r u%rowtype;
      BEGIN
        FOR r IN SELECT * FROM u LOOP r.email := NULL; RETURN NEXT r; END LOOP;
        RETURN;
      END $$ LANGUAGE plpgsql
    - SELECT * INTO UNLOGGED TABLE safe FROM all_u()
  columns: [u.id -> safe.id]
- id: postgres-function-returns-a-composite-type
  platform: postgres
  schemas: {u: [id, email]}
  log:
    - CREATE TYPE contact AS (uid int, address text)
    - CREATE FUNCTION contacts() RETURNS SETOF contact LANGUAGE sql AS $$ SELECT id, email FROM u $$
    - CREATE TABLE t AS SELECT address FROM contacts()
  columns: [u.email -> t.address]
- id: postgres-function-with-json-argument-from-a-table
  platform: postgres
  schemas: {inbox: [doc], t: [id, mail]}
  log:
    - >-
      CREATE FUNCTION ingest(p jsonb) RETURNS int LANGUAGE plpgsql AS $$ DECLARE v_id int; BEGIN INSERT INTO t (mail)
      VALUES (p->>'mail') RETURNING id INTO v_id; RETURN v_id; END $$
    - SELECT count(ingest(doc)) FROM inbox
  columns: [inbox.doc -> t.mail]
- id: postgres-trigger-with-case-and-early-return
  platform: postgres
  schemas: {u: [id, email], gone: [email], cur: [id, email]}
  log:
    - |
      CREATE FUNCTION sync() RETURNS trigger AS $$
      BEGIN
        CASE TG_OP
          WHEN 'DELETE' THEN INSERT INTO gone VALUES (OLD.email); RETURN OLD;
          ELSE NULL;
        END CASE;
        INSERT INTO cur (id, email) VALUES (COALESCE(NEW.id, OLD.id), OLD.email) ON CONFLICT DO NOTHING;
        RETURN NEW;
      END $$ LANGUAGE plpgsql
    - >-
      CREATE CONSTRAINT TRIGGER sync AFTER UPDATE OR DELETE ON u DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE
      FUNCTION sync()
    - DELETE FROM u WHERE id = 1
  columns: [u.email -> gone.email]
- id: postgres-a-loop-may-end-between-two-assignments
  platform: postgres
  schemas: {a: [x, y], inside: [v], after_: [v]}
  log:
    - |
      do $$ declare v text; r record; begin
        for r in select x, y from a loop
          v := r.x; exit when random() < 0.5; v := r.y; insert into inside values (v);
        end loop;
        insert into after_ values (v);
      end $$
  columns: [a.y -> inside.v, a.x -> after_.v, a.y -> after_.v]
- id: postgres-a-branch-that-may-not-be-taken-for-its-event
  platform: postgres
  schemas: {u: [x], early: [x], late: [x]}
  log:
    - |
      create function k() returns trigger language plpgsql as $$ begin
        if tg_op = 'UPDATE' and new.x > 0 then return new; end if;
        if (tg_op = 'DELETE' or old.x > 0) then insert into early values (old.x); end if;
        if tg_op not in ('INSERT', 'DELETE') then insert into late values (old.x); end if;
        return new;
      end $$
    - create trigger k after update on u for each row execute function k()
    - update u set x = x + 1 where x < 9
  columns: [u.x -> early.x, u.x -> late.x]
- id: postgres-a-value-from-the-loop-s-last-turn
  platform: postgres
  schemas: {a: [x, y], t: [x, v]}
  log:
    - >-
      do $$ declare r record; last_ text; begin
      for r in select * from a loop insert into t values (r.x, last_); last_ := r.y; end loop; end $$
  columns: [a.x -> t.x, a.y -> t.v]
- id: postgres-a-handler-sees-an-earlier-value
  platform: postgres
  schemas: {a: [x], t: [v]}
  log:
    - >-
      do $$ declare v text; begin select x into v from a; perform 1 / 0; v := 'done';
      exception when others then insert into t values (v); end $$
  columns: [a.x -> t.v]
- id: databricks-a-handler-sees-a-later-value
  platform: databricks
  schemas: {a: [x], t: [v]}
  log:
    - >-
      begin declare e string; declare exit handler for sqlexception insert into t values (e);
      set e = (select max(x) from a); end
  columns: [a.x -> t.v]
- id: postgres-a-cursor-as-an-argument
  platform: postgres
  schemas: {a: [x, y], t: [x, y]}
  log:
    - >-
      create procedure drain(c refcursor) language plpgsql as $$ declare i int; v text; begin
      fetch c into i, v; insert into t values (i, v); end $$
    - do $$ declare c refcursor; begin open c for select x, y from a; call drain(c); end $$
  columns: [a.x -> t.x, a.y -> t.y]
- id: postgres-a-cursor-as-a-result-may-fill-any-variable
  platform: postgres
  schemas: {a: [x, y], t: [y]}
  log:
    - >-
      create function opened() returns refcursor language plpgsql as $$ declare c refcursor; begin
      open c for select x, y from a; return c; end $$
    - >-
      do $$ declare c refcursor; i int; v text; begin c := opened(); fetch c into i, v; insert into t values (v); end $$
  columns: [a.x -> t.y, a.y -> t.y]
- id: postgres-perform-with-more-than-the-function
  platform: postgres
  schemas: {a: [x, y], t: [v]}
  log:
    - create function keep(v text) returns void language sql as $$ insert into t values (v) $$
    - do $$ begin perform x, keep(y) from a; end $$
  columns: [a.y -> t.v]
