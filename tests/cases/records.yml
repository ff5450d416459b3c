- id: chosen-row-in-postgres
  platform: postgres
  schemas: {a: [id, x], b: [id, x]}
  log:
    - create table t as select (coalesce(a, b)).* from a full join b on a.id = b.id
  columns: [a.id -> t.id, a.x -> t.x, b.id -> t.id, b.x -> t.x]
- id: star-of-case
  platform: bigquery
  schemas: {a: [id, x, y]}
  log:
    - create table t as select (case when id > 0 then struct(x as p, y as q) else struct(y, null) end).* from a
  columns: [a.id -> t.p, a.id -> t.q, a.x -> t.p, a.y -> t.p, a.y -> t.q]
- id: star-of-scalar-subquery
  platform: bigquery
  schemas: {a: [id, r, r.x, r.y, s, s.x, s.y, arr, arr.k, arr.v, arr.v.n]}
  log:
    - >-
      create table t as select (select e.v from unnest(arr) e where e.k = 'a' limit 1).*, (select as struct max(k) as
      most from unnest(arr)).* from a
  columns: [a.arr:v:n -> t.n, a.arr:k -> t.most]
- id: star-of-first-array-subquery-element
  platform: bigquery
  schemas: {a: [id, r, r.x, r.y, s, s.x, s.y, arr, arr.k, arr.v, arr.v.n]}
  log:
    - create table t as select array(select as struct e.* except (v) from unnest(arr) e order by k)[offset(0)].* from a
  columns: [a.arr:k -> t.k]
- id: star-of-exploded-element
  platform: databricks
  schemas: {a: [id, r, r.x, r.y, s, s.x, s.y, arr, arr.k, arr.v, arr.v.n]}
  log:
    - create table t as select e.k, e.v.* from a lateral view outer explode(arr) q as e
    - create table u as select inline(filter(arr, i -> i.k > 0)) from a
  columns: [a.arr:k -> t.k, a.arr:v:n -> t.n, a.arr:k -> u.k, a.arr:v -> u.v]
- id: last-seen-idiom
  platform: bigquery
  schemas: {a: [id, x], b: [id, x, d]}
  log:
    - >-
      create table t as with _current as (select 1 as d, * from a), _previous as (select d, * except (d) from b) select
      current_date() as day, if(_current.id is not null, _current, _previous).* replace (udf.combine(_previous.d,
      _current.d) as d) from _current full join _previous using (id)
  columns: [a.id -> t.id, b.id -> t.id, a.x -> t.x, b.x -> t.x, a.id -> t.x, b.d -> t.d]
- id: star-of-typed-null
  platform: bigquery
  schemas: {a: [id, r, r.x, r.y, s, s.x, s.y, arr, arr.k, arr.v, arr.v.n]}
  log:
    - create table t as select if(id > 0, r, cast(null as struct<x int64, y int64>)).* from a
  columns: [a.r:x -> t.x, a.r:y -> t.y, a.id -> t.x, a.id -> t.y]
- id: star-of-window-row
  platform: bigquery
  schemas: {a: [id, x, y]}
  log:
    - create table t as select first_value(struct(x)) over w .* from a window w as (partition by id order by y)
  columns: [a.x -> t.x, a.id -> t.x, a.y -> t.x]
- id: unnest-of-a-chosen-array
  platform: bigquery
  schemas: {a: [id, r, r.x, r.y, s, s.x, s.y, arr, arr.k, arr.v, arr.v.n]}
  log:
    - >-
      create table t as select k, o from a left join unnest(array_concat(arr, [struct(id as k, null as v)])) with offset
      o
  columns: [a.arr:k -> t.k, a.id -> t.k, a.arr -> t.o, a.id -> t.o]
- id: approx-top-count
  platform: bigquery
  schemas: {a: [id, x, y]}
  log:
    - create table t as select approx_top_count(x, 1)[offset(0)].* from a
  columns: [a.x -> t.value, a.x -> t.count]
- id: star-of-a-set-returning-function
  platform: postgres
  schemas: {a: [id, x, y]}
  log:
    - create table t as select id, (jsonb_each(x)).* from a
  columns: [a.id -> t.id, a.x -> t.key, a.x -> t.value]
- id: posexplode-of-structs
  platform: databricks
  schemas: {a: [id, r, r.x, r.y, s, s.x, s.y, arr, arr.k, arr.v, arr.v.n]}
  log:
    - create table t as select p, e.k from a lateral view posexplode_outer(arr) q as p, e
    - create table u as select m, n from a, lateral inline(arr) as q(m, n)
  columns: [a.arr -> t.p, a.arr:k -> t.k, a.arr:k -> u.m, a.arr:v -> u.n]
- id: star-except-a-field
  platform: databricks
  schemas: {a: [id, r, r.x, r.y]}
  log:
    - create table t as select r.* from (select * except (r.y) from a)
  columns: [a.r:x -> t.x]
- id: star-of-a-record-through-a-union
  platform: bigquery
  schemas: {a: [id, r, r.x, r.y, s, s.x, s.y, arr, arr.k, arr.v, arr.v.n]}
  log:
    - >-
      create table t as with u as (select r as c from a union all select s from a union all select null) select c.* from
      u
  columns: [a.r:x -> t.x, a.r:y -> t.y, a.s:x -> t.x, a.s:y -> t.y]
- id: star-of-a-function-is-incomplete
  platform: bigquery
  schemas: {a: [id, x, y]}
  log:
    - create table t as select id, mozfun.norm.parse(x).* from a
  columns: [a.id -> t.id]
  incomplete: [a -> t]
- id: if-of-unknown-rows-with-a-known-target
  platform: bigquery
  schemas: {t: [k]}
  log:
    - create or replace table t as select coalesce(n, o).* from n full join o on n.k = o.k
  columns: [n.k -> t.k, o.k -> t.k]
- id: spectrum-nested-arrays
  platform: redshift
  schemas: {ext.c: [name, name.given, orders, orders.date, orders.items, orders.items.sku, phones]}
  log:
    - >-
      create table t as select c.name.given, o.date, i.sku, p from ext.c c, c.orders o, o.items i left join c.phones p
      on true
  columns: [ext.c.name:given -> t.given, ext.c.orders:date -> t.date, ext.c.orders:items:sku -> t.sku, ext.c.phones -> t.p]
- id: record-named-like-its-table-unquoted
  platform: databricks
  schemas: {ev: [id, ev, ev.kind]}
  log:
    - create table t as select ev.kind, ev.id from ev
  columns: [ev.ev:kind -> t.kind, ev.id -> t.id]
- id: array-named-like-its-table
  platform: bigquery
  log:
    - create table t as select events.name, client from `dw.work.events` cross join unnest(events) as events
  columns: [events.events -> t.name, events.client -> t.client]
- id: star-of-a-record-named-like-its-table
  platform: bigquery
  schemas: {ev: [id, ev, ev.kind]}
  log:
    - create table t as select ev.* from `dw.work.ev`
  columns: [ev.ev:kind -> t.kind]
- id: range-variable-hides-column-in-a-path
  platform: bigquery
  schemas: {a: [item, items]}
  log:
    - create table t as select item.sku, to_json_string(item) j from a, a.items as item
  columns: [a.items -> t.sku, a.items -> t.j]
- id: unnest-alias-hides-a-joined-column
  platform: bigquery
  schemas: {a: [id, days], b: [id, day]}
  log:
    - create table t as select upper(day) d, b.day as e from a join b using (id), unnest(days) day where day > 0
  columns: [a.days -> t.d, b.day -> t.e]
- id: range-variable-against-an-element-field
  platform: bigquery
  schemas: {a: [exps, exps.key, exps.value, exps.value.branch]}
  log:
    - create table t as select value.key, value.value.branch from a, unnest(exps) as value
  columns: [a.exps:key -> t.key, a.exps:value:branch -> t.branch]
- id: databricks-struct-star-and-transform
  platform: databricks
  schemas: {o: [id, cust, cust.name, cust.mail, lines, lines.sku, lines.qty]}
  log:
    - CREATE TABLE t AS SELECT o.cust.*, transform(lines, l -> l.sku) AS skus FROM o
  columns: ['o.cust:name -> t.name', 'o.cust:mail -> t.mail', 'o.lines:sku -> t.skus']
- id: an-offset-is-no-field-of-its-element
  platform: bigquery
  schemas: {o: [id, items, items.sku, items.qty, tags]}
  log:
    - create table t as select i.* from o left join unnest(o.items) i with offset pos
    - create table u as select i, pos from o, unnest(o.items) i with offset pos
    - create table v as select g from o, unnest(tags) g with offset
  columns:
    - o.items:sku -> t.sku
    - o.items:qty -> t.qty
    - o.items:sku -> u.i
    - o.items:qty -> u.i
    - o.items -> u.pos
    - o.tags -> v.g
