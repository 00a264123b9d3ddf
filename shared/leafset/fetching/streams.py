"""The tables of an export, read a row at a time, as one may have millions."""

import codecs
import csv
import gzip
import io
import posixpath
import sys
import zipfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, cast

from leafset.errors import DatasetError
from leafset.files.archive import ZIP_ERRORS
from leafset.files.entries import is_litter, is_table, tidy_cell
from leafset.files.limits import LABELLED_LIMITS, MB, check_manifest_size
from leafset.tables.reader import (
    Progress,
    Table,
    decode_text,
    delimited,
    quotation_mark,
    read_table,
    trimmed,
)

_BLOCK_BYTES = 4 * MB
_HEAD_LINES = 2000
_SAMPLE_ROWS = 200
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# A workbook is a zip, or in Excel's old format a compound file.
_WORKBOOK_STARTS = (b"PK", b"\xd0\xcf")


@dataclass(frozen=True)
class TableFile:
    name: str
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def stem(self) -> str:
        return self.name.lower().partition(".")[0]


@dataclass(frozen=True)
class StreamedTable:
    name: str
    header: list[str]
    width: int
    """A row with a value beyond this has slipped."""
    sample: list[list[str]]
    """The first rows, tidied."""
    rows: Callable[[Progress], Iterator[list[str]]] = field(repr=False)
    """Every row below the header that is not empty. The cells are not yet tidied."""


def plain_file(path: Path) -> TableFile:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return TableFile(path.name, path.stat().st_size, lambda: cast(IO[bytes], opener(path, "rb")))


def tables_in_folder(folder: Path) -> list[TableFile]:
    """Or in the one folder that it wraps."""
    children = sorted(child for child in folder.iterdir() if not is_litter(child.name))
    if len(children) == 1 and children[0].is_dir():
        children = sorted(child for child in children[0].iterdir() if not is_litter(child.name))
    return [plain_file(child) for child in children if is_table(child.name) and child.is_file()]


def tables_in_zip(path: Path, stack: ExitStack) -> list[TableFile]:
    """Those nearest its top, as GBIF keeps the publishers' own tables in a folder below."""
    with _explained(path.name):
        archive = stack.enter_context(zipfile.ZipFile(path))
    paths = {member: member.filename.replace("\\", "/") for member in archive.infolist()}
    depths = {
        member: name.count("/")
        for member, name in paths.items()
        if is_table(name) and not any(map(is_litter, name.split("/")))
    }
    top = min(depths.values(), default=0)
    return [
        TableFile(posixpath.basename(paths[each]), each.file_size, partial(archive.open, each))
        for each, depth in depths.items()
        if depth == top
    ]


def open_table(file: TableFile, known_columns: Callable[[Sequence[str]], int]) -> StreamedTable:
    """The header, the separator and the quoting are found from the file's start."""
    with _explained(file.name), file.open() as opened:
        if (start := opened.read(2)) in _WORKBOOK_STARTS:
            check_manifest_size(file.name, file.size, LABELLED_LIMITS)
            return _whole(file.name, start + opened.read(), known_columns)
    head = _head(file)
    table = read_table(file.name, head.encode(), known_columns)
    separator, quote, header_row = _dialect(file.name, head, table)
    rows = partial(_rows, file, separator, quote, header_row)
    with closing(rows(lambda *_: None)) as first_rows:
        sample = [[*map(tidy_cell, cells)] for cells in islice(first_rows, _SAMPLE_ROWS)]
    return StreamedTable(file.name, table.header, table.width, sample, rows)


def _whole(name: str, data: bytes, known_columns: Callable[[Sequence[str]], int]) -> StreamedTable:
    table = read_table(name, data, known_columns, LABELLED_LIMITS)
    rows = [cells for _, cells in table.rows]
    return StreamedTable(name, table.header, sys.maxsize, rows[:_SAMPLE_ROWS], lambda _: iter(rows))


def _head(file: TableFile) -> str:
    with closing(_lines(file, lambda *_: None)) as lines:
        head = "".join(islice(lines, _HEAD_LINES))
        # Ending inside a quoted cell would make the quoting look broken.
        for line in islice(lines, _HEAD_LINES):
            if head.count('"') % 2 == 0:
                break
            head += line
    return head


def _dialect(name: str, head: str, table: Table) -> tuple[str, str | None, int]:
    """The separator and the quotation mark that give the table's header, and the header's row."""
    for separator in ",;\t|":
        quote = quotation_mark(head, separator)
        with suppress(DatasetError):
            for number, cells in islice(delimited(name, head, separator, quote), _SAMPLE_ROWS):
                if trimmed(cells) == table.header:
                    return separator, quote, number
    raise DatasetError("invalid_manifest", f"{name} has no header")


def _rows(
    file: TableFile, separator: str, quote: str | None, header_row: int, progress: Progress
) -> Generator[list[str], None, None]:
    lines = _lines(file, progress)
    rows: Iterator[list[str]] = (
        csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        if quote
        # The csv module refuses long cells, such as the outlines of places in GBIF's tables.
        else (line.rstrip("\r\n").split(separator) for line in lines)
    )
    number, header = 0, list[str]()
    try:
        for number, cells in enumerate(rows, start=1):
            if number == header_row:
                header = [*map(tidy_cell, cells)]
            elif number > header_row and cells != header and any(map(str.strip, cells)):
                yield cells
    except csv.Error as error:
        raise DatasetError(
            "invalid_manifest",
            f"{file.name}, row {number + 1}: a quotation mark is misplaced or never closed",
        ) from error


def _lines(file: TableFile, progress: Progress) -> Generator[str, None, None]:
    with _explained(file.name), file.open() as opened:
        is_utf16 = opened.read(2) in _UTF16_MARKS
        opened.seek(0)
        if is_utf16:
            yield from io.TextIOWrapper(opened, "utf-16", newline="")
            return
        rest = b""
        while block := opened.read(_BLOCK_BYTES):
            # Only whole lines are decoded, so that no letter is cut in two.
            end = (block.rfind(b"\n") + 1) or (block.rfind(b"\r") + 1)
            if not end and len(block) == _BLOCK_BYTES:
                raise DatasetError("invalid_manifest", f"{file.name} is not a table of text")
            if end:
                yield from io.StringIO(decode_text(file.name, rest + block[:end]), newline="")
            rest = block[end:] if end else rest + block
            done = opened.tell() // MB
            progress(f"Reading {file.name} (MB)", done, max(done, file.size // MB))
        if rest:
            yield decode_text(file.name, rest)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise DatasetError(
            "invalid_manifest", f"{name} is not text in a known encoding; save it as CSV UTF-8"
        ) from error
    # zipfile asks for a password with a RuntimeError.
    except (*ZIP_ERRORS, gzip.BadGzipFile, RuntimeError) as error:
        raise DatasetError(
            "invalid_archive",
            f"{name} cannot be unpacked ({error}); download it again, or unpack it first",
        ) from error
