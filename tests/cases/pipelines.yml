- id: incremental-merge-that-reads-itself
  schemas: {a: [id, x, y]}
  log:
    - >-
      create or alter dynamic table dw.work.t (id int, total int) target_lag = '1 minute' warehouse = w refresh using
      (merge into self using (select id, sum(x) s from a changes() where metadata$action = 'INSERT' group by id) d on
      self.id = d.id when matched then update set total = self.total + d.s when not matched then insert values (d.id,
      d.s))
  tables: [a -> t]
  columns: [a.id -> t.id, a.x -> t.total]
- id: incremental-with-backfill
  schemas: {a: [id, x], old: [id, x]}
  log:
    - >-
      create dynamic table t (id int, x int) target_lag = '5 minutes' warehouse = w backfill from old refresh using
      (insert into self (id, x) select id, x from a changes(information => append_only))
  columns: [a.id -> t.id, a.x -> t.x, old.id -> t.id, old.x -> t.x]
- id: dynamic-table-refresh-boundary
  schemas: {a: [id, x, y]}
  log:
    - create dynamic table t target_lag = '1 day' warehouse = w as select x from dynamic_table_refresh_boundary(a)
  columns: [a.x -> t.x]
- id: semantic-view
  schemas: {a: [id, x, y], b: [id, z, w]}
  log:
    - >-
      create or replace semantic view t tables (o as dw.work.a primary key (id) with synonyms ('x'), b primary key (id))
      relationships (o (id) references b) dimensions (o.k as o.x) metrics (b.n as sum(z)) comment = 'c'
  tables: [a -> t, b -> t]
- id: live-join
  platform: databricks
  schemas: {a: [id, x, y], b: [id, z, w]}
  log:
    - >-
      CREATE OR REFRESH LIVE TABLE t (CONSTRAINT ok EXPECT (x IS NOT NULL) ON VIOLATION DROP ROW) COMMENT "c"
      TBLPROPERTIES ("quality" = "silver") AS SELECT a.x, q.z FROM LIVE.a JOIN live.b q ON a.id = q.id
  columns: [a.x -> t.x, b.z -> t.z]
- id: incremental-live-table
  platform: databricks
  schemas: {a: [id, x, y]}
  log:
    - CREATE INCREMENTAL LIVE TABLE t PARTITIONED BY (x) AS SELECT x FROM STREAM(LIVE.a)
  columns: [a.x -> t.x]
- id: live-view-is-bridged
  platform: databricks
  schemas: {a: [id, x, y]}
  log:
    - CREATE TEMPORARY STREAMING LIVE VIEW v AS SELECT x FROM STREAM(LIVE.a)
    - CREATE STREAMING LIVE TABLE t AS SELECT x FROM STREAM(LIVE.v)
  tables: [a -> t]
  columns: [a.x -> t.x]
- id: temporary-view-in-a-pipeline
  platform: databricks
  schemas: {a: [id, x, y]}
  log:
    - CREATE TEMPORARY VIEW v (CONSTRAINT ok EXPECT (x > 0)) AS SELECT x FROM LIVE.a
    - CREATE OR REFRESH MATERIALIZED VIEW t AS SELECT x FROM LIVE.v
  tables: [a -> t]
- id: a-real-schema-called-live
  platform: databricks
  schemas: {live.a: [x]}
  log:
    - create table t as select x from live.a
  columns: [live.a.x -> t.x]
- id: catalog-called-live
  platform: databricks
  log:
    - CREATE OR REFRESH MATERIALIZED VIEW t AS SELECT x FROM live.sales.a
  tables: [live.sales.a -> t]
- id: two-append-flows
  platform: databricks
  schemas: {a: [id, x, y], b: [id, z, w]}
  log:
    - CREATE OR REFRESH STREAMING TABLE t
    - CREATE FLOW f COMMENT 'as' AS INSERT INTO t BY NAME SELECT id, x FROM STREAM(a)
    - CREATE FLOW g AS INSERT INTO ONCE t BY NAME SELECT z AS x, id FROM b
    - CREATE OR REFRESH STREAMING TABLE t
  columns: [a.id -> t.id, a.x -> t.x, b.id -> t.id, b.z -> t.x]
- id: apply-changes
  platform: databricks
  schemas: {a: [id, x, y]}
  log:
    - CREATE OR REFRESH STREAMING TABLE t
    - >-
      APPLY CHANGES INTO LIVE.t FROM STREAM(LIVE.a) KEYS (id) IGNORE NULL UPDATES APPLY AS DELETE WHEN y = "DELETE"
      APPLY AS TRUNCATE WHEN y = "T" SEQUENCE BY x COLUMNS * EXCEPT (y) STORED AS SCD TYPE 1
  columns: [a.id -> t.id, a.x -> t.x]
- id: auto-cdc
  platform: databricks
  schemas: {a: [id, x, y]}
  log:
    - >-
      CREATE FLOW f AS AUTO CDC INTO t FROM stream(dw.work.a) KEYS (id) SEQUENCE BY STRUCT(x, y) COLUMNS id, y STORED AS
      SCD TYPE 2 TRACK HISTORY ON * EXCEPT (y)
  columns: [a.id -> t.id, a.y -> t.y]
- id: flow-within-the-table
  platform: databricks
  schemas: {a: [id, x, y], b: [id, z, w]}
  log:
    - >-
      CREATE OR REFRESH STREAMING TABLE t FLOW AUTO CDC FROM STREAM a KEYS (id) SEQUENCE BY x COLUMNS (id, x) STORED AS
      SCD TYPE 1
    - CREATE OR REFRESH STREAMING TABLE u SCHEDULE EVERY 1 HOUR FLOW INSERT BY NAME SELECT z FROM STREAM b
  columns: [a.id -> t.id, a.x -> t.x, b.z -> u.z]
- id: flow-from-snapshots
  platform: databricks
  schemas: {a: [id, x, y]}
  log:
    - CREATE FLOW f AS AUTO CDC INTO t FROM SNAPSHOT (SELECT id, x FROM a) KEYS (id) STORED AS SCD TYPE 1
  columns: [a.id -> t.id, a.x -> t.x]
- id: flow-replace-where
  platform: databricks
  schemas: {a: [id, x, y]}
  log:
    - CREATE FLOW f AS INSERT INTO t BY NAME REPLACE WHERE x >= date_add(current_date(), -7) SELECT x FROM a
  columns: [a.x -> t.x]
- id: cdc-then-star
  platform: databricks
  schemas: {a: [id, x, y]}
  log:
    - CREATE OR REFRESH STREAMING TABLE t
    - AUTO CDC INTO t FROM STREAM(a) KEYS (id) SEQUENCE BY y COLUMNS * EXCEPT (y)
    - CREATE MATERIALIZED VIEW u AS SELECT * FROM t
  columns: [a.id -> t.id, a.x -> t.x, t.id -> u.id, t.x -> u.x]
- id: metric-view-with-joins
  platform: databricks
  schemas: {a: [id, x, y], b: [id, z, w], c: [id, k]}
  log:
    - |-
      CREATE VIEW t (`Order Day` COMMENT 'd', region, total) WITH METRICS LANGUAGE YAML COMMENT 'as it is' AS $$
        version: 1.1
        comment: "it's"
        source: dw.work.a
        filter: y > '1990-01-01' -- recent
        joins:
          - name: cust
            source: dw.work.b
            on: source.id = cust.id
            joins:
              - name: nation
                source: SELECT * FROM dw.work.c
                using: [id]
        dimensions:
          - name: Order Day
            expr: DATE_TRUNC('DAY', y)
          - name: region
            expr: cust.nation.k
        measures:
          - name: total
            expr: SUM(x) FILTER (WHERE cust.z = 'O')
      $$
  tables: [a -> t, b -> t, c -> t]
  columns: [a.y -> t.order day, c.k -> t.region, a.x -> t.total, b.z -> t.total]
- id: metric-view-is-altered
  platform: databricks
  schemas: {a: [id, x, y], b: [id, z, w]}
  log:
    - |-
      CREATE VIEW t WITH METRICS LANGUAGE YAML AS $$
      source: a
      measures:
      - name: n
        expr: sum(x)
      $$
    - |-
      ALTER VIEW t AS $$
      source: select z, w from b
      measures:
      - name: n
        expr: sum(z)
      - name: m
        expr: MEASURE(n) / count(1)
      $$
  columns: [b.z -> t.n, b.z -> t.m]
- id: metric-view-quoted-names
  platform: databricks
  schemas: {a: [id, Order Date, y]}
  log:
    - |-
      CREATE OR REPLACE VIEW dw.work.t
      WITH METRICS
      LANGUAGE YAML
      AS $$
      version: 1.1
      source: "`dw`.`work`.`a`"
      fields:
        - name: day
          expr: "`Order Date`"
          synonyms: [d]
        - name: band
          expr: |
            CASE WHEN y > 5 THEN 'High'
                 ELSE 'Low' END
      measures:
        - name: n
          expr: COUNT(DISTINCT id)
          window:
            - order: day
              range: trailing 7 day
              semiadditive: last
      $$
  columns: [a.order date -> t.day, a.y -> t.band, a.id -> t.n]
- id: metric-view-that-cannot-be-read
  platform: databricks
  log:
    - >-
      CREATE VIEW t WITH METRICS LANGUAGE YAML AS $$ sources: [a $$
  review: true
- id: databricks-append-flow-once
  platform: databricks
  schemas: {eu: [id], old_: [id]}
  log:
    - CREATE OR REFRESH PRIVATE STREAMING TABLE all_ CLUSTER BY (id)
    - CREATE FLOW f1 COMMENT 'eu' AS INSERT INTO all_ BY NAME SELECT * FROM STREAM(eu) WITH (SKIPCHANGECOMMITS)
    - CREATE FLOW f2 AS INSERT INTO ONCE all_ BY NAME SELECT * FROM old_
    - CREATE OR REFRESH MATERIALIZED VIEW n AS SELECT id FROM all_
  tables: [eu -> n, old_ -> n]
