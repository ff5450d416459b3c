"""JSON Lines, JSON arrays, and indented objects one after another."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import ijson
import msgspec

from datahub_lineage_ext.logs.files.content import FileText
from datahub_lineage_ext.logs.files.headers import Headers, Record, RejectedRecord

_ARRAY = re.compile(r"\s*\[\s*[{\]]")
_INDENTED_OBJECT = re.compile(r'\s*\{\s*[\r\n]\s*"')
_OBJECT_LINE = re.compile(r'[ \t]*\{\s*["}]')
# A whole array is often one line.
_PIECE = 2048
_decode = msgspec.json.Decoder().decode

_Values = Iterable[tuple[int | str, Any]]


def json_records(content: FileText, headers: Headers) -> Iterator[Record] | None:
    """None if the file is not JSON."""
    if _ARRAY.match(content.head):
        return _rows(_document(content, "item"), headers)
    if _INDENTED_OBJECT.match(content.head):
        return _rows(_document(content, ""), headers)
    return _rows(_lines(content), headers) if is_json_lines(content.head) else None


def is_json_document(head: str) -> bool:
    return bool(_ARRAY.match(head) or _INDENTED_OBJECT.match(head))


def is_json_lines(head: str) -> bool:
    if is_json_document(head):
        return False
    lines = [line for line in head.split("\n", 20)[:20] if line.strip()]
    return bool(_OBJECT_LINE.match(head)) or sum(bool(_OBJECT_LINE.match(line)) for line in lines) * 2 >= len(lines)


def _lines(content: FileText) -> _Values:
    for number, line in enumerate(content.lines(), content.span.first_line if content.span else 1):
        try:
            yield number, _decode(line)
        except (msgspec.DecodeError, RecursionError):
            if line.strip("\x00\x1a \t\r\n"):
                yield number, _decode_leniently(line)


def _decode_leniently(line: str) -> Any:
    """Takes NaN, raw tabs, a comma after the object, and the half of a surrogate pair that a cut text ends in."""
    try:
        value = json.loads(line.strip().removesuffix(","), strict=False, parse_constant=lambda name: None)
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return RejectedRecord("the line is not JSON")


def _document(content: FileText, prefix: str) -> _Values:
    values = ijson.sendable_list()
    parser = ijson.items_coro(values, prefix, multiple_values=True)
    count = 0

    def parsed() -> _Values:
        nonlocal count
        for value in values:
            count += 1
            yield f"record {count}", value
        values.clear()

    try:
        for piece in content.lines(_PIECE):
            parser.send(piece.encode())
            if values:
                yield from parsed()
        parser.close()
    except (ijson.JSONError, ValueError, ArithmeticError):
        content.damage = content.damage or "the JSON is cut short or malformed"
    yield from parsed()


def _rows(values: _Values, headers: Headers) -> Iterator[Record]:
    recognise = headers.recognise
    for place, value in values:
        if value.__class__ is not dict:
            yield (
                place,
                None,
                value if isinstance(value, RejectedRecord) else RejectedRecord("the record is not a JSON object"),
            )
        elif header := recognise(tuple(value)):
            yield place, header.layout, dict(zip(header.keys, value.values(), strict=True)) if header.renames else value
        elif wrapped := _wrapped_rows(value, headers):
            yield from _rows(((f"record {count}", row) for count, row in enumerate(wrapped, 1)), headers)
        else:
            yield place, None, RejectedRecord(headers.missing(tuple(value)), is_damaged=False)


def _wrapped_rows(value: dict[str, Any], headers: Headers) -> list[Any] | None:
    """The rows of an API's answer, such as `{"entries": [...]}`."""
    for rows in value.values():
        if rows and isinstance(rows, list) and isinstance(rows[0], dict) and headers.recognise(tuple(rows[0])):
            return rows
    return None
