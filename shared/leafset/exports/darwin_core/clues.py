"""Ids and paths that would tell a place which the archive withholds, or a user's folders."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PureWindowsPath

from leafset.exports.darwin_core.identifications import Record
from leafset.exports.darwin_core.privacy import Disclosure
from leafset.exports.darwin_core.sensitivity import names_a_site
from leafset.results.outcome import PlantOutcome
from leafset.results.result import Notice
from leafset.tables.columns import header_key

_OWN_NAMES = (
    *("occurrenceID", "catalogNumber", "otherCatalogNumbers", "recordNumber", "organismID"),
    "associatedMedia",
)
# As camera apps write a point into a file's name.
_POINT = re.compile(r"(?<!\d)\d{1,2}[.,]\d{3,}\D{1,8}\d{1,3}[.,]\d{3,}")
_SHORTEST_SITE = 5


def without_folders(outcome: PlantOutcome) -> PlantOutcome:
    """Its files by their names alone, which are numbered if they are the same."""
    names: dict[str, str] = {}
    uses = Counter[str]()
    for path in dict.fromkeys(outcome.paths):
        uses[name := PureWindowsPath(path).name] += 1
        names[path] = name if uses[name] == 1 else f"{name} ({uses[name]})"
    moved = {path: name for path, name in names.items() if path != name}
    if not moved:
        return outcome

    def reworded(notice: Notice) -> Notice:
        return replace(notice, **with_stand_ins({"message": notice.message}, moved))

    if result := outcome.result:
        warnings, reasons = map(reworded, result.warnings), map(reworded, result.review_reasons)
        result = replace(result, warnings=tuple(warnings), review_reasons=tuple(reasons))
    leaves = tuple(replace(leaf, path=names[leaf.path]) for leaf in outcome.leaves)
    error = outcome.error and reworded(outcome.error)
    return replace(outcome, leaves=leaves, result=result, error=error)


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
    return found


def with_stand_ins(record: Record, stand_ins: Mapping[str, str]) -> Record:
    """Remarks and errors name files too."""
    if not stand_ins:
        return record
    names = re.compile("|".join(map(re.escape, sorted(stand_ins, key=len, reverse=True))))
    return {term: names.sub(lambda x: stand_ins[x[0]], text) for term, text in record.items()}


def _names(outcome: PlantOutcome, disclosure: Disclosure) -> Iterable[str | None]:
    return (outcome.plant_id, *outcome.paths, *map(disclosure.terms.get, _OWN_NAMES))
