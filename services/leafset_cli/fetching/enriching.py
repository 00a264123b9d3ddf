"""Gathers species' ids, families, common names and pictures from GBIF."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from leafset.fetching.criteria import Criteria, species_keys, sure_species, taxon_of
from leafset.fetching.details import Details
from leafset.fetching.folder import FetchedFolder
from leafset.fetching.photos import Photo, fingerprint
from leafset.model.sources import Source
from leafset.names.common_names import CommonNames, by_language
from leafset.names.parsing import parse_name
from leafset.names.species import Species
from leafset.observations.licences import allows_picture, parse_licence
from leafset.system import write_whole
from leafset.tables.table import Progress
from leafset.workflows.pictures import PICTURES_PER_SPECIES, picture_of
from leafset_cli.fetching.downloads import Downloader
from leafset_cli.fetching.gbif import (
    BACKBONE,
    CATALOGUE_OF_LIFE,
    Gbif,
    GbifDown,
    Match,
    NotMatched,
    remarks_on,
)
from leafset_cli.fetching.occurrences import Search
from leafset_cli.fetching.report import Remark, tell_details
from leafset_cli.fetching.web import FetchError
from leafset_cli.terminal.messages import say, stage_bars

_NAMES_PER_LANGUAGE = 5
_PHOTOS_TRIED = 12
_LONGEST_CREDIT = 300


@dataclass
class Enricher:
    gbif: Gbif
    download: Downloader
    licences: frozenset[str] | None
    cache: Path
    """Keeps the pictures, so that an interrupted run does not download them again."""
    languages: Sequence[str] = ()
    """Tags, of which the first is shown where none is asked for. With none, all are taken."""
    remarks: list[Remark] = field(default_factory=list)

    def details(
        self, names: Sequence[str], unpictured: Collection[str], progress: Progress
    ) -> Iterator[Details]:
        """Of those names that GBIF has. Raises GbifDown."""
        taxa: dict[str, Match] = {}
        numbered: dict[str, Match] = {}
        for done, name in enumerate(names):
            progress("Matching names", done, len(names))
            self._look_up(name, taxa, numbered)
        taxa, numbered = _kept_apart(taxa), _kept_apart(numbered)
        for done, name in enumerate(names):
            progress("Gathering names and pictures", done, len(names))
            taxon, old = taxa.get(name), numbered.get(name)
            if (best := taxon or old) is None:
                continue
            self.remarks += remarks_on(name, best, "it has the details of")
            key, number = (each.accepted_key if each else None for each in (taxon, old))
            species = Species(name, best.family or None, gbif_id=number, col_id=key)
            details = Details(species, best.accepted_name)
            try:
                details = replace(details, species=self._with_common_names(species))
                if key and name in unpictured:
                    details = replace(details, pictures=tuple(self._pictures(name, key)))
            except FetchError as error:
                self.remarks.append(Remark(error.code, name, "", error.message))
            yield details

    def add_to(self, folder: FetchedFolder, listed: Sequence[str], *, pictures: bool) -> None:
        """For its species and the listed ones, unless an earlier fetch has done so.

        Only those get pictures of which the folder has none that a model may show.
        """
        details = folder.details()
        labels = [name for name in (*folder.species(), *listed) if not taxon_of(name).objection]
        # A model may learn a variety under its own name, or as its species.
        names = {each.key: each.canonical for each in map(parse_name, labels)} | sure_species(
            labels
        )
        whole = {key for key, each in details.items() if each.is_whole}
        new = [name for key, name in names.items() if key not in whole]
        shown = (row for row in folder.rows if allows_picture(row.get("licence")))
        pictured = species_keys({row.get("species", "") for row in shown})
        unpictured = {name for name in new if pictures and taxon_of(name).key not in pictured}
        if new:
            say(f"Asking GBIF about {len(new):,} species. --no-enrich skips this.", "dim")
        found = []
        try:
            with stage_bars() as progress:
                for each in self.details(new, unpictured, progress):
                    found.append(each)
        except GbifDown as error:
            self.remarks.append(
                Remark("gbif_failed", "", "", f"{error.message}; fetch again later")
            )
        troubled = {remark.name for remark in self.remarks if remark.may_pass}
        for each in found:
            name = each.species.name
            details[parse_name(name).key] = replace(each, is_whole=name not in troubled)
        folder.write_details(details)
        if found:
            tell_details(found, len(new))

    def _look_up(self, name: str, taxa: dict[str, Match], numbered: dict[str, Match]) -> None:
        """In both checklists, as either may have a name that the other lacks."""
        try:
            with suppress(NotMatched):
                taxa[name] = self._match([name], CATALOGUE_OF_LIFE)
            spellings = [taxa[name].name, taxa[name].accepted_name] if name in taxa else [name]
            numbered[name] = self._match(spellings, BACKBONE)
        except FetchError as error:
            if name in taxa and isinstance(error, NotMatched):
                error = FetchError("no_gbif_id", "GBIF has it, but has no number for it")
            self.remarks.append(Remark(error.code, name, "", error.message))

    def _match(self, spellings: Sequence[str], checklist: str) -> Match:
        """Raises FetchError. A cultivar must not get the id and the pictures of its species."""
        name, *others = dict.fromkeys(spellings)
        try:
            match = self.gbif.match(name, checklist)
            if len(parse_name(match.name).key.split()) < len(parse_name(name).key.split()):
                raise NotMatched(f"GBIF matches it only to {match.name}")
        except NotMatched:
            if others:
                return self._match(others, checklist)
            raise
        return match

    def _with_common_names(self, species: Species) -> Species:
        found = by_language(self.gbif.common_names(species.gbif_id, species.col_id))
        names: CommonNames = {
            tag: own[:_NAMES_PER_LANGUAGE]
            for tag, own in found.items()
            if not self.languages or _base(tag) in map(_base, self.languages)
        }
        usual = (names[tag][0] for tag in map(_base, self.languages or ["en"]) if tag in names)
        return replace(species, common_name=next(usual, None), common_names=names)

    def _pictures(self, name: str, key: str) -> Iterator[tuple[bytes, Source]]:
        criteria = Criteria(PICTURES_PER_SPECIES, self.licences, any_label=True)
        photos = Search(self.gbif, key, name, criteria).first_photos()
        usable = (photo for photo in photos if not criteria.objection(photo) and _source(photo))
        made: set[bytes] = set()
        for photo in islice(_by_observer(usable), _PHOTOS_TRIED):
            if (
                (picture := self._picture(photo))
                and picture not in made
                and (source := _source(photo))
            ):
                made.add(picture)
                yield picture, source
            if len(made) == PICTURES_PER_SPECIES:
                return
        if not made:
            self.remarks.append(Remark("no_photos", name, "", "it has no photo that can be shown"))

    def _picture(self, photo: Photo) -> bytes | None:
        kept = self.cache / f"{fingerprint(photo.image_url):016x}.jpg"
        with suppress(FileNotFoundError):
            return kept.read_bytes()
        try:
            picture = picture_of(self.download(photo).data)
        except FetchError as error:
            self.remarks.append(Remark(error.code, photo.species, photo.image_url, error.message))
            return None
        write_whole(kept, picture)
        return picture


def _kept_apart(matches: dict[str, Match]) -> dict[str, Match]:
    """Where GBIF takes several of the species for one, each synonym keeps its own key."""
    takers = Counter(match.accepted_key for match in matches.values())
    return {
        name: replace(match, accepted_key=match.key) if takers[match.accepted_key] > 1 else match
        for name, match in matches.items()
    }


def _by_observer(photos: Iterator[Photo]) -> Iterator[Photo]:
    """Each observer's first photo goes before anyone's second, among the first few."""
    observers: set[str] = set()
    later: list[Photo] = []
    for photo in photos:
        if photo.observer not in observers:
            observers.add(photo.observer)
            yield photo
        elif len(later := [*later, photo]) >= _PHOTOS_TRIED:
            break
    yield from later


def _source(photo: Photo) -> Source | None:
    """None unless its licence allows a smaller copy."""
    licence = parse_licence(photo.licence)
    if licence is None or not licence.allows_picture:
        return None
    return Source((photo.credit or photo.source)[:_LONGEST_CREDIT], licence.name)


def _base(tag: str) -> str:
    return tag.partition("-")[0]
