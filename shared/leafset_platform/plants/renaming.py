"""A plant in its client's names. Results are stored in the model's, so a taxonomy can be undone."""

from collections.abc import Mapping
from dataclasses import replace

from leafset.model.model import Model
from leafset.names.resolver import Resolver
from leafset.names.species import Species
from leafset.names.taxonomy import Taxonomy
from leafset.results.renaming import rename_result
from leafset.results.result import Result
from leafset_platform.plants.records import LeafVerdict, PlantRecord
from leafset_platform.plants.review import review_columns


def renamed(plant: PlantRecord, taxonomy: Taxonomy) -> PlantRecord:
    """The set that a person chose from stays as they saw it."""
    if not taxonomy.taxa:
        return plant
    check, verdicts = plant.name_check, plant.leaf_verdicts
    if check and check.species:
        check = replace(check, species=taxonomy.spelling(check.species))
    return replace(
        _with_determination_renamed(plant, taxonomy),
        result=plant.result and rename_result(plant.result, taxonomy),
        name_check=check,
        leaf_verdicts=verdicts and {at: _renamed(each, taxonomy) for at, each in verdicts.items()},
    )


def has_stale_check(plant: PlantRecord, taxonomy: Taxonomy) -> bool:
    return plant.name_check is not None and plant.taxonomy_version != taxonomy.version


def rechecked(plant: PlantRecord, model: Model, taxonomy: Taxonomy) -> PlantRecord:
    """With its label checked again, and the result that it was given."""
    again = plant.concluded(model, taxonomy)
    return replace(plant, name_check=again.name_check, margins=again.margins)


def columns_for_queries(named: PlantRecord, taxonomy: Taxonomy) -> Mapping[str, object]:
    """What lists filter and search by, from a plant that has been renamed."""
    answer = (named.determined_species, named.determined_as_typed, named.determined_taxon_id)
    return {
        **review_columns(named.outcome()),
        "keywords": named.keywords(*answer, named.determined_by),
        "taxonomy_version": taxonomy.version,
    }


def set_holds(result: Result | None, species: str | None, taxonomy: Taxonomy) -> bool:
    """A genus or a family is held if one of its species is."""
    if not (result and species):
        return False
    members = (each.as_species for each in result.confidence_set)
    return bool(Resolver(members, taxonomy).resolve(species).classes)


def _with_determination_renamed(plant: PlantRecord, taxonomy: Taxonomy) -> PlantRecord:
    if not (recorded := plant.determined_species):
        return plant
    species = taxonomy.rename_species(Species(recorded, taxon_id=plant.determined_taxon_id))
    in_set = plant.determined_in_set or set_holds(plant.shown_result, recorded, taxonomy)
    return replace(
        plant,
        determined_species=species.name,
        determined_taxon_id=species.taxon_id,
        determined_as_typed=plant.determined_as_typed or recorded,
        determined_in_set=in_set,
    )


def _renamed(verdict: LeafVerdict, taxonomy: Taxonomy) -> LeafVerdict:
    parts = (
        replace(part, result=part.result and rename_result(part.result, taxonomy))
        for part in verdict.parts
    )
    return replace(verdict, parts=tuple(parts))
