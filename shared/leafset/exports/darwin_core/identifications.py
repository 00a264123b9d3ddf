"""The machine's and a person's answers, as Darwin Core identifications."""

import re

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.names.parsing import parse_name
from leafset.names.species import Rank, Species, taxon_at
from leafset.results.outcome import Determination
from leafset.results.result import Result
from leafset.wording import percent

Record = dict[str, str]
"""Values by term."""

ANY_PLANT = {"scientificName": "Plantae", "taxonRank": "kingdom"}
TERMS = (
    *("scientificName", "taxonRank", "identifiedBy", "identificationVerificationStatus"),
    *("identificationRemarks", "dateIdentified", "identificationQualifier"),
    *("verbatimIdentification", "taxonID"),
)
CLASSIFICATION_TERMS = ("kingdom", "family", "genus", "vernacularName")


def by_machine(result: Result) -> Record:
    """It names the accepted taxon, or else the set's genus or family with a qualifier."""
    candidates = [f"{c.species} ({c.probability:.3g})" for c in result.confidence_set]
    if (other := result.other_species) and other.in_set:
        candidates.append(f"a species that the model does not know ({other.probability:.3g})")
    standing = "accepted" if result.decision == "accept" else "in need of review"
    if result.decision != "accept" and (taxon := result.accepted_taxon):
        standing = f"accepted as a {taxon.rank} ({taxon.probability:.3g}), but not as a species"
    remarks = (
        f"Made by machine, and {standing}. "
        f"Confidence set at level {result.confidence:g} "
        f"({percent(result.confidence)}, {result.method}, "
        f"{'calibrated' if result.calibrated else 'not calibrated'}): "
        f"{LIST_SEPARATOR.join(candidates)}. Model {result.model}."
    )
    if result.checklist:
        remarks += f" Cut among the species of the checklist {result.checklist}."
    notices = (*result.review_reasons, *result.warnings)
    return {
        **_taxon(result),
        "identifiedBy": f"Leafset (machine), model {result.model}",
        "identificationVerificationStatus": "unverified",
        "identificationRemarks": " ".join([remarks, *(notice.message for notice in notices)]),
    }


def _taxon(result: Result) -> Record:
    first = result.confidence_set[0]
    species = first.as_species
    if result.decision == "accept":
        own = named(first.species) | _given(
            taxonID=first.taxon_id, vernacularName=first.common_name
        )
        return _classification(species, "genus") | own
    if taxon := result.accepted_taxon:
        return _higher_taxon(species, taxon.rank)
    # An unfamiliar leaf is probably of none of its candidates, so their taxon is not claimed.
    shared = None if result.unfamiliar else result.common_taxon
    name = ANY_PLANT
    # Portals drop the qualifier, so a species in doubt would pass for a record of it.
    if shared:
        name = _higher_taxon(species, "family" if shared.rank == "family" else "genus")
    return name | {"identificationQualifier": "cf."}


def _higher_taxon(species: Species, rank: Rank) -> Record:
    name = taxon_at(species, rank)
    own = {"scientificName": name, "taxonRank": rank} if name else ANY_PLANT
    return _classification(species, rank) | own


def _classification(species: Species, rank: Rank) -> Record:
    genus = taxon_at(species, "genus") if rank == "genus" else None
    return _given(family=taxon_at(species, "family"), genus=genus)


_BASES = {
    "group": ", for a whole group of look-alikes",
    "label": ", who confirmed many labels at once",
}


def by_person(answer: Determination) -> Record:
    chosen = "Chosen" if answer.species else "Every candidate was rejected"
    return {
        **(named(answer.species) if answer.species else ANY_PLANT),
        "identificationRemarks": f"{chosen} by a person{_BASES.get(answer.basis or '', '')}.",
        "dateIdentified": answer.determined_at,
        **_given(identifiedBy=answer.determined_by, taxonID=answer.taxon_id),
    }


def _given(**terms: str | None) -> Record:
    return {term: value for term, value in terms.items() if value}


def named(text: str) -> Record:
    """A name as it was typed. Darwin Core wants it bare, with any doubt in a term of its own."""
    name = parse_name(text)
    if name.placeholder:
        return ANY_PLANT | {"verbatimIdentification": text}
    record = {"scientificName": text, "taxonRank": name.rank or ""}
    is_open = name.rank in ("genus", "family") and re.search(r" (spp?|indet)\b", text)
    if name.qualifier or is_open:
        record |= {
            "scientificName": " ".join(filter(None, (name.canonical, name.authorship))),
            **_given(identificationQualifier=name.qualifier),
            "verbatimIdentification": text,
        }
    return record
