"""A taxon's photos, from GBIF's search of occurrences."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from leafset.fetching.criteria import Criteria
from leafset.fetching.photos import Photo
from leafset.fetching.records import fault_of, is_image, of_gbif, organ_of, with_medium
from leafset.serialising import Json
from leafset_cli.fetching.gbif import CATALOGUE_OF_LIFE, Gbif, objects, texts

_PAGE = 300
_LEAST_PAGE = 20
# GBIF restricts searches from this offset on, and refuses them past 100,000.
_LAST_OFFSET = 10_000
_MOST_EMPTY_PAGES = 4
_LEAST_RECORDS = 200
_READ_WHOLE = 4 * _PAGE
_PARTS, _PARTS_BESIDE_MONTHS = 12, 4
_LIVING = ("HUMAN_OBSERVATION", "OBSERVATION", "LIVING_SPECIMEN", "OCCURRENCE")
_RECORD_FIELDS = (
    *("key", "gbifID", "recordedBy", "rightsHolder", "decimalLatitude", "decimalLongitude"),
    *("coordinateUncertaintyInMeters", "eventDate", "family", "vernacularName", "basisOfRecord"),
    *("datasetName", "institutionCode", "countryCode", "identificationQualifier", "media"),
    "occurrenceStatus",
)


@dataclass(frozen=True)
class Search:
    """Its methods raise FetchError and GbifDown."""

    gbif: Gbif
    key: str
    """In the Catalogue of Life."""
    label: str
    criteria: Criteria
    herbarium: bool = False

    def first_photos(self) -> Iterator[Photo]:
        """For a few pictures. The pages start small, and are asked for only as they are read."""
        return self._photos(chain.from_iterable(self._pages(0, _READ_WHOLE, _LEAST_PAGE)))

    def spread_photos(self) -> Iterator[Photo]:
        """Of at least twice the records that are needed, so that there is a choice."""
        enough = max(2 * self.criteria.max_per_species, _LEAST_RECORDS)
        usable: set[str] = set()
        seen: set[str] = set()
        for records in self._rounds(enough):
            new = {_key(record): record for record in records if _key(record) not in seen}
            seen.update(new)
            for photo in self._photos(iter(new.values())):
                if not self.criteria.objection(photo):
                    usable.add(photo.plant_id)
                yield photo
            if len(usable) >= enough:
                return

    def _rounds(self, enough: int) -> Iterator[list[Json]]:
        """GBIF lists the latest first, so each round reads a little from every part of its list.

        Where the list is too long to reach its end, each month is a part too.
        """
        first = self._page(0, _PAGE)
        count = first.get("count")
        if not isinstance(count, int):
            yield from self._pages(0, _LAST_OFFSET, _PAGE, first=first)
        elif count <= _READ_WHOLE:
            yield [*chain.from_iterable(self._pages(0, _READ_WHOLE, _PAGE, first=first))]
        else:
            months = range(1, 13) if count > _LAST_OFFSET else range(0)
            number, reach = _PARTS_BESIDE_MONTHS if months else _PARTS, min(count, _LAST_OFFSET)
            size = max(_LEAST_PAGE, math.ceil(enough / (number + len(months))))
            parts = [
                *(
                    self._pages(reach * n // number, reach * (n + 1) // number, size)
                    for n in range(number)
                ),
                *(
                    self._pages(0, _LAST_OFFSET // len(months), size, month=month)
                    for month in months
                ),
            ]
            for pages in zip_longest(*parts):
                yield [record for page in pages for record in page or ()]

    def _pages(
        self, offset: int, end: int, size: int, first: Json | None = None, **filters: Any
    ) -> Iterator[list[Json]]:
        """Each is twice as long as the one before, up to GBIF's limit."""
        empty_pages = 0
        while offset < end and empty_pages < _MOST_EMPTY_PAGES:
            limit = min(size, _PAGE, end - offset)
            page, first = first or self._page(offset, limit, **filters), None
            yield (records := objects(page.get("results")))
            if page.get("endOfRecords", not records):
                return
            # An empty page before the end is asked for once more, and then passed over.
            empty_pages = 0 if records else empty_pages + 1
            offset += len(records) or (0 if empty_pages % 2 else limit)
            size *= 2

    def _page(self, offset: int, limit: int, **filters: Any) -> Json:
        query = {
            "checklistKey": CATALOGUE_OF_LIFE,
            "taxonKey": self.key,
            "mediaType": "StillImage",
            "occurrenceStatus": "PRESENT",
            "basisOfRecord": [*_LIVING, *["PRESERVED_SPECIMEN"] * self.herbarium],
            **({"country": self.criteria.country} if self.criteria.country else {}),
            **filters,
            "offset": offset,
            "limit": limit,
        }
        return self.gbif.ask("v1/occurrence/search", query, _trimmed)

    def _photos(self, records: Iterator[Json]) -> Iterator[Photo]:
        """A record without a photo gives one without an address."""
        for record in records:
            described = self._described(record)
            media = map(texts, objects(record.get("media")))
            images = [medium for medium in media if is_image(medium("type"), medium("format"))]
            for image in images:
                credit = image("creator") or image("rightsHolder")
                yield with_medium(described, image("identifier"), image("license"), credit)
            if not images:
                yield described

    def _described(self, record: Json) -> Photo:
        """Its own names and keys are the backbone's, whichever checklist was searched."""
        text = texts(record)
        basis, qualifier = text("basisOfRecord"), text("identificationQualifier")
        described = Photo(
            species=self.label,
            observer=text("recordedBy"),
            latitude=text("decimalLatitude"),
            longitude=text("decimalLongitude"),
            date=text("eventDate"),
            coordinate_uncertainty=text("coordinateUncertaintyInMeters"),
            credit=text("rightsHolder") or text("recordedBy"),
            family=text("family"),
            common_name=text("vernacularName"),
            gbif_id=self.key,
            organ=organ_of(basis),
            country=text("countryCode") or self.criteria.country or "",
            fault=fault_of("", qualifier, basis, text("occurrenceStatus"), ""),
        )
        return of_gbif(described, _key(record), text("datasetName") or text("institutionCode"))


def _key(record: Json) -> str:
    text = texts(record)
    return text("key") or text("gbifID")


def _trimmed(page: Json) -> Json:
    records = objects(page.get("results"))
    return page | {
        "results": [{x: each[x] for x in _RECORD_FIELDS if x in each} for each in records]
    }
