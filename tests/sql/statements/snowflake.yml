without lineage:
  - create task k warehouse = w schedule = '5 minute' when system$stream_has_data('s') as insert into t select x from
    a
  - create task k as begin insert into t select x from a; insert into t select x from b; end
  - create task k as execute immediate $$ begin insert into t select x from a; end $$
  - create or replace procedure p() returns varchar language sql as declare n int; begin insert into t select x from a;
    if (n > 1) then return 'a'; end if; return 'b'; end
  - create or replace procedure p() returns table(x int) language sql execute as caller as $$ begin drop table t; end;
    $$
  - create function f(x int) returns table (x int) as 'select x from a'
  - create masking policy m as (v string) returns string -> case when current_role() in ('A') then v else '*' end
  - create or replace file format f type = csv field_delimiter = ';'
  - create database role r
  - create alert al warehouse = w schedule = '1 minute' if (exists (select 1 from a)) then insert into t select x from
    a
  - create cortex search service s on x warehouse = w target_lag = '1 hour' as (select x from a)
  - alter table t alter (x drop default, y comment 'a')
  - alter table t modify column x set masking policy m
  - alter table t modify column x unset tag a, b
  - alter table t cluster by (x, y)
  - alter table t drop clustering key
  - alter table t add search optimization on equality(x), substring(y)
  - alter table t drop search optimization on equality(x), substring(y)
  - alter table t add constraint pk primary key (x)
  - alter table t drop constraint pk
  - alter table t drop primary key
  - alter table t rename constraint a to b
  - alter table t set tag a = 'b', c = 'd'
  - alter table t add row access policy p on (x)
  - alter table t drop row access policy p, add row access policy q on (x)
  - alter table t suspend recluster
  - alter view v set secure
  - alter materialized view v suspend
  - alter dynamic table d set target_lag = '1 hour'
  - alter external table e refresh 'a/b'
  - alter external table e add files ('a')
  - alter external table e add partition (a = '1') location 'x'
  - alter iceberg table t convert to managed base_location = 'x'
  - alter task k modify as insert into t select x from a
  - alter task k resume
  - alter stream s set comment = 'a'
  - alter stage st refresh
  - alter schema s enable managed access
  - alter database role r rename to q
  - alter user u set password = abc
  - alter warehouse w resume if suspended
  - alter session set query_tag = 'a', timezone = 'UTC'
  - drop database role r
  - drop function f(int)
  - undrop tag x
  - copy into t from @st validation_mode = return_errors
  - copy files into @a from @b
  - put file:///tmp/a;b.csv @st auto_compress = true
  - get @st file:///tmp/*
  - list @st/a
  - use secondary roles all
  - use role identifier('r')
  - call p(1, 'a')
  - call system$wait(1)
  - execute task k
  - execute immediate 'grant select on t to role r'
  - execute immediate 'call p()'
  - execute immediate $$ let n := 1; $$
  - execute immediate 'list @st'
  - execute dbt project p args = 'run'
  - with p as procedure () returns int language sql as $$ begin return 1; end $$ call p()
  - explain using text insert into t select x from a
  - comment on column t.x is 'a'
  - comment if exists on table t is 'a'
  - alter table identifier($n) set comment = 'a'
  - set (a, b) = (1, 2)
  - unset (a, b)
steps:
  - sql: create or replace transient table t (x int comment 'a', y) cluster by (x) data_retention_time_in_days = 1 change_tracking
      = true copy grants with tag (a = 'b') comment = 'c' as select x, y from a
    plan: create T <-[A] replace
  - sql: create table t copy grants (p, q) as select x, y from a
    plan: create T <-[A]
  - sql: create table t cluster by (x) (x int, y int)
    plan: create T columns=(X,Y)
  - sql: create table t cluster by linear(x) (x int, y int)
    plan: create T columns=(X,Y)
  - sql: create table t comment = 'x' (x int, y int)
    plan: create T columns=(X,Y)
  - sql: create table t data_retention_time_in_days = 1 (x int, y int)
    plan: create T columns=(X,Y)
  - sql: create or replace table t with row access policy p on (x) as select x from a
    plan: create T <-[A] replace
  - sql: create or replace secure view v (p with masking policy m using (p, q), q comment 'z') with row access policy
      p on (p) copy grants as select x, y from a
    plan: create V kind=view <-[A] replace
  - sql: create or replace view v change_tracking = true comment = 'as select' as (select x from a)
    plan: create V kind=view <-[A] replace
  - sql: create table t (with c as (select x from a) select x from c)
    plan: create T <-[A]
  - sql: create table t as (select x from a) union (select x from b)
    plan: create T <-[A,B]
  - sql: create table t as select x from a copy grants
    plan: create T <-[A]
  - sql: create table t using template (select array_agg(object_construct(*)) from table(infer_schema(location => '@s',
      file_format => 'f')))
    plan: create T
  - sql: create table t clone a at (timestamp => to_timestamp_tz('04/05/2013 01:02:03', 'mm/dd/yyyy hh24:mi:ss')) copy
      grants
    plan: create T clone=A clones_earlier
  - sql: create transient schema if not exists s clone o before (statement => '8e5d0ca9') ignore tables with insufficient
      data retention
    plan: changecontainer schema clone (S) other=(O) if_not_exists
  - sql: create table t as select * from a at (offset => -60*5)
    plan: create T <-[A]
  - sql: create or alter table t (x int, y int)
    plan: create T columns=(X,Y) if_not_exists; altercolumn T add X; altercolumn T add Y
  - sql: create or alter view v as select x from a
    plan: create V kind=view <-[A] replace
  - sql: create or replace dynamic table d (p, q) target_lag = downstream warehouse = w initialize = on_create cluster
      by (p) immutable where (p < 3) backfill from z as select x, y from a
    plan: create D kind=dynamic_table <-[A] replace; write D <-[Z]
  - sql: create dynamic iceberg table d target_lag = '1 minute' warehouse = w external_volume = 'v' catalog = 'SNOWFLAKE'
      base_location = 'b' as select x from a
    plan: create D kind=dynamic_table <-[A]
  - sql: create or replace transient dynamic table d clone e copy grants target_lag = downstream warehouse = w
    plan: create D kind=dynamic_table clone=E replace
  - sql: create iceberg table t catalog = 'snowflake' external_volume = 'v' base_location = 'x' as select x from a
    plan: create T <-[A]
  - sql: create iceberg table t external_volume = 'v' catalog = 'c' catalog_table_name = 'x'
    plan: create T; write T <~[]
  - sql: create external table e (x int as (value:x::int), d date as to_date(split_part(metadata$filename, '/', 3))) partition
      by (d) with location = @s/path/ auto_refresh = true file_format = (type = parquet)
    plan: create E kind=external_table columns=(X,D); write E <~[@S/path]
  - sql: create hybrid table h (id int primary key, x int, index ix (x))
    plan: create H columns=(ID,X)
  - sql: create stream s on table a append_only = true show_initial_rows = true
    plan: alias S A
  - sql: create or replace stream s copy grants on view a at (offset => -5)
    plan: alias S A
  - sql: create stream s on dynamic table a
    plan: alias S A
  - sql: create stream s on stage st
    plan: alias S @ST
  - sql: create stream s on external table a insert_only = true
    plan: alias S A
  - sql: create stage st url = 's3://b/p/' credentials = (aws_key_id = 'a' aws_secret_key = 'b') file_format = (type =
      csv)
    plan: alias @ST s3://b/p
  - sql: create temporary stage st
    plan: alias @ST None
  - sql: create database d from share p.s
    plan: changecontainer database create (D)
  - sql: create database d as replica of a.b.c
    plan: changecontainer database create (D)
  - sql: create schema s with managed access
    plan: changecontainer schema create (S)
  - sql: create table t from archive of a where x > 1
    plan: create T clone=A
  - sql: alter table t add column z int default 0 not null, w varchar(10)
    plan: altercolumn T add Z; altercolumn T add W
  - sql: alter table t add (z int, w int)
    plan: altercolumn T add Z; altercolumn T add W
  - sql: alter table t drop column if exists x, y
    plan: altercolumn T drop X; altercolumn T drop Y
  - sql: alter table t drop x
    plan: altercolumn T drop X
  - sql: alter table t rename column x to z
    plan: altercolumn T rename X to=Z
  - sql: alter table t alter column x set data type varchar(50), column y drop not null
    plan: altercolumn T retype X
  - sql: alter table if exists identifier('a.b') swap with identifier('c')
    plan: swap A.B C
  - sql: alter view v rename to w
    plan: rename V W
  - sql: alter dynamic table d, e refresh
    plan: refresh D; refresh E
  - sql: alter dynamic table d swap with e
    plan: swap D E
  - sql: alter session set search_path = '$current, $public, db.s'
    plan: searchpath (($current),($public),(DB,S))
  - sql: drop table if exists a, b cascade
    plan: drop A cascade; drop B cascade
  - sql: drop dynamic table d
    plan: drop D
  - sql: drop schema if exists d.s restrict
    plan: changecontainer schema drop (D,S)
  - sql: undrop dynamic table d
    plan: undrop D
  - sql: truncate if exists t
    plan: clear T truncate
  - sql: truncate table if exists identifier('t')
    plan: clear T truncate
  - sql: delete from t
    plan: clear T
  - sql: delete from t where true
    plan: clear T
  - sql: delete from t where 1=1
    plan: clear T
  - sql: delete from t using a where a.x = t.x
    plan: write T <-[A,T]
  - sql: copy into t (x, y) from (select $1:x::int, $1:y from @st/path/ (file_format => f)) on_error = continue
    plan: write T <~[@ST/path]
  - sql: copy into t from @db.s.st/p pattern = '.*[.]csv' file_format = (format_name = 'f') match_by_column_name = case_insensitive
    plan: write T <~[@DB.S.ST/p]
  - sql: copy into t from 's3://b/p/f.csv' credentials = (aws_key_id = 'a')
    plan: write T <~[s3://b/p/FILE]
  - sql: 'copy into t from ''azure://acct.blob.core.windows.net/c/p/'' '
    plan: write T <~[azure://acct.blob.core.windows.net/c/p]
  - sql: copy into t from '@st/my path/'
    plan: write T <~[@ST/my path]
  - sql: copy into t
    plan: write T None
  - sql: copy into t from @%t
    plan: write T None
  - sql: copy into @st/out from (select x from a) header = true overwrite = true
    plan: write @ST/out <-[A]
  - sql: copy into 's3://b/out/' from a storage_integration = i
    plan: write s3://b/out <~[A]
  - sql: use d
    plan: usecontext database=D
  - sql: use d.s
    plan: usecontext database=D schema=S
  - sql: use schema identifier('d.s')
    plan: usecontext database=D schema=S
  - sql: begin name n
    plan: transaction begin
  - sql: begin work
    plan: transaction begin
  - sql: start transaction name n
    plan: transaction begin
  - sql: commit work
    plan: transaction commit
  - sql: execute immediate from @st/a.sql
    plan: review dynamic_sql
  - sql: execute immediate 'select 1'
    plan: select <-[]
  - sql: select system$cancel_query('a')
    plan: select <-[]
  - sql: show tables ->> select "name" from $1
    plan: other; select <-[result:-1]
  - sql: select x from a ->> create table t as select x from $1
    plan: select <-[A]; create T <-[result:-1]
  - sql: begin let n int := (select count(*) from a); if (n > 0) then insert into t select x from a; elseif (n < 0) then
      truncate table t; else return 0; end if; exception when statement_error or expression_error then rollback; raise;
      when other then return sqlerrm; end
    plan: assign (n) <-[A]; maybe(write T <-[A]); maybe(clear T truncate); maybe(transaction rollback; other)
  - sql: declare r resultset default (select x from a); c cursor for r; e exception (-20001, 'a'); begin open c; fetch
      c into n; close c; for i in 1 to 3 do insert into t select x from a where y = :i; end for; return table(r); end
    plan: assign (r) <-[A]; assign (c) source=r; assign (n) source=c; other; maybe(write T <-[A]); assign (return) source=r adds
  - sql: begin while (n < 3) do n := n + 1; end while; repeat insert into t select x from a; until (n > 1) end repeat;
      loop break; end loop lbl; end
    plan: maybe(write T <-[A]); maybe(other)
  - sql: begin case (n) when 1 then insert into t select x from a; else insert into t select x from b; end case; end
    plan: maybe(write T <-[A]); maybe(write T <-[B])
  - sql: begin begin transaction; delete from t; insert into t select x from a; commit; end
    plan: transaction begin; clear T; write T <-[A]; transaction commit
  - sql: begin select count(*) into :n from a; create table t as select :n as n, x from a; end
    plan: assign (n) <-[A]; create T <-[A]
  - sql: begin async (insert into t select x from a); await all; end
    plan: write T <-[A]; other
  - sql: begin execute immediate 'insert into t select x from a where y = ?' using (n); end
    plan: write T <-[A]
  - sql: begin let tb := 'a'; create table t as select x from identifier(:tb); end
    plan: create T <-[A]
  - sql: begin for r in (select x from a) do insert into t values (r.x); end for; end
    plan: maybe(assign (r) <-[A]; write T <-[] from_client)
  - sql: alter table identifier($n) rename to u
    plan: review dynamic_sql
  - sql: create table t as select x from a where y = 'cut
    plan: create T <~[A]; review text_cut T
  - sql: execute immediate 'create table t as select x from a' || v
    plan: create T <~[]; review dynamic_sql T
  - sql: declare v varchar; begin v := 'create table t as select x from a'; execute immediate v; end
    plan: create T <-[A]
  - sql: create or replace table "My ""Odd"" Table" as select x from "a.b"
    plan: create My "Odd" Table <-[a.b] replace
  - sql: create table if not exists db..t as select x from a
    plan: create DB..T <-[A] if_not_exists
  - sql: create or replace secure recursive view v (n) as (select 1 union all select n + 1 from v join a)
    plan: create V kind=view <-[A] replace
  - sql: insert overwrite all into t into u select x from a
    plan: clear T; clear U; write T <-[A]; write U <-[A]
  - sql: create table "table" as select x from a
    plan: create table <-[A]
  - sql: create table stream as select x from a
    plan: create STREAM <-[A]
  - sql: create table clone clone a
    plan: create CLONE clone=A
  - sql: drop table function
    plan: drop FUNCTION
  - sql: create table t (clone int, location varchar, like_count int, "AS" int)
    plan: create T columns=(CLONE,LOCATION,LIKE_COUNT,AS)
  - sql: create or replace table t (x int) stage_file_format = (type = csv) stage_copy_options = (purge = true)
    plan: create T columns=(X) replace
  - sql: create table t with tag (a = 'b') (x int)
    plan: create T columns=(X)
  - sql: create table t cluster by (to_date(x)) as with c as (select x from a) select x from c
    plan: create T <-[A]
  - sql: alter table t add column if not exists comment varchar
    plan: altercolumn T add COMMENT
  - sql: alter table t rename column "a b" to "c d"
    plan: altercolumn T rename a b to=c d
  - sql: alter table t alter column x type number(10, 2)
    plan: altercolumn T retype X
  - sql: begin; commit;
    plan: transaction begin; transaction commit
