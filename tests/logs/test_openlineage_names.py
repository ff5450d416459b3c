"""OpenLineage's names as DataHub's URNs."""

import pytest
from openlineage.client.naming import dataset as spec

from datahub_lineage_ext.catalog.files import FileCatalog
from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.config import parse_config
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.openlineage.config import NamespaceConfig
from datahub_lineage_ext.logs.openlineage.naming import DatasetResolver, dataset_name
from datahub_lineage_ext.logs.reader import ReadContext
from tests.support.estate import urn


def place(namespace, name, namespaces=None, warnings=None):
    configs = {pattern: NamespaceConfig(**values) for pattern, values in (namespaces or {}).items()}
    context = ReadContext("snowflake", 0, warn=lambda title, detail: warnings.append(detail))
    placed = DatasetResolver(configs, context).resolve(dataset_name(namespace, name))
    return placed and CatalogTables(FileCatalog([]), Namespace(platform="openlineage")).urn(placed.table)


@pytest.mark.parametrize(
    ("named", "platform", "name"),
    [
        (spec.Snowflake("acme", "prod", "DW", "RAW", "ORDERS"), "snowflake", "dw.raw.orders"),
        (spec.BigQuery("shop", "Raw", "Orders"), "bigquery", "shop.Raw.Orders"),
        (spec.Postgres("db", "5432", "shop", "public", "Orders"), "postgres", "shop.public.Orders"),
        (spec.Redshift("dw", "eu-west-1", "5439", "dev", "raw", "orders"), "redshift", "dev.raw.orders"),
        (spec.MySQL("db", "3306", "shop", "orders"), "mysql", "shop.orders"),
        (spec.Trino("trino", "8080", "lake", "raw", "orders"), "trino", "lake.raw.orders"),
        (spec.Athena("eu-west-1", "AwsDataCatalog", "raw", "orders"), "athena", "raw.orders"),
        (spec.AWSGlue("eu-west-1", "123456789012", "raw", "orders"), "glue", "raw.orders"),
        (spec.Kafka("broker", "9092", "shop.Orders.v1"), "kafka", "shop.Orders.v1"),
        (spec.S3("lake", "raw/Orders"), "s3", "lake/raw/Orders"),
        (spec.GCS("lake", "raw/orders.csv"), "gcs", "lake/raw"),
        (spec.ABFSS("lake", "acme", "raw/orders.csv"), "abs", "lake/raw"),
        (spec.HDFS("namenode", "8020", "/raw/orders"), "hdfs", "namenode:8020/raw/orders"),
        (spec.LocalFileSystem("/data/orders"), "file", "/data/orders"),
    ],
)
def test_the_clients_own_names(named, platform, name):
    assert place(named.get_namespace(), named.get_name()) == urn(name, platform)


@pytest.mark.parametrize(
    ("namespace", "name", "platform", "expected"),
    [
        ("snowflake://acme", 'DW."Raw data"."a.b"', "snowflake", "dw.raw data.a.b"),
        ("oracle://db:1521", r"db\.example.shop.orders", "oracle", "db.example.shop.orders"),
        ("jdbc:postgresql://kim:p@ss@db/x?password=p", "shop.public.t", "postgres", "shop.public.t"),
        ("sqlserver://db:1433;password=p", "shop.dbo.t", "mssql", "shop.dbo.t"),
        ("unitycatalog://host", "Main.raw.orders", "databricks", "main.raw.orders"),
        ("bigquery", "shop.raw.events_20260302", "bigquery", "shop.raw.events"),
        ("bigquery", "shop.raw.events$20260302", "bigquery", "shop.raw.events"),
        ("pubsub", "topic:shop:orders", "pubsub", "shop.orders"),
        ("wasbs://lake:key@acme.blob.core.windows.net", "raw", "abs", "lake/raw"),
        ("s3a://lake/", "/raw/orders/", "s3", "lake/raw/orders"),
        ("s3://lake", "raw/orders/dt=2026-03-02/hour=1/f.parquet", "s3", "lake/raw/orders"),
        ("s3://lake", "raw/orders/2026/03/02/f.json", "s3", "lake/raw/orders"),
        ("s3://lake", "raw/orders/20260302T0100", "s3", "lake/raw/orders"),
        ("s3://lake", "raw/orders/*.csv?signature=s", "s3", "lake/raw/orders"),
        ("s3://lake", "2026/orders (v2)", "s3", "lake/2026/orders %28v2%29"),
    ],
)
def test_other_spellings(namespace, name, platform, expected):
    assert place(namespace, name) == urn(expected, platform)


def test_instance_env_and_case_go_by_namespace():
    namespaces = {
        "snowflake://ACME-dev": {"env": "dev", "platform_instance": "Acme", "convert_urns_to_lowercase": False},
        "snowflake://*": {"platform_instance": "Acme"},
        "assets": {"platform": "postgres", "default_db": "shop"},
        "s3://delta": {"platform": "delta-lake"},
    }
    assert place("s3://delta", "raw/t", namespaces) == urn("delta/raw/t", "delta-lake")
    assert place("snowflake://acme-DEV", "DW.RAW.T", namespaces) == urn("Acme.DW.RAW.T", env="DEV")
    assert place("snowflake://acme-prod", "DW.RAW.T", namespaces) == urn("Acme.dw.raw.t")
    assert place("assets", "raw/t", namespaces) == urn("shop.raw.t", "postgres")


@pytest.mark.parametrize(
    ("namespace", "name", "advice"),
    [("default", "raw/orders", "`platform`"), ("postgres://db", "public.orders", "`default_db`")],
)
def test_what_would_need_a_guess_is_left_out_with_advice(namespace, name, advice):
    warnings = []
    assert place(namespace, name, warnings=warnings) is None
    assert advice in warnings[0]


@pytest.mark.parametrize("key", [{"platform_instance": "eu"}, {"convert_urns_to_lowercase": False}])
def test_keys_that_fit_one_platform_are_refused_at_the_top(key):
    with pytest.raises(LineageError, match=r"belong in `log\.namespaces`"):
        parse_config({"log": {"type": "openlineage", "path": "events"}, **key})
