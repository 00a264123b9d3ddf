from dataclasses import replace

import pytest

from leafset.datasets.collection import Leaf
from leafset.evaluation.cases import Case
from leafset.evaluation.trials import run_trials
from leafset.names.checklist import Checklist
from leafset.names.resolver import Resolver
from leafset.names.species import Species
from leafset.names.taxonomy import Taxon, Taxonomy
from leafset.options import DEFAULT_OPTIONS
from leafset.workflows.conclusion import check_name
from leafset.workflows.labels import Naming, classify
from tests.support.unknown import new_plants, trained

MAPLES = ("Acer opalus subsp. opalus", "Acer opalus subsp. obtusatum")
KNOWN = (
    *(Species(name, "Sapindaceae") for name in MAPLES),
    Species("Papaver rhoeas", "Papaveraceae", "Common poppy; Corn poppy"),
    Species("Quercus robur", "Fagaceae", "Oak"),
    Species("Quercus petraea", "Fagaceae", "Oak"),
    Species("Magnolia grandiflora", common_name="Magnolia"),
    Species("Sorbus aria"),
    Species("Salix"),
)
TAXONOMY = Taxonomy(
    [
        Taxon("Papaver rhoeas", common_name="Coquelicot, Pavot rouge"),
        Taxon("Aria edulis", synonyms=("Sorbus aria", "Sorbus nivea"), family="Rosaceae"),
        Taxon("Bellis perennis", common_name="Pâquerette"),
    ]
)
RESOLVER = Resolver(KNOWN, TAXONOMY)


@pytest.mark.parametrize(
    ("label", "rank", "classes"),
    [
        ("Acer opalus Mill.", "species", MAPLES),
        ("Acer opalus ssp. opalus", "species", MAPLES[:1]),
        ("Acer opalus subsp. granatense", "species", ()),
        *(
            (name, "species", ("Papaver rhoeas",))
            for name in ("COQUELICOT", "pavot-rouge", "Corn Poppy", "common poppy?")
        ),
        *((name, "species", ("Sorbus aria",)) for name in ("Aria edulis", "Sorbus nivea")),
        ("Salix alba", "species", ("Salix",)),
        ("Carex sp. 2", "species", ()),
        ("quercus sp.", "genus", ("Quercus robur", "Quercus petraea")),
        ("Aria", "genus", ("Sorbus aria",)),
        ("Magnolia", "genus", ("Magnolia grandiflora",)),
        ("Oak", "genus", ()),
        ("SAPINDACEAE", "family", MAPLES),
        ("Rosaceae", "family", ("Sorbus aria",)),
        ("Plantae", "higher", ()),
    ],
)
def test_a_name_means_its_classes_at_its_rank(label, rank, classes):
    meaning = RESOLVER.resolve(label)
    assert (meaning.rank, meaning.classes) == (rank, classes)


@pytest.mark.parametrize(
    "label",
    [
        *("don't know", "Don\u2019t know", "I dont know", "not a plant", "Not a plant!"),
        *("can't tell", "cannot tell", "no idea", "?", "not sure", "N/A", "je ne sais pas"),
    ],
)
def test_words_for_no_name_have_no_rank(label):
    meaning = RESOLVER.resolve(label)
    assert (meaning.rank, meaning.is_new) == (None, False)


def test_a_common_name_keeps_its_doubt_and_needs_no_class():
    assert RESOLVER.resolve("Coquelicot ?").name.qualifier == "?"
    daisy = RESOLVER.resolve("paquerette")
    assert (daisy.name.canonical, daisy.classes, daisy.is_new) == ("Bellis perennis", (), False)
    assert Naming(known=KNOWN).name("corn poppy").canonical == "Papaver rhoeas"


@pytest.mark.parametrize(
    ("label", "meant"),
    [
        ("Papaver rheas", "Papaver rhoeas"),
        ("Qercus petraea", "Quercus petraea"),
        ("bellis perenis", "Bellis perennis"),
        ("Quercus rubra", None),
        ("Papaver rhoeas", None),
    ],
)
def test_a_slip_resembles_a_known_name_and_another_species_does_not(label, meant):
    assert RESOLVER.resembling(RESOLVER.resolve(label)) == meant


def test_extending_a_model_warns_of_a_slip():
    leaves = [Leaf("a.jpg", None, species=name) for name in ("Papaver rheas", "Quercus rubra")]
    classify(leaves, Naming(known=KNOWN), notices := [], keep_genera=False)
    [notice] = notices
    assert notice.message.endswith("Papaver rheas (for Papaver rhoeas?)")


def test_a_species_stands_for_its_subspecies_in_labels_checklists_and_evaluation():
    name, leaves = new_plants(True)[0]
    others = iter(MAPLES[1:])
    species = tuple(
        replace(each, name=MAPLES[0] if each.name == name else next(others, each.name))
        for each in trained().species
    )
    model = replace(trained(), species=species)
    check, _ = check_name("Acer opalus", model, model.conclude(leaves))
    assert (check.status, check.species) == ("in_set", "Acer opalus")
    assert set(model.within(Checklist("x", ("Acer opalus",))).shortlist.species) == set(MAPLES)
    case = Case("Acer opalus", Resolver(species).resolve("Acer opalus").classes, 1, tuple(leaves))
    [trial] = run_trials(model, [case], DEFAULT_OPTIONS)
    assert trial.covered
    assert trial.truth_probability == pytest.approx(check.probability, abs=1e-3)


def test_the_quick_way_to_a_checklists_classes_gives_those_of_the_meaning():
    resolver = Resolver(KNOWN, TAXONOMY)
    found = ("Sorbus nivea var. alba", "Corn poppy", "Pavot rouge", "Salix alba", "Fagaceae")
    for label in (*found, "Quercus ilex", "Bellis perennis"):
        assert resolver.classes_of(label) == resolver.resolve(label).classes
        assert bool(resolver.classes_of(label)) == (label in found)
