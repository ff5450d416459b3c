"""The first release's code, to measure beside this tree's. It runs with the libraries that are installed here."""

import json
import os
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path
from typing import Any

RELEASE = "ad50525"
THIS_TREE = Path(__file__).parent.parent


def trees(folder: Path) -> dict[str, Path]:
    """Unpacks the release into the folder. Gives its root and this tree's, by name."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=THIS_TREE, capture_output=True, check=False)
    if archive.returncode:
        raise SystemExit(f"This clone lacks the release {RELEASE}: {archive.stderr.decode().strip()}")
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder / "release-code", filter="data")
    return {RELEASE: folder / "release-code", "now": THIS_TREE}


def start_python(tree: Path, *arguments: object, **streams: Any) -> subprocess.Popen:
    """A process that imports that tree's code."""
    variables = os.environ | {"PYTHONPATH": str(tree), "DATAHUB_TELEMETRY_ENABLED": "false"}
    return subprocess.Popen([sys.executable, *map(str, arguments)], cwd=tree, env=variables, **streams)


class Ingester:
    """Runs one tree's ingestions. The first loads its code, and each later one starts with cold caches."""

    def __init__(self, tree: Path) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = start_python(tree, Path(__file__).with_name("timed_ingest.py"), **pipes)

    def run(self, log: Path, ledger: Path, catalog_files: list[str], sink: dict) -> list[float]:
        """Gives its CPU and wall seconds."""
        config = {
            "default_db": "dw",
            "default_schema": "work",
            "log": {"path": str(log), "type": "file"},
            "catalog_files": catalog_files,
            "ledger": str(ledger),
        }
        recipe = {"source": {"type": "adhoc-lineage", "config": config}, "sink": sink}
        self._process.stdin.write(f"{json.dumps(recipe)}\n".encode())
        self._process.stdin.flush()
        return json.loads(self._process.stdout.readline())

    def close(self) -> None:
        self._process.communicate()
