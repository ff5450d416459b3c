without lineage:
  - create function f(x int) returns int return x + 1
  - create volume v
  - create external location l url 's3://b' with (storage credential c)
  - create bloomfilter index on table t for columns (x)
  - create widget text w default 'a'
  - alter table t alter column x after y
  - alter table t drop if exists partition (x = 1), partition (x = 2)
  - alter table t partition (x = 1) rename to partition (x = 2)
  - alter table t set tblproperties ('a' = 'b')
  - alter table t drop feature deletionVectors truncate history
  - alter materialized view m add schedule every 1 day
  - alter materialized view m drop schedule
  - alter streaming table m alter schedule cron '0'
  - copy into delta.`/mnt/t` from 's3://b/p' fileformat = csv validate all
  - optimize t zorder by (x)
  - describe history t
  - refresh table t
  - cache select x from a
  - set spark.sql.shuffle.partitions = 8
  - set time zone 'UTC'
  - set tag on table t a = b
  - set
  - set -v
  - truncate table t partition (x = 1)
  - sync schema c.s from hive_metastore.s
  - drop temporary variable v
  - drop temporary function f
steps:
  - sql: create or replace table c.s.t using delta partitioned by (x) location 's3://b/p' comment 'a' tblproperties ('a'
      = 'b', delta.x = true) as select x from a
    plan: create c.s.t <-[a] replace
  - sql: 'create table t (x bigint generated always as identity, y map<string, int>, z struct<a: int, b: int>) cluster
      by auto'
    plan: create t columns=(x,y,z) fields=(z.a,z.b)
  - sql: create table t using parquet options (compression 'snappy') clustered by (x) sorted by (y) into 4 buckets select
      x, y from a
    plan: create t <-[a]
  - sql: create table t with c as (select x from a) select x from c
    plan: create t <-[a]
  - sql: create table t using delta with c as (select x from a) select x from c
    plan: create t <-[a]
  - sql: create table t as table a
    plan: create t <-[a]
  - sql: create table t as values (1, 2)
    plan: create t <-[]
  - sql: create table t with row filter f on (x) as select x from a
    plan: create t <-[a]
  - sql: create table t shallow clone a version as of 3
    plan: create t clone=a clones_earlier
  - sql: create or replace table t deep clone delta.`/mnt/a/b` location '/mnt/c'
    plan: create t clone=dbfs:/mnt/a/b replace
  - sql: create table t clone a@v3
    plan: create t clone=a
  - sql: create table t like a using delta location '/x'
    plan: create t like=a
  - sql: replace table t as select x from a
    plan: create t <-[a] replace
  - sql: create table t using csv options (path '/mnt/a/', header 'true')
    plan: create t; write t <~[dbfs:/mnt/a]
  - sql: create table t using delta location 'abfss://c@acct.dfs.core.windows.net/p'
    plan: create t; write t <~[abfss://c@acct.dfs.core.windows.net/p]
  - sql: create or replace temporary view v using parquet options (path "/mnt/a")
    plan: create v kind=view temporary replace; write v <~[dbfs:/mnt/a]
  - sql: create or replace global temp view v as select x from a
    plan: create global_temp.v kind=view <-[a] replace
  - sql: create view v (p comment 'a', q) with schema evolution comment 'a' as select x, y from a
    plan: create v kind=view <-[a]
  - sql: create or replace materialized view m (constraint ok expect (x > 0) on violation drop row) schedule every 1 hour
      as select x from a
    plan: create m kind=materialized_view <-[a] replace
  - sql: create materialized view m schedule cron '0 0 * * * ?' at time zone 'UTC' as select x from a
    plan: create m kind=materialized_view <-[a]
  - sql: create or refresh streaming table s as select x from stream a
    plan: create s <-[a] replace
  - sql: create or refresh streaming table s as select * from stream read_files('s3://b/p', format => 'json')
    plan: create s <-[s3://b/p] replace
  - sql: create or refresh streaming live table s as select x from stream(live.a)
    plan: create s <-[a] replace
  - sql: create foreign catalog c using connection n options (database 'd')
    plan: changecontainer database create (c)
  - sql: create schema if not exists s managed location 's3://b'
    plan: changecontainer schema create (s) if_not_exists
  - sql: alter table t add columns (z int comment 'a' after x, w map<string, int>)
    plan: altercolumn t add z; altercolumn t add w
  - sql: alter table t add column z int first
    plan: altercolumn t add z
  - sql: restore table t to version as of 1
    plan: write t None restores
  - sql: alter table t change column x z int
    plan: altercolumn t retype x
  - sql: alter table t change x x bigint comment 'a'
    plan: altercolumn t retype x
  - sql: alter table t replace columns (p int, q int)
    plan: altercolumn t add p; altercolumn t add q
  - sql: alter table t drop columns (x, y)
    plan: altercolumn t drop x; altercolumn t drop y
  - sql: alter view v as select x from b
    plan: create v kind=view <-[b] replace
  - sql: insert overwrite table t partition (y = 1) select x from a
    plan: write t <-[a]
  - sql: insert overwrite t select * from a
    plan: write t <-[a] overwrite
  - sql: insert into t replace where y > 1 select * from a
    plan: write t <-[a]
  - sql: insert into t replace using (y) select * from a
    plan: write t <-[a]
  - sql: insert overwrite directory 's3://b/o' using parquet select x from a
    plan: write s3://b/o <-[a] overwrite
  - sql: from a insert into t select x insert overwrite table u select y
    plan: write t <-[a]; write u <-[a] overwrite
  - sql: merge with schema evolution into t using a on t.x = a.x when matched then update set * when not matched by source
      then delete
    plan: write t <-[a,t]
  - sql: copy into t from (select x, y from 's3://b/p/') fileformat = parquet copy_options ('mergeSchema' = 'true')
    plan: write t <~[s3://b/p]
  - sql: copy into t by position from '/Volumes/c/s/v/p' fileformat = csv
    plan: write t <~[dbfs:/Volumes/c/s/v/p]
  - sql: refresh materialized view m full
    plan: refresh m
  - sql: cache table v as select x from a
    plan: create v kind=view <-[a] temporary replace
  - sql: use catalog c
    plan: usecontext database=c
  - sql: use c.s
    plan: usecontext database=c schema=s
  - sql: use database s
    plan: usecontext schema=s
  - sql: declare or replace variable n string default 'a'; create table t as select x from identifier(n)
    plan: create t <-[a]
  - sql: declare n = 'a'; set var n = 'b'; create table t as select x from identifier('s.' || n)
    plan: create t <-[s.b]
  - sql: create table t as select x from identifier(:n)
    plan: create t <-[]; review dynamic_sql t
  - sql: create table t as select x from a where y = :n and x = ${v}
    plan: create t <~[a]; review dynamic_sql t
  - sql: create table t as select x from a where y = '${v}'
    plan: create t <-[a]
  - sql: create table ${db}.t as select x from a
    plan: review dynamic_sql
  - sql: begin declare n int default 0; declare exit handler for sqlexception begin set n = 1; end; while n < 3 do set
      n = n + 1; insert into t select x from a; end while; end
    plan: maybe(write t <-[a])
  - sql: begin for r as select x from a do insert into t values (r.x); end for; end
    plan: maybe(assign (r) <-[a]; write t <-[] from_client)
  - sql: drop table delta.`/mnt/a`
    plan: drop dbfs:/mnt/a
  - sql: delete from delta.`/mnt/a`
    plan: clear dbfs:/mnt/a
  - sql: create table t (x int) using delta partitioned by (d date)
    plan: create t columns=(x,d)
  - sql: create table t using jdbc options (url 'jdbc:postgresql://h/d?password=a', dbtable 'a')
    plan: create t; write t <~[]
  - sql: create table t as with c as (select x from a) select x from c
    plan: create t <-[a]
