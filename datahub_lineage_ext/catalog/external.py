"""The dataset that files belong to: the catalog's, if one's path leads to them, else their folder."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from datahub_lineage_ext.catalog.marks import is_our_dataset
from datahub_lineage_ext.catalog.records import Catalog
from datahub_lineage_ext.catalog.urns import DatasetKey, dataset_urn, parse_dataset
from datahub_lineage_ext.locations import AZURE_HOSTS, STORES, folder_of, hide_last, location_of

_PLATFORMS = {"s3gov": "s3", "s3china": "s3", "gs": "gcs"}
_DESCRIBING = ("datasetProperties", "schemaMetadata")


def key_of(location: str, env: str) -> DatasetKey:
    """A URL as DataHub's connectors spell it."""
    scheme, separator, rest = (location_of(location) or location).partition(":/")
    if not separator:
        return DatasetKey("file", location, env)
    authority, _, path = rest[1:].partition("/") if rest.startswith("/") else ("", "", rest)
    container, _, host = authority.rpartition("@")
    if host.endswith(AZURE_HOSTS):
        return DatasetKey("abs", f"{container}/{path}".lstrip("/"), env)
    return DatasetKey(_PLATFORMS.get(scheme, scheme), f"{host}/{path}", env)


class FileDatasets:
    def __init__(self, catalog: Catalog, live: Iterable[str]) -> None:
        self._catalog = catalog
        # Not by the whole name, because a platform instance may stand before the bucket.
        self._by_path: dict[tuple[str, str], list[DatasetKey]] = defaultdict(list)
        for key in map(parse_dataset, live):
            if key and key.platform in STORES:
                self._by_path[key.platform, _below_bucket(key.name)].append(key)

    def urn(self, files: DatasetKey) -> str:
        parts = files.name.rstrip("/").split("/")
        for length in range(len(parts), 0, -1):
            path = "/".join(parts[:length])
            listed = self._by_path.get((files.platform, _below_bucket(path)), ())
            for key in sorted(listed, key=lambda key: (key.env != files.env, key.name != path, key)):
                if self._is_ingested(key, parts[0].lower()):
                    return dataset_urn(*key)
        stem, extension = posixpath.splitext(folder_of(files.name) or "/")
        name = stem + (extension.replace(".", "_") if files.platform == "abs" else extension)
        return dataset_urn(files.platform, name, files.env)

    def _is_ingested(self, key: DatasetKey, bucket: str) -> bool:
        """Our own datasets and the bare ends of edges don't count: one for a bucket would swallow all below it."""
        urn, root = dataset_urn(*key), key.name.partition("/")[0].lower()
        record = root.endswith(bucket) and self._catalog.fetch([urn], [*_DESCRIBING, "dataPlatformInstance"]).get(urn)
        if not record or record.aspects.keys().isdisjoint(_DESCRIBING):
            return False
        instance = record.aspects.get("dataPlatformInstance", {}).get("instance", "").rpartition(",")[2][:-1].lower()
        return root in (bucket, f"{instance}.{bucket}") and not is_our_dataset(record.aspects.get("datasetProperties"))


def _below_bucket(name: str) -> str:
    return hide_last(name.rstrip("/")).partition("/")[2].lower()
