"""A checklist: names one to a line, or a table with a column of them."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path, PurePath

from leafset.datasets.lists.sheets import (
    list_layout,
    name_reader,
    open_sheet,
    read_file,
    refusing_as,
)
from leafset.datasets.manifests.rows import ManifestRow
from leafset.errors import DatasetError
from leafset.files.limits import DEFAULT_LIMITS, Limits, check_manifest_size, too_many_rows
from leafset.names.checklist import Checklist
from leafset.names.genera import family_of, is_family, standard_family
from leafset.names.parsing import Name, parse_name
from leafset.names.species import Species
from leafset.observations.observation import stated
from leafset.tables.reader import is_text
from leafset.tables.table import Row, TableFile, tidied
from leafset.tables.text import delimited, lines

_CODE = "invalid_checklist"
_SAMPLE_ROWS = 200
_SAMPLE_COLUMNS = 50
_CELLS_PER_NAME = 5
_TITLE_ROWS = 5
_LONGEST_NAME = 300
_COMMENT = re.compile(r"\s*(#(?!\s*[,;\t|])|//)")
_NUMBERING = re.compile(r"^(\(?\d+(\.\d+)*[a-z]?([.):] ?| (- )?)(?=\D)|[-–•·*+] )+")
_REMARK = re.compile(r" (#|//|[-–—=] |\[|\((?=syn|=|[A-Za-z][a-z-]+ [a-z]{3,}[ )])).*|[,;:]$")
_TITLE = re.compile(
    r"\b((check ?)?liste?|flora of|plants|trees|shrubs|species|taxa|updated|compiled|version)\b",
    re.IGNORECASE,
)
_ABBREVIATED_GENUS = re.compile(r"([A-Z][a-z]?)\. ?(?=[a-z×])")
# "Holm oak" has the form of a Latin name too, but not its ending.
_LATIN = re.compile(r"([x×] ?)?[A-Z][a-z]+ ([x×] ?)?[a-z-]{2,}(a|ae|i|[ui]s|um|x|ns|o[rn]?|des)\b")
_HEADINGS = {"kingdom", "phylum", "division", "class", "subclass", "order", "family", "subfamily"}


def read_checklist(path: Path, limits: Limits = DEFAULT_LIMITS) -> Checklist:
    return parse_checklist(str(path), read_file(path, _CODE, limits), limits)


def parse_checklist(name: str, data: bytes, limits: Limits = DEFAULT_LIMITS) -> Checklist:
    """The list is called as its file is, without the suffix. Raises DatasetError."""
    with refusing_as(_CODE):
        check_manifest_size(name, len(data), limits)
        rows = list(islice(_written_rows(name, data, limits), limits.max_entries + 1))
        if len(rows) > limits.max_entries:
            raise too_many_rows(name, limits)
    if not (names := checklist_names(row.name for row in rows)):
        raise DatasetError(
            _CODE, f"{name} has no names; give one to a line, or a table with a column `species`"
        )
    details = (replace(x, name=_bare(x.name)) for x in rows if x.family or x.common_name)
    return Checklist(PurePath(name).stem, names, tuple(details))


def checklist_names(written: Iterable[str]) -> tuple[str, ...]:
    """Each name once, without numbering, authors and remarks, or the headings between names."""
    names: dict[str, Name] = {}
    whole: set[str] = set()
    genus = ""
    for line in written:
        text = _bare(line)
        if (short := _ABBREVIATED_GENUS.match(text)) and genus.startswith(short[1]):
            text = f"{genus} {text[short.end() :]}"
        name = parse_name(text)
        if name.placeholder or len(text) > _LONGEST_NAME or _COMMENT.match(line):
            continue
        names.setdefault(name.key, name)
        genus = name.genus
        if name.rank in ("genus", "family") and re.search(r" spp?\b", text):
            whole.add(name.key)
    headings = _headings(list(names.values()), whole)
    return tuple(
        f"{name.canonical} sp." if key in whole else name.canonical
        for key, name in names.items()
        if key not in headings
    )


def _headings(names: Sequence[Name], whole: set[str]) -> set[str]:
    """The keys of those that only stand over other names.

    Classifications differ, so if one family has names under it, all are taken for headings.
    """
    lower = [name for name in names if name.rank in ("species", "genus")]
    above = [name for name in names if lower and name.rank in _HEADINGS and name.key not in whole]
    families = {standard_family(name.canonical) for name in above if is_family(name.canonical)}
    if families.isdisjoint(family_of(name.genus) for name in lower):
        above = [name for name in above if not is_family(name.canonical)]
    genera = (Name(name.genus) for name in lower if name.rank == "species")
    return {name.key for name in (*above, *genera)} - whole


def _bare(line: str) -> str:
    return _REMARK.sub("", _NUMBERING.sub("", stated(line[: 2 * _LONGEST_NAME]) or ""))


def _written_rows(name: str, data: bytes, limits: Limits) -> Iterator[Species]:
    text = None
    if is_text(data):
        written = "".join(lines(TableFile.of(name, data))).splitlines()
        text = "\n".join("" if _COMMENT.match(line) else line for line in written)
        data = text.encode()
    table = open_sheet(
        name, data, lambda cells: name_reader(cells) is not None, limits, may_lack_header=True
    )
    if layout := list_layout(table.header):
        for row in (ManifestRow(None, tuple(cells), layout) for _, cells in table.rows):
            if label := row.label:
                yield Species(label, row.field("family"), row.field("common_name"))
        return
    rows = chain([(1, table.header)], table.rows) if text is None else _split(name, text)
    cells = [row for _, row in islice(rows, limits.max_entries + _TITLE_ROWS + 1)]
    if sum(map(len, cells)) > _CELLS_PER_NAME * limits.max_entries:
        raise DatasetError(_CODE, f"{name} has too many cells; keep only the column of names")
    yield from map(Species, _without_header(cells))


def _split(name: str, text: str) -> Iterator[Row]:
    """An author's name may hold a comma, so any other separator goes first."""
    separator = next((each for each in "\t;|" if each in text), ",")
    rows = delimited(name, io.StringIO(text), separator)
    return ((number, row) for number, cells in rows if (row := tidied(cells)))


def _without_header(rows: list[list[str]]) -> Iterator[str]:
    """The names in the column that looks most like Latin, below any title."""
    titles = [at for at, row in enumerate(rows[:_TITLE_ROWS]) if _is_title(row)]
    rows = [_with_epithets_joined(row) for at, row in enumerate(rows) if at not in titles]
    if len(rows) == 1 and sum(map(_looks_latin, rows[0])) > 1:
        yield from (cell for cell in rows[0] if " " in cell)
        return
    sample = rows[:_SAMPLE_ROWS]

    def merit(column: int) -> tuple[int, int]:
        cells = [row[column] for row in sample if column < len(row)]
        return sum(map(_looks_latin, cells)), sum(any(map(str.isalpha, cell)) for cell in cells)

    best = max(range(max(map(len, sample), default=1))[:_SAMPLE_COLUMNS], key=merit)
    has_header = len(rows) > 2 and merit(best)[0] >= len(sample) / 2 and len(rows[0]) > 1
    for at, row in enumerate(rows):
        own = row[best] if best < len(row) else ""
        latin = [cell for cell in (own, *row) if _looks_latin(cell)]
        if latin or at or not has_header or parse_name(own).rank == "species":
            yield latin[0] if latin and parse_name(_bare(own)).rank != "species" else own


def _with_epithets_joined(row: list[str]) -> list[str]:
    for at, (genus, epithet) in enumerate(pairwise(row)):
        if re.fullmatch(r"[A-Z][a-z]+(?<!aceae) ([x×] ?)?[a-z-]{3,}", f"{genus} {epithet}"):
            return [*row[:at], f"{genus} {epithet}".strip(), *row[at + 2 :]]
    return row


def _is_title(row: Sequence[str]) -> bool:
    text = _bare(row[0])
    return bool(_TITLE.search(text)) and not re.fullmatch(r"species[ _]?\w", text, re.IGNORECASE)


def _looks_latin(cell: str) -> bool:
    return _LATIN.match(_bare(cell)) is not None
