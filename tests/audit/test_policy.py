import re
from pathlib import Path

import pytest

from datahub_lineage_ext.audit.policy import Policy, read_policy
from datahub_lineage_ext.audit.rules import all_rules
from datahub_lineage_ext.errors import LineageError

SHIPPED = Path(__file__).parents[2] / "audit" / "policy.yml"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "policy.yml").write_bytes(text.encode(encoding))
        return read_policy(tmp_path / "policy.yml")

    return read


def test_the_shipped_policy_states_the_defaults():
    shipped = read_policy(SHIPPED)
    assert shipped == Policy(rules={name: all_rules()[name].severity for name in shipped.rules})


def test_its_commented_examples_are_valid_and_show_every_key(read):
    policy = read(re.sub(r"(?m)^( *)# ( *(- |\w+: ))", r"\1\2", SHIPPED.read_text()))
    assert policy.model_fields_set == set(Policy.model_fields)
    assert policy.waivers
    assert all(policy.environments.model_dump().values())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_policy_as_editors_save_it(read, encoding):
    assert read("# Nothing yet\r\n", encoding) == Policy()
    assert read("rules:\r\n  ghost: off\r\n", encoding).severity("ghost") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("window_days: 7\nfail_no: error", "line 2: unknown key `fail_no` (did you mean `fail_on`?)"),
        ("environments:\n  allow: {}\n  alow: {}", "line 3: unknown key `environments.alow` (did you mean `allow`?)"),
        ("\nwaviers:", "line 2: unknown key `waviers`"),
        ("rules:\n  ghost: info\n  stale.droped: info", "line 3: `rules.stale.droped`: there is no rule"),
        ("rules:\n  ghost: fatal", "line 2: `rules.ghost`: Input should be 'info', 'warning' or 'error'"),
        (
            "waivers:\n  - {id: a, reason: r, expires: 2030-01-01}\n  - id: b\n    reason: r",
            "line 3: `waivers.expires`",
        ),
        ("waivers:\n  - {reason: r, expires: 2030-01-01}", "line 2: `waivers`: a waiver needs an id"),
        ("waivers:\n  - {id: a, reason: r, expires: 2030-02-30}", "day is out of range"),
        ("environments:\n  assign:\n    DEV:\n      - '('", "line 4: `environments.assign.DEV`: '(' is not a regular"),
        ("min_verified_share: 80", "line 1: `min_verified_share`: Input should be less than or equal to 1"),
        ("fail_on: error\nfail_on: never", "line 2: `fail_on` is given twice"),
        ("waivers:\n  - {id: a, id: b, reason: r, expires: 2030-01-01}", "line 2: `id` is given twice"),
        ("- fail_on", "line 1: expected keys with values"),
        ("alerts:\n  urls: slack://secret", "line 2: `alerts.urls`"),
        ("alerts:\n\turls: [slack://secret]", "line 2: not valid YAML"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, text, message):
    with pytest.raises(LineageError) as raised:
        read(text)
    assert message in str(raised.value)
    assert "secret" not in str(raised.value)
