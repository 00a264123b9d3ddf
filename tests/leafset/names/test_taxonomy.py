"""A taxonomy laid over a model's names."""

from leafset.names.species import CommonTaxon, Species
from leafset.names.taxonomy import NO_TAXONOMY, Taxon, Taxonomy
from leafset.results.renaming import rename_result
from leafset.results.result import Candidate, Result

TAXONOMY = Taxonomy(
    [
        Taxon("Aria edulis", "1", ("Sorbus aria", "Sorbus nivea"), ("9",), family="Rosaceae"),
        Taxon("Platanus x hispanica", "2"),
    ]
)


def result_of(*candidates, decision="review"):
    return Result(candidates, 0.95, 0.9, "ranked", True, False, None, 1, "m", (), None, decision)


def test_species_with_one_accepted_name_are_merged_and_take_their_new_place():
    result = result_of(
        Candidate("Acer opalus", 0.4, taxon_id="1"),
        Candidate("Sorbus aria", 0.3, common_name="Whitebeam"),
        Candidate("Sorbus nivea", 0.2),
    )
    renamed = rename_result(result, TAXONOMY)
    assert renamed.confidence_set == (
        Candidate("Aria edulis", 0.5, "Rosaceae", "Whitebeam", "1", "Sorbus aria"),
        # The model's own id would pass for the whitebeam's.
        Candidate("Acer opalus", 0.4),
    )
    assert rename_result(renamed, TAXONOMY) == renamed
    assert rename_result(result, NO_TAXONOMY) is result
    accepted = rename_result(result_of(*result.confidence_set, decision="accept"), TAXONOMY)
    assert accepted.species[0] == "Acer opalus"
    alone = rename_result(result_of(*result.confidence_set[1:]), TAXONOMY)
    assert alone.common_taxon == CommonTaxon("species", "Aria edulis")


def test_names_are_found_however_they_are_typed_unless_they_are_in_doubt():
    assert TAXONOMY.spelling("SORBUS ARIA (L.) Crantz") == "Aria edulis"
    assert TAXONOMY.find("Platanus ×hispanica Münchh.").taxon_id == "2"
    assert TAXONOMY.with_id("9").name == "Aria edulis"
    assert TAXONOMY.find("Sorbus cf. aria") is None
    assert TAXONOMY.accepted("Sorbus cf. aria").qualifier == "cf."


def test_without_ids_of_its_own_it_leaves_the_models():
    synonyms = Taxonomy([Taxon("Aria edulis", synonyms=("Sorbus aria",))])
    old = Species("Sorbus aria", authorship="(L.) Crantz", taxon_id="77", gbif_id="5")
    assert synonyms.rename_species(old) == Species("Aria edulis", "Rosaceae", taxon_id="77")
