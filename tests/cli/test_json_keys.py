"""Scripts rely on each command's JSON keys. `json_keys.yml` lists them; a key may be added, and never goes."""

import json
import shlex
from datetime import datetime, timedelta, timezone
from pathlib import Path

import yaml
from click.testing import CliRunner

from datahub_lineage_ext.cli.main import main
from demo import run
from demo.query_log import query_history

ROOT = Path(__file__).parents[2]


def keys_of(value, path=""):
    """As `findings.rule`. The breakdown's keys are data."""
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, path)}
    if not isinstance(value, dict):
        return set()
    named = (("*" if path.startswith("metrics.by.") and path.count(".") == 3 else k, v) for k, v in value.items())
    return {key for name, child in named for key in keys_of(child, f"{path}{name}.") or [path + name]}


def test_each_command_keeps_its_keys(tmp_path, monkeypatch):
    now = datetime.now(timezone.utc)
    monkeypatch.setenv("LINEAGE_DEMO_DIR", str(tmp_path))
    monkeypatch.chdir(ROOT)
    run.prepare(tmp_path)
    run.export(tmp_path, query_history(now), 0, now)
    run.mine_and_reconcile(now)
    expected, found = yaml.safe_load(Path(__file__).with_name("json_keys.yml").read_text()), {}
    for line in expected:
        command, *words = (word.format(out=tmp_path, day=(now - timedelta(45)).date()) for word in shlex.split(line))
        result = CliRunner().invoke(main, [command, "-c", "recipes/demo.yml", *words, "--format", "json"])
        assert result.stdout, (line, result.stderr)
        found[line] = keys_of(json.loads(result.stdout))
    assert found == {line: set(keys.split()) for line, keys in expected.items()}
