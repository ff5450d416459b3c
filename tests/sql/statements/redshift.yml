without lineage:
  - create or replace procedure p() as $$ begin drop table t; end; $$ language plpgsql
  - alter table t alter diststyle key distkey x, alter compound sortkey (x)
  - alter table t alter column x encode zstd
  - alter table t alter encode auto
  - alter table s.e add if not exists partition (d = '1') location 's3://b/p/d=1'
  - alter table t row level security on
  - alter table t owner to u
  - alter datashare s add table t
  - copy job run j
  - copy job list
  - copy analyze t
  - vacuum delete only t to 100 percent
  - analyze compression t
  - set query_group to 'a'
  - set session authorization 'u'
  - declare c cursor for select x from a
  - lock t
  - call p()
  - attach rls policy p on t to role r
steps:
  - sql: create table t diststyle key distkey (x) compound sortkey (x, y) as select x, y from a
    plan: create t <-[a]
  - sql: create table t (p, q) backup no distkey(1) interleaved sortkey(2) as (select x, y from a)
    plan: create t <-[a]
  - sql: create table t (x int identity(1,1) encode az64, y varchar(max) distkey, unique (x)) sortkey auto encode auto
    plan: create t columns=(x,y)
  - sql: create temp table t (like a including defaults)
    plan: create t like=a temporary
  - sql: 'create local temporary table #t as select x from a'
    plan: 'create #t <-[a] temporary'
  - sql: 'select x into #t from a'
    plan: 'create #t <-[a] temporary'
  - sql: select top 5 x into temp table t from a
    plan: create t <-[a] temporary
  - sql: create materialized view m backup no diststyle all auto refresh yes as select x from a
    plan: create m kind=materialized_view <-[a]
  - sql: create or replace view v as select x from s.a with no schema binding
    plan: create v kind=view <-[s.a] replace late_binding
  - sql: create external table s.e (x int, y struct<a:int, b:varchar(5)>) partitioned by (d date) row format delimited
      fields terminated by '|' stored as textfile location 's3://b/p/' table properties ('a' = 'b')
    plan: create s.e kind=external_table columns=(x,y,d) fields=(y.a,y.b); write s.e <~[s3://b/p]
  - sql: create external table s.e partitioned by (y) stored as parquet location 's3://b/p/' as select x, y from a
    plan: create s.e kind=external_table <-[a]
  - sql: create external table s.e (x int) row format serde 'a' with serdeproperties ('a'='b') stored as inputformat 'a'
      outputformat 'b' location 's3://b/p'
    plan: create s.e kind=external_table columns=(x); write s.e <~[s3://b/p]
  - sql: create external schema s from data catalog database 'd' iam_role 'r' create external database if not exists
    plan: changecontainer schema create (s)
  - sql: create external protected view s.v as select x from s.a
    plan: create s.v kind=view <-[s.a]
  - sql: create database d from datashare s of namespace 'n'
    plan: changecontainer database create (d)
  - sql: alter table t append from a ignoreextra
    plan: write t <-[a]; clear a truncate
  - sql: alter table t alter x type varchar(20)
    plan: altercolumn t retype x
  - sql: copy t from 's3://b/p/m.manifest' credentials 'a' manifest json 's3://b/j.json'
    plan: write t <~[s3://b/p/FILE]
  - sql: copy t from 'dynamodb://tb' iam_role default readratio 50
    plan: write t <~[dynamodb://tb]
  - sql: copy t from 's3://b/p/' iam_role 'r' job create j auto on
    plan: write t <~[s3://b/p]
  - sql: unload ($$ select x from a where y = 'a' $$) to 's3://b/o/' iam_role default
    plan: write s3://b/o <-[a]
  - sql: unload ('select x from a where y = \'a\'') to 's3://b/o/' iam_role default
    plan: write s3://b/o <-[a]
  - sql: delete t
    plan: clear t
  - sql: delete from t
    plan: clear t
  - sql: insert into t (select x from a)
    plan: write t <-[a]
  - sql: merge into t using a on t.x = a.x remove duplicates
    plan: write t <-[a,t]
  - sql: set search_path to '$user', public, "S"
    plan: searchpath (($user),(public),(s))
  - sql: refresh materialized view m cascade
    plan: refresh m
  - sql: end transaction
    plan: transaction commit
