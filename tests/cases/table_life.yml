- id: overwrite-replaces-and-insert-adds
  schemas: {t: [x], a: [x], b: [x], c: [x]}
  log: [insert into t select x from a, insert overwrite into t select x from b, insert into t select x from c]
  tables: [b -> t, c -> t]
  columns: [b.x -> t.x, c.x -> t.x]
- id: rebuild-from-itself-carries-over-what-it-read
  schemas: {a: [x, y], b: [x, z]}
  log:
    - create table t as select x, y from a
    - create or replace table t as select t.x as k, b.z from t join b on b.x = t.x
  tables: [a -> t, b -> t]
  columns: [a.x -> t.k, b.z -> t.z]
- id: deduplicated-through-a-temporary-table
  schemas: {a: [x]}
  log:
    - create table t as select x from a
    - create temp table keep as select distinct x from t
    - truncate table t
    - insert into t select x from keep
  tables: [a -> t]
  columns: [a.x -> t.x]
- id: copy-of-itself-renamed-into-place
  schemas: {a: [x, y]}
  log:
    - create table t as select x, y from a
    - create table t2 as select x as k from t
    - drop table t
    - alter table t2 rename to t
  tables: [a -> t]
  columns: [a.x -> t.k]
- id: reused-staging-table-bridges-as-each-reader-saw-it
  schemas: {a: [x], b: [x]}
  log:
    - create table stg as select x from a
    - create table from_a as select x from stg
    - create or replace table stg as select x from b
    - create table from_b as select x from stg
    - truncate table stg
    - drop table stg
  tables: [a -> from_a, b -> from_b]
  columns: [a.x -> from_a.x, b.x -> from_b.x]
- id: appends-from-two-fillings-of-a-dropped-table
  schemas: {a: [x], b: [x], t: [x]}
  log:
    - create table stg as select x from a
    - insert into t select x from stg
    - create or replace table stg as select x from b
    - insert into t select x from stg
    - drop table stg
  columns: [a.x -> t.x, b.x -> t.x]
- id: each-read-of-a-dropped-table-bridges-what-it-held-then
  schemas: {a: [x, y], b: [x], t: [x, y]}
  log:
    - create table stg as select x, y from a
    - insert into t (x) select x from stg
    - insert into stg (x) select x from b
    - insert into t (y) select y from stg
    - drop table stg
  columns: [a.x -> t.x, a.y -> t.y]
  tables: [a -> t, b -> t]
- id: each-read-keeps-its-moment-through-two-dropped-tables
  schemas: {a: [x, y], b: [x]}
  log:
    - create table stg as select x, y from a
    - create table mid as select x, null as y from stg
    - insert into stg (x) select x from b
    - insert into mid (y) select y from stg
    - create table t as select x, y from mid
    - drop table stg
    - drop table mid
  columns: [a.x -> t.x, a.y -> t.y]
  tables: [a -> t, b -> t]
- id: table-that-came-back-is-not-bridged
  schemas: {a: [x], b: [x]}
  log: [create table m as select x from a, create table r as select x from m, drop table m, create table m as select x from b]
  tables: [b -> m, m -> r]
- id: reader-follows-a-rename
  schemas: {a: [x]}
  log: [create table r as select x from a, alter table a rename to a2, alter table a2 rename to a3]
  columns: [a3.x -> r.x]
- id: reader-stays-with-a-refilled-name
  schemas: {a: [x], b: [x]}
  log: [create table r as select x from a, alter table a rename to a_old, create table a as select x from b]
  tables: [a -> r, b -> a]
- id: reader-does-not-follow-a-later-table-of-that-name
  schemas: {a: [x], b: [x]}
  log:
    - create table tmp as select x from a
    - create table r as select x from tmp
    - drop table tmp
    - create table tmp as select x from b
    - alter table tmp rename to kept
  tables: [a -> r, b -> kept]
- id: deploy-in-one-transaction
  platform: postgres
  schemas: {a: [x], live: [x]}
  log:
    - begin
    - create table fresh as select x from a
    - create table audit as select x from fresh
    - alter table live rename to old
    - alter table fresh rename to live
    - drop table old
    - commit
  tables: [a -> live, live -> audit]
- id: swap-moves-both-ways
  schemas: {a: [x], b: [x]}
  log: [create table one as select x from a, create table two as select x from b, alter table one swap with two]
  tables: [b -> one, a -> two]
- id: columns-renamed-and-dropped
  schemas: {a: [x, y, z]}
  log:
    - create table t as select x, y, z from a
    - create table r as select x from t
    - alter table t rename column x to k
    - alter table t drop column y
    - create table s as select * from t
  columns: [a.x -> t.k, a.z -> t.z, t.k -> r.x, t.k -> s.k, t.z -> s.z]
- id: renamed-table-keeps-the-catalogs-columns
  schemas: {a: [x, y]}
  log: [alter table a rename to b, create table c as select * from b]
  columns: [b.x -> c.x, b.y -> c.y]
- id: schema-dropped-and-undropped
  schemas: {a: [x]}
  log:
    - create table lab.gone as select x from a
    - create table lab.t as select x from a
    - drop table lab.gone
    - drop schema lab
    - undrop schema lab
  tables: [a -> lab.t]
- id: schemas-swapped
  schemas: {a: [x], b: [x]}
  log: [create table blue.t as select x from a, create table green.t as select x from b, alter schema blue swap with green]
  tables: [b -> blue.t, a -> green.t]
- id: database-cloned-then-renamed
  schemas: {a: [x]}
  log: [create database qa clone dw, alter database qa rename to uat]
  columns: [a.x -> uat.work.a.x]
- id: create-schema-switches-the-session
  schemas: {a: [x]}
  log: [create schema lab, create table t as select x from work.a]
  tables: [a -> lab.t]
- id: read-falls-back-to-public
  schemas: {public.a: [x]}
  log: [create table t as select x from a]
  tables: [public.a -> t]
- id: temporary-table-hides-and-spares-the-permanent-one
  schemas: {a: [x], b: [x]}
  log:
    - create table t as select x from a
    - create temp table t as select t.x from t join b on b.x = t.x
    - create table mine as select x from t
    - {query: create table theirs as select x from t, session_id: "2"}
    - drop table t
  tables: [a -> t, t -> mine, b -> mine, t -> theirs]
  columns: [a.x -> t.x, t.x -> mine.x, t.x -> theirs.x]
- id: unknown-columns-pass-through-a-temporary-table
  log: ["create temp table t as select *, 1 as one from a", "create table r as select x, one from t"]
  columns: [a.x -> r.x]
- id: stream-stands-for-its-table
  schemas: {a: [x], t: [x]}
  log: [create stream changes on table a, insert into t select x from changes]
  columns: [a.x -> t.x]
- id: stage-stands-for-its-bucket
  log: ["create stage landing url = 's3://drop-zone/orders/'", copy into t from @landing]
  tables: [/drop-zone/orders -> t]
- id: cascade-takes-views-along
  platform: postgres
  schemas: {a: [x]}
  log:
    - create table t as select x from a
    - create view v as select x from t
    - create view w as select x from v
    - create view kept as select x from a
    - drop table t cascade
  tables: [a -> kept]
- id: error-aborts-a-postgres-transaction
  platform: postgres
  schemas: {a: [x], b: [x], t: [x]}
  log:
    - begin
    - insert into t select x from a
    - {query: select 1 / 0, status: FAIL}
    - commit
    - insert into t select x from b
  tables: [b -> t]
- id: ddl-commits-on-snowflake
  schemas: {a: [x], t: [x]}
  log: [begin, insert into t select x from a, create table other (x int), rollback]
  tables: [a -> t]
- id: uncommitted-write-keeps-its-context
  schemas: {a: [x], t: [x]}
  log: [begin, insert into t select x from a, use schema other, commit]
  tables: [a -> t]
- id: open-transaction-gives-nothing-yet
  schemas: {a: [x], t: [x]}
  log: [begin, insert into t select x from a]
  tables: []
- id: script-and-its-logged-children-count-once
  schemas: {a: [x], live: [x]}
  log:
    - create table next as select x from a; alter table live swap with next
    - create table next as select x from a
    - alter table live swap with next
  tables: [a -> live]
- id: script-logged-after-its-children
  schemas: {a: [x], b: [x]}
  log:
    - create table one as select x from a
    - create table two as select x from b
    - alter table one swap with two
    - create table two as select x from b; alter table one swap with two
  tables: [b -> one, a -> two]
- id: unreadable-rebuild-withholds-the-old-edges
  schemas: {a: [x]}
  log: [create table t as select x from a, create or replace table t as select * from identifier($unset)]
  tables: []
  review: true
- id: result-scan-by-id
  schemas: {a: [x], b: [y]}
  log:
    - {query: select x from a, query_id: 01b2c3d4-0000-1111-0000-00000000000a}
    - select y from b
    - create table t as select * from table(result_scan('01b2c3d4-0000-1111-0000-00000000000a'))
  columns: [a.x -> t.x]
- id: result-scan-of-nothing
  log: [create table t as select * from table(result_scan(last_query_id()))]
  tables: []
  review: true
- id: shards-are-one-dataset
  platform: bigquery
  schemas: {a: [x], b: [x]}
  log:
    - create table work.events_20250301 as select x from work.a
    - create table work.events_20250302 as select x from work.b
    - create table work.events_20250303 as select x from work.b
    - drop table work.events_20250303
  tables: [a -> events, b -> events]

- id: variable-of-a-parent-script
  platform: bigquery
  schemas: {orders: [id]}
  log:
    - create table work.stamped as select id, run_date as loaded, o.added from work.orders o
  columns: [orders.id -> stamped.id, orders.added -> stamped.added]
- id: time-travel-undoes-a-truncate
  schemas: {a: [x]}
  log: [create table t as select x from a, truncate t, "insert into t select * from t at(offset => -600)"]
  columns: [a.x -> t.x]
- id: restore-undoes-an-overwrite
  platform: databricks
  schemas: {a: [x], b: [x]}
  log: [create table t as select x from a, insert overwrite t select x from b, restore table t to version as of 0]
  columns: [a.x -> t.x]
- id: clone-of-an-earlier-time-is-swapped-in
  schemas: {a: [x], b: [x]}
  log:
    - create table t as select x from a
    - insert overwrite into t select x from b
    - create or replace table t clone t before(statement => '01b2')
  columns: [a.x -> t.x]
- id: bridged-table-read-an-earlier-holder-of-the-name
  platform: postgres
  schemas: {a: [x], b: [x]}
  log:
    - create table m as select x from a
    - alter table a rename to first
    - create table a as select x from b
    - alter table a rename to second
    - create table t as select x from m
    - drop table m
  tables: [first -> t, b -> second]
- id: a-temporary-table-read-an-earlier-table-of-that-name
  schemas: {a: [x], b: [x]}
  log:
    - create table s as select x from a
    - create temporary table held as select x from s
    - drop table s
    - create table s as select x from b
    - create table t as select x from held
    - alter table s rename to later
  tables: [a -> t, b -> later]
- id: two-loads-read-two-tables-of-one-name
  schemas: {a: [x], b: [x]}
  log:
    - create table s as select x from a
    - create table t as select x from s
    - alter table s rename to first_
    - create table s as select x from b
    - insert into t select x from s
    - alter table s rename to second_
  tables: [a -> first_, b -> second_, first_ -> t, second_ -> t]
