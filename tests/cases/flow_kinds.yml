- id: through-temporary-and-dropped-tables
  schemas: {a: [x, y, z]}
  log:
    - create temp table m as select x, upper(y) as y, count(z) as z from a group by 1, 2
    - create table n as select * from m
    - create table t as select x, x + 1 as x1, y, y is null as y1, z + 1 as z from n
    - drop table n
  kinds: {a.x -> t.x: copy, a.x -> t.x1: transform, a.y -> t.y: transform, a.y -> t.y1: count, a.z -> t.z: count}
- id: through-a-star-over-unknown-columns
  log:
    - create temp table m as select * from a
    - create table t as select x, count(y) as n from m group by x
  kinds: {a.x -> t.x: copy, a.y -> t.n: count}
- id: a-clone-copies
  schemas: {a: [x]}
  log: [create table t clone a]
  kinds: {a.x -> t.x: copy}
- id: a-count-and-a-copy-into-one-column
  schemas: {a: [x]}
  log: [create table t as select count(x) as n from a, insert into t select x from a]
  kinds: {a.x -> t.n: transform}
- id: built-empty
  schemas: {a: [x]}
  log: [create table t as select * from a where 1 = 0]
  tables: [a -> t]
  columns: [a.x -> t.x]
  kinds: {a.x -> t.x: copy empty}
  empty: [a -> t]
- id: built-empty-and-partly-filled
  schemas: {a: [x, y]}
  log: [create table t as select * from a limit 0, insert into t (x) select count(x) from a]
  kinds: {a.x -> t.x: count, a.y -> t.y: copy empty}
- id: read-from-an-empty-temporary-table
  schemas: {a: [x], b: [x]}
  log:
    - create temp table m as select * from a where false
    - insert into m select x from b
    - create table t as select x from m
  kinds: {a.x -> t.x: copy empty, b.x -> t.x: copy}
  empty: [a -> t]
- id: materialized-view-without-data
  platform: postgres
  schemas: {a: [x]}
  log:
    - create materialized view m as select x from a with no data
    - create materialized view n as select x from a with no data
    - refresh materialized view n
  kinds: {a.x -> m.x: copy empty, a.x -> n.x: copy}
  empty: [a -> m]
- id: overwritten-with-a-constant
  schemas: {a: [x, y, z]}
  log:
    - create table t as select * from a
    - update t set x = null, y = 'gone'
    - update t set z = null where x is null
  columns: [a.x -> t.x, a.y -> t.y, a.z -> t.z]
  kinds: {a.x -> t.x: copy empty, a.y -> t.y: copy empty, a.z -> t.z: copy}
- id: overwritten-and-loaded-again
  schemas: {a: [x]}
  log: [create table t as select * from a, update t set x = null, insert into t select x from a]
  kinds: {a.x -> t.x: copy}
- id: read-before-and-after-it-was-overwritten
  schemas: {a: [x]}
  log:
    - create table m as select * from a
    - create table early as select * from m
    - update m set x = null
    - create table late as select * from m
    - drop table m
  kinds: {a.x -> early.x: copy, a.x -> late.x: copy empty}
- id: an-overwrite-that-may-not-have-run
  platform: postgres
  schemas: {a: [x]}
  log:
    - create table t as select * from a
    - do $$ begin if random() > 0.5 then update t set x = null; end if; end $$
    - begin; update t set x = null; rollback
  kinds: {a.x -> t.x: copy}
