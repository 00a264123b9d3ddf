"""From the rows of a list's tables to its usages of names."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import itemgetter
from sys import intern

from leafset.datasets.lists.columns import ListColumns
from leafset.datasets.lists.packages import Package
from leafset.datasets.lists.sheets import as_id, check_width
from leafset.datasets.lists.statuses import (
    ACCEPTED_NAMES,
    NO_NOTES,
    SYNONYMS,
    Standing,
    is_other_life,
    notes_in,
    standing_of,
)
from leafset.datasets.lists.usages import Usages
from leafset.datasets.manifests.rows import whole_name
from leafset.errors import DatasetError
from leafset.files.entries import tidy_cell
from leafset.files.limits import Limits, too_many_rows
from leafset.names.common_names import language_tag
from leafset.names.genera import family_of
from leafset.names.parsing import Name, as_typed, parse_name, plain_name
from leafset.observations.observation import stated
from leafset.tables.table import Row, Table, tidied

_READ = (
    *("name", "id", "accepted", "accepted_id", "status", "rank", "authorship", "note"),
    *("kingdom", "code", "family"),
)
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+")
_SEVERAL = re.compile(r"[|;,]")
# A comma parts two names only before a genus and an epithet, as it also stands between authors.
_BETWEEN_NAMES = re.compile(r"\s*[|;\n]\s*|,\s*(?=[A-Z](?:[a-z]+|\.) (?:[x×] ?)?[a-z-]{4,})")
_ABBREVIATED_GENUS = re.compile(r"([A-Z][a-z]?)\. ?(?=[a-z×]|X )")
_FORMULA = re.compile(r"\S+ (?![xX×] )\S+.* [xX×] ?\S")
_EQUALS = re.compile(r"([^=(\[]+(?:\([^=()]*\)[^=(\[]*)*)= ?(.+)")
_LONGEST_CELL = 600


class UsageReader:
    """Reads a package once."""

    _keeps_plain_x = True

    def __init__(self, package: Package, limits: Limits) -> None:
        self._package, self._limits = package, limits
        self.columns = ListColumns(package.names.header)
        self.usages = Usages(package.names.name)
        self.usages.shows_common_names = "common_name" in self.columns.at
        self.usages.has_statuses = not {"accepted_id", "status"}.isdisjoint(self.columns.at)
        self._awaited: dict[str, tuple[int, str, str | None]] = {}
        """Accepted names that synonyms gave with an id, until a row of their own comes."""
        self._by_key: dict[str, int] = {}
        """By the key that joins an archive's tables, where that is not the id."""
        self._parent = self.columns.place("parent_id")
        self._last = ""

    def read(self) -> Usages:
        columns, usages, table = self.columns, self.usages, self._package.names
        pick, synonyms = itemgetter(*map(columns.place, _READ)), columns.place("synonyms")
        has_common_names = bool(columns.languages) or "common_name" in columns.at
        is_joined = self._package.common_names or self._package.distributions
        key = table.key if is_joined else None
        for number, cells in self._rows(table):
            if (at := self._add_row(number, cells, pick(cells))) is None:
                continue
            if cells[synonyms]:
                self._add_synonyms(number, cells[synonyms], at)
            if has_common_names:
                self._add_common_names(at, cells)
            if key is not None and cells[key] != usages.ids[at]:
                self._by_key[cells[key]] = at
            if len(usages) > self._limits.max_entries:
                raise too_many_rows(table.name, self._limits)
            self._describe(at, cells)
        self._add_awaited()
        for extension in self._package.common_names:
            self._add_extension(extension)
        return usages

    def _add_extension(self, common_names: Table) -> None:
        for at, columns, cells in self._joined(common_names):
            text = _text(cells[columns.at.get("common_name", columns.place("name"))])
            language = cells[columns.place("language")].strip()
            if text and (tag := language and language_tag(language)) is not None:
                self.usages.add_common_name(at, tag, text, first=columns.is_preferred(cells))

    def _rows(self, table: Table) -> Iterator[Row]:
        spare = [""] * self.columns.width
        for number, cells in table.raw_rows(None):
            if len(cells) > table.width:
                check_width(table, number, tidied(cells))
            cells.extend(spare)
            yield number, cells

    def _describe(self, at: int, cells: Sequence[str]) -> None:
        """For readers that keep more of a row."""

    def _joined(self, extension: Table) -> Iterator[tuple[int, ListColumns, list[str]]]:
        columns = ListColumns(extension.header)
        key = columns.at.get("id", 0) if extension.key is None else extension.key
        spare, by_id = [""] * columns.width, self.usages.by_id
        for _, cells in extension.raw_rows(None):
            value = cells[key] if key < len(cells) else ""
            if (at := self._by_key.get(value, by_id.get(value))) is not None:
                yield at, columns, cells + spare

    def _add_row(self, row: int, cells: list[str], picked: tuple[str, ...]) -> int | None:
        written, own_id, accepted, accepted_id, status, rank, authors, note = picked[:8]
        kingdom, code, its_family = picked[8:]
        if (kingdom and is_other_life(kingdom)) or (code and is_other_life(code)):
            self.usages.tally.add("not_plants", written)
            return None
        written, accepted = self._whole_names(cells, written, accepted, rank)
        name, family = self._name(written), _text(its_family)
        taxon_id = own_id if own_id.isdigit() else self._id(row, own_id)
        target = accepted_id if accepted_id.isdigit() else self._id(row, accepted_id)
        target = target or self._parent_id(cells, status)
        if name is None:
            return self._mention(row, accepted, target or taxon_id, family)

        has_two_ids = bool(taxon_id and target and taxon_id != target)
        names_another = has_two_ids or (bool(accepted) and self._differs(accepted, written, name))
        tail = written.removeprefix(name.canonical) if name.rank else written
        notes = notes_in(f"{tail} {authors} {note}" if tail or note else authors)
        if "|" in accepted or (
            has_two_ids and not accepted_id.isalnum() and _SEVERAL.search(accepted_id)
        ):
            notes, accepted = notes | {"partial"}, ""
        elif name.qualifier and name.rank:
            notes |= {"partial"}
        standing = standing_of(status, rank, kingdom, notes, names_another)
        by = intern(name.authorship) if name.authorship else _text(authors if name.rank else "")
        if standing in ACCEPTED_NAMES:
            return self._add(row, name, written, standing, taxon_id or target, by, family)
        if not self.usages.has_statuses:
            # A synonym's row then carries its accepted name's id.
            taxon_id, target = None, taxon_id
        link: str | int | None = target
        if accepted and has_two_ids:
            self._await(row, target, accepted, family)
        elif accepted:
            link = self._mention(row, accepted, target, family)
        if standing == Standing.MISAPPLIED:
            self.usages.leave_misapplied(f"{written} {authors}", taxon_id)
            return link if isinstance(link, int) else None
        self._awaited.pop(taxon_id or "", None)
        return self.usages.add(row, name, standing, taxon_id, by, None, link)

    def _whole_names(
        self, cells: list[str], written: str, accepted: str, rank: str
    ) -> tuple[str, str]:
        if " " not in written and not (written and rank):
            written = self.columns.name_from_parts(tidied(cells)) or written
        elif rank and written.count(" ") == 2:
            written = _with_rank(written, rank)
        return self._equated(written) if "=" in written and not accepted else (written, accepted)

    def _differs(self, accepted: str, written: str, name: Name) -> bool:
        other = None if accepted == written else self._name(accepted)
        return other is not None and other.key != name.key

    def _parent_id(self, cells: Sequence[str], status: str) -> str | None:
        """In the Catalogue of Life, a synonym's parent is its accepted name."""
        parent = cells[self._parent]
        is_synonym = parent and standing_of(status, "", "", NO_NOTES, False) in SYNONYMS
        return as_id(parent) if is_synonym else None

    def _add(
        self,
        row: int,
        name: Name,
        written: str,
        standing: Standing,
        taxon_id: str | None,
        authors: str | None,
        family: str | None,
    ) -> int:
        """Adds a name that is no synonym."""
        self._awaited.pop(taxon_id or "", None)
        at = self.usages.add(row, name, standing, taxon_id, authors, family)
        if self._keeps_plain_x and "×" in name.canonical:
            self.usages.names[at] = _spelling(name, written)
        return at

    def _await(self, row: int, target: str | None, accepted: str, family: str | None) -> None:
        if target and target not in self.usages.by_id:
            self._awaited.setdefault(target, (row, accepted, family))

    def _add_awaited(self) -> None:
        awaited, self._awaited = self._awaited, {}
        for taxon_id, (row, written, family) in awaited.items():
            standing = standing_of("", "", "", notes_in(written), False)
            if standing in ACCEPTED_NAMES and (name := self._name(written)):
                self._add(row, name, written, standing, taxon_id, name.authorship, family)

    def _mention(
        self, row: int, written: str, taxon_id: str | None, family: str | None
    ) -> int | None:
        if not written or (name := self._name(written)) is None:
            return None
        usages, known = self.usages, self.usages.find(name)
        if (
            known is not None
            and usages.standings[known] == Standing.MENTIONED
            and (usages.ids[known], usages.authors[known]) == (taxon_id, name.authorship)
        ):
            usages.families[known] = usages.families[known] or family
            return known
        return self._add(row, name, written, Standing.MENTIONED, taxon_id, name.authorship, family)

    def _add_synonyms(self, row: int, cell: str, at: int) -> None:
        for written in _BETWEEN_NAMES.split(cell):
            if name := self._name(written):
                standing = standing_of("", "", "", notes_in(written), True)
                if standing == Standing.MISAPPLIED:
                    self.usages.leave_misapplied(written)
                else:
                    self.usages.add(row, name, standing, None, name.authorship, None, at)

    def _add_common_names(self, at: int, cells: Sequence[str]) -> None:
        columns, usages = self.columns, self.usages
        if usages.standings[at] in SYNONYMS and not isinstance(usages.targets[at], int):
            # TAXREF repeats them for each synonym, and elsewhere they may be a former species'.
            return
        texts = {tag: _text(cells[place]) for place, tag in columns.languages.items()}
        if "common_name" not in columns.at:
            usual = next((split_names(text)[0] for text in texts.values() if text), None)
        elif usual := _text(cells[columns.at["common_name"]]):
            texts.setdefault(language_tag(cells[columns.place("language")]) or "", usual)
        for tag, text in (texts | {"": usual}).items():
            if text and any(map(str.isalpha, text)):
                usages.add_common_name(at, tag, text)

    def _name(self, written: str) -> Name | None:
        name = plain_name(written)
        if name is None and (text := self._bare(written)):
            short = _ABBREVIATED_GENUS.match(text)
            if short and (genus := Name(self._last).genus).startswith(short[1]):
                text = f"{genus} {text[short.end() :]}"
            name = self._parsed(text)
        if name:
            self._last = name.canonical
        return name

    def _bare(self, written: str) -> str | None:
        return stated(tidy_cell(written))

    def _parsed(self, text: str) -> Name | None:
        return parse_name(text)

    def _equated(self, written: str) -> tuple[str, str]:
        """British lists write "Tilia platyphyllos x cordata = T. x europaea"."""
        found = _EQUALS.fullmatch(as_typed(written[:_LONGEST_CELL]))
        left = found[1].strip() if found else ""
        if not (found and left[:1].isalpha() and (first := self._name(left))):
            return written, ""
        second = self._name(found[2])
        if not (second and second.rank and " " in second.canonical):
            return left, ""
        if _FORMULA.match(second.canonical):
            return second.canonical, left
        # It may be a common name, which the parser cannot tell from a Latin one.
        is_latin = "×" in second.canonical or second.genus == first.genus or family_of(second.genus)
        name = f"{_spelling(second, found[2])} {second.authorship or ''}"
        return left, name.strip() if is_latin else ""

    def _id(self, row: int, cell: str) -> str | None:
        if not cell:
            return None
        if "E+" in cell and _ROUNDED_NUMBER.fullmatch(cell.strip()):
            message = f"{self.usages.file}, row {row}: Excel has rounded the id {cell}"
            raise DatasetError("invalid_manifest", message)
        return as_id(cell)


def split_names(text: str) -> list[str]:
    """Common names, of which a cell may hold several."""
    parts = text.split("|") if "|" in text else re.split(r"[,;](?![^()]{0,80}\))", text)
    return [name for part in parts if (name := part.strip())] or [text]


@lru_cache(maxsize=1 << 16)
def _text(cell: str) -> str | None:
    """Cached, so that an author or a family is held once."""
    return stated(tidy_cell(cell))


def _with_rank(written: str, rank: str) -> str:
    """iNaturalist writes a subspecies as three words, without "subsp."."""
    genus, epithet, lower = written.split(" ")
    is_trinomial = epithet.islower() and len(epithet) > 1 and lower.replace("-", "").isalpha()
    return (is_trinomial and lower.islower() and whole_name(epithet, genus, lower, rank)) or written


def _spelling(name: Name, written: str) -> str:
    """A hybrid that is written with a plain x keeps it."""
    return name.canonical.replace("×", "x") if "x" in written.split() else name.canonical
