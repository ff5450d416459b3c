"""The recipe's `log` block for a live Snowflake account."""

from typing import Any, Literal

from pydantic import Field, model_validator

from datahub_lineage_ext.logs.window import LiveWindowConfig


class SnowflakeLogConfig(LiveWindowConfig):
    type: Literal["snowflake"] = "snowflake"
    # Checked by DataHub's SnowflakeConnectionConfig on connecting: importing that class needs the extra.
    connection: dict[str, Any] = Field(description="As in DataHub's Snowflake source.", repr=False, exclude=True)
    access_history: bool | None = Field(None, description="Read ACCESS_HISTORY; unset means wherever it can be read.")
    copy_history: bool | None = Field(None, description="Read Snowpipe's loads; unset means wherever they can be read.")
    timeout_seconds: int = Field(1800, ge=1, description="Snowflake cancels a query of ours after this long.")
    inventory: bool = Field(True, description="Read TABLES and COLUMNS.")

    @model_validator(mode="before")
    @classmethod
    def _gather_connection(cls, block: Any) -> Any:
        if not isinstance(block, dict) or "connection" in block:
            return block
        own = {key: value for key, value in block.items() if key in cls.model_fields}
        pasted = {key: value for key, value in block.items() if key not in own}
        return {**own, "connection": pasted} if pasted else own
