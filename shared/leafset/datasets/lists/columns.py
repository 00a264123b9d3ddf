"""The columns of checklists and taxonomies, under everyday headers and their publishers'."""

import re
from collections.abc import Sequence

from leafset.datasets.lists.sheets import list_layout
from leafset.datasets.lists.statuses import Presence, says_absent
from leafset.datasets.manifests.rows import ManifestRow
from leafset.names.common_names import language_tag
from leafset.names.genera import family_of, is_family
from leafset.tables.columns import Header, header_key

# Darwin Core's, and those of GBIF, Kew, TAXREF, the USDA, the Catalogue of Life and others.
_ROLES = {
    "name": (
        # Kew's Darwin Core files misspell two of their headers.
        *("scientific name", "scientfiic name", "scientific name with author", "taxon name"),
        *("scientific name with authors", "lb nom", "nom sci", "input taxon"),
    ),
    "id": (
        *("taxon id", "taxon key", "usage key", "plant name id", "cd nom", "species id", "kew id"),
        *("taxon version key", "taxon usage id", "num nom", "synonym symbol", "id", "name id"),
        *("taxon no", "taxon code", "species code", "symbol", "key", "code"),
    ),
    "accepted": (
        *("accepted", "accepted name", "accepted name usage", "accepted scientific name"),
        *("accepted species", "accepted taxon", "synonym of", "valid name", "nom valide"),
        *("recommended scientific name", "output taxon"),
    ),
    "accepted_id": (
        *("accepted name usage id", "accepted id", "accepted taxon id", "accepted name id"),
        *("accepted taxon key", "accepted key", "accepted plant name id", "accepted kew id"),
        *("cd ref", "num nom retenu", "recommended taxon version key", "accepted symbol"),
    ),
    "parent_id": ("parent id",),
    "synonyms": ("synonyms", "synonym", "synonym(s)", "synonymes", "other names", "old name"),
    "status": (
        *("taxonomic status", "taxon status", "taxonomic status in tpl", "status", "name status"),
        "active",
    ),
    "rank": ("taxon rank", "rank", "rang"),
    "authorship": (
        *("authorship", "scientific name authorship", "scientfiic name authorship", "authors"),
        *("taxon authors", "lb auteur", "auteur", "author", "authority", "taxon authority"),
        "name author",
    ),
    "note": (
        *("name phrase", "taxon qualifier", "qualifier", "nomenclatural remarks"),
        "nomenclatural status",
    ),
    "kingdom": ("kingdom", "regne", "règne", "taxon kingdom name"),
    "code": ("nomenclatural code", "code"),
    "family": ("family", "famille", "familie", "familia", "family name", "taxon family name"),
    "common_name": (
        *("common name", "vernacular name", "common names", "taxon common name", "lb vern"),
        *("national common name", "state common name", "preferred common name"),
    ),
    "language": ("iso639 3", "language"),
    "preferred": ("is preferred name", "preferred"),
}
_MOST_COLUMNS = 1000
# California and Victoria are genera too, and each may head a column.
_BINOMIAL = re.compile(r"([A-Z][a-z]+) (?:[x×] ?)?(?!status|rank|code|name|list|presence)[a-z]{3}")
_LANGUAGES = {
    **dict.fromkeys(
        ("nomvern", "nomvernaculaire", "nomfrançais", "nomfrancais", "nomcommun"), "fr"
    ),
    **{"nomverneng": "en", "deutschername": "de", "nombrecomún": "es", "nederlandsenaam": "nl"},
}
_LANGUAGE_AFTER = re.compile(r"(?:common|vernacular) ?_?(?:names?)?[ _(:@-]+([\w-]+)\)?", re.I)
_LANGUAGE_BEFORE = re.compile(r"([a-z]{4,})[ _]?(?:(?:common|vernacular)[ _]?)?names?", re.I)
_YES_OR_NO = ("occurrence status", "presence", "present")
_OCCURRENCE = (
    "occurrence",
    *_YES_OR_NO,
    *("status", "statut", "distribution status", "establishment means", "taxonomic status"),
)
_YES, _NO = ("true", "yes", "y", "1", "t"), ("false", "no", "0")
# TAXREF has a column for each French territory.
_TERRITORIES = (
    *("fr", "gf", "mar", "gua", "sm", "sb", "spm", "may", "epa", "reu", "sa", "ta", "taaf", "pf"),
    *("nc", "wf", "cli"),
)
# Absent, reported in error, and four kinds of extinct.
_NOT_IN_TERRITORY = {*"AQWXYZ"}


class ListColumns:
    """Its methods take rows that are filled up to `width`."""

    def __init__(self, cells: Sequence[str]) -> None:
        cells = cells[:_MOST_COLUMNS]
        self.is_header = not any(map(_is_taxon, cells))
        """A row of data may hold a header's words too, such as "accepted" or "species"."""
        self.header = header = Header(cells)
        self.width = len(cells) + 1
        """With a spare column, which stands for any that the table lacks."""
        self.at = at = header.find(_ROLES)
        self.languages = {at: tag for at, cell in enumerate(cells) if (tag := _language_of(cell))}
        """The columns of common names whose headers say their language."""
        if "synonymsymbol" in header.positions:
            # In the USDA's lists, the plain symbol is the accepted name's.
            at |= header.find({"accepted_id": ("accepted symbol", "symbol")})
            self.languages |= {at["common_name"]: "en"} if "common_name" in at else {}
        if {"specieskey", "taxonkey"} <= header.positions.keys() and "accepted_id" not in at:
            # In GBIF's tables, `species` is the accepted name's.
            at |= header.find({"accepted": ("species",), "accepted_id": ("species key",)})
        self._layout = list_layout(
            ["" if place == at.get("accepted") else cell for place, cell in enumerate(cells)]
        )
        if self._layout and len(self._layout.names) == 1 and "genus" not in self._layout.fields:
            at.setdefault("name", self._layout.names[0])
        self.is_published = "rank" in at or "synonymsymbol" in header.positions
        """A guess: people seldom give ranks in tables of their own."""
        self._occurrence = header.among(_OCCURRENCE)
        self._present = header.among(_YES_OR_NO)
        self._extinct = header.among(("extinct", "is extinct", "absent"))
        self._territories = header.among(_TERRITORIES) if "cdnom" in header.positions else []

    @property
    def has_names(self) -> bool:
        return self.is_header and bool(self._layout or {"name", "accepted"} & self.at.keys())

    @property
    def tells_presence(self) -> bool:
        return bool(self._occurrence or self._extinct or self._territories)

    def place(self, role: str) -> int:
        return self.at.get(role, -1)

    def name_from_parts(self, cells: Sequence[str]) -> str | None:
        """As a manifest would read it, from a genus and an epithet, or any column of names."""
        return ManifestRow(None, tuple(cells), self._layout).label if self._layout else None

    def is_preferred(self, cells: Sequence[str]) -> bool:
        return cells[self.place("preferred")].strip().lower() in _YES

    def presence(self, cells: Sequence[str]) -> Presence:
        codes = {cells[at].strip() for at in self._territories} - {""}
        if (
            any(says_absent(cells[at]) for at in self._occurrence)
            or any(cells[at].strip().lower() in _NO for at in self._present)
            or any(cells[at].strip().lower() in _YES for at in self._extinct)
            or (codes and codes <= _NOT_IN_TERRITORY)
        ):
            return Presence.ABSENT
        is_said = any(cells[at].strip().lower() in ("present", *_YES) for at in self._occurrence)
        return Presence.PRESENT if is_said else Presence.UNSTATED


def known_columns(cells: Sequence[str]) -> int:
    """A row with a column of names counts for more than any without."""
    columns = ListColumns(cells)
    return len(columns.at) + len(_ROLES) * columns.has_names if columns.is_header else 0


def _is_taxon(cell: str) -> bool:
    found = _BINOMIAL.match(cell)
    return bool(family_of(found[1])) if found else is_family(cell)


def _language_of(header: str) -> str | None:
    if found := _LANGUAGE_AFTER.fullmatch(header):
        return language_tag(found[1])
    found = _LANGUAGE_BEFORE.fullmatch(header)
    if not found or header_key(found[1]) in ("latin", "scientific", "common", "taxon", "accepted"):
        return _LANGUAGES.get(header_key(header))
    # Among the small languages, which have codes of three letters, are "Label" and "Bare".
    tag = language_tag(found[1])
    return tag if tag and len(tag) == 2 else None
