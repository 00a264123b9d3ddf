"""A checklist's photos, from GBIF's species and occurrence API."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from leafset.errors import OptionError
from leafset.fetching.criteria import Criteria, taxon_of
from leafset.fetching.photos import Photo
from leafset.fetching.records import fault_of, is_image, of_gbif, organ_of, with_medium
from leafset.files.entries import tidy_cell
from leafset.files.limits import MB
from leafset.names.parsing import parse_name
from leafset.serialising import Json
from leafset.system import write_whole
from leafset.tables.table import Progress
from leafset_cli.client.urls import web_url
from leafset_cli.fetching.report import Remark
from leafset_cli.fetching.web import FetchError, Setback, Web

REQUESTS_PER_SECOND = 2

_PAGE = 300
# GBIF restricts searches from this offset on, and refuses them past 100,000.
_LAST_OFFSET = 10_000
_MOST_EMPTY_PAGES = 4
_LEAST_RECORDS = 200
_LEAST_CONFIDENCE = 80
_ANSWER_BYTES = 100 * MB
_LIVING = ("HUMAN_OBSERVATION", "OBSERVATION", "LIVING_SPECIMEN", "OCCURRENCE")
_SPECIES_RANKS = ("SPECIES", "SUBSPECIES", "VARIETY", "SUBVARIETY", "FORM", "INFRASPECIFIC_NAME")
_RECORD_FIELDS = (
    *("key", "gbifID", "recordedBy", "rightsHolder", "decimalLatitude", "decimalLongitude"),
    *("coordinateUncertaintyInMeters", "eventDate", "family", "vernacularName", "basisOfRecord"),
    *("datasetName", "institutionCode", "countryCode", "identificationQualifier", "media"),
)


@dataclass(frozen=True)
class _Match:
    key: str
    label: str
    species_key: str


@dataclass
class Gbif:
    web: Web
    url: str
    criteria: Criteria
    herbarium: bool = False
    cache: Path | None = None
    """Keeps the answers, so that an interrupted fetch does not ask for them again."""
    remarks: list[Remark] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    """Of the names that were matched."""

    def photos(self, names: Sequence[str], progress: Progress) -> Iterator[Photo]:
        """Raises FetchError if GBIF is out of reach. Other failures cost one name."""
        searched = set()
        for done, name in enumerate(names):
            progress("Asking GBIF", done, len(names))
            try:
                if (match := self._match(name)) and match.key not in searched:
                    searched.add(match.key)
                    yield from self._search(match)
                    self.labels.append(match.label)
            except FetchError as error:
                if error.code in ("host_unreachable", "host_busy") or not (done or searched):
                    message = f"GBIF's API at {self.url} failed: {error.message}"
                    raise FetchError(error.code, message) from None
                self._remark("gbif_failed", name, f"GBIF's API failed: {error.message}")

    def _match(self, name: str) -> _Match | None:
        if taxon_of(name).objection:
            self._remark("not_matched", name, "it is not the sure name of one species")
            return None
        answer = self._ask("species/match", name=name, kingdom="Plantae")
        text = _texts(answer)
        found = text("canonicalName") or text("scientificName")
        if reason := _mismatch(answer, found):
            self._remark("not_matched", name, reason)
            return None
        key = text("acceptedUsageKey") or text("usageKey")
        if key != text("usageKey"):
            # An answer gives a synonym's own name, and the accepted one only as its species.
            label = text("species") or _texts(self._ask(f"species/{key}"))("canonicalName") or found
            self._remark("synonym", name, f"fetched as {label}, the name that GBIF accepts")
        else:
            label = _spelling(name, text("scientificName"), found)
            if parse_name(label).key != parse_name(name).key:
                self._remark("inexact_match", name, f"fetched as {label}, GBIF's nearest name")
        return _Match(key, label, text("speciesKey") or key)

    def _search(self, match: _Match) -> Iterator[Photo]:
        """Reads twice the records that are needed, so that there is a choice."""
        query = {
            "taxonKey": match.key,
            "mediaType": "StillImage",
            "occurrenceStatus": "PRESENT",
            "basisOfRecord": [*_LIVING, *["PRESERVED_SPECIMEN"] * self.herbarium],
            # Otherwise the first pages would all be of one season.
            "shuffle": "leafset",
        }
        if self.criteria.country:
            query["country"] = self.criteria.country
        enough = max(2 * self.criteria.max_per_species, _LEAST_RECORDS)
        usable: set[str] = set()
        offset = empty_pages = 0
        while len(usable) < enough and offset < _LAST_OFFSET and empty_pages < _MOST_EMPTY_PAGES:
            limit = min(_PAGE, _LAST_OFFSET - offset)
            page = self._ask("occurrence/search", **query, offset=offset, limit=limit)
            records = _objects(page.get("results"))
            for record in records:
                for photo in _photos(record, match, self.criteria.country or ""):
                    if not self.criteria.objection(photo):
                        usable.add(photo.plant_id)
                    yield photo
            if page.get("endOfRecords", not records):
                return
            # An empty page before the end is asked for once more, and then passed over.
            empty_pages = 0 if records else empty_pages + 1
            stated_limit = page.get("limit")
            step = stated_limit if isinstance(stated_limit, int) and stated_limit > 0 else limit
            offset += len(records) or (0 if empty_pages % 2 else step)

    def _ask(self, path: str, **query: Any) -> Json:
        address = str(httpx.URL(f"{self.url}/{path}", params=query))
        kept = self.cache and self.cache / hashlib.sha256(address.encode()).hexdigest()
        if kept and kept.exists():
            return _parsed(kept.read_bytes())
        answer = self.web.get(address, _ANSWER_BYTES, _parsed)
        if "results" in answer:
            answer["results"] = [*map(_trimmed, _objects(answer["results"]))]
        if kept and answer.get("results") != []:
            write_whole(kept, json.dumps(answer).encode())
        return answer

    def _remark(self, code: str, name: str, message: str) -> None:
        self.remarks.append(Remark(code, name, "", message))


def api_root(address: str) -> str:
    """Raises OptionError."""
    if web_url(address) is None:
        raise OptionError("invalid_url", "--gbif-url must start with http:// or https://")
    return address.rstrip("/").removesuffix("/v1") + "/v1"


def _mismatch(answer: Json, found: str) -> str | None:
    text = _texts(answer)
    if text("matchType") == "NONE" or not (text("usageKey") and found):
        if "equal matches" in text("note"):
            return "GBIF has several taxa of that name; give the accepted name of the one you mean"
        return "GBIF has no such name"
    if text("kingdom") not in ("", "Plantae"):
        return f"GBIF has it among the {text('kingdom')}"
    if text("rank") not in ("", *_SPECIES_RANKS):
        return f"GBIF matches it only to the {text('rank').lower()} {found}"
    confidence = answer.get("confidence")
    if (
        text("matchType") == "FUZZY"
        and isinstance(confidence, int)
        and confidence < _LEAST_CONFIDENCE
    ):
        return f"GBIF has no such name; the nearest is {found}"
    return None


def _spelling(listed: str, with_authors: str, canonical: str) -> str:
    """GBIF's canonical names lack hybrid signs and the words for ranks."""
    name = parse_name(with_authors or canonical)
    if name.key == parse_name(listed).key:
        return parse_name(listed).canonical
    return name.canonical if name.rank else canonical


def _trimmed(record: Json) -> Json:
    return {name: record[name] for name in _RECORD_FIELDS if name in record}


def _photos(record: Json, match: _Match, country: str) -> Iterator[Photo]:
    text = _texts(record)
    described = Photo(
        species=match.label,
        observer=text("recordedBy"),
        latitude=text("decimalLatitude"),
        longitude=text("decimalLongitude"),
        date=text("eventDate"),
        coordinate_uncertainty=text("coordinateUncertaintyInMeters"),
        credit=text("rightsHolder") or text("recordedBy"),
        family=text("family"),
        common_name=text("vernacularName"),
        gbif_id=match.species_key,
        organ=organ_of(text("basisOfRecord")),
        country=text("countryCode") or country,
        fault=fault_of("", text("identificationQualifier")),
    )
    dataset = text("datasetName") or text("institutionCode")
    described = of_gbif(described, text("key") or text("gbifID"), dataset)
    media = [*map(_texts, _objects(record.get("media")))]
    images = [medium for medium in media if is_image(medium("type"), medium("format"))]
    for image in images:
        credit = image("creator") or image("rightsHolder")
        yield with_medium(described, image("identifier"), image("license"), credit)
    if not images:
        yield described


def _parsed(body: bytes) -> Json:
    try:
        answer = json.loads(body)
    except ValueError:
        answer = None
    if not isinstance(answer, dict):
        raise Setback(FetchError("server_error", "its answer is not GBIF's JSON"))
    return answer


def _objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _texts(fields: Json) -> Callable[[str], str]:
    """Reads a field as text. GBIF leaves out those that have no value."""

    def text(name: str) -> str:
        value = fields.get(name)
        if isinstance(value, list):
            value = "|".join(map(str, value))
        return "" if value is None else tidy_cell(str(value))

    return text
