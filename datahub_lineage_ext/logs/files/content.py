"""A file's bytes as text: compression and encoding are told from the bytes, never from the name."""

import bz2
import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, NamedTuple, cast

# In characters. A longer line or cell is a bad row.
LONGEST_ROW = 64 * 1024 * 1024

# More than two statements of the longest kind that a warehouse logs.
_HEAD_SIZE = 256 * 1024
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_REFUSED = {
    b"PK\x03\x04": "a zip archive or an Excel workbook; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; use gzip",
    b"\xfd7zXZ": "compressed with xz; use gzip",
}
_UNDECODED = re.compile("[\udc80-\udcff]")
_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}
_READ_FAULTS = (EOFError, OSError, zlib.error, UnicodeError)


class UnreadableFile(Exception):
    """No row of the file can be used. The message says why, and quotes no SQL."""


class NeedsEarlierRows(Exception):
    """A part of a file cannot be read on its own."""


# Given whole lines and whether they start within a record, says whether they end within one.
EndsInRecord = Callable[[bytes, bool], bool]


class Span(NamedTuple):
    """Whole lines of a file."""

    # In bytes.
    start: int
    size: int
    first_line: int


class FileText:
    """What can be read of one file. Reading stops at a fault, which is then in `damage`."""

    def __init__(self, raw: IO[bytes], encoding: str | None, on_guess: Callable[[], None]) -> None:
        self.damage: str | None = None
        # Limits `lines` to a part of the file.
        self.span: Span | None = None
        self._on_guess = on_guess
        self.stream = _decompressed(raw)
        start = self._first_bytes()
        for magic, what in _REFUSED.items():
            if start.startswith(magic):
                raise UnreadableFile(f"it is {what}")
        self.is_parquet = start.startswith(b"PAR1")
        self._encoding = _encoding_of(start, encoding)
        # Whether its lines can be found in its bytes.
        self.is_plain = self.stream is raw and self._encoding == "utf-8" and not self.is_parquet
        self.head = start.decode(self._encoding, "replace").lstrip("\ufeff")

    def _first_bytes(self) -> bytes:
        start = b""
        try:
            while len(start) < _HEAD_SIZE and (block := self.stream.read1(io.DEFAULT_BUFFER_SIZE)):
                start += block
        except _READ_FAULTS as fault:
            self.damage = _describe(fault)
        return start

    def lines(self, longest: int = LONGEST_ROW) -> Iterator[str]:
        """Lines with their endings. An overlong line comes in pieces, and one cut short by a read error is dropped."""
        self.damage = None
        errors = "surrogateescape" if self._encoding == "utf-8" else "replace"
        try:
            self.stream.seek(self.span.start if self.span else 0)
            stream = io.BytesIO(self.stream.read(self.span.size)) if self.span else self.stream
            with io.TextIOWrapper(cast(IO[bytes], stream), self._encoding, errors, newline="") as text:
                for line in iter(partial(text.readline, longest), ""):
                    if line.isascii() or (line := self._mend(line)):
                        yield line
        except _READ_FAULTS as fault:
            self.damage = _describe(fault)

    def spans(self, size: int, ends_in_record: EndsInRecord = lambda *_: False) -> Iterator[Span]:
        """Cuts a plain file after every `size` bytes or so. It counts lines as `lines` does."""
        start, line = self.stream.seek(0), 1
        while block := bytearray(self.stream.read(size)):
            block += self.stream.readline(LONGEST_ROW - size)
            is_open = ends_in_record(bytes(block), False)
            while is_open and (more := self.stream.readline(LONGEST_ROW - len(block))):
                block += more
                is_open = ends_in_record(more, True)
            if len(block) >= LONGEST_ROW:
                raise UnreadableFile("a record is too long to tell where the next begins")
            yield Span(start, len(block), line)
            start += len(block)
            line += block.count(b"\n") + (block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0)

    def _mend(self, line: str) -> str:
        """Concatenated files have byte-order marks inside, and a Windows-1252 byte may first appear on any line."""
        if _UNDECODED.search(line):
            self._on_guess()
            line = line.translate(_WINDOWS_1252)
        return line.lstrip("\ufeff")


def _decompressed(raw: IO[bytes]) -> io.BufferedIOBase:
    magic = raw.read(10)
    raw.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=raw)
    return bz2.BZ2File(raw) if magic.startswith(b"BZh") and magic.endswith(b"1AY&SY") else cast(io.BufferedIOBase, raw)


def _encoding_of(start: bytes, stated: str | None) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if start.startswith(mark):
            return encoding
    if stated:
        return stated
    sample = start[:256]
    for encoding, high_bytes in (("utf-16-le", sample[1::2]), ("utf-16-be", sample[::2])):
        if high_bytes.count(0) * 2 > len(high_bytes):
            return encoding
    return "utf-8"


def _describe(fault: Exception) -> str:
    if isinstance(fault, EOFError):
        return "the file is cut short"
    if isinstance(fault, UnicodeError):
        return "the file is not in the encoding that `log.encoding` names"
    return f"the file is damaged or cannot be read on ({fault})"
