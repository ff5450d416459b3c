"""Finds the catalog that a recipe means."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from datahub_lineage_ext.catalog.files import FileCatalog
from datahub_lineage_ext.catalog.records import Catalog
from datahub_lineage_ext.datahub_internals import check_library, default_client_config, sink_client
from datahub_lineage_ext.errors import LineageError

if TYPE_CHECKING:
    from datahub.ingestion.graph.client import DataHubGraph


def connect_server(recipe: dict[str, Any]) -> "DataHubGraph | None":
    """The server that `datahub ingest` would give a source under this recipe."""
    sink = recipe.get("sink")
    if not recipe.get("datahub_api") and sink and sink.get("type") != "datahub-rest":
        return None
    from datahub_lineage_ext.catalog.server import describe_failure

    check_library()
    try:
        server = _client(recipe.get("datahub_api"), sink)
        server.test_connection()
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise LineageError(f"The recipe's DataHub connection is not valid: {faults}") from None
    except Exception as error:
        raise LineageError(f"DataHub cannot be reached: {describe_failure(error)}") from None
    return server


def open_catalog(server: "DataHubGraph | None", files: Sequence[str], only_type: str = "") -> Catalog:
    if server is None:
        return FileCatalog(files, only_type)
    from datahub_lineage_ext.catalog.server import ServerCatalog

    return ServerCatalog(server)


def _client(api: dict[str, Any] | None, sink: dict[str, Any] | None) -> "DataHubGraph":
    from datahub.ingestion.graph.client import DataHubGraph
    from datahub.ingestion.graph.config import ClientMode, DatahubClientConfig

    if sink and not api:
        return sink_client(sink.get("config") or {})
    config = DatahubClientConfig.model_validate(api) if api else default_client_config()
    # Only Rest.li carries a proposal's change type, and the client would move to OpenAPI by itself.
    return DataHubGraph(config.model_copy(update={"client_mode": ClientMode.INGESTION, "openapi_ingestion": False}))
