"""Finds columns by their headers, however those are spelled."""

import re
from collections.abc import Iterable, Mapping, Sequence

from leafset.errors import DatasetError

Roles = Mapping[str, Sequence[str]]
"""What a reader looks for, each with the headers that may hold it, best first."""


def header_key(header: str) -> str:
    """`Plant ID`, `plant_id` and `plantId` are one header, as are `dwc:family` and `family`."""
    if header.isalnum() and header.isascii():
        return header.lower()
    term = re.sub(r"^(dwc:|dcterms:|col:|https?://\S+/terms/)", "", header.casefold())
    return re.sub(r"[\W_]", "", term.replace("#", "no")) or term


class Header:
    def __init__(self, cells: Sequence[str], without: Iterable[int | None] = ()) -> None:
        """Of equal headers, the first counts. Columns in `without` are passed over."""
        self.cells = cells
        taken = set(without)
        self.positions: dict[str, int] = {}
        """By `header_key`."""
        for at, cell in enumerate(cells):
            if cell and at not in taken:
                self.positions.setdefault(header_key(cell), at)

    def __str__(self) -> str:
        return ", ".join(filter(None, self.distinct))[:300]

    @property
    def distinct(self) -> tuple[str, ...]:
        """No two are equal: a repeated header has its column's number added."""
        seen: set[str] = set()
        distinct = []
        for number, cell in enumerate(self.cells, start=1):
            distinct.append(f"{cell} ({number})" if cell and cell in seen else cell)
            seen.add(cell)
        return tuple(distinct)

    def among(self, wanted: Iterable[str]) -> list[int]:
        """The columns that have these headers, in the order of `wanted`."""
        return [self.positions[key] for key in map(header_key, wanted) if key in self.positions]

    def find(self, roles: Roles) -> dict[str, int]:
        """The best column for each role that has one."""
        return {role: at for role, wanted in roles.items() for at in self.among(wanted)[:1]}

    def chosen(self, table: str, role: str, wanted: str) -> int:
        """The column that the user named for a role. Raises DatasetError."""
        if wanted in (distinct := self.distinct):
            return distinct.index(wanted)
        if found := Header(distinct).among([wanted]):
            return found[0]
        message = f"{table} has no column {wanted!r} for {role}; it has: {self}"
        raise DatasetError("missing_column", message)
