"""A plant as an occurrence, with the history of its names."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.datasets.manifests.columns import name_layout
from leafset.datasets.manifests.rows import ManifestRow
from leafset.exports.columns import part_species
from leafset.exports.darwin_core import identifications, observations
from leafset.exports.darwin_core.clues import stand_ins, with_stand_ins, without_folders
from leafset.exports.darwin_core.identifications import (
    ANY_PLANT,
    CLASSIFICATION_TERMS,
    Record,
    by_machine,
    by_person,
)
from leafset.exports.darwin_core.identifiers import OccurrenceIds, occurrence_id
from leafset.exports.darwin_core.privacy import PRIVACY_TERMS, Privacy
from leafset.exports.darwin_core.terms import IDENTIFICATION_TERMS, TAXON_TERMS, headers_by_term
from leafset.names.parsing import parse_name
from leafset.results.outcome import PlantOutcome
from leafset.serialising import to_json

# A type specimen stays one, and a plant stays a plant, whatever it is renamed.
_NAME_TERMS = {*IDENTIFICATION_TERMS, *TAXON_TERMS} - {"typeStatus", "kingdom", "nomenclaturalCode"}
# A portal shows only media that it can fetch.
_ADDRESS = re.compile(r"https?://(?:(?![,;] ?https?://)[^\s|])+", re.IGNORECASE)


class Occurrences:
    """For plants that have the user's `columns`."""

    def __init__(self, columns: Sequence[str], privacy: Privacy) -> None:
        self._privacy = privacy
        self._ids = OccurrenceIds()
        self._headers = headers_by_term(columns)
        self._name_layout = name_layout(columns)
        own = ("occurrenceID", "basisOfRecord", "associatedMedia", *identifications.TERMS)
        last: tuple[str, ...] = (*PRIVACY_TERMS, "previousIdentifications", "dynamicProperties")
        last += (*observations.TERMS, *CLASSIFICATION_TERMS)
        self.core_terms = [*dict.fromkeys([*own, *self._headers, *last])]
        former = (term for term in self._headers if term in _NAME_TERMS)
        self.extension_terms = [
            *dict.fromkeys([*identifications.TERMS, *former, *CLASSIFICATION_TERMS])
        ]

    def describe(self, outcome: PlantOutcome) -> tuple[Record, list[Record]]:
        """The occurrence, and its identifications from the oldest to the newest."""
        outcome = without_folders(outcome)
        disclosure = self._privacy.disclose(outcome, self._headers)
        users, others = disclosure.terms, disclosure.columns
        users |= observations.terms(disclosure.observation, self._row(outcome), users)
        given = self._given(outcome, {t: users.pop(t) for t in list(users) if t in _NAME_TERMS})
        machine = by_machine(outcome.result) if outcome.result else {}
        person = by_person(outcome.determination) if outcome.determination else {}
        current = _current(outcome, given, machine, person)
        is_replaced = any(current.get(term) != value for term, value in given.items())
        history = [ANY_PLANT | given if "scientificName" not in given else given] * is_replaced
        old_name = given.get("verbatimIdentification") or given.get("scientificName")
        if old_name and given.get("scientificName") != current["scientificName"]:
            earlier = filter(None, (users.get("previousIdentifications"), old_name))
            users["previousIdentifications"] = LIST_SEPARATOR.join(earlier)
        # It tells the mulberry, Morus, from the gannet.
        kingdom = {"kingdom": users.get("kingdom", "Plantae")}
        occurrence = {
            "basisOfRecord": "Occurrence",
            **kingdom,
            **current,
            **users,
            "occurrenceID": occurrence_id(outcome, users),
            "associatedMedia": LIST_SEPARATOR.join(
                _ADDRESS.findall(users.get("associatedMedia", ""))
            ),
            "dynamicProperties": _properties(outcome, others, users.get("dynamicProperties")),
        }
        veiled = partial(with_stand_ins, stand_ins=stand_ins(outcome, disclosure))
        occurrence = veiled(occurrence)
        occurrence["occurrenceID"] = self._ids.unique(occurrence["occurrenceID"], outcome)
        answers = (*history, *filter(None, (machine, person)))
        return occurrence, [veiled(kingdom | answer) for answer in answers]

    def _row(self, outcome: PlantOutcome) -> ManifestRow:
        cells = tuple(outcome.columns.get(header, "") for header in self._name_layout.header)
        return ManifestRow(cells=cells, layout=self._name_layout)

    def _given(self, outcome: PlantOutcome, terms: Record) -> Record:
        """The identification that the plant came with. The user's own terms stay as they are."""
        label = outcome.name_check.label if outcome.name_check else outcome.label
        written = terms.pop("scientificName", None) or label
        if not written:
            return terms
        name = written.partition(LIST_SEPARATOR)[0]
        if parse_name(name).placeholder:
            return {"verbatimIdentification": written} | terms
        spelled_out = {"verbatimIdentification": written} if name != written else {}
        return identifications.named(name) | spelled_out | terms


def _current(outcome: PlantOutcome, given: Record, machine: Record, person: Record) -> Record:
    """A person's answer stands over the label, and the label over the machine's answer."""
    name = given.get("scientificName")
    if outcome.determination and outcome.determination.species:
        if name and parse_name(name).key == parse_name(person["scientificName"]).key:
            taxon = {term: value for term, value in given.items() if term in TAXON_TERMS}
            return person | taxon | {term: person[term] for term in {"taxonID"} & person.keys()}
        return person
    check = outcome.name_check
    # "None of these" rejects a label that was one of them, and one that the model doubted.
    if person and (not name or (check and check.species)):
        return person
    if person:
        return {"identificationQualifier": "cf."} | given
    return given if name else machine or ANY_PLANT | given


def _properties(outcome: PlantOutcome, columns: dict[str, str], written: str | None) -> str:
    result = outcome.result
    properties = {
        "columns": columns,
        "files": outcome.paths,
        "name_check": outcome.name_check and to_json(outcome.name_check),
        "group": outcome.group,
        "label_rank": outcome.label_rank,
        "error": outcome.error and asdict(outcome.error),
        "organs": {leaf.path: leaf.organ for leaf in outcome.leaves if leaf.organ},
        "parts": {leaf.path: part_species(leaf) for leaf in outcome.leaves if leaf.parts},
        "checklist": result and result.checklist,
        "unlisted_species": result and result.unlisted_species and result.unlisted_species.species,
    }
    properties = {name: value for name, value in properties.items() if value}
    if not (properties and written):
        return json.dumps(properties, ensure_ascii=False) if properties else written or ""
    try:
        users = dict(json.loads(written))
    except (ValueError, TypeError, RecursionError):
        users = {"dynamicProperties": written}
    return json.dumps(users | properties, ensure_ascii=False)
