- id: expand-and-contract
  platform: postgres
  schemas: &one {a: [x, y]}
  log:
    - create table t as select x, y from a
    - alter table t add column z text
    - update t set z = y where z is null
    - alter table t drop column y
  kinds: {a.x -> t.x: copy, a.y -> t.z: copy}
- id: columns-trade-values
  schemas: *one
  log: ["create table t as select x, y from a", "update t set x = y, y = upper(x)"]
  kinds: {a.x -> t.x: copy empty, a.y -> t.y: copy empty, a.y -> t.x: copy, a.x -> t.y: transform}
- id: filled-within-a-temporary-table
  platform: redshift
  schemas: *one
  log:
    - create temp table m as select x, y from a
    - update m set x = y
    - create table t as select x from m
  kinds: {a.x -> t.x: copy empty, a.y -> t.x: copy}
- id: generated-column
  platform: postgres
  schemas: *one
  log:
    - create table t (x text, y text, low text generated always as (lower(y)) stored, id int generated always as identity)
    - insert into t (x, y) select x, y from a
    - alter table t add column two text generated always as (x || y) stored
    - update t set y = null
  kinds: {a.x -> t.x: copy, a.y -> t.y: copy empty, a.y -> t.low: transform empty, a.x -> t.two: transform, a.y -> t.two: transform empty}
- id: virtual-column-has-no-position
  schemas: *one
  log: ["create table t (x varchar, up varchar as (upper(y)), y varchar)", "insert into t select * from a"]
  columns: [a.x -> t.x, a.y -> t.y, a.y -> t.up]
- id: databricks-generated-column
  platform: databricks
  schemas: *one
  log: ["create table t (x string, d date generated always as (cast(x as date))) partitioned by (d)", "insert into t (x) select y from a"]
  columns: [a.y -> t.x, a.y -> t.d]
- id: retyped-using-another-column
  platform: postgres
  schemas: *one
  log: ["create table t as select x, y from a", "alter table t alter column x type int using length(y)"]
  kinds: {a.x -> t.x: copy empty, a.y -> t.y: copy, a.y -> t.x: transform}
- id: partitions-share-a-load
  platform: postgres
  schemas: {a: [x], b: [x]}
  log:
    - create table t (x text) partition by list (x)
    - create table t1 partition of t for values in ('k')
    - create table t2 partition of t default
    - insert into t select x from a
    - insert into t1 select x from b
    - create table r as select x from t2
  columns: [a.x -> t.x, a.x -> t1.x, a.x -> t2.x, b.x -> t1.x, b.x -> t.x, t2.x -> r.x, t.x -> r.x]
- id: attach-and-detach
  platform: postgres
  schemas: {a: [x], b: [x]}
  log:
    - create table t (x text) partition by range (x)
    - create table t1 as select x from a
    - create table t2 as select x from b
    - alter table t attach partition t1 for values from ('a') to ('b')
    - alter table only t attach partition t2 default
    - alter table t1 rename to old
    - alter table t detach partition old
  tables: [a -> old, b -> t2, b -> t]
- id: truncate-and-drop-reach-partitions
  platform: postgres
  schemas: {a: [x]}
  log:
    - create table t (x text) partition by hash (x); create table t1 partition of t for values with (modulus 1, remainder 0)
    - create table u (x text) partition by list (x); create table u1 partition of u default
    - insert into t select x from a; insert into u1 select x from a
    - truncate t
    - drop table u
  tables: []
- id: inheritance
  platform: postgres
  schemas: {a: [x, y], b: [x]}
  log:
    - create table t (x text)
    - create table child (y text) inherits (t)
    - insert into child select * from a
    - insert into t select x from b
    - truncate only t
  columns: [a.x -> child.x, a.y -> child.y, a.x -> t.x]
- id: on-commit-delete-rows
  platform: postgres
  schemas: {a: [x], b: [x], t: [x]}
  log:
    - create temp table m (x text) on commit delete rows
    - insert into m select x from a
    - begin
    - insert into m select x from b
    - insert into t select x from m
    - commit
    - create table r as select x from m
  tables: [b -> t]
- id: search-path-of-a-role-and-a-database
  platform: postgres
  schemas: {etl.a: [x], mart.a: [x], a: [x]}
  log:
    - alter role loader set search_path = etl, public
    - alter database dw set search_path to 'mart'
    - {query: create table t as select x from a, user: loader, session_id: "2"}
    - {query: create table t as select x from a, session_id: "3"}
    - create table t as select x from a
    - alter role loader reset search_path
    - {query: create table u as select x from a, user: loader, session_id: "4"}
  tables: [etl.a -> etl.t, mart.a -> mart.t, a -> t, mart.a -> mart.u]
- id: temporary-schema-last-on-the-path
  platform: postgres
  schemas: {a: [x], b: [x]}
  log: ["set search_path = work, pg_temp", create temp table a as select x from b, create table t as select x from a]
  tables: [a -> t]
- id: undrop-after-a-schema-is-renamed
  schemas: *one
  log: [create table s.t as select x from a, drop table s.t, alter schema s rename to s2, undrop table s2.t]
  tables: [a -> s2.t]
- id: write-through-a-view
  platform: postgres
  schemas: {a: [x, y], t: [x, y]}
  log: ["create view v as select y as k from t where x is null", insert into v select x from a, delete from v]
  columns: [t.y -> v.k, a.x -> t.y]
- id: a-child-that-leaves-takes-what-was-moved-within-its-rows
  platform: postgres
  schemas: {s: [x]}
  log:
    - create table parent (a text, b text)
    - create table child () inherits (parent)
    - insert into child (a) select x from s
    - update parent set b = a
    - alter table child no inherit parent
  columns: [s.x -> child.a, s.x -> child.b]
