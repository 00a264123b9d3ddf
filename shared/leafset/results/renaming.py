"""A result in the names of a taxonomy."""

from dataclasses import replace

from leafset.names.species import AcceptedTaxon, Species, as_accepted, common_taxon, taxon_at
from leafset.names.taxonomy import Taxonomy
from leafset.results.result import Candidate, Result


def rename_result(result: Result, taxonomy: Taxonomy) -> Result:
    """Species of the set that have one accepted name become one, with their probabilities."""
    if not taxonomy.taxa:
        return result
    merged: dict[str, Candidate] = {}
    for candidate in (_rename_candidate(each, taxonomy) for each in result.confidence_set):
        if first := merged.get(candidate.species):
            total = min(float(f"{first.probability + candidate.probability:.6g}"), 1)
            candidate = replace(first, probability=total)
        merged[candidate.species] = candidate
    members = list(merged.values())
    # What was accepted holds the first species, so that one stays first.
    fixed = 1 if result.accepted_taxon else 0
    members[fixed:] = sorted(members[fixed:], key=lambda each: -each.probability)
    unlisted = result.unlisted_species
    return replace(
        result,
        confidence_set=tuple(members),
        common_taxon=common_taxon([each.as_species for each in members]),
        unlisted_species=unlisted and _rename_candidate(unlisted, taxonomy),
        accepted_taxon=_rename_accepted(result, members[0], taxonomy),
    )


def _rename_accepted(result: Result, first: Candidate, taxonomy: Taxonomy) -> AcceptedTaxon | None:
    """A genus that the taxonomy splits or renames gives way to its family."""
    if (taxon := result.accepted_taxon) is None:
        return None
    if result.decision == "accept":
        return as_accepted(first.as_species, first.probability)
    named = (each.as_species for each in result.confidence_set)
    held = [taxonomy.rename_species(x) for x in named if taxon_at(x, taxon.rank) == taxon.name]
    if taxon.rank == "genus" and all(each.genus == taxon.name for each in held):
        return taxon
    families = {taxon_at(each, "family") for each in held}
    family = families.pop() if len(families) == 1 else None
    return AcceptedTaxon("family", family, taxon.probability) if family else None


def _rename_candidate(candidate: Candidate, taxonomy: Taxonomy) -> Candidate:
    own_name = candidate.model_species or candidate.species
    species = taxonomy.rename_species(
        Species(own_name, candidate.family, candidate.common_name, taxon_id=candidate.taxon_id)
    )
    return replace(
        candidate,
        species=species.name,
        family=species.family,
        common_name=species.common_name,
        taxon_id=species.taxon_id,
        model_species=own_name if own_name != species.name else None,
    )
