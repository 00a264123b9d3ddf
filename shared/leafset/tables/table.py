"""A table, and the file that it is read from. Either can be read again, and neither is held."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import IO, Self

from leafset.files.entries import Files, tidy_cell
from leafset.files.limits import check_manifest_size

Progress = Callable[[str, int, int], None]
"""Takes a stage's name, how much of it is done, and its total."""
Row = tuple[int, list[str]]
"""A row's number as a spreadsheet shows it, and its cells."""

_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class TableFile:
    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    @classmethod
    def of(cls, name: str, data: bytes) -> Self:
        return cls(name, len(data), partial(io.BytesIO, data))

    @classmethod
    def at(cls, path: Path, name: str | None = None) -> Self:
        return cls(name or str(path), path.stat().st_size, lambda: path.open("rb"))

    @classmethod
    def among(cls, files: Files, entry: str) -> Self:
        file = cls(files.shown(entry), files.size(entry), partial(files.open, entry))
        check_manifest_size(file.name, file.size, files.limits)
        return file


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    raw_rows: Callable[[Progress | None], Iterator[Row]]
    """The rows as they were written. Tidying takes most of the time where there are millions."""
    width: int = sys.maxsize
    """A row with a value beyond this has slipped, as a CSV's does after a stray comma."""
    key: int | None = None
    """The column that joins the tables of a Darwin Core Archive."""
    media: tuple["Table", ...] = ()
    """Such an archive's tables of the rows' images."""

    @property
    def rows(self) -> Iterator[Row]:
        """None is empty or repeats the header, and none ends with an empty cell."""
        rows = ((number, tidied(cells)) for number, cells in self.raw_rows(None))
        return (row for row in rows if row[1] and row[1] != self.header)

    @cached_property
    def sample(self) -> list[list[str]]:
        return [cells for _, cells in islice(self.rows, _SAMPLE_ROWS)]


def tidied(cells: list[str]) -> list[str]:
    """A spreadsheet saves every row as far as the last column that was ever coloured."""
    cells = [cell and tidy_cell(cell) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
