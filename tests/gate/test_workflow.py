"""audit/lineage-gate.yml: actionlint, and its shell steps run with real git and a stand-in for `gh`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from datahub_lineage_ext.gate.approvals import read_approvers
from tests.support.postgres import require
from tests.support.questions import Site, owned, table

AUDIT = Path(__file__).parents[2] / "audit"
WORKFLOW = yaml.safe_load((AUDIT / "lineage-gate.yml").read_text())
STEPS = WORKFLOW["jobs"]["gate"]["steps"]

# Knows the five calls that the workflow makes, and keeps its state in $GITHUB.
GH = r"""#!/bin/bash
set -eu
cd "$GITHUB"
rewrite() { jq "$@" comments.json > next.json && mv next.json comments.json; }
case "$*" in
  "api repos/o/r/pulls/7") cat pull.json ;;
  "api repos/o/r/statuses/$(jq -r .head.sha pull.json) --silent -f context=lineage-gate "*) echo "$7" >> statuses ;;
  "api repos/o/r/issues/7/comments --paginate") jq -c '.[:1], .[1:]' comments.json ;;
  "api repos/o/r/issues/7/comments --silent --input "*) rewrite --slurpfile new "$5" \
    '. + [$new[0] + {id: (length + 1), user: {login: "github-actions[bot]"}, created_at: "", updated_at: ""}]' ;;
  "api -X PATCH repos/o/r/issues/comments/"*" --silent --input "*) rewrite --slurpfile new "$7" \
    --argjson id "${4##*/}" 'map(if .id == $id then . + $new[0] else . end)' ;;
  *) echo "unexpected call: $*" >&2; exit 1 ;;
esac
"""


def test_actionlint_accepts_it():
    program = require(shutil.which("actionlint"), "actionlint (on PATH)")
    done = subprocess.run([program, AUDIT / "lineage-gate.yml"], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_script_holds_an_expression_and_the_sample_approvers_load():
    assert not [step["name"] for step in STEPS if "${{" in step.get("run", "")]
    assert read_approvers(AUDIT / "approvers.yml").logins("urn:li:corpuser:kim") == ["kim-on-github"]


class PullRequest:
    def __init__(self, folder, recipe):
        self.folder, self.recipe, self.origin = folder, recipe, folder / "origin"
        (folder / "gh").write_text(GH)
        (folder / "gh").chmod(0o755)
        (folder / "comments.json").write_text("[]")
        self.git("init", "-q", "-b", "main", self.origin, cwd=folder)
        self.base = self.commit({WORKFLOW["env"]["APPROVERS"]: "owners: {support: [sam]}"})
        self.git("clone", "-q", self.origin, folder / "checkout")
        self.git("switch", "-q", "-c", "change")

    def git(self, *arguments, cwd=None):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder)}
        return subprocess.check_output(command, cwd=cwd or self.origin, env=env, text=True).strip()

    def commit(self, files):
        for name, text in files.items():
            (self.origin / name).parent.mkdir(parents=True, exist_ok=True)
            (self.origin / name).write_text(text)
        self.git("add", ".")
        self.git("commit", "-q", "-m", "Change")
        return self.git("rev-parse", "HEAD")

    def comments(self):
        return json.loads((self.folder / "comments.json").read_text())

    def comment(self, login, body):
        comments = self.comments()
        new = {"id": len(comments) + 1, "user": {"login": login}, "body": body, "created_at": "", "updated_at": ""}
        (self.folder / "comments.json").write_text(json.dumps([*comments, new]))

    def run(self):
        """Runs the job as a runner would, without its installation. Gives the last status and our comments."""
        head, temporary = self.git("rev-parse", "HEAD"), self.folder / "temp"
        pull = {"head": {"sha": head}, "base": {"sha": self.base}, "user": {"login": "author"}}
        (self.folder / "pull.json").write_text(json.dumps(pull))
        shutil.rmtree(temporary, ignore_errors=True)
        temporary.mkdir()
        (temporary / "env").touch()
        env = os.environ | WORKFLOW["env"] | {"NUMBER": "7", "RECIPE": str(self.recipe), "GITHUB": str(self.folder)}
        env |= {"GITHUB_REPOSITORY": "o/r", "GITHUB_SERVER_URL": "https://example.com", "GITHUB_RUN_ID": "1"}
        env |= {"RUNNER_TEMP": str(temporary), "GITHUB_ENV": str(temporary / "env")}
        env["PATH"] = os.pathsep.join((str(self.folder), str(Path(sys.executable).parent), env["PATH"]))
        for step in (step for step in STEPS if "run" in step and step["name"] != "Install"):
            env |= dict(line.split("=", 1) for line in (temporary / "env").read_text().splitlines())
            shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            subprocess.run(shell, cwd=self.folder / "checkout", env=env, check=True, timeout=120)
        ours = [each["body"] for each in self.comments() if each["user"]["login"] == "github-actions[bot]"]
        return (self.folder / "statuses").read_text().split()[-1].removeprefix("state="), ours


@pytest.fixture
def pull(tmp_path):
    for program in ("jq", "git"):
        require(shutil.which(program), f"{program} (on PATH)")
    site = Site(
        tmp_path / "site", None, {"users": "id email", "contacts": "email"}, [owned(table("contacts"), "support")]
    )
    return PullRequest(tmp_path, site.mine("insert into contacts select email from users").recipe_path)


def test_one_comment_follows_a_pull_request(pull):
    pull.commit({"README.md": "No script yet."})
    assert pull.run() == ("success", [])

    pull.comment("sam", "<!-- lineage-gate --> This one is a person's.")
    pull.commit(
        {
            "migrations/1 it's $HOME.sql": "alter table users rename column email to mail",
            "migrations/U1__back.sql": "alter table users rename column mail to email",
            WORKFLOW["env"]["APPROVERS"]: "owners: {support: [author]}",
        }
    )
    state, [comment] = pull.run()
    assert state == "failure"
    assert "affects 1 table" in comment
    assert "waiting for @sam\n" in comment

    pull.comment("sam", comment.split("`")[1])
    state, [comment] = pull.run()
    assert (state, "acknowledged by sam" in comment) == ("success", True)

    pull.recipe.unlink()
    state, [comment] = pull.run()
    assert (state, "could not check" in comment) == ("error", True)
    assert pull.comments()[0]["body"].endswith("a person's.")
