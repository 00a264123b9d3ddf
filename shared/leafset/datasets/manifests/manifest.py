"""A manifest's rows, read as fields."""

import sys
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from leafset.datasets.limits import DEFAULT_LIMITS, Limits, over_limit
from leafset.datasets.manifests.columns import (
    MARK_FIELDS,
    NO_LAYOUT,
    Layout,
    count_known,
    find_layout,
)
from leafset.datasets.manifests.tables import read_table
from leafset.errors import DatasetError, ImageError, OptionError
from leafset.marks import Marks

# How R, pandas, databases and Excel write an empty cell.
_BLANKS = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "-", "?"}


@dataclass(frozen=True)
class ManifestFile:
    name: str
    data: bytes


@dataclass(frozen=True, slots=True)
class ManifestRow:
    number: int | None = None
    cells: tuple[str, ...] = ()
    layout: Layout = NO_LAYOUT

    def field(self, name: str) -> str | None:
        position = self.layout.fields.get(name)
        return None if position is None else self._value(position)

    @property
    def ids(self) -> list[str]:
        return [value for position in self.layout.ids if (value := self._value(position))]

    @property
    def columns(self) -> dict[str, str]:
        return {name: self.cells[position] for name, position in self.layout.passthrough.items()}

    def check_width(self) -> None:
        if any(self.cells[len(self.layout.header) :]):
            raise ImageError(
                "invalid_row",
                f"row {self.number} has more cells than the header; "
                "put quotation marks around a value that holds the separator",
            )

    def marks(self) -> Marks | None:
        texts = {name: self.field(name) for name in MARK_FIELDS}
        if not any(texts.values()):
            return None
        try:
            numbers = [_fraction(name, text) for name, text in texts.items()]
            return Marks(*zip(numbers[::2], numbers[1::2], strict=True))
        except OptionError as error:
            raise ImageError(error.code, f"row {self.number}: {error.message}") from error

    def _value(self, position: int) -> str | None:
        cell = self.cells[position]
        return cell if cell and cell not in _BLANKS else None


NO_ROW = ManifestRow()


@dataclass(frozen=True)
class Manifest:
    name: str
    layout: Layout
    rows: list[ManifestRow]

    @property
    def has_paths(self) -> bool:
        return "path" in self.layout.fields


def check_manifest_size(name: str, size: int, limits: Limits) -> None:
    if size > limits.max_manifest_bytes:
        excess = over_limit(size, limits.max_manifest_bytes)
        raise DatasetError("manifest_too_large", f"{name} is {excess}; split it")


def read_manifest(
    file: ManifestFile, columns: Mapping[str, str], limits: Limits = DEFAULT_LIMITS
) -> Manifest:
    check_manifest_size(file.name, len(file.data), limits)
    table = read_table(file.name, file.data, lambda cells: count_known(cells, columns), limits)
    layout = find_layout(file.name, table.header, columns)
    rows: list[ManifestRow] = []
    for number, cells in table.rows:
        if len(rows) == limits.max_entries:
            raise DatasetError(
                "too_many_entries",
                f"{file.name} has over {limits.max_entries:,} rows, the limit; split it",
            )
        cells += [""] * (len(layout.header) - len(cells))
        # Most cells repeat down their column, so interning keeps a large manifest small.
        rows.append(ManifestRow(number, tuple(map(sys.intern, cells)), layout))
    if not rows:
        raise DatasetError("invalid_manifest", f"{file.name} has a header but no rows")
    return Manifest(file.name, layout, rows)


def _fraction(name: str, text: str | None) -> float:
    if text is None:
        raise OptionError("invalid_marks", f"{name} is empty; give all six marks or none")
    text = unicodedata.normalize("NFKC", text)
    try:
        # No mark is above 1, so a comma can only be a decimal sign.
        number = float(text.replace(",", ".").removesuffix("%"))
    except ValueError:
        raise OptionError("invalid_marks", f"{name} is {text!r}, not a number") from None
    return number / 100 if text.endswith("%") else number
