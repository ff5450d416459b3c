"""Who or what ran a statement: a person, dbt, another tool or a service user."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec
from datahub.configuration.common import ConfigModel
from pydantic import Field, field_validator, model_validator

from datahub_lineage_ext.logs.entries import LogEntry
from datahub_lineage_ext.names import TableName

OriginKind = Literal["adhoc", "dbt", "tool", "service"]

# Starts the `application` of an entry that OpenLineage reported. The tool's name follows.
OPENLINEAGE_CLIENT = "OpenLineage/"
# Starts the external name of a dataset that lasts no longer than its job.
IN_MEMORY = "inmemory://"
# As DataHub names their platforms.
BI_TOOLS = frozenset({"looker", "tableau", "metabase", "mode", "sigma", "hex", "superset", "powerbi"})


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: OriginKind = "adhoc"
    tool: str = ""
    dbt_target: str = ""
    dbt_node: str = ""


class Reader(NamedTuple):
    """The tool that ran a SELECT, with the ids of the chart and dashboard that it named, if any."""

    tool: str = ""
    chart: str = ""
    dashboard: str = ""


class OriginRule(ConfigModel):
    """Assigns an origin where every given pattern matches, in any case."""

    origin: OriginKind
    tool: str = Field("", description="The tool's name, as it is shown.")
    user: re.Pattern[str] | None = Field(None, description="From the start of the user's name.")
    role: re.Pattern[str] | None = Field(None, description="From the start of the role's name.")
    application: re.Pattern[str] | None = Field(None, description="From the start of the client's name.")
    tag: re.Pattern[str] | None = Field(None, description="Anywhere in the query tag.")
    comment: re.Pattern[str] | None = Field(None, description="Anywhere in a leading or trailing comment.")

    @field_validator("user", "role", "application", "tag", "comment")
    @classmethod
    def _ignore_case(cls, pattern: re.Pattern[str] | None) -> re.Pattern[str] | None:
        return pattern and re.compile(pattern.pattern, re.IGNORECASE)

    @model_validator(mode="after")
    def _check_patterns(self) -> "OriginRule":
        if not (self.user or self.role or self.application or self.tag or self.comment):
            raise ValueError("a rule needs one of user, role, application, tag and comment")
        return self

    def matches(self, entry: LogEntry, comments: str) -> bool:
        return all(
            (
                not self.user or self.user.match(entry.user or ""),
                not self.role or self.role.match(entry.role or ""),
                not self.application or self.application.match(entry.application or ""),
                not self.tag or self.tag.search(entry.tag or ""),
                not self.comment or self.comment.search(comments),
            )
        )


class OriginConfig(ConfigModel):
    rules: list[OriginRule] = Field([], description="The first that matches wins, ahead of the built-in markers.")


_ADHOC = Origin()
_SERVICE = Origin("service")

# In a comment or a query tag. Each group is named after its tool.
_MARKERS = re.compile(
    r"""(?P<dbt>"app"\s*:\s*"dbt"|"dbt_(?:snowflake_query_tags_)?version"|\bdbt_invocation_id\b|\Adbt(?:[_\W]|\Z))
    | (?P<sqlmesh>\bSQLMESH_(?:PLAN|RUN)\b)
    | (?P<looker>Looker\ Query\ Context|Building\ persistent\ derived\ table)
    | (?P<mode>modeanalytics\.com)
    | (?P<hex>Hex\ query\ metadata)
    | (?P<sigma>Sigma\ Σ)
    | (?P<tableau>"(?:workbook|dashboard|worksheet)-luid")
    | (?P<metabase>Metabase::|"client"\s*:\s*"Metabase")
    | (?P<powerbi>"PowerQuery"\s*:)
    | (?P<superset>"(?:app|source)"\s*:\s*"superset")
    | (?P<airflow>"dag_id"|\bairflow-dag\b)""",
    re.VERBOSE,
)
_APPLICATIONS = re.compile(
    r"(?<![a-z])(dbt|sqlmesh|airflow|dagster|fivetran|airbyte|looker|tableau|sigma|metabase|superset|power[ _]?bi)",
    re.I,
)
_ID = r"""(?:"?\s*[:=]\s*"?)(?!null\b)([\w-]{1,64})"""
_CHART = re.compile(rf"(?:\b(?:card|chart|slice)_?id|worksheet-luid|[?&]:(?:display)?nodeid){_ID}", re.IGNORECASE)
_DASHBOARD = re.compile(
    rf"""(?:\b(?:dashboard|project)_?id|dashboard-luid){_ID}|/reports/(\w{{1,64}})""", re.IGNORECASE
)
_TOOL_USERS = re.compile(r"(?:pc_|svc_)?(fivetran|airbyte)(?![a-z])", re.IGNORECASE)
_DBT_TARGET = re.compile(r'"target_name"\s*:\s*"([^"\\]{1,200})"')
_DBT_NODE = re.compile(r'"node_id"\s*:\s*"([^"\\]{1,500})"')
_LEADING_COMMENTS = re.compile(r"(?:\s*(?:/\*.*?\*/|--[^\n]*))+", re.DOTALL)

_SCRATCH_TABLE = re.compile(
    r""".+__dbt_(?:tmp|backup)(?:_?\d\w*|_[0-9a-f_-]{8,})?
    | snowpark_temp_[a-z_]+_[a-z0-9]{10}
    | (?:ge_tmp|ge_temp|gx_temp)_[0-9a-f]{8}
    | (?:segment|staging_.*)_[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}
    | __temp_.+_[a-z0-9]{8}
    | \#tableau_.*""",
    re.VERBOSE | re.IGNORECASE,
)
_SCRATCH_SCHEMA = re.compile(r"global_temp|fivetran_.+_staging|_(?:script)?[0-9a-f]{32,}", re.IGNORECASE)


def is_scratch_name(name: TableName) -> bool:
    """Whether a tool made this relation only to throw it away."""
    if name.is_external and name.table.startswith(IN_MEMORY):
        return True
    return bool(_SCRATCH_TABLE.fullmatch(name.table) or _SCRATCH_SCHEMA.fullmatch(name.schema))


class OriginClassifier:
    def __init__(self, config: OriginConfig) -> None:
        self._rules = config.rules

    def reader(self, entry: LogEntry) -> Reader:
        tool = self.classify(entry).tool
        if tool not in BI_TOOLS:
            return Reader(tool)
        hints = _outer_comments(entry.text or "") + (entry.tag or "")
        found = (pattern.search(hints) for pattern in (_CHART, _DASHBOARD))
        return Reader(tool, *(match[match.lastindex or 0] if match else "" for match in found))

    def classify(self, entry: LogEntry) -> Origin:
        comments = _outer_comments(entry.text or "")
        for rule in self._rules:
            if rule.matches(entry, comments):
                return _dbt(entry, comments) if rule.origin == "dbt" else Origin(rule.origin, rule.tool)
        tool = _marked_tool(entry, comments)
        if tool:
            return _dbt(entry, comments) if tool == "dbt" else Origin("tool", tool)
        return _SERVICE if entry.service_user else _ADHOC


def _marked_tool(entry: LogEntry, comments: str) -> str | None:
    if entry.application and entry.application.startswith(OPENLINEAGE_CLIENT):
        return entry.application.removeprefix(OPENLINEAGE_CLIENT)
    for hint in (comments, entry.tag):
        if hint and (marker := _MARKERS.search(hint)):
            return marker.lastgroup
    return _named_tool(entry.application, entry.user)


@lru_cache(maxsize=4096)
def _named_tool(application: str | None, user: str | None) -> str | None:
    named = (application and _APPLICATIONS.search(application)) or _TOOL_USERS.match(user or "")
    return re.sub("[ _]", "", named[1].lower()) if named else None


def _dbt(entry: LogEntry, comments: str) -> Origin:
    hints = comments + (entry.tag or "")
    target, node = _DBT_TARGET.search(hints), _DBT_NODE.search(hints)
    return Origin("dbt", "dbt", target[1] if target else "", node[1] if node else "")


def _outer_comments(text: str) -> str:
    """The comments before and after a statement. Markers in its middle are as likely to be data."""
    if "--" not in text and "/*" not in text:
        return ""
    leading = _LEADING_COMMENTS.match(text)
    body = text[leading.end() :] if leading else text
    end = len(body)
    while True:
        while end and body[end - 1] in " \t\r\n;":
            end -= 1
        if body.endswith("*/", 0, end):
            start = body.rfind("/*", 0, end)
        else:
            line = body.rfind("\n", 0, end) + 1
            start = body.find("--", line, end)
            if start > line and body.count("'", line, start) % 2:
                start = -1
        if start < 0:
            return (leading[0] if leading else "") + body[end:].strip(" \t\r\n;")
        end = start
