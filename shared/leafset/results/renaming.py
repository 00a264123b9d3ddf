"""A result in the names of a taxonomy, and in a language."""

from collections.abc import Mapping
from dataclasses import replace

from leafset.names.common_names import translated
from leafset.names.species import AcceptedTaxon, Species, as_accepted, common_taxon, taxon_at
from leafset.names.taxonomy import Taxonomy
from leafset.results.result import Candidate, Result


def translate_result(result: Result, known: Mapping[str, Species], language: str) -> Result:
    """For a result that is in the model's names. `known` are the model's species."""

    def called(candidate: Candidate) -> Candidate:
        # A plant that is being identified again may still have another model's result.
        species = known.get(candidate.species)
        return candidate.called(translated(language, species)) if species else candidate

    unlisted = result.unlisted_species and called(result.unlisted_species)
    members = tuple(map(called, result.confidence_set))
    return replace(result, confidence_set=members, unlisted_species=unlisted)


def rename_result(result: Result, taxonomy: Taxonomy, language: str | None = None) -> Result:
    """Species of the set that have one accepted name become one, with their probabilities.

    `language` is the one that the result is in.
    """
    if not taxonomy.count:
        return result
    merged: dict[str, Candidate] = {}
    for candidate in (
        _rename_candidate(each, taxonomy, language) for each in result.confidence_set
    ):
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
        unlisted_species=unlisted and _rename_candidate(unlisted, taxonomy, language),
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


def _rename_candidate(candidate: Candidate, taxonomy: Taxonomy, language: str | None) -> Candidate:
    own_name = candidate.model_species or candidate.species
    common, tag = candidate.common_name, candidate.common_name_language
    stated = {tag: (common,)} if tag and common else {}
    own = Species(
        own_name, candidate.family, common, taxon_id=candidate.taxon_id, common_names=stated
    )
    species = taxonomy.rename_species(own)
    return replace(
        candidate.called(taxonomy.common_names(own, language)),
        species=species.name,
        family=species.family,
        taxon_id=species.taxon_id,
        model_species=own_name if own_name != species.name else None,
    )
