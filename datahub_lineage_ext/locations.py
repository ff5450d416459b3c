"""The part of a URL that names a dataset: no credentials, and nothing that changes from one load to the next."""

import re
from hashlib import blake2b

# Ends a location from which a folder or file was left out, so that it covers only part of its dataset.
PARTIAL = "/*"
# The platforms whose datasets are files.
STORES = frozenset({"s3", "gcs", "abs", "hdfs", "dbfs", "file"})
AZURE_HOSTS = (".blob.core.windows.net", ".dfs.core.windows.net")

# A password may hold `/`, `?` and `@`. After what looks like a port, a `?` starts the query string.
_LOGIN = re.compile(r"\A([^/]*://)([^/@:?;]*)(?:@|:(?:\d+/[^@?]*|(?!\d+[/?;])[^@]*)@(?:[^?#]*@)?)")
_OPTIONS = re.compile(r"[?#;].*", re.DOTALL)
# In Azure's URLs, the container is part of the root.
_URL = re.compile(r"([a-z][a-z0-9]*):(//[^/@]*\.windows\.net/[^/]*|//[^/]*|(?=/))(.*)", re.IGNORECASE | re.DOTALL)
_HASHED = ".hash"
_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_SCHEMES = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}

_MONTHS = "january february march april may june july august september october november december"
_YEAR = r"(?<!\d)(?:19|20)\d\d"
_MONTH = "|".join(f"{name[:3]}|{name}" for name in _MONTHS.split())
_VARYING_FOLDER = re.compile(
    rf"""/[^/]*?(?:
        [=@*\[{{\\'"]  # key=value, or a pattern
        | {_YEAR}(?:[-_.]?(?:0[1-9]|1[0-2])(?:[0-3]\d|(?!\d))|-\d-\d) | \d\d[-_.]\d\d[-_.]{_YEAR} | (?<!\d)1\d{{9}}
        | [0-9a-f]{{8}}(?:[-_]?[0-9a-f]{{4}}){{2}}  # a UUID or a hash
    )[^/]*/
    | /{_YEAR}/(?:(?:q?\d\d?|{_MONTH})/|(?=[^/]*[=*])|\Z)
    | /(?:0[1-9]|1[0-2])/[0-3]\d/""",
    re.IGNORECASE | re.VERBOSE,
)
_PLAIN_FOLDER = re.compile(r"(?:[^\W\d]|[-. ]|(?<=v)\d\d?)+")
_EXTENSION = r"\.(?:[a-z]\w{0,3}|parquet|manifest|jsonl|ndjson|geojson|snappy|deflate|arrow|feather)\Z"
_FILE = re.compile(rf"{_EXTENSION}|(?:[-_]|manifest)\Z|part[-_]\d", re.IGNORECASE)
_PLAIN_FILE = re.compile(rf"[\w.-]*{_EXTENSION}", re.IGNORECASE)


def without_credentials(url: str) -> str:
    """Azure has the container where others have the user, so that stays."""
    url = _LOGIN.sub(r"\1\2@" if url.lower().startswith(("abfs", "wasb")) else r"\1", url)
    return _OPTIONS.sub("", url)


def location_of(text: str, default_scheme: str = "") -> str | None:
    """A URL with its `stable_path`. None if the text is no URL."""
    text = f"{default_scheme}:{text}" if default_scheme and text.startswith("/") else text.strip()
    url = _URL.match(without_credentials(text))
    return url and f"{_SCHEMES.get(url[1].lower(), url[1].lower())}:{url[2]}{stable_path(url[3])}"


def stable_path(path: str) -> str:
    """Leaves out dated, `key=value` and UUID folders, patterns, and numbered files. Ends in `/`, `PARTIAL` or a file.

    A plain file's name stays, because the catalog may have a dataset for that file.
    """
    folders, _, file = path.rpartition("/") if _FILE.search(path.rpartition("/")[2]) else (path, "", "")
    folders = re.sub("/+", "/", f"/{folders}/")
    if varying := _VARYING_FOLDER.search(folders):
        below = filter(_PLAIN_FOLDER.fullmatch, folders[varying.end() :].split("/"))
        return "/".join([folders[: varying.start()], *below]) + PARTIAL
    is_numbered = sum(map(str.isdigit, re.sub(rf"{_YEAR}(?!\d)", "", file))) > 2
    return folders + ("*" if file and (is_numbered or not _PLAIN_FILE.fullmatch(file)) else file)


def hide_last(location: str) -> str:
    """Hashes the name after the last slash. It can still be looked up in the catalog, where `x.csv` may be `x_csv`."""
    folder, slash, name = location.rpartition("/")
    if not slash or name in ("", "*") or name.endswith(_HASHED):
        return location
    digest = blake2b(name.lower().replace(".", "_").encode(errors="replace"), digest_size=6).hexdigest()
    return f"{folder}/{digest.translate(_AS_LETTERS)}{_HASHED}"


def trimmed(location: str) -> str:
    """Without its last slash, unless that tells a folder from a file."""
    return location if _FILE.search(location.rstrip("/").rpartition("/")[2]) else location.rstrip("/")


def folder_of(path: str) -> str:
    """The stable folder of `bucket/path`."""
    bucket, _, path = path.partition("/")
    return bucket + stable_path(path).rpartition("/")[0]
