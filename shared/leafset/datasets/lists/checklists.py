"""A checklist: names one to a line, or a table with a column of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from leafset.datasets.lists.columns import ListColumns
from leafset.datasets.lists.loose import COMMENT, LONGEST_NAME, bare, holds_names, named_table
from leafset.datasets.lists.name_rows import UsageReader
from leafset.datasets.lists.packages import Package, open_package
from leafset.datasets.lists.sheets import refusing_as
from leafset.datasets.lists.statuses import ACCEPTED_NAMES, Presence, Standing, says_absent
from leafset.datasets.lists.taxa import resolve
from leafset.datasets.lists.usages import Usages
from leafset.errors import DatasetError
from leafset.files.limits import LIST_LIMITS, Limits
from leafset.names.checklist import MOST_NAMES, Checklist
from leafset.names.genera import family_of, is_family, standard_family
from leafset.names.parsing import Name, parse_name, without_lower_ranks
from leafset.names.species import Species
from leafset.tables.table import Row, Table, TableFile

_CODE = "invalid_checklist"
_HEADINGS = {"kingdom", "phylum", "division", "class", "subclass", "order", "family", "subfamily"}
_LAST_REMARK = re.compile(r".*(?: [-–—#]|[(\[,:]) ?([A-Za-z][a-zé ]+)[)\]]?")


def read_checklist(path: Path, limits: Limits = LIST_LIMITS) -> Checklist:
    try:
        return checklist_in(TableFile.at(path), limits)
    except OSError as error:
        raise DatasetError(_CODE, f"{path}: {error.strerror}") from error


def checklist_in(file: TableFile, limits: Limits = LIST_LIMITS) -> Checklist:
    """The list is called as its file is, without the suffix. Raises DatasetError."""
    with refusing_as(_CODE), open_package(file, limits) as package:
        columns = ListColumns(package.names.header)
        is_comment = COMMENT.match(",".join(package.names.header))
        if is_comment or not (columns.has_names and holds_names(package.names, columns)):
            package = Package(named_table(package))
        reader = _ChecklistReader(package, limits)
        if not (checklist := reader.checklist(PurePath(file.name).stem)).names:
            lack = "has no names; give one to a line, or a table with a column `species`"
            raise reader.usages.nothing_left(lack)
    return checklist


def checklist_of(written: Iterable[str], name: str = "checklist") -> Checklist:
    """From the lines of a list, without numbering, authors, remarks and headings."""
    table = Table(name, ["scientific name"], lambda _: enumerate(([x] for x in written), 1))
    with refusing_as(_CODE):
        return _ChecklistReader(Package(table), LIST_LIMITS).checklist(name)


def checklist_names(written: Iterable[str]) -> tuple[str, ...]:
    return checklist_of(written).names


class _ChecklistReader(UsageReader):
    _keeps_plain_x = False

    def __init__(self, package: Package, limits: Limits) -> None:
        super().__init__(package, limits)
        self._whole: set[str] = set()
        """The genera and families that are written with "spp."."""
        self._tells_presence = self.columns.tells_presence
        self.usages.needs_unique_ids = False
        is_linked = {"accepted_id", "parent_id"} & self.columns.at.keys() or package.common_names
        if not (is_linked or package.distributions):
            # They may number the rows, or the sites.
            self.columns.at.pop("id", None)

    def checklist(self, title: str) -> Checklist:
        usages = self.read()
        self._add_distributions(usages)
        _accept_lone_synonyms(usages)
        # Also of the species that are left out, so that their genus is not taken to be listed.
        genera = {
            name.removeprefix("× ").partition(" ")[0] for name in usages.names if " " in name[2:]
        }
        genera |= usages.misapplied_genera
        names: list[str] = []
        synonyms: dict[str, str] = {}
        details: list[Species] = []
        families: set[str | None] = set()
        for taxon, members in resolve(usages, strict=False):
            families.add(taxon.family if taxon.family != taxon.name else None)
            if max(map(usages.presence.__getitem__, members)) == Presence.ABSENT:
                usages.tally.add("absent", taxon.name)
                continue
            name = taxon.name
            names.append(f"{name} sp." if name in self._whole else name)
            synonyms.update((each, name) for each in taxon.synonyms if _is_species(each))
            if len(names) <= 2 * MOST_NAMES and (
                taxon.family or taxon.common_name or taxon.common_names
            ):
                details.append(
                    Species(name, taxon.family, taxon.common_name, common_names=taxon.common_names)
                )
        headings = _headings(names, genera, families, is_ordered=not self.columns.is_published)
        listed = (*(name for name in names if name not in headings), *synonyms)
        return Checklist(title, listed, tuple(details), synonyms, usages.tally.left_out())

    def _rows(self, table: Table) -> Iterator[Row]:
        spare, name = [""] * self.columns.width, self.columns.place("name")
        family = self.columns.place("family")
        for number, cells in table.raw_rows(None):
            if not (cells[0].lstrip()[:1] in "#/`" and COMMENT.match(",".join(cells))):
                cells.extend(spare)
                if name >= 0 and not cells[name] and _is_alone(cells, family):
                    cells[name] = cells[family]
                yield number, cells

    def _describe(self, at: int, cells: Sequence[str]) -> None:
        usages = self.usages
        presence = self.columns.presence(cells) if self._tells_presence else Presence.UNSTATED
        if not self.columns.is_published:
            remark = _LAST_REMARK.fullmatch(cells[self.columns.place("name")][:LONGEST_NAME])
            presence = Presence.ABSENT if remark and says_absent(remark[1]) else presence
        if not presence and usages.standings[at] in ACCEPTED_NAMES:
            presence = Presence.PRESENT
        usages.presence[at] = max(usages.presence[at], presence)

    def _add_distributions(self, usages: Usages) -> None:
        """A taxon is absent if it is so wherever the list mentions it."""
        said = bytearray(len(usages))
        for table in self._package.distributions:
            for at, columns, cells in self._joined(table):
                if said[at] != Presence.PRESENT:
                    said[at] = columns.presence(cells) or Presence.PRESENT
        for at in (at for at, presence in enumerate(said) if presence == Presence.ABSENT):
            usages.presence[at] = Presence.ABSENT

    def _bare(self, written: str) -> str | None:
        remark = _LAST_REMARK.fullmatch(written[:LONGEST_NAME])
        if remark and says_absent(remark[1]):
            written = written[: remark.start(1)].rstrip(" -–—#([,:")
        return text if len(text := bare(written)) <= LONGEST_NAME else None

    def _parsed(self, text: str) -> Name | None:
        name = parse_name(text)
        if name.rank in ("genus", "family") and re.search(r" spp?\b", text):
            self._whole.add(name.canonical)
        return None if name.placeholder else replace(name, qualifier=None)


def _accept_lone_synonyms(usages: Usages) -> None:
    """A plant occurs even if the list lacks its accepted name."""
    for at, target in enumerate(usages.targets):
        is_lost = target is None or (isinstance(target, str) and target not in usages.by_id)
        if is_lost and usages.standings[at] == Standing.SYNONYM:
            usages.standings[at] = Standing.UNCHECKED


def _headings(
    names: Sequence[str], genera: set[str], families: set[str | None], *, is_ordered: bool
) -> set[str]:
    """Those that only stand over other names.

    Classifications differ, so if one family has names under it, all that could have are headings.
    """
    words = {at: parse_name(name) for at, name in enumerate(names) if " " not in name.strip("× ")}
    above = {at: name.canonical for at, name in words.items() if name.rank in _HEADINGS}
    lower = genera | {name.genus for name in words.values() if name.rank == "genus"}
    lower |= {Name(name).genus for name in names if name.endswith(" sp.")}
    if not any(at not in above and not is_family(Name(x).genus) for at, x in enumerate(names)):
        return set()
    holding = {standard_family(x) for x in (*map(family_of, lower), *families) if x}
    named = {at: standard_family(x) for at, x in above.items() if words[at].rank == "family"}
    has_headings = not holding.isdisjoint(named.values())
    for at, family in named.items():
        heads_nothing = is_ordered and (at + 1 in named or at + 1 == len(names))
        if heads_nothing or (not has_headings and is_family(family)):
            del above[at]
    return {*above.values(), *(x.canonical for x in words.values() if x.genus in genera)}


def _is_alone(cells: Sequence[str], at: int) -> bool:
    """Whether no cell but this one could be a part of a name."""
    return bool(cells[at]) and not any(family_of(cell.partition(" ")[0]) for cell in cells if cell)


def _is_species(name: str) -> bool:
    """A variety would list its species, which need not be the one that it is a synonym of."""
    spaces = name.count(" ")
    return spaces == 1 or (spaces > 1 and "×" in name and without_lower_ranks(name) == name)
