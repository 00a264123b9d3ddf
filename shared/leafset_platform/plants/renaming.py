"""A plant in its client's names. Results are stored in the model's, so a taxonomy can be undone."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from leafset.model.model import Model
from leafset.names.resolver import Resolver
from leafset.names.species import Species
from leafset.names.taxonomy import Taxonomy
from leafset.results.renaming import rename_result, translate_result
from leafset.results.result import Result
from leafset_platform.plants.records import LeafVerdict, PlantRecord
from leafset_platform.plants.review import review_columns


def renamed(plant: PlantRecord, taxonomy: Taxonomy) -> PlantRecord:
    """The set that a person chose from stays as they saw it."""
    if not taxonomy.count:
        return plant
    check, language = plant.name_check, plant.options.language
    if check and check.species:
        check = replace(check, species=taxonomy.spelling(check.species))
    plant = replace(_with_determination_renamed(plant, taxonomy), name_check=check)
    return _with_results(plant, lambda result: rename_result(result, taxonomy, language))


def in_language(plant: PlantRecord, model: Model, language: str) -> PlantRecord:
    """For a plant that has not been renamed."""
    plant = replace(plant, options=plant.options.model_copy(update={"language": language}))
    return _with_results(plant, lambda x: translate_result(x, model.species_by_name, language))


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
    if any(each.species == species for each in result.confidence_set):
        return True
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


def _with_results(plant: PlantRecord, change: Callable[[Result], Result]) -> PlantRecord:
    """Its own, and those of the leaves on its pages."""

    def changed(verdict: LeafVerdict) -> LeafVerdict:
        parts = (replace(x, result=x.result and change(x.result)) for x in verdict.parts)
        return replace(verdict, parts=tuple(parts))

    verdicts = plant.leaf_verdicts and {at: changed(x) for at, x in plant.leaf_verdicts.items()}
    return replace(plant, result=plant.result and change(plant.result), leaf_verdicts=verdicts)
