"""The columns of results in a spreadsheet: what each holds, and its value for a plant."""

from collections.abc import Sequence
from decimal import Decimal

from leafset.datasets.collection import LIST_SEPARATOR
from leafset.datasets.manifests.columns import name_layout
from leafset.names.species import taxon_at
from leafset.results.outcome import LeafOutcome, Part, PlantOutcome
from leafset.results.result import Notice, Result

Cell = str | float | Decimal | bool | None
"""A float is written with four digits, and a Decimal with all of its own."""

LEADING = {
    "plant_id": "The plant's id, as it was given.",
    "paths": "Its images.",
}
# Programs may count a CSV's columns, so new ones go at the end.
TRAILING = {
    "status": "done, failed or cancelled.",
    "needs_review": "Whether a person should still look at this plant.",
    "top_species": "The likeliest species.",
    "top_probability": "The chance of that species, from 0 to 1.",
    "confidence_set": "The known species that the plant may be, likeliest first.",
    "probabilities": "The chance of each of them.",
    "set_size": "How many they are.",
    "set_probability": "The chance that it is one of those named species.",
    "common_taxon": "The lowest taxon that holds all of them, if there is one.",
    "common_taxon_rank": "species, genus or family.",
    "name_check": "How the plant's label fares. in_set: it is among the candidates. outside_set: "
    "the model knows that name and left it out. unknown_to_model: the model cannot judge it. "
    "Empty: no label was checked.",
    "name_probability": "The chance that the label is right. The lower, the likelier a mislabel.",
    "confidence": "The level: how often such a set should hold the right answer.",
    "method": "ranked: the shortest set. tree: one group of look-alikes.",
    "calibrated": "Whether tests on held-out plants support that level.",
    "unfamiliar": "The images are unlike those of training: another species, or something else.",
    "leaves_used": "How many leaves or photos counted. A page may have several leaves.",
    "model": "The id of the model that answered.",
    "warnings": "Anything else to know, each with its code.",
    "error_code": "Why the plant has no answer.",
    "error_message": "The same, in words.",
    "identification_id": "The plant's id on the service.",
    "determined_species": "The name that a person settled on.",
    "determined_at": "When they did.",
    "determination": "What the person said: named, or none of these. Empty: nobody has answered.",
    "checked_name": "The label that was checked, as it was given.",
    "decision": "accept: top_species may be taken without a look. review: it may not.",
    "review_reasons": "Why the answer is not accepted, each reason with its code.",
    "other_species_in_set": "Whether it may be a species that the model does not know.",
    "other_species_probability": "The chance of that. Empty: this model cannot tell.",
    "name_consistent": "Whether the label fits: it is in the set, or the model does not know it "
    "and the plant may well be of a species that the model does not know.",
    "unknown_share": "The share of plants that was assumed to be of such species.",
    "max_error": "The share of accepted answers that may be wrong.",
    "determined_by": "Who gave the determination.",
    "determined_taxon_id": "The id of the name that they settled on.",
    "top_taxon_id": "The id of the likeliest species.",
    "taxon_ids": "The id of each species of the set.",
    "checklist": "The list of species that the set was cut among.",
    "unlisted_species": "A species that is not on that list, but that the plant is much like.",
    "unlisted_probability": "The chance of that species.",
    "organs": "What each image shows, as it was tagged.",
    "parts": "For each image, how many separate leaves it has, if it has several.",
    "part_species": "The likeliest species of each of those leaves alone, in reading order.",
    "latitude": "Where the plant grows, in degrees north.",
    "longitude": "In degrees east.",
    "coordinate_uncertainty": "How far off that place may be, in metres.",
    "date": "When the plant was seen.",
    "observer": "Who saw it.",
    "context_used": "What had a say besides the images: place, date, or both.",
    "accepted_taxon": "The species, genus or family that may be taken without a look. "
    "Empty: none may.",
    "accepted_taxon_rank": "species, genus or family.",
    "accepted_taxon_probability": "The chance that the plant belongs to it.",
    "top_family": "The family of the likeliest species, to sort by. It need not be accepted.",
    "top_genus": "Its genus, likewise.",
    "group": "Plants with the same number look like one species. 1 is the largest group.",
    "group_rank": "The plant's place in its group, from typical (1) to doubtful.",
    "group_name": "A suggested name for the group, from its determinations, its labels or the "
    "model. It is not accepted, and no error rate holds for it.",
    "label_rank": "1 is the most suspect label, judged by the other plants and by the model.",
    "label_fits_group": "Whether the labels of the plant's look-alikes bear out its own.",
    "determination_basis": "group: the plant was named with its whole group. label: its label was "
    "confirmed with many others. Empty: it was named by itself.",
    "top_common_name": "The common name of the likeliest species.",
    "common_names": "That of each species of the set.",
    "from_photo": "What was read from a photo, as none was given: place, date, or both. Take "
    "care before you share it.",
}
# The user's column of such a field is as it came. Ours has what was used, with any correction.
_FIELDS = {
    "organs": "organ",
    **{name: name for name in ("latitude", "longitude", "coordinate_uncertainty")},
    **{name: name for name in ("date", "observer")},
}


def headers(users: Sequence[str], ours: Sequence[str] = (*LEADING, *TRAILING)) -> dict[str, str]:
    """The header of each of our columns. The user's keep their names, and ours give way."""
    given = name_layout(users).fields
    taken = {name.casefold() for name in users}

    def free(name: str) -> str:
        return free(f"leafset_{name}") if name in taken or _FIELDS.get(name) in given else name

    return {name: free(name) for name in ours}


def values(outcome: PlantOutcome) -> dict[str, Cell]:
    """Those of our columns that apply."""
    is_cancelled = outcome.error is not None and outcome.error.code == "cancelled"
    ours: dict[str, Cell] = {
        "plant_id": outcome.plant_id,
        "paths": LIST_SEPARATOR.join(outcome.paths),
        "status": "done" if outcome.result else "cancelled" if is_cancelled else "failed",
        "needs_review": outcome.needs_review and not outcome.determination,
        "identification_id": outcome.id,
        "organs": _one_each([leaf.organ for leaf in outcome.leaves]),
        "parts": _one_each([len(leaf.parts) for leaf in outcome.leaves]),
        "part_species": _one_each([part_species(leaf) for leaf in outcome.leaves]),
        "latitude": exact(outcome.observation.latitude),
        "longitude": exact(outcome.observation.longitude),
        "coordinate_uncertainty": exact(outcome.observation.uncertainty),
        "date": outcome.observation.date,
        "observer": outcome.observation.observer,
        "from_photo": LIST_SEPARATOR.join(outcome.observation.from_photo),
        "group": outcome.group,
        "group_rank": outcome.group_rank,
        "group_name": outcome.group_name,
        "label_rank": outcome.label_rank,
    }
    if outcome.result:
        ours |= _of_result(outcome.result)
    if check := outcome.name_check:
        ours |= {
            "name_check": check.status,
            "name_probability": check.probability,
            "checked_name": check.label,
            "name_consistent": check.consistent,
            "label_fits_group": check.fits_group if outcome.group else None,
        }
    if answer := outcome.determination:
        ours |= {
            "determination": "named" if answer.species else "none of these",
            "determined_species": answer.species,
            "determined_at": answer.determined_at,
            "determined_by": answer.determined_by,
            "determined_taxon_id": answer.taxon_id,
            "determination_basis": answer.basis,
        }
    if error := outcome.error:
        ours |= {"error_code": error.code, "error_message": error.message}
    return ours


def exact(number: float | None) -> Decimal | None:
    """With no zeros at its end."""
    return None if number is None else Decimal(f"{number:.7f}".rstrip("0").rstrip("."))


def part_species(leaf: LeafOutcome) -> str:
    def first(part: Part) -> str:
        return "left out" if part.left_out or not part.result else part.result.species[0]

    return "; ".join(map(first, leaf.parts))


def _one_each(items: Sequence[str | int | None]) -> str:
    """A blank keeps the place of an item that is missing."""
    return LIST_SEPARATOR.join(str(item or "") for item in items) if any(items) else ""


def _of_result(result: Result) -> dict[str, Cell]:
    candidates, other = result.confidence_set, result.other_species
    unlisted, accepted = result.unlisted_species, result.accepted_taxon
    first = candidates[0].as_species
    return {
        "top_species": candidates[0].species,
        "top_probability": candidates[0].probability,
        "confidence_set": LIST_SEPARATOR.join(result.species),
        "probabilities": LIST_SEPARATOR.join(f"{c.probability:.4g}" for c in candidates),
        "set_size": len(candidates),
        "set_probability": result.set_probability,
        "common_taxon": result.common_taxon.name if result.common_taxon else None,
        "common_taxon_rank": result.common_taxon.rank if result.common_taxon else None,
        "confidence": result.confidence,
        "method": result.method,
        "calibrated": result.calibrated,
        "unfamiliar": result.unfamiliar,
        "leaves_used": result.leaves_used,
        "model": result.model,
        "warnings": _listed(result.warnings),
        "decision": result.decision,
        "review_reasons": _listed(result.review_reasons),
        "other_species_in_set": other.in_set if other else None,
        "other_species_probability": other.probability if other else None,
        "unknown_share": result.unknown_share,
        "max_error": result.max_error,
        "top_taxon_id": candidates[0].taxon_id,
        "taxon_ids": _one_each([candidate.taxon_id for candidate in candidates]),
        "checklist": result.checklist,
        "unlisted_species": unlisted.species if unlisted else None,
        "unlisted_probability": unlisted.probability if unlisted else None,
        "context_used": LIST_SEPARATOR.join(result.context_used),
        "accepted_taxon": accepted.name if accepted else None,
        "accepted_taxon_rank": accepted.rank if accepted else None,
        "accepted_taxon_probability": accepted.probability if accepted else None,
        "top_family": taxon_at(first, "family"),
        "top_genus": taxon_at(first, "genus"),
        "top_common_name": candidates[0].common_name,
        "common_names": _one_each([candidate.common_name for candidate in candidates]),
    }


def _listed(notices: Sequence[Notice]) -> str:
    return LIST_SEPARATOR.join(f"{notice.code}: {notice.message}" for notice in notices)
