"""A Darwin Core Archive: an occurrence per plant, and its set in the Identification extension."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import IO

from zipstream import ZIP_DEFLATED, ZipStream

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.datasets.manifests.columns import header_key
from leafset.outcome import Determination, PlantOutcome
from leafset.results import Result
from leafset.wording import percent

_TERMS = "http://rs.tdwg.org/dwc/terms/"
_IDENTIFICATION = (
    *("scientificName", "taxonRank", "identifiedBy"),
    *("identificationVerificationStatus", "identificationRemarks"),
)
_EXTENSION = (*_IDENTIFICATION, "dateIdentified")
_OCCURRENCE = ("occurrenceID", "basisOfRecord", "associatedMedia", *_IDENTIFICATION)
_USERS_TERMS = (
    *_OCCURRENCE,
    *("catalogNumber", "institutionCode", "collectionCode", "recordNumber", "recordedBy"),
    *("eventDate", "year", "month", "day", "habitat", "occurrenceRemarks", "dateIdentified"),
    *("country", "countryCode", "stateProvince", "county", "municipality", "locality"),
    *("decimalLatitude", "decimalLongitude", "geodeticDatum", "coordinateUncertaintyInMeters"),
    *("minimumElevationInMeters", "maximumElevationInMeters", "kingdom", "family", "genus"),
    *("specificEpithet", "scientificNameAuthorship", "vernacularName", "taxonID"),
)
_TERM_BY_KEY = {header_key(term): term for term in _USERS_TERMS} | {
    "species": "scientificName",
    "authorship": "scientificNameAuthorship",
    "commonname": "vernacularName",
    "latitude": "decimalLatitude",
    "longitude": "decimalLongitude",
    "observedon": "eventDate",
    "userlogin": "recordedBy",
}
_SPOOL_BYTES = 1 << 20
_EML = """<?xml version="1.0" encoding="UTF-8"?>
<eml:eml xmlns:eml="eml://ecoinformatics.org/eml-2.1.1" packageId="leafset" system="leafset">
  <dataset>
    <title>Identifications made by machine with Leafset</title>
    <creator><organizationName>Leafset</organizationName></creator>
    <abstract><para>Each identification by machine names the lowest taxon common to a confidence
    set of species, found from leaf images. A person's answer, where there is one, is a second
    identification.</para></abstract>
    <contact><organizationName>Leafset</organizationName></contact>
  </dataset>
</eml:eml>
"""


def dwca_chunks(outcomes: Iterable[PlantOutcome], columns: Sequence[str] = ()) -> Iterator[bytes]:
    """Columns that are Darwin Core terms keep their term; others go to `dynamicProperties`."""
    headers = _headers_by_term(columns)
    core = list(dict.fromkeys([*_OCCURRENCE, *headers, "dynamicProperties"]))

    def occurrences(extension: IO[bytes]) -> Iterator[bytes]:
        yield _line(["id", *core])
        extension.write(_line(["coreid", *_EXTENSION]))
        for number, outcome in enumerate(outcomes, start=1):
            machine = _identification(outcome.result) if outcome.result else {}
            person = _determination(outcome.determination) if outcome.determination else {}
            occurrence = _occurrence(outcome, headers, person or machine)
            yield _line([str(number), *(occurrence.get(term, "") for term in core)])
            for row in filter(None, (machine, person)):
                extension.write(_line([str(number), *(row.get(term, "") for term in _EXTENSION)]))
        extension.seek(0)

    # A zip is written one file after another, so the extension's rows wait in a spool.
    with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        archive = ZipStream(compress_type=ZIP_DEFLATED)
        archive.add(_descriptor(core), "meta.xml")
        archive.add(_EML, "eml.xml")
        archive.add(occurrences(spool), "occurrence.txt")
        archive.add(iter(lambda: spool.read(_SPOOL_BYTES), b""), "identification.txt")
        yield from filter(None, archive)


def _headers_by_term(columns: Sequence[str]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for header in columns:
        term = _TERM_BY_KEY.get(header_key(header))
        if term and (term not in headers or header_key(term) == header_key(header)):
            headers[term] = header
    return headers


def _identification(result: Result) -> dict[str, str]:
    # An unfamiliar leaf is probably of none of its candidates, so their taxon is not claimed.
    taxon = None if result.unfamiliar else result.common_taxon
    candidates = (f"{c.species} ({c.probability:.3g})" for c in result.confidence_set)
    remarks = (
        f"Made by machine. Confidence set at level {result.confidence:g} "
        f"({percent(result.confidence)}, {result.method}, "
        f"{'calibrated' if result.calibrated else 'not calibrated'}): "
        f"{LIST_SEPARATOR.join(candidates)}. Model {result.model}."
    )
    return {
        "scientificName": taxon.name if taxon else "Plantae",
        "taxonRank": taxon.rank if taxon else "kingdom",
        "identifiedBy": f"Leafset (machine), model {result.model}",
        "identificationVerificationStatus": "unverified",
        "identificationRemarks": " ".join([remarks, *(w.message for w in result.warnings)]),
    }


def _determination(answer: Determination) -> dict[str, str]:
    chosen = "Chosen" if answer.species else "Every candidate was rejected"
    return {
        "scientificName": answer.species or "Plantae",
        "taxonRank": "" if answer.species else "kingdom",
        "identificationRemarks": f"{chosen} by a person who saw the machine's set.",
        "dateIdentified": answer.determined_at,
    }


def _occurrence(
    outcome: PlantOutcome, headers: Mapping[str, str], identification: Mapping[str, str]
) -> dict[str, str]:
    """The user's values always win, and a plant that has a name is not given another."""
    users = {term: value for term, name in headers.items() if (value := outcome.columns.get(name))}
    if outcome.name_check:
        users.setdefault("scientificName", outcome.name_check.label)
    properties = {
        "columns": {k: v for k, v in outcome.columns.items() if v and k not in headers.values()},
        "name_check": outcome.name_check and asdict(outcome.name_check),
        "error": outcome.error and asdict(outcome.error),
    }
    properties = {name: value for name, value in properties.items() if value}
    media = LIST_SEPARATOR.join(outcome.paths)
    return {
        "occurrenceID": outcome.plant_id or outcome.id or media,
        "basisOfRecord": "Occurrence",
        "associatedMedia": media,
        "dynamicProperties": json.dumps(properties, ensure_ascii=False) if properties else "",
        **(identification if users.keys().isdisjoint(_IDENTIFICATION) else {}),
        **users,
    }


def _line(cells: Sequence[str]) -> bytes:
    return ("\t".join(re.sub(r"[\t\r\n]+", " ", cell) for cell in cells) + "\n").encode()


def _descriptor(core: Sequence[str]) -> str:
    def table(tag: str, row_type: str, key: str, terms: Sequence[str]) -> str:
        fields = "".join(
            f'    <field index="{index}" term="{_TERMS}{term}"/>\n'
            for index, term in enumerate(terms, start=1)
        )
        return (
            f'  <{tag} rowType="{_TERMS}{row_type}" encoding="UTF-8" fieldsTerminatedBy="\\t"'
            ' linesTerminatedBy="\\n" fieldsEnclosedBy="" ignoreHeaderLines="1">\n'
            f"    <files><location>{row_type.lower()}.txt</location></files>\n"
            f'    <{key} index="0"/>\n{fields}  </{tag}>\n'
        )

    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<archive xmlns="http://rs.tdwg.org/dwc/text/" metadata="eml.xml">\n'
        + table("core", "Occurrence", "id", core)
        + table("extension", "Identification", "coreid", _EXTENSION)
        + "</archive>\n"
    )
