"""The machine's and a person's answers, as Darwin Core identifications."""

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.names.parsing import parse_name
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


def by_machine(result: Result) -> Record:
    """An accepted answer names its species. Any other names the set's taxon, with a qualifier."""
    candidates = [f"{c.species} ({c.probability:.3g})" for c in result.confidence_set]
    if (other := result.other_species) and other.in_set:
        candidates.append(f"a species that the model does not know ({other.probability:.3g})")
    is_accepted = result.decision == "accept"
    remarks = (
        f"Made by machine, and {'accepted' if is_accepted else 'in need of review'}. "
        f"Confidence set at level {result.confidence:g} "
        f"({percent(result.confidence)}, {result.method}, "
        f"{'calibrated' if result.calibrated else 'not calibrated'}): "
        f"{LIST_SEPARATOR.join(candidates)}. Model {result.model}."
    )
    if result.checklist:
        remarks += f" Cut among the species of the checklist {result.checklist}."
    first = result.confidence_set[0]
    accepted = named(first.species) | _given(taxonID=first.taxon_id)
    notices = (*result.review_reasons, *result.warnings)
    return {
        **(accepted if is_accepted else _doubted_taxon(result)),
        "identifiedBy": f"Leafset (machine), model {result.model}",
        "identificationVerificationStatus": "unverified",
        "identificationRemarks": " ".join([remarks, *(notice.message for notice in notices)]),
    }


def _doubted_taxon(result: Result) -> Record:
    # An unfamiliar leaf is probably of none of its candidates, so their taxon is not claimed.
    taxon = None if result.unfamiliar else result.common_taxon
    name = {"scientificName": taxon.name, "taxonRank": taxon.rank} if taxon else ANY_PLANT
    return name | {"identificationQualifier": "cf."}


def by_person(answer: Determination) -> Record:
    chosen = "Chosen" if answer.species else "Every candidate was rejected"
    return {
        **(named(answer.species) if answer.species else ANY_PLANT),
        "identificationRemarks": f"{chosen} by a person.",
        "dateIdentified": answer.determined_at,
        **_given(identifiedBy=answer.determined_by, taxonID=answer.taxon_id),
    }


def _given(**terms: str | None) -> Record:
    return {term: value for term, value in terms.items() if value}


def named(text: str) -> Record:
    """A name as it was typed. Darwin Core wants any doubt in a term of its own."""
    name = parse_name(text)
    if name.placeholder:
        return ANY_PLANT | {"verbatimIdentification": text}
    record = {"scientificName": text, "taxonRank": name.rank or ""}
    if name.qualifier:
        record |= {
            "scientificName": " ".join(filter(None, (name.canonical, name.authorship))),
            "identificationQualifier": name.qualifier,
            "verbatimIdentification": text,
        }
    return record
