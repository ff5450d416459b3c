"""The version of the code that masks, plans and replays statements. It is derived, so no fix can forget to raise it."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

_PACKAGE = Path(__file__).parent
_SOURCES = ("sql", "replay", "warehouses", "logs", "mining", "names.py", "confidence.py")


def source_files() -> list[Path]:
    paths = (_PACKAGE / name for name in _SOURCES)
    return sorted(file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path]))


@cache
def code_version() -> str:
    code = b"".join(file.read_bytes() for file in source_files())
    return hashlib.blake2b(code + version("sqlglot").encode(), digest_size=8).hexdigest()
