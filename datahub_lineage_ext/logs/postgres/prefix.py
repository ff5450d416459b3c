"""The fields of `log_line_prefix`, with which each message of a plain-text log begins."""

import re
from functools import lru_cache

SEVERITIES = ("LOG", "ERROR", "FATAL", "PANIC", "WARNING", "NOTICE", "INFO", "DEBUG")
# These add to the message before them.
ADDITIONS = ("DETAIL", "HINT", "QUERY", "CONTEXT", "LOCATION", "STATEMENT", "BACKTRACE")
LABEL = f"(?P<error_severity>{'|'.join(SEVERITIES + ADDITIONS)}):  "

_TIME = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{3})? (?:[A-Za-z]+|[+-]\d\d(?:\d\d)?)"
_EPOCH = r"\d{10}\.\d{3}"
_SESSION = r"[0-9a-f]{8}\.[0-9a-f]+"
_NAME = ".{0,200}?"
# Each escape that is of use: its field under jsonlog's name, and its pattern.
_ESCAPES = {
    "m": ("timestamp", _TIME),
    "n": ("timestamp", _EPOCH),
    "t": ("timestamp", _TIME),
    "s": ("session_start", _TIME),
    "c": ("session_id", _SESSION),
    "p": ("pid", r"\d+"),
    "v": ("vxid", r"(?:-?\d+/\d+)?"),
    "u": ("user", _NAME),
    "d": ("dbname", _NAME),
    "a": ("application_name", _NAME),
    "i": ("ps", "[A-Za-z ]*?"),
    "b": ("backend_type", "[A-Za-z_ ]*?"),
}
_OTHER_ESCAPES = {**dict.fromkeys("lxPQ", r"-?\d*"), **dict.fromkeys("rhL", r"\S*?"), "e": r"\w{5}", "%": "%"}
_PIECE = re.compile(r"%(-?\d*)(.)|([^%]+)")

_MESSAGE = re.compile(f"(.{{0,1000}}?){LABEL}")
_ANY_TIME = re.compile(f"{_TIME}|{_EPOCH}")
# What detection looks for, in this order. Each match is taken out of the prefix.
_SIGNS = [
    re.compile(pattern)
    for pattern in (
        r"^:\S*?:(?P<user>[^:]*)@(?P<dbname>[^:@]*):(?=\[\d+\]:)",  # Amazon RDS
        f"(?P<session_start>{_TIME})",
        r"\b(?:user|usr|u)=(?P<user>\[unknown\]|[^\s,\]]*)",
        r"\b(?:database|dbname|db|d)=(?P<dbname>\[unknown\]|[^\s,\]]*)",
        r"\b(?:application|app|a)=(?P<application_name>[^,=\]]*)(?![^\s,=]*=)",
        r"(?P<user>\[unknown\]|[^\s:,\[(]+)@(?P<dbname>\[unknown\]|[^\s:,@\])]+)",
        rf"\b(?P<session_id>{_SESSION})\b",
        r"(?:\[|\bpid=)(?P<pid>\d+)(?=[\]\s,-]|$)",
        r"(?<![\w.])(?P<vxid>\d+/\d+)\b",
    )
]
_LINE_NUMBER = re.compile(r"(?<=\]: )\[\d+-1\]|-\d+\]")
_UNUSED = re.compile(r"\w+=[^\s,]*|\[(?:local|unknown)\]")
_WORD = re.compile(r"(?<!\w)[^\W\d]")

Fields = dict[str, str]


class Prefix:
    """Given as in postgresql.conf, or else detected line by line, since a reload can change it within a file."""

    def __init__(self, setting: str | None) -> None:
        self._pattern = _compile(setting) if setting else None
        expected = "`log.line_prefix`" if setting else "a time (%m, %t or %n in log_line_prefix)"
        self.mismatch = f"a message of PostgreSQL's log does not begin with {expected}"

    def split(self, line: str) -> tuple[Fields, str] | None:
        """The fields, with the severity, and the message. None if the line does not begin a message."""
        if self._pattern:
            given = self._pattern.match(line)
            return (given.groupdict(""), line[given.end() :]) if given else None
        found = _MESSAGE.match(line)
        time = found and _ANY_TIME.search(found[1])
        if not found or not time:
            return None
        rest = _LINE_NUMBER.sub("]", line[: time.start()] + found[1][time.end() :])
        return {**_detect(rest), "timestamp": time[0], "error_severity": found[2]}, line[found.end() :]


@lru_cache(maxsize=4096)
def _detect(prefix: str) -> Fields:
    """`unrecognised` is set if a word is left over. It could be a user, a database or an application."""
    fields: Fields = {}
    for sign in _SIGNS:
        if found := sign.search(prefix):
            fields = found.groupdict() | fields
            prefix = f"{prefix[: found.start()]} {prefix[found.end() :]}"
    return fields | {"unrecognised": "yes"} if _WORD.search(_UNUSED.sub("", prefix)) else fields


def check_setting(setting: str) -> None:
    fields = _compile(setting).groupindex.keys()
    if "timestamp" not in fields or fields.isdisjoint(("pid", "session_id")):
        raise ValueError("it needs a time (%m, %t or %n) and a process or session (%p or %c)")


def _compile(setting: str) -> re.Pattern[str]:
    """Background processes stop at %q, so what follows it is optional."""
    pattern, ending, named = "", "", set()
    for padding, escape, text in _PIECE.findall(setting.rstrip()):
        if escape == "q":
            pattern, ending = f"{pattern}(?:", f"{ending})?"
            continue
        field, piece = _ESCAPES.get(escape) or ("", _OTHER_ESCAPES.get(escape, re.escape(text)))
        if field and field not in named:
            named.add(field)
            piece = f"(?P<{field}>{piece})"
        pattern += f" *{piece} *" if padding else piece
    # YAML drops the blank at the end of an unquoted value.
    return re.compile(f"{pattern}{ending} *{LABEL}")
