"""Lists whose header, if they have one, does not say which column holds the names."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

from leafset.datasets.lists.columns import ListColumns
from leafset.datasets.lists.packages import Package
from leafset.datasets.lists.sheets import VAGUE_HEADERS
from leafset.datasets.lists.statuses import says_absent
from leafset.errors import DatasetError
from leafset.names.genera import family_of, is_family
from leafset.names.parsing import parse_name, plain_name
from leafset.observations.observation import stated
from leafset.tables.columns import header_key
from leafset.tables.table import Progress, Row, Table, TableFile, tidied
from leafset.tables.text import delimited, head, lines

LONGEST_NAME = 300
COMMENT = re.compile(r"\s*(#(?!\s*[,;\t|])|//|```)")

_SAMPLE_ROWS = 200
_SAMPLE_COLUMNS = 50
_TITLE_ROWS = 5
_NUMBERING = re.compile(r"^(\(?\d+(\.\d+)*[a-z]?([.):] ?| (- )?)(?=\D)|[-–•·*+] )+")
_REMARK = re.compile(r" (#|//|[-–—=] |\[|\((?=syn|=|[A-Za-z][a-z-]+ [a-z]{3,}[ )])).*|[,;:]$")
_TITLE = re.compile(
    r"\b((check ?)?liste?|flora of|plants|trees|shrubs|species|taxa|updated|compiled|version)\b",
    re.IGNORECASE,
)
# "Holm oak" has the form of a Latin name too, but not its ending.
_LATIN = re.compile(r"([x×] ?)?[A-Z][a-z]+ ([x×] ?)?[a-z-]{2,}(a|ae|i|[ui]s|um|x|ns|o[rn]?|des)\b")
_GENUS_AND_EPITHET = re.compile(r"[A-Z][a-z]+(?<!aceae) ([x×] ?)?[a-z-]{3,}")


def bare(line: str) -> str:
    """Without its numbering and its remarks."""
    return _REMARK.sub("", _NUMBERING.sub("", stated(line[: 2 * LONGEST_NAME]) or ""))


def check_names(table: Table, columns: ListColumns) -> None:
    """Raises DatasetError unless the table has a column of species."""
    if not (columns.has_names and holds_names(table, columns)):
        raise _no_names(table.name, table.header)


def holds_names(table: Table, columns: ListColumns) -> bool:
    """A column `name` may be of places or people, and a column `species` may count them."""
    at = columns.at.get("name")
    if at is None or {"accepted", "synonyms"} & columns.at.keys() or len(table.header) == 1:
        return True
    cells = [row[at] for row in table.sample if at < len(row)]
    is_only_taxa = len(columns.at) == len(table.header) and "language" not in columns.at
    if header_key(table.header[at]) in VAGUE_HEADERS and not is_only_taxa:
        return _are_taxa(cells)
    return is_only_taxa or not cells or any(map(str.isalpha, "".join(cells)))


def named_table(package: Package) -> Table:
    """The names, from the column that looks most like Latin, below any title."""

    def rows(_: Progress | None) -> Iterator[Row]:
        table = package.names
        written = _split(package.text) if package.text else chain([(1, table.header)], table.rows)
        first = list(islice(written, _SAMPLE_ROWS))
        if not first:
            raise DatasetError("invalid_manifest", f"{table.name} is empty")
        first[:_TITLE_ROWS] = [row for row in first[:_TITLE_ROWS] if not _is_title(row[1])]
        sample = [_with_epithets_joined(cells) for _, cells in first]
        is_table = sum(len(cells) > 1 for _, cells in first) > 0.9 * len(first)
        if len(sample) == 1 and sum(map(_looks_latin, sample[0])) > 1:
            yield from ((1, [cell]) for cell in sample[0] if " " in cell)
        elif sample:
            column, has_header = _column_of_names(table.name, sample, is_table)
            for number, cells in chain(first[has_header:], written):
                yield number, cells if len(cells) == 1 else _name_and_status(cells, column)

    return Table(package.names.name, ["scientific name", "status"], rows)


def _split(file: TableFile) -> Iterator[Row]:
    """An author's name may hold a comma, so any other separator goes first."""
    first = "".join(line for line in head(file) if not COMMENT.match(line))
    separator = next((each for each in "\t;|" if each in first), ",")
    text = ("\n" if COMMENT.match(line) else line for line in lines(file))
    rows = delimited(file.name, text, separator)
    return ((number, row) for number, cells in rows if (row := tidied(cells)))


def _column_of_names(file: str, sample: list[list[str]], is_table: bool) -> tuple[int, bool]:
    """And whether the first row is a header. Raises DatasetError for a table without one."""

    def column(at: int) -> list[str]:
        return [row[at] for row in sample if at < len(row)]

    def merit(at: int) -> tuple[int, int, int]:
        cells = column(at)
        words = sum(any(map(str.isalpha, cell)) for cell in cells)
        return sum(map(_looks_latin, cells)), sum(map(_is_taxon, cells)), words

    known = ListColumns(sample[0])
    best = max(range(max(map(len, sample)))[:_SAMPLE_COLUMNS], key=merit)
    has_latin = merit(best)[0] and _are_taxa(column(best))
    # A common name means its species, but a list of them in all languages is no checklist.
    if "language" in known.at:
        raise _no_names(file, sample[0])
    common = [*known.languages, known.at.get("common_name")]
    if not has_latin and (named := [at for at in common if at is not None]):
        return named[0], True
    if is_table and not _are_taxa(column(best)):
        raise _no_names(file, sample[0])
    own = sample[0][best] if best < len(sample[0]) else ""
    is_name = any(map(_looks_latin, sample[0])) or _is_taxon(own)
    stands_over_names = len(sample) > 2 and is_table and parse_name(own).rank != "species"
    return best, not is_name and (bool(known.at) or stands_over_names)


def _name_and_status(cells: list[str], column: int) -> list[str]:
    row = _with_epithets_joined(cells[:_SAMPLE_COLUMNS])
    name = row[column] if column < len(row) else ""
    if not plain_name(name) and parse_name(bare(name)).rank != "species":
        name = next(filter(_looks_latin, row), name)
    # The comma of "Malus sylvestris auct., non Mill." may have been taken for a separator.
    if name in row[:-1] and (following := row[row.index(name) + 1]).startswith("non "):
        name = f"{name}, {following}"
    return [name, next((x for x in row if says_absent(x) or x.lower() == "misapplied"), "")]


def _with_epithets_joined(row: list[str]) -> list[str]:
    for at, (genus, epithet) in enumerate(pairwise(row)):
        if _GENUS_AND_EPITHET.fullmatch(f"{genus} {epithet}") and not says_absent(epithet):
            return [*row[:at], f"{genus} {epithet}".strip(), *row[at + 2 :]]
    return row


def _is_title(row: Sequence[str]) -> bool:
    text = bare(row[0])
    return bool(_TITLE.search(text)) and not re.fullmatch(r"species[ _]?\w", text, re.IGNORECASE)


def _looks_latin(cell: str) -> bool:
    return _LATIN.match(bare(cell)) is not None


def _is_taxon(cell: str) -> bool:
    first = re.split(r"[ _]", bare(cell).lstrip("× "))[0]
    return bool(family_of(first)) or is_family(first)


def _are_taxa(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return 3 * sum(_looks_latin(cell) or _is_taxon(cell) for cell in filled) >= len(filled)


def _no_names(file: str, header: Sequence[str]) -> DatasetError:
    return DatasetError(
        "invalid_manifest",
        f"{file} needs a header with a column of species names, such as `scientificName` or "
        f"`species`; it has: {ListColumns(header).header}",
    )
