"""Which photos may be fetched at all."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from leafset.errors import OptionError
from leafset.fetching.photos import NOT_STATED, Photo, is_web_address
from leafset.names.parsing import parse_name, species_of
from leafset.observations.licences import OPEN_KINDS, Licence, parse_licence

DEFAULT_LICENCES = frozenset(kind for kind in OPEN_KINDS if Licence(kind).allows_picture)

REASONS = {
    "invalid_row": "in a row with more cells than the header",
    "not_a_plant": "not of a plant",
    "absent": "of a record which says that the species was absent",
    "fossil": "of a fossil",
    "other_basis": "of a sample, a citation or a machine's record",
    "no_name": "without a name",
    "doubtful_name": "with a doubtful name",
    "above_species": "not identified to species",
    "not_listed": "of a species that is not on the checklist",
    "other_country": "from another country, or from none",
    "not_research_grade": "not of research grade (--any-grade takes them)",
    "no_image": "without a photo",
    "no_record": "with no row in the table of occurrences",
    "not_http": "with an address that is not http or https",
    "licence": "under another licence, or none (--licences chooses)",
    "conflicting_duplicates": "shared by records of different species",
    "repeated": "listed before",
    "over_limit": "beyond the limit for a species (--max-per-species)",
}
"""Why a photo, or a record without one, is left out."""

_LICENCE_HINT = "give a list such as CC0,CC-BY,CC-BY-NC, or any"
_SPECIES_OR_BELOW = {
    *(None, "species", "subspecies", "variety", "subvariety", "form", "subform"),
    *("cultivar", "cultivar_group", "other"),
}


@dataclass(frozen=True, slots=True)
class JudgedName:
    """The species that a label counts under."""

    key: str
    name: str
    objection: str | None


@dataclass(frozen=True)
class Criteria:
    max_per_species: int
    licences: frozenset[str] | None = DEFAULT_LICENCES
    """Kinds of licence. None allows any, and photos that have none."""
    any_grade: bool = False
    country: str | None = None
    listed: frozenset[str] | None = None
    """The keys of a checklist's species."""
    any_label: bool = False
    """Whether a genus or no name will do, as in a user's own list."""
    unknown_licences: bool = False
    """Whether the source has no way to state licences, so that photos pass without one."""
    _taxa: dict[str, JudgedName] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    def taxon(self, label: str) -> JudgedName:
        if (taxon := self._taxa.get(label)) is None:
            taxon = self._taxa[label] = taxon_of(label)
        return taxon

    def objection(self, photo: Photo) -> str | None:
        """The first of `REASONS` that applies."""
        if photo.fault:
            return photo.fault
        taxon = self.taxon(photo.species)
        if taxon.objection and not self.any_label:
            return taxon.objection
        if self.listed is not None and taxon.key not in self.listed:
            return "not_listed"
        if self.country and photo.country.upper() != self.country:
            return "other_country"
        if photo.grade and not (self.any_grade or _is_research(photo.grade)):
            return "not_research_grade"
        if not is_web_address(photo.image_url):
            return "not_http" if photo.image_url else "no_image"
        return None if self.allows(photo.licence) else "licence"

    def allows(self, licence: str) -> bool:
        if (
            self.licences is None
            or not licence
            or (self.unknown_licences and licence == NOT_STATED)
        ):
            return True
        known = parse_licence(licence)
        return known is not None and known.kind in self.licences


def _is_research(grade: str) -> bool:
    return unicodedata.normalize("NFKC", grade).lower().startswith("research")


def taxon_of(label: str) -> JudgedName:
    if not label:
        return JudgedName("", "", "no_name")
    name = parse_name(label)
    species = species_of(name)
    objection = None
    if name.placeholder or name.qualifier:
        objection = "no_name" if name.placeholder else "doubtful_name"
    elif name.rank not in _SPECIES_OR_BELOW:
        objection = "above_species"
    return JudgedName(species.key, species.canonical, objection)


def species_keys(names: Iterable[str]) -> frozenset[str]:
    return frozenset(taxon_of(name).key for name in names)


def sure_species(labels: Iterable[str]) -> dict[str, str]:
    """The species of those labels that name one, by their keys."""
    return {taxon.key: taxon.name for taxon in map(taxon_of, labels) if not taxon.objection}


def chosen_licences(text: str | None) -> frozenset[str] | None:
    """From a list such as `CC0,CC-BY`, or `any`. Raises OptionError."""
    if text is None:
        return DEFAULT_LICENCES
    if text.strip().lower() in ("any", "all"):
        return None
    kinds = set()
    for part in filter(str.strip, re.split(r"[,;|]|\s(?=cc)", text, flags=re.IGNORECASE)):
        if (licence := parse_licence(part)) is None:
            raise OptionError("invalid_licence", f"{part.strip()!r} is no licence; {_LICENCE_HINT}")
        kinds.add(licence.kind)
    if not kinds:
        raise OptionError("invalid_licence", f"--licences is empty; {_LICENCE_HINT}")
    return frozenset(kinds)


def country_code(text: str) -> str:
    """Raises OptionError."""
    code = text.strip().upper()
    if not re.fullmatch("[A-Z]{2}", code):
        raise OptionError(
            "invalid_country", f"--country takes a two-letter ISO code such as NZ, not {text!r}"
        )
    return "GB" if code == "UK" else code
