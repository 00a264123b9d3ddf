"""The table of an answer that is accepted above the species, or whose set is long."""

from leafset.names.species import AcceptedTaxon
from leafset.results.outcome import LeafOutcome, PlantOutcome
from leafset.results.result import Candidate, Result
from leafset_cli.terminal.table import table_blocks


def lines_of(names, taxon=None):
    """Each name is a family, a genus and an epithet."""
    members = tuple(
        Candidate(species, 1 / len(names), family)
        for family, _, species in (name.partition(" ") for name in names)
    )
    result = Result(
        members,
        0.95,
        1,
        "ranked",
        True,
        False,
        None,
        1,
        "m",
        (),
        max_error=0.05,
        accepted_taxon=taxon,
    )
    block, *_ = table_blocks([PlantOutcome(None, (LeafOutcome("a.jpg"),), result)])
    return [" ".join(line.split()) for line in block.plain.splitlines()]


def test_an_accepted_genus_comes_before_its_species():
    lines = lines_of(["Rosaceae Sorbus domestica"], AcceptedTaxon("genus", "Sorbus", 0.98))
    assert lines[1] == "accept Sorbus (genus, 98.0%): at most 5% of accepted answers are wrong"
    assert lines[-1].startswith("review: the species is unsure")


def test_a_long_set_is_summed_up_by_the_lowest_rank_that_makes_it_short():
    oaks = [f"Fagaceae Quercus {epithet}" for epithet in "abcdefghi"]
    assert lines_of([*oaks, "Fagaceae Fagus sylvatica"])[2:4] == [
        "90.0% Quercus 9 species: Quercus a, Quercus b, Quercus c and 6 more",
        "10.0% Fagus sylvatica Fagaceae",
    ]
    roses = [f"Rosaceae {genus}rus alba" for genus in "ABCDEFGHIJK"]
    assert [line[:25] for line in lines_of([*oaks, *roses])[2:4]] == [
        "55.0% Rosaceae 11 species",
        "45.0% Fagaceae 9 species:",
    ]
    unrelated = [f"{letter}aceae {letter}rus alba" for letter in "ABCDEFGHIJ"]
    assert lines_of(unrelated)[-2] == "20.0% 2 more species of the set"
