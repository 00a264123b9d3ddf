from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from leafset.errors import ModelError
from leafset.features.leaf import LeafFeatures
from leafset.model.carried import CarriedSample, encoded, grid_for
from leafset.model.places import NO_CELL
from leafset.model.sources import Source
from leafset.observations.observation import Observation
from leafset.options import Options
from leafset.training.fit import TrainingLeaves
from leafset.training.pool import Base, pool_leaves
from tests.support.simulation import Flora, without_plant_ids

KNOWN_ONLY = Options(confidence=0.9, unknown_share=0)
OLD, NEW = [8] * 6 + [0] * 2, [0] * 6 + [8] * 2


def flora(seed):
    """The same species, and other plants of them."""
    same = Flora(species=8)
    same.rng = np.random.default_rng(seed)
    return same


@cache
def first_leaves():
    leaves = flora(1).collect(OLD, leaves=2)
    places = [Observation(int(x[-1]), int(x[0]), observer="walker") for x in leaves.plant_ids]
    return replace(leaves, observations=places)


@cache
def base():
    name = flora(0).name(0)
    return flora(1).fit(
        first_leaves(),
        credit="Old",
        sources=[Source("A", "CC0", 2)],
        pictures={name: (b"old",)},
        picture_credits={name: (Source("A", "CC0"),)},
    ).model  # fmt: skip


def results(model, species):
    source = flora(3)
    plants = [(source.name(index), source.plant(index, 1)) for index in species]
    return [(x, model.conclude([model.weigh(f)], KNOWN_ONLY).result) for x, (f,) in plants]


def test_a_base_keeps_its_species_its_credits_and_its_level():
    sources = [Source("A", "CC0"), Source("B", "CC BY")]
    fit = flora(2).fit(flora(2).collect(NEW, leaves=2), base=base(), credit="New", sources=sources)
    model, name = fit.model, flora(0).name(0)
    assert [(each.plants, each.leaves) for each in model.species] == [(8, 16)] * 8
    assert (model.calibration.plants, len(fit.held_out)) == (64, 32)
    assert (model.credit, model.pictures) == ("Old; New", {name: (b"old",)})
    assert model.picture_credits == {name: (Source("A", "CC0"),)}
    assert model.sources == (Source("A", "CC0", 3), Source("B", "CC BY", 1))
    answers = results(model, np.arange(320) % 8)
    assert all(result.calibrated for _, result in answers if not result.unfamiliar)
    assert np.mean([name in result.species for name, result in answers]) > 0.87
    assert model.sample.holds(first_leaves().features[0])
    assert not model.sample.holds(flora(4).plant(0, 1)[0])


def test_a_species_added_without_plant_ids_counts_once_and_is_not_promised():
    added = without_plant_ids(flora(2).collect([0] * 7 + [1], leaves=30))
    model = flora(2).fit(added, base=base()).model
    assert model.calibration.plants == 48 + 1
    name = flora(0).name(7)
    result = model.conclude([model.weigh(added.features[0])], KNOWN_ONLY).result
    assert (result.species[0], result.calibrated) == (name, False)
    assert "no_plant_ids" in {warning.code for warning in result.warnings}


def pooled(features, label, plant="new", observation=Observation(), **changes):  # noqa: B008
    leaves = TrainingLeaves(features, [label], [plant], [observation])
    return pool_leaves(leaves, Base(base(), **changes), trust_ids=False)


def test_an_image_given_again_replaces_the_bases_and_one_can_be_forgotten():
    first, second, *_ = first_leaves().features
    pool = pooled([first], "Corrected name", forget=[second])
    assert len(pool.notes) == len(first_leaves().labels) - 1
    assert np.bincount(pool.notes["label"]).tolist() == [1, 14, *[16] * 5]


@pytest.mark.parametrize(
    ("plant", "observation", "plants"),
    [
        ("new", Observation(), 49),
        ("0/3", Observation(), 48),
        ("new", Observation(3.01, 0.01, observer="Walker"), 48),
        ("new", Observation(3.01, 0.01, observer="runner"), 49),
        ("new", Observation(20, 20, observer="walker"), 49),
    ],
)
def test_a_plant_of_the_base_that_is_seen_again_is_not_a_new_one(plant, observation, plants):
    pool = pooled(flora(5).plant(0, 1), flora(0).name(0), plant, observation)
    assert len(set(pool.notes["plant"])) == plants


def test_a_bases_species_can_be_merged_under_another_name():
    names = {flora(0).name(0): "Merged", flora(0).name(1): "Merged"}
    pool = pooled(flora(5).plant(0, 1), "Merged", names=names)
    assert np.bincount(pool.notes["label"])[pool.names.index("Merged")] == 33


def test_a_base_that_cannot_be_extended_says_why():
    withheld = replace(base(), sample=None)
    assert base().why_not_extendable is None
    assert "--no-features" in withheld.why_not_extendable
    cut_short = replace(base(), sample=replace(base().sample, codes=base().sample.codes[:99]))
    for model, code in ((withheld, "base_not_extendable"), (cut_short, "damaged_model")):
        with pytest.raises(ModelError) as caught:
            flora(2).fit(flora(2).collect(NEW, leaves=1), base=model)
        assert caught.value.code == code


def test_carried_features_are_close_and_lose_nothing_more_when_carried_again():
    vectors = np.random.default_rng(0).normal(size=(200, 30)).astype(np.float32)
    vectors[:50, 20:], vectors[:, 0], vectors[0, 1] = np.nan, 0, 60
    grid = grid_for(vectors)
    codes = encoded(vectors, grid)
    read = CarriedSample(np.zeros(200), grid, codes, np.empty(0), None).vectors()
    assert np.array_equal(np.isnan(read), np.isnan(vectors))
    assert np.nanmax(np.abs(read - vectors) / grid[1]) <= 0.501
    assert encoded(read, grid) == codes
    assert len(codes) < vectors.size


def test_a_page_is_one_plant_and_a_rare_species_or_an_opt_out_leaves_no_place():
    source = Flora(species=2)
    pages = [source.plant(index, 3) for index in (0, 0, 0, 1, 1)]
    leaves = TrainingLeaves(
        [LeafFeatures(parts[0].vector, "plain", parts=tuple(parts)) for parts in pages],
        "aaabb",
        [None] * 5,
        [Observation(at, at, "2020-05") for at in range(5)],
    )
    fit = source.fit(leaves)
    assert [(each.plants, each.leaves) for each in fit.model.species] == [(3, 9), (2, 6)]
    assert [len(scores) for scores in fit.held_out] == [len(x.leaves) for x in leaves.features]
    assert (fit.model.sample.notes["cell"] != NO_CELL).tolist() == [True] * 9 + [False] * 6
    notes = source.fit(leaves, places=False).model.sample.notes
    assert (set(notes["cell"]), set(notes["month"])) == ({NO_CELL}, {0})
    assert source.fit(leaves, keep_features=False).model.sample is None
