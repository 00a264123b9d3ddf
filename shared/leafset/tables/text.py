"""Rows from delimited text, a block at a time, as a table may have millions."""

import csv
import io
import posixpath
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from leafset.errors import DatasetError, ImageError
from leafset.files.limits import MB
from leafset.tables.table import Progress, Row, TableFile

_BLOCK_BYTES = MB
_LONGEST_LINE = 8 * MB
_HEAD_LETTERS = 500_000
_SELDOM_QUOTED = "\t|"


def lines(
    file: TableFile, progress: Progress | None = None, encoding: str = "windows-1252"
) -> Iterator[str]:
    """With their ends. `encoding` is that of a file which is not Unicode."""
    from bs4.dammit import UnicodeDammit

    encodings, rest = ["utf-8", encoding], ""
    with opened(file) as stream:
        for number, block in enumerate(_blocks(stream)):
            decoded = UnicodeDammit(block, user_encodings=encodings)
            text = rest + (decoded.unicode_markup or "")
            if decoded.contains_replacement_characters or "\0" in text[:2]:
                raise _not_text(file)
            if number == 0:  # Later blocks lack the byte order mark.
                encodings.insert(0, decoded.original_encoding or encoding)
            *whole, rest = io.StringIO(text, newline="")
            yield from whole
            if len(rest) > _LONGEST_LINE:
                raise _not_text(file)
            if progress:
                stage, done = f"Reading {posixpath.basename(file.name)} (MB)", stream.tell() // MB
                progress(stage, done, max(done, file.size // MB))
        yield rest


def head(file: TableFile) -> list[str]:
    first, size = [], 0
    for line in lines(file):
        first.append(line)
        if (size := size + len(line)) > _HEAD_LETTERS:
            break
    return first


def delimited(
    name: str, text: Iterable[str], separator: str, quote: str | None = '"'
) -> Iterator[Row]:
    """The rows that are not empty. With no `quote`, quotation marks are ordinary characters."""
    rows: Iterator[list[str]]
    if not quote:
        # The csv module refuses long cells, such as the outlines of places in GBIF's tables.
        rows = (line.rstrip("\r\n").split(separator) for line in text)
    elif separator in _SELDOM_QUOTED:
        rows = _quoted_or_not(iter(text), separator, quote)
    else:
        rows = _quoted(text, separator, quote)
    number = 0
    try:
        for number, cells in enumerate(rows, start=1):
            if any(map(str.strip, cells)):
                yield number, cells
    except csv.Error as error:
        raise DatasetError(
            "invalid_manifest",
            f"{name}, row {number + 1}: a quotation mark is misplaced or never closed ({error})",
        ) from error


def _quoted(text: Iterable[str], separator: str, quote: str) -> Iterator[list[str]]:
    return csv.reader(
        text, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
    )


def _quoted_or_not(text: Iterator[str], separator: str, quote: str) -> Iterator[list[str]]:
    """Spreadsheets put some cells in quotation marks. To Kew and to databases they are letters."""
    ahead: deque[str] = deque()
    width, is_quoted = 0, None
    while line := (ahead.popleft() if ahead else next(text, "")):
        cells = line.rstrip("\r\n").split(separator)
        if is_quoted is not False and quote in line:
            taken, quoted = [line], None
            with suppress(csv.Error):
                quoted = next(_quoted(_onward(taken, ahead, text), separator, quote))
            takes_in_rows = len(taken) > 1 and any(
                separator in cell and ("\n" in cell or "\r" in cell) for cell in quoted or ()
            )
            if quoted and not takes_in_rows and not len(quoted) < len(cells) == width:
                cells, is_quoted = quoted, True
            else:
                # One faulty row does not end the quoting of the rest, but a first such row may.
                bare = [_unquoted(cell, quote) for cell in cells]
                cells, is_quoted = bare, is_quoted or bare != cells
                ahead.extendleft(reversed(taken[1:]))
        width = len(cells)
        yield cells


def _onward(taken: list[str], ahead: deque[str], text: Iterator[str]) -> Iterator[str]:
    """The line in hand and those after it, which are kept so that they can be put back."""
    yield taken[0]
    while line := (ahead.popleft() if ahead else next(text, "")):
        taken.append(line)
        yield line


def _unquoted(cell: str, quote: str) -> str:
    return cell[1:-1] if cell.count(quote) == 2 and cell[0] == cell[-1] == quote else cell


def quotation_mark(first_line: str) -> str | None:
    """GBIF's own tables have none, until a spreadsheet has saved them."""
    return None if first_line.startswith("gbifID\t") and not first_line.endswith("\r\n") else '"'


@contextmanager
def opened(file: TableFile) -> Iterator[IO[bytes]]:
    """Raises DatasetError for whatever goes wrong while it is read."""
    try:
        with file.open() as stream:
            yield stream
    except ImageError as error:
        raise DatasetError("invalid_manifest", error.naming(file.name).message) from error


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Each runs on to a pair of plain bytes, so that no letter is cut in two."""
    while block := stream.read(_BLOCK_BYTES):
        tail = bytearray(block[-2:])
        while not tail[-2:].isascii() and len(tail) < _BLOCK_BYTES and (more := stream.read(2)):
            tail += more
        yield block + tail[2:]


def _not_text(file: TableFile) -> DatasetError:
    message = f"{file.name} is not a table of text in a known encoding; save it as CSV UTF-8"
    return DatasetError("invalid_manifest", message)
