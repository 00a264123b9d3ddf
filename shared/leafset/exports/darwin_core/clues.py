"""Ids and file names that would tell a place which the archive withholds."""

import hashlib
import re
from collections.abc import Iterable, Mapping

from leafset.exports.darwin_core.identifications import Record
from leafset.exports.darwin_core.privacy import Disclosure
from leafset.exports.darwin_core.sensitivity import names_a_site
from leafset.results.outcome import PlantOutcome
from leafset.tables.columns import header_key

_OWN_NAMES = (
    *("occurrenceID", "catalogNumber", "otherCatalogNumbers", "recordNumber", "organismID"),
    "associatedMedia",
)
# As camera apps write a point into a file's name.
_POINT = re.compile(r"(?<!\d)\d{1,2}[.,]\d{3,}\D{1,8}\d{1,3}[.,]\d{3,}")
_SHORTEST_SITE = 5


def stand_ins(outcome: PlantOutcome, disclosure: Disclosure) -> dict[str, str]:
    """For each such name, one that is the same in every archive and tells nothing."""
    if disclosure.is_open:
        return {}
    cells = (outcome.columns[header] for header in filter(names_a_site, disclosure.withheld))
    parts = (header_key(part) for cell in cells for part in (cell, cell.partition(",")[0]))
    sites = {part for part in parts if len(part) >= _SHORTEST_SITE and not part.isdigit()}
    found = {}
    for name in filter(None, _names(outcome, disclosure)):
        # The point is part of the digest, so that a guessed name cannot be checked against it.
        digest = hashlib.sha256(ascii((name, outcome.observation.place)).encode()).hexdigest()[:16]
        if _POINT.search(name) or any(site in header_key(name) for site in sites):
            found[name] = f"withheld-{digest}"
        elif disclosure.precision == "withheld" and name in outcome.paths and "/" in name:
            # Photos are often filed by their site.
            found[name] = f"withheld-{digest}/{name.rpartition('/')[2]}"
    return found


def with_stand_ins(record: Record, stand_ins: Mapping[str, str]) -> Record:
    """Remarks and errors name files too."""
    if not stand_ins:
        return record
    names = re.compile("|".join(map(re.escape, sorted(stand_ins, key=len, reverse=True))))
    return {term: names.sub(lambda x: stand_ins[x[0]], text) for term, text in record.items()}


def _names(outcome: PlantOutcome, disclosure: Disclosure) -> Iterable[str | None]:
    return (outcome.plant_id, *outcome.paths, *map(disclosure.terms.get, _OWN_NAMES))
