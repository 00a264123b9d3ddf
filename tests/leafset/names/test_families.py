"""Genera and families: where a name's family comes from, and what a higher name stands for."""

import pytest

from leafset.datasets.lists.checklists import checklist_names
from leafset.names.genera import ALTERNATIVE_FAMILIES
from leafset.names.parsing import parse_name
from leafset.names.resolver import Resolver
from leafset.names.species import AcceptedTaxon, Species, with_families
from leafset.names.taxonomy import Taxon, Taxonomy
from leafset.results.result import Result

KNOWN = (
    Species("Acer opalus", "Aceraceae"),
    Species("Bellis perennis"),
    Species("Cercis siliquastrum", "LEGUMINOSAE"),
    Species("Robinia pseudoacacia"),
    Species("Tilia cordata", "Malvaceae"),
)
PEAS = ("Cercis siliquastrum", "Robinia pseudoacacia")
LIMES_APART = Taxonomy([Taxon("Tilia tomentosa", family="Tiliaceae")])


@pytest.mark.parametrize(
    ("label", "classes"),
    [
        *((name, ("Bellis perennis",)) for name in ("Asteraceae", "COMPOSITAE", "Compositae sp.")),
        *((name, PEAS) for name in ("Fabaceae", "Leguminosae Juss.", "Fabaceae indet.")),
        *((name, ("Acer opalus",)) for name in ("Aceraceae", "Sapindaceae")),
        ("Tiliaceae", ("Tilia cordata",)),
        *((name, ()) for name in ("Malvaceae", "Gramineae", "Carex", "Carex sp.")),
    ],
)
def test_a_genus_or_a_family_stands_for_its_species(label, classes):
    meaning = Resolver(KNOWN, LIMES_APART).resolve(label)
    assert (meaning.classes, meaning.is_genus_or_family) == (classes, True)


@pytest.mark.parametrize("label", ["Coquelicot", "Novaceae", "Plantae", "Acer opalus", "Indet."])
def test_other_words_are_no_genus_or_family(label):
    assert not Resolver(KNOWN).resolve(label).is_genus_or_family


def test_any_name_of_a_known_genus_has_a_family_and_the_taxonomy_comes_first():
    resolver = Resolver(KNOWN, LIMES_APART)
    assert resolver.resolve("Sorbus aucuparia L.").families == {"Rosaceae"}
    assert resolver.resolve("Tilia platyphyllos").families == {"Tiliaceae"}
    assert LIMES_APART.rename_species(KNOWN[-1]).family == "Tiliaceae"
    assert resolver.resembling(resolver.resolve("Robina")) == "Robinia"
    for old, standard in ALTERNATIVE_FAMILIES.items():
        assert resolver.resolve(old).families == {standard}
    assert {each.family for each in with_families(KNOWN[2:4])} == {"LEGUMINOSAE"}
    assert parse_name("Compositae Bellis perennis").canonical == "Bellis perennis"


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        ("Rosaceae|Quercus ilex|Labiatae", "Rosaceae|Quercus ilex|Labiatae"),
        ("FAGACEAE|Quercus ilex|LILIACEAE|Allium ursinum", "Quercus ilex|Allium ursinum"),
        ("ACERACEAE|Acer opalus", "Acer opalus"),
        ("FAGACEAE|Quercus|ROSACEAE|Sorbus", "Quercus|Sorbus"),
        (
            "FAGACEAE|Quercus ilex|Rosaceae spp.|Rosa canina",
            "Quercus ilex|Rosaceae sp.|Rosa canina",
        ),
        ("FAGACEAE|Quercus spp.", "Quercus sp."),
    ],
)
def test_a_checklist_tells_whole_families_from_headings(lines, names):
    read = checklist_names(lines.split("|"))
    assert "|".join(read) == names
    assert checklist_names(read) == read


def test_a_result_of_an_earlier_release_gains_its_taxon_and_its_families():
    stored = {
        "confidence_set": [{"species": "Quercus ilex", "probability": 0.97}],
        **{"confidence": 0.95, "set_probability": 0.97, "method": "ranked", "calibrated": True},
        **{"unfamiliar": False, "common_taxon": None, "leaves_used": 1, "model": "m"},
        "warnings": [],
    }
    assert Result.from_dict(stored).accepted_taxon is None
    result = Result.from_dict(stored | {"decision": "accept"})
    assert result.accepted_taxon == AcceptedTaxon("species", "Quercus ilex", 0.97)
    assert result.confidence_set[0].family == "Fagaceae"
