"""CSV and its relatives: tells the separator, the quoting and the header, then gives the rows."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product, takewhile

from datahub_lineage_ext.logs.files.content import FileText, NeedsEarlierRows, Span, UnreadableFile
from datahub_lineage_ext.logs.files.headers import Header, Headers, Record, RejectedRecord
from datahub_lineage_ext.logs.files.splitting import STYLES, Splitter, Style, backslashes, ends_in_record

_SEPARATORS = ",\t;|"
_SAMPLE_RECORDS = 100
_HEADER_WITHIN = 20
_NAME = re.compile(r"\s*(?:[^\d\s][^\n]{0,99})?\s*")
_NULLS = frozenset({"\\N", "\\\\N"})

_Split = tuple[int, list[str] | None]
_Sample = list[_Split]


@dataclass(frozen=True)
class _CsvDialect:
    """One way to read the start of a file."""

    separator: str
    style: Style
    sample: _Sample
    header: Header
    # The header's line and cells; 0 and nothing where the file has none.
    line: int
    names: Sequence[str]

    @property
    def fit(self) -> tuple[bool, int, bool]:
        width = len(self.header.keys)
        rows = [cells for line, cells in self.sample if line > self.line and (cells is None or any(cells))]
        whole = [cells for cells in rows if cells and len(cells) >= width and not any(cells[width:])]
        return width > 1, 2 * len(whole) - len(rows), self.style is backslashes and self._shows_backslashes()

    def _shows_backslashes(self) -> bool:
        cells = [cell for _, cells in self.sample for cell in cells or ()]
        return "\\N" in cells and not any(cell.startswith('"') for cell in cells)


def delimited_records(content: FileText, headers: Headers) -> Iterator[Record]:
    dialect, alike = _dialect_of(content, headers)
    if content.span:
        return _rows(_records_of_part(content, content.span, dialect, bool(alike)), dialect, headers)
    splitter = Splitter(content.lines(), dialect.separator, [dialect.style, *alike], len(dialect.header.keys))
    # A record that a fault cut short is reported as that fault.
    return _rows(takewhile(lambda record: record[1] is not None or not content.damage, splitter), dialect, headers)


def delimited_spans(content: FileText, headers: Headers, size: int) -> Iterator[Span]:
    """Parts that probably end where a record does. Reading one shows whether it did."""
    return content.spans(size, partial(ends_in_record, _dialect_of(content, headers)[0].style))


def _records_of_part(content: FileText, span: Span, dialect: _CsvDialect, may_change_style: bool) -> Iterator[_Split]:
    """Gives up at whatever may change how later parts are read: a broken record, other quoting or another header."""
    width, names = len(dialect.header.keys), set(dialect.names)
    for line, cells in Splitter(content.lines(), dialect.separator, [dialect.style], width):
        if cells is None or (may_change_style and len(cells) != width and any(cells)):
            raise NeedsEarlierRows
        if cells and cells[0] in names and set(header := _trimmed(cells, width)) == names and header != dialect.names:
            raise NeedsEarlierRows
        yield line + span.first_line - 1, cells


def _dialect_of(content: FileText, headers: Headers) -> tuple[_CsvDialect, list[Style]]:
    """Also gives the styles that fit the start of the file as well."""
    separators = [separator for separator in _SEPARATORS if separator == "," or separator in content.head]
    samples = {way: _sample(content.head, *way) for way in product(separators, STYLES)}
    readings = [reading for way, sample in samples.items() if (reading := _reading(*way, sample, headers))]
    if not readings:
        raise UnreadableFile(content.damage or _diagnose(list(samples.values()), headers))
    best = max(readings, key=lambda reading: reading.fit)
    rivals = [each for each in readings if each is not best and each.separator == best.separator]
    return best, [each.style for each in rivals if each.fit[:2] == best.fit[:2]]


def _sample(head: str, separator: str, style: Style) -> _Sample:
    return list(islice(Splitter(io.StringIO(head, newline=""), separator, [style]), _SAMPLE_RECORDS))


def _reading(separator: str, style: Style, sample: _Sample, headers: Headers) -> _CsvDialect | None:
    start = [(line, cells) for line, cells in sample[:_HEADER_WITHIN] if cells and any(cells)]
    named = [
        _CsvDialect(separator, style, sample, header, line, names)
        for line, cells in start
        if _could_be_header(cells) and (header := headers.recognise(tuple(names := _trimmed(cells))))
    ]
    for _, cells in start:
        if not any(len(each.names) > 1 for each in named) and (header := headers.for_headerless(cells)):
            return _CsvDialect(separator, style, sample, header, 0, ())
    return max(named, key=lambda reading: len(reading.names), default=None)


def _could_be_header(cells: list[str]) -> bool:
    return all(_NAME.fullmatch(cell) for cell in cells)


def _trimmed(cells: list[str], least: int = 0) -> list[str]:
    end = len(cells)
    while end > least and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _diagnose(samples: list[_Sample], headers: Headers) -> str:
    starts = [[cells for _, cells in sample[:_HEADER_WITHIN] if cells and any(cells)] for sample in samples]
    widest = max((cells for start in starts for cells in start[:3] if _could_be_header(cells)), key=len, default=[])
    width = max((min(map(len, start[:3])) for start in starts if start), default=0)
    if len(widest) >= max(width, 2):
        return headers.missing(tuple(widest))
    return headers.why_headerless_fails(width) if width > 1 else "it is neither JSON, Parquet nor a table with a header"


def _rows(records: Iterable[_Split], reading: _CsvDialect, headers: Headers) -> Iterator[Record]:
    layout, keys = reading.header.layout, reading.header.keys
    layout.note_columns(keys)
    width, names = len(keys), set(reading.names)
    titles = [cells for line, cells in reading.sample if line < reading.line]
    for line, cells in records:
        if line <= reading.line or (titles and cells in titles):
            continue
        if cells is None:
            yield line, None, RejectedRecord("a quote is stray or never closed")
            continue
        if len(cells) > width:
            cells = _trimmed(cells, width)
        if not cells or not (cells[0].strip() or "".join(cells).strip()):
            continue
        if cells[0] in names and set(cells) == names:
            keys = (headers.recognise(tuple(cells)) or reading.header).keys
        elif len(cells) != width:
            yield line, None, RejectedRecord(f"the row has {len(cells)} cells, not {width}")
        else:
            if "\\N" in cells or "\\\\N" in cells:
                cells = ["" if cell in _NULLS else cell for cell in cells]
            yield line, layout, dict(zip(keys, cells, strict=False))
