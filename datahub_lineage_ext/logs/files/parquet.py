"""Parquet files, a batch at a time."""

from collections.abc import Iterator
from typing import Any

from datahub_lineage_ext.errors import MissingExtraError
from datahub_lineage_ext.logs.files.content import FileText, UnreadableFile
from datahub_lineage_ext.logs.files.headers import Headers, Record

_BATCH_ROWS = 1024
_BUFFER_BYTES = 1024 * 1024


def parquet_records(content: FileText, headers: Headers) -> Iterator[Record]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise MissingExtraError("Reading Parquet", "parquet") from None
    try:
        file = pyarrow.parquet.ParquetFile(content.stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        names = tuple(file.schema_arrow.names)
        header = headers.recognise(names) or headers.for_headerless(names)
        if header is None:
            generic = all(name.upper().startswith("_COL") for name in names)
            raise UnreadableFile(headers.why_headerless_fails(len(names)) if generic else headers.missing(names))
        header.layout.note_columns(header.keys)
        count = 0
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            for cells in zip(*map(_values, batch.columns), strict=True):
                count += 1
                yield f"record {count}", header.layout, dict(zip(header.keys, cells, strict=True))
    except (pyarrow.ArrowException, OSError, EOFError, ValueError, OverflowError):
        content.damage = "the Parquet file is cut short or damaged"


def _values(column: Any) -> list[Any]:
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):
        # Python's times stop at microseconds, and Arrow would call on pandas for more.
        column = column.cast(pyarrow.timestamp("us", column.type.tz and "UTC"), safe=False)
    elif pyarrow.types.is_binary(column.type):
        return [cell and cell.decode(errors="replace") for cell in column.to_pylist()]
    return column.to_pylist()
