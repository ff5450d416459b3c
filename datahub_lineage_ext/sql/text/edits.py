"""Where plain masking is not enough: literals that carry names, lists that may shrink, and unquoted secrets."""

import re
from collections.abc import Callable, Iterator
from functools import reduce

from datahub_lineage_ext.locations import hide_last, location_of, stable_path, without_credentials
from datahub_lineage_ext.sql.text import embedded, operations
from datahub_lineage_ext.sql.text.cursor import STRING, Cursor, Unreadable
from datahub_lineage_ext.sql.text.masking import STRING_MASK, Edit, Masked, masked
from datahub_lineage_ext.sql.text.outline import STAGE_PATH, Sql, string_literal
from datahub_lineage_ext.sql.text.routines import NAMED

Rule = Callable[[Cursor], Iterator[Edit]]

_NOTHING = Masked("", "")
_CONSTANT = r"-?(?:'+|[\d.]+(?:e[-+]?\d+)?|\?)(?=\s*[,)])"
_IN_LIST = re.compile(rf"in(?<!\win)\s*\(\s*{_CONSTANT}((?:\s*,\s*{_CONSTANT})+)")
_BRACKETED = reduce(lambda inner, _: rf"[^()]*(?:\({inner}\)[^()]*)*", range(5), "[^()]*")
_NEXT_ROW = re.compile(r"\s*,\s*\(")
_ROWS = re.compile(rf"(?:\s*,\s*\({_BRACKETED}\)){{1,500}}")
# Any name but that of a constant, a type or a function.
_NOT_CONSTANT = re.compile(
    r"""[^\s\d,.'()+-](?<!\w.)(?:(?<=["$])|(?<=s)elect\b|(?<=[^\W\d])(?<!::.)(?<!\bas\s.)\w*\b(?!\s*[(\['])
    (?<!\bnull)(?<!\btrue)(?<!\bfalse)(?<!\bdefault)(?<!\bas)(?<!\bcurrent_date)(?<!\bcurrent_timestamp))""",
    re.VERBOSE,
)
_BARE_VALUE = re.compile(r"""=\s*("+|[^\s'(),;=]+(?![^\s),;]))""")
_SECRET = re.compile(
    r"""\b(?:\w*(?:password|secret|token|_key|key_id)\w*\s*=|(?:password|access_key_id|secret_access_key|session_token
    |master_symmetric_key|credentials|authorization|iam_role)(?=\s*")|comment\s*=)\s*("+|[^\s'(),;=]+(?![^\s),;]))""",
    re.VERBOSE,
)
_ANY_SECRET = re.compile(f"{_BARE_VALUE.pattern}|{_SECRET.pattern}", re.VERBOSE)
_ACCOUNT_OBJECT = re.compile(
    r"(?:create|alter)\s+(?:\w+\s+){0,4}?(?:user|role|secret|integration|connection|account|stage|volume|credential)\s"
    r"|put\s|get\s|alter\s+(?:system|session)\s"
)
_BARE_STAGE = re.compile(f"@{STAGE_PATH}")
_QUALIFIED_NAME = re.compile(r'\.\s*("+)')
_QUOTED_NAME = re.compile('"+')
_URL_START = re.compile(r"(?<![\w:])[\w:]+://")
_BARE_URL = re.compile(r"(?<![\w:])[\w:]+://\S*[^\s;]")
_HAS_QUERY = re.compile(r"(?:create|alter)\s+(?:\w+\s+){0,5}?(?:table|view)\s")


def shrunk_lists(sql: Sql) -> Iterator[Edit]:
    """An IN list keeps its first constant, and VALUES its first row and any row that is not constant."""
    outline = sql.outline
    for constants in _IN_LIST.finditer(outline):
        yield Edit(*constants.span(1), _NOTHING)
    position = 0
    while (position := outline.find("values", position)) >= 0:
        cursor = Cursor(sql, position + len("values"))
        position = cursor.start
        more = cursor.token == "("
        while more:
            start = position = cursor.group().end + 1
            if _NEXT_ROW.match(outline, position):
                name = _NOT_CONSTANT.search(outline, position)
                while rows := _ROWS.match(outline, position, name.start() if name else len(outline)):
                    position = rows.end()
                yield Edit(start, position, _NOTHING)
            cursor.jump(position)
            more = cursor.accept(",") and cursor.token == "("


def _kept(cursor: Cursor, *, shown: bool = False) -> Iterator[Edit]:
    canonical, redacted = masked(cursor.rest(), keep_values=True)
    yield Edit(cursor.start, cursor.end, Masked(canonical, canonical if shown else redacted))


def _token(cursor: Cursor) -> Cursor:
    return Cursor(cursor.sql, cursor.start, cursor.stop)


def _name(cursor: Cursor) -> Iterator[Edit]:
    """A literal that holds a table's name also stays in the redacted text."""
    argument = cursor.group().until(",")
    try:
        argument.copy().name_in_string()
    except Unreadable:
        yield Edit(argument.start, argument.end, Masked("?", masked(argument.rest()).redacted))
    else:
        name = Sql.of(argument.copy().string(), cursor.platform)
        if paths := list(_quoted_paths(name)):
            literal = string_literal(masked(name, paths).canonical, cursor.platform, plain=True)
            yield Edit(argument.start, argument.end, Masked(literal, literal))
        else:
            yield from _kept(argument, shown=True)


def _named_argument(cursor: Cursor) -> Iterator[Edit]:
    """People see the argument without its mark."""
    name = Cursor(cursor.sql, cursor.stop).group()
    if name.token == STRING and not name.peek():
        yield Edit(cursor.start, name.end + 1, Masked(f"{NAMED}({name.rest().text})", name.rest().text))


def _result(cursor: Cursor) -> Iterator[Edit]:
    argument = cursor.group()
    return _kept(argument, shown=STRING not in argument.rest().outline)


def _pivot(cursor: Cursor) -> Iterator[Edit]:
    inner = cursor.group()
    inner.seek("in")
    if inner.accept("in") and inner.token == "(" and inner.peek() != "select":
        start = inner.start
        values = inner.group()
        # Starting at the bracket takes precedence over the rule that shrinks an IN list.
        yield from _kept(Cursor(inner.sql, start, values.end))


def _second_argument(cursor: Cursor) -> Iterator[Edit]:
    for argument in list(cursor.group().items())[1:2]:
        yield from _kept(argument)


def _field_names(cursor: Cursor) -> Iterator[Edit]:
    for argument in list(cursor.group().items())[::2]:
        yield from _kept(argument)


def _pattern(cursor: Cursor) -> Iterator[Edit]:
    return _kept(_token(cursor), shown=True)


def _setting(cursor: Cursor) -> Iterator[Edit]:
    """One literal, since another setting may follow it."""
    return _kept(_token(cursor))


def _expression(cursor: Cursor) -> Iterator[Edit]:
    return _kept(cursor.until(";") if cursor.token != "(" else cursor.group())


def _search_path(cursor: Cursor) -> Iterator[Edit]:
    """In a routine's definition, other options and the body may follow the list."""
    start = cursor.start
    while cursor.take() and cursor.warehouse.sessions.has_search_path and cursor.accept(","):
        pass
    return _kept(Cursor(cursor.sql, start, cursor.start))


def _configured(cursor: Cursor) -> Iterator[Edit]:
    inner = cursor.group()
    if inner.token == STRING and inner.copy().string().lower() == "search_path":
        yield from _kept(inner)


def _locations(cursor: Cursor) -> Iterator[Edit]:
    """A URL, or a stage with its path, keeps the part that names a dataset. A file's name may be private."""
    # Only INSERT OVERWRITE DIRECTORY has to know that the location is partial.
    mark = "" if cursor.sql.outline[max(cursor.start - 20, 0) : cursor.start].rstrip().endswith("directory") else "*"
    for item in cursor.group().items() if cursor.token in ("(", "[") else [cursor]:
        item.accept("path", "=>")
        bare = _BARE_STAGE.match(item.sql.text, item.start) if item.warehouse.tokens.has_stages else None
        value = bare[0] if bare else _token(item).string() if item.token == STRING else ""
        if value.startswith("@"):
            stage, _, path = value.partition("/")
            location = stage + stable_path("" if "%" in stage or "~" in stage else path)
        else:
            stage, location = "", location_of(value, item.warehouse.naming.path_scheme) or ""
        location = hide_last(location).removesuffix(mark)
        if location and not (bare and location == f"{stage}/"):
            literal = string_literal(location, item.platform, plain=True)
            yield Edit(item.start, bare.end() if bare else item.stop, Masked(literal, stage if bare else "'?'"))


def _quoted_paths(sql: Sql) -> Iterator[Edit]:
    """The path in delta.`s3://bucket/path` is a name that people see, so it loses its credentials there too."""
    for name in _QUALIFIED_NAME.finditer(sql.outline):
        written = sql.text[name.start(1) + 1 : name.end(1) - 1]
        location = location_of(written, sql.warehouse.naming.path_scheme)
        if location and location.split(":", 1)[-1].rstrip("/") != written.split(":", 1)[-1].rstrip("/"):
            yield Edit(name.start(1) + 1, name.end(1) - 1, Masked(location, location))


def _after(word: str, rest: str) -> re.Pattern[str]:
    return re.compile(rf"{word}(?<!\w{word}){rest}")


_CALL = r"\s*(?=\()"
# By keyword: the pattern that ends where its literals start, and how they are treated.
_RULES: dict[str, tuple[re.Pattern[str], Rule]] = {
    "pivot": (_after("pivot", _CALL), _pivot),
    NAMED: (re.compile(rf"(?={NAMED}\()"), _named_argument),
    "identifier": (_after("identifier", _CALL), _name),
    "table": (_after("table", r"\s*(?=\(\s*['$:?])"), _name),
    "table_changes": (_after("table_changes", _CALL), _name),
    "result_scan": (_after("result_scan", _CALL), _result),
    "ilike": (re.compile(r"\*\s*ilike\s*(?=')"), _pattern),
    "from_json": (_after("from_json", _CALL), _second_argument),
    "from_csv": (_after("from_csv", _CALL), _second_argument),
    "from_xml": (_after("from_xml", _CALL), _second_argument),
    "read_files": (_after("read_files", _CALL), embedded.file_schema),
    "cloud_files": (_after("cloud_files", _CALL), embedded.file_schema),
    "crosstab": (_after("crosstab", rf"[234]?{_CALL}"), embedded.queries_in_arguments),
    "view": (
        re.compile(r"""\b(?:language\s+yaml\b[^;]{0,5000}?|alter\s+view\s+[\w."]+\s+)\bas\s*(?=')"""),
        embedded.metric_view,
    ),
    "tg_op": (_after("tg_op", r"\b"), operations.event_names),
    "named_struct": (_after("named_struct", _CALL), _field_names),
    "search_path": (_after("search_path", r"\s*(?:=|to\b)"), _search_path),
    "set_config": (_after("set_config", _CALL), _configured),
    "autocommit": (_after("autocommit", r"\s*="), _setting),
    "schema": (_after("schema", r"\s*(?=')"), _expression),
    "catalog": (_after("catalog", r"\s*(?=')"), _expression),
    "@@dataset_": (_after("@@dataset_", r"\w+\s*="), _expression),
}
_LOCATION = re.compile(
    r"\b(?:(?:from|join|into|to|location|directory|inpath|path)\s*(?=['@])|uris?\s*=|location\s*=|read_files\s*(?=\()|path\s*=>?"
    r"|cloud_files\s*(?=\()|stage\s[^;]{0,2000}?\burl\s*=)"
)


def meaningful_literals(sql: Sql) -> Iterator[Edit]:
    rules = [_RULES[word] for word in ("pivot", NAMED, *sql.warehouse.tokens.name_literals) if word in sql.outline]
    has_paths = sql.warehouse.naming.path_scheme and "/" in sql.text
    if has_paths:
        yield from _quoted_paths(sql)
    if has_paths or ":/" in sql.text or (sql.warehouse.tokens.has_stages and "@" in sql.text):
        rules.append((_LOCATION, _locations))
    for lead, rule in rules:
        done = 0
        while found := lead.search(sql.outline, done):
            cursor = Cursor(sql, found.end())
            yield from rule(cursor)
            done = max(found.end(), cursor.start, found.start() + 1)


def url_credentials(sql: Sql) -> Iterator[Edit]:
    """For a URL that is no string: a quoted name keeps all but its login and options, and a bare one goes."""
    if "://" not in sql.text:
        return
    for name in _QUOTED_NAME.finditer(sql.outline):
        start, end = name.start() + 1, name.end() - 1
        if (url := _URL_START.search(sql.text, start, end)) and (written := sql.text[url.start() : end]) != (
            clean := without_credentials(written)
        ):
            yield Edit(url.start(), end, Masked(clean, clean))
    for url in _BARE_URL.finditer(sql.outline):
        yield Edit(*url.span(), Masked(STRING_MASK, "'?'"))


def unquoted_secrets(statement: Cursor) -> Iterator[Edit]:
    """Masks secrets that are not string literals: a bare or double-quoted password, or a setting's value."""
    outline, start, end = statement.sql.outline, statement.start, statement.end
    if statement.token == "set" and statement.warehouse.scripts.set_changes_settings:
        if statement.seek("=", "to") and statement.take():
            yield Edit(statement.start, end, Masked(STRING_MASK, "'?'"))
        return
    if _HAS_QUERY.match(outline, start):
        pattern, end = _SECRET, statement.until("as", "(", "add", "alter").end
    elif _ACCOUNT_OBJECT.match(outline, start):
        pattern = _ANY_SECRET
    elif statement.token in ("copy", "unload", "create", "alter"):
        pattern = _SECRET
    else:
        return
    for secret in pattern.finditer(outline, start, end):
        yield Edit(*secret.span(secret.lastindex or 0), Masked(STRING_MASK, "'?'"))
