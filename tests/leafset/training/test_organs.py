from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from leafset.features.leaf import Framing, LeafFeatures
from leafset.options import Options
from leafset.training.fit import TrainingLeaves
from tests.support.simulation import Flora, simulated_model, with_scorer

FLORA = Flora(species=8, plant_spread=0.5)
BARK = 6 * np.eye(FLORA.dimensions)[0]


def photos(species, rng):
    """A flower that tells the species, and two photos of bark that often mislead."""
    flower = FLORA.centres[species] + rng.normal(size=FLORA.dimensions)
    like = FLORA.centres[species if rng.random() < 0.4 else rng.integers(8)]
    barks = like + BARK + rng.normal(size=(2, FLORA.dimensions)) / 2
    return [LeafFeatures(vector.astype(np.float32), "plain") for vector in (flower, *barks)]


@cache
def model():
    rng = np.random.default_rng(0)
    rows = [
        (photo, FLORA.name(plant % 8), str(plant), organ)
        for plant in range(80)
        for photo, organ in zip(photos(plant % 8, rng), ("flower", "bark", "bark"), strict=True)
    ]
    features, labels, plants, organs = zip(*rows, strict=True)
    return FLORA.fit(TrainingLeaves(features, labels, plants, organs=organs)).model


def codes(result):
    return {warning.code for warning in result.warnings}


def test_a_misleading_organ_counts_for_less_tagged_or_not():
    seen = model().organs.seen
    assert seen["bark"].weight < 0.7 * seen["flower"].weight
    alike = with_scorer(model(), organs=replace(model().organs, seen={}))
    rng, right, guesses = np.random.default_rng(1), np.zeros(3), []
    for species in np.arange(160) % 8:
        leaves, name = list(map(model().weigh, photos(species, rng))), FLORA.name(species)
        guesses.append([leaf.organ for leaf in leaves] == ["flower", "bark", "bark"])
        weighted = model().conclude(leaves, Options(unknown_share=0)).result
        equal = alike.conclude([replace(leaf, organ=None) for leaf in leaves]).result
        right += [weighted.species[0] == name, equal.species[0] == name, name in weighted.species]
    assert np.mean(guesses) > 0.9
    assert right[0] > right[1]
    assert right[2] / 160 > 0.91


def test_an_unseen_organ_is_left_out_or_alone_is_not_calibrated():
    flower, bark, _ = map(model().weigh, photos(0, np.random.default_rng(2)))
    both = model().conclude([bark.tagged("fruit"), flower])
    assert both.used == (False, True)
    assert both.result.species == model().conclude([flower]).result.species
    assert "unseen_organ" in codes(both.result)
    alone = model().conclude([flower.tagged("fruit")]).result
    assert (alone.calibrated, alone.decision) == (False, "review")
    assert "untried_organ" in codes(alone)


def test_messages_speak_of_photos_where_a_model_knows_more_than_leaves():
    for fitted, noun in ((model(), "photos"), (simulated_model(), "leaves")):
        odd = fitted.weigh(LeafFeatures(np.full(24, -50, np.float32), "plain"))
        (warning,) = fitted.conclude([replace(odd, unfamiliar=True)]).result.warnings
        assert f"training {noun}" in warning.message


@pytest.mark.parametrize("cluttered", [False, True])
def test_untagged_scans_are_leaves_and_untagged_photos_may_be_anything(cluttered):
    flora = Flora(species=2)
    leaves = flora.collect(plants=2, leaves=1)
    framing = Framing.CLUTTERED if cluttered else Framing.LEAF
    features = [replace(leaf, framing=framing, crowded=cluttered) for leaf in leaves.features]
    fitted = flora.fit(replace(leaves, features=features)).model
    assert fitted.organs.knows("leaf")
    assert fitted.organs.knows("flower") == fitted.calibration.crowds_tried == cluttered


def test_a_heap_of_leaves_is_left_out_or_alone_is_not_calibrated():
    fitted = simulated_model()
    leaf, other = Flora().plant(0, 2)
    leaf, heap = fitted.weigh(leaf), fitted.weigh(replace(other, crowded=True))
    assert not fitted.conclude([heap]).result.calibrated
    both = fitted.conclude([heap, leaf])
    assert (both.used, both.result.calibrated) == ((False, True), True)
    assert "crowded_image" in codes(both.result)
