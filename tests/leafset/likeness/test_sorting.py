import numpy as np
import pytest

from leafset.likeness import groups, space
from leafset.likeness.sorting import Names, Suggestion, sort_plants, suggest
from leafset.names.parsing import Synonyms
from leafset.names.resolver import Resolver

SPECIES = ["Acer rubrum", "Acer negundo", "Quercus ilex", "Salix alba", "Olea europaea"]
RESOLVER = Resolver((), Synonyms({"Salix vitellina": "Salix alba"}))


def collection(sizes):
    """The plants' vectors, which share much as an encoder's do, and their species."""
    random = np.random.default_rng(0)
    species = np.repeat(np.arange(len(sizes)), sizes)
    centres = random.normal(size=(len(sizes), 200)) + 2
    vectors = centres[species] + 0.5 * random.normal(size=(len(species), 200))
    return (vectors / np.linalg.norm(vectors, axis=1)[:, None]).astype(np.float16), species


def numbers(vectors, **options):
    sorting = sort_plants(vectors, [Names()] * len(vectors), RESOLVER, **options)
    return [placing.group for placing in sorting.placings]


@pytest.mark.parametrize("sizes", [[], [1], [1, 1], [1, 1, 1], [4, 4, 4], [60, 20, 8, 3, 1]])
def test_each_species_is_one_group_and_the_largest_is_first(sizes):
    vectors, species = collection(np.array(sizes, int))
    assert numbers(vectors) == list(species + 1)


def test_a_collection_of_many_blocks_is_grouped_as_well(monkeypatch):
    for module in (groups, space):
        monkeypatch.setattr(module, "BLOCK", 100)
    vectors, species = collection([15] * 40)
    assert numbers(vectors) == list(species + 1)
    assert set(numbers(vectors[[0] * 300])) == {1}


def test_a_plant_between_two_species_is_the_last_of_its_group():
    vectors, _ = collection([12, 10, 10])
    vectors[3] = 0.7 * vectors[3] + 0.3 * vectors[15]
    sorting = sort_plants(vectors, [Names()] * 32, RESOLVER)
    assert (sorting.groups[0].members[-1], sorting.placings[3].group_rank) == (3, 12)


def test_kept_groups_keep_their_numbers_and_take_in_new_plants():
    vectors, _ = collection([4, 4])
    assert numbers(vectors, kept=[7, 7, 7, None, 2, 2, None, 9])[:6] == [7, 7, 7, 7, 2, 2]


def judged(changes):
    vectors, species = collection([10] * 5)
    names = [changes.get(at, Names(SPECIES[own])) for at, own in enumerate(species)]
    return sort_plants(vectors, names, RESOLVER).placings


def test_strangers_among_their_namesakes_come_first_and_other_spellings_do_not():
    wrong = {0: "Acer negundo", 21: "Fagus sylvatica", 45: "Quercus sp."}
    right = {1: "ACER RUBRUM L.", 30: "Salix vitellina", 31: "Salix alba var. sericea"}
    vague = {2: "Acer sp.", 3: "Sapindaceae", 4: "Acer cf. rubrum", 11: "Indet.", 12: None}
    placings = judged({at: Names(label) for at, label in (wrong | right | vague).items()})
    assert {placings[at].label_rank for at in wrong} == {1, 2, 3}
    assert (placings[11].label_rank, placings[12].label_rank) == (49, None)
    assert {at for at, x in enumerate(placings) if not x.label_fits_group} == {*wrong, *vague}


def test_the_model_finds_a_group_that_is_mislabelled_as_a_whole():
    names = Names("Fagus sylvatica", accepted="Acer rubrum", label_probability=1e-4)
    placings = judged(dict.fromkeys(range(10), names))[:10]
    assert {placing.label_rank for placing in placings} == set(range(1, 11))
    assert not any(placing.label_fits_group for placing in placings)


def test_a_suggestion_comes_from_determinations_then_labels_then_a_sure_model():
    sure = Names(first_species="Acer rubrum", first_probability=0.9)
    unsure = Names(first_species="Acer rubrum", first_probability=0.4, accepted="Acer")
    labelled = [Names("Salix vitellina"), Names("salix alba L."), *[Names("Indet.")] * 3, sure]
    assert suggest([sure, sure], RESOLVER) == Suggestion("Acer rubrum", "model", 2)
    assert suggest([unsure, unsure], RESOLVER) == Suggestion("Acer", "model", 2)
    assert suggest([sure, Names(), Names()], RESOLVER) is None
    assert suggest(labelled, RESOLVER) == Suggestion("Salix alba", "labels", 2)
    determined = [*labelled, Names(determined="Olea europaea")]
    assert suggest(determined, RESOLVER) == Suggestion("Olea europaea", "determinations", 1)
