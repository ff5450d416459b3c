"""The recipe's `log` block for a live Redshift cluster or workgroup."""

from typing import Any, Literal

from pydantic import Field, SecretStr

from datahub_lineage_ext.logs.window import LiveWindowConfig


class RedshiftLogConfig(LiveWindowConfig):
    type: Literal["redshift"] = "redshift"
    host_port: str = Field(pattern=r"^[^:/\s]+(:\d+)?$", description="The endpoint; the port defaults to 5439.")
    database: str = Field("dev", description="Where to connect. The log covers every database.")
    username: str | None = None
    password: SecretStr | None = None
    extra_client_options: dict[str, Any] = Field(
        {}, description="For redshift_connector.connect, as `iam: true`.", repr=False, exclude=True
    )
    lookback_days: int = Field(7, ge=1, description="How far back the first run reads, unless start_time is set.")
    inventory: bool = Field(True, description="Read SVV_REDSHIFT_TABLES, SVV_REDSHIFT_COLUMNS and PG_PROC_INFO.")
