from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from leafset.errors import DatasetError
from leafset.features.encoders.spec import DINOV2_SMALL
from leafset.features.leaf import Framing
from leafset.features.spec import spec_for
from leafset.model.file import model_from_bytes, model_to_bytes
from leafset.options import METHODS, RECIPE_NAMES, Options
from leafset.scoring.evidence import Evidence
from leafset.training import blend
from leafset.training.recipes import default
from tests.support.simulation import Flora, without_plant_ids


def flora_of_distinct_plants():
    """A leaf is far more like its own plant than like its species."""
    return Flora(species=20, dimensions=64, plant_spread=2.0, leaf_spread=1.0)


def weigh_new_plants(model, leaves=1):
    """Each plant's species, and the evidence of its leaves."""
    flora = flora_of_distinct_plants()
    flora.rng = np.random.default_rng(99)
    return [
        (flora.name(index), [model.weigh(leaf) for leaf in flora.plant(index, leaves)])
        for index in np.arange(800) % flora.species
    ]


def coverage_and_size(model, plants, level, method="ranked"):
    """Unfamiliar plants count too."""
    hits, sizes = [], []
    for name, evidence in plants:
        species = model.conclude(
            evidence, Options(confidence=level, method=method, unknown_share=0)
        ).result.species
        hits.append(name in species)
        sizes.append(len(species))
    return np.mean(hits), np.mean(sizes)


@pytest.fixture(scope="module")
def collection():
    return flora_of_distinct_plants().collect(plants=8, leaves=6)


@pytest.fixture(scope="module")
def model(collection):
    return flora_of_distinct_plants().fit(collection).model


@pytest.fixture(scope="module")
def new_plants(model):
    """By their number of leaves."""
    return cache(lambda leaves: weigh_new_plants(model, leaves))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("level", "leaves"), [(0.8, 1), (0.95, 1), (0.9, 2), (0.9, 4), (0.9, 6)])
def test_the_level_holds_on_new_plants(model, new_plants, method, level, leaves):
    coverage, size = coverage_and_size(model, new_plants(leaves), level, method)
    assert level - 0.025 <= coverage <= level + 0.1
    assert size < (5 if method == "ranked" else 15)


def test_the_level_holds_closely_where_many_species_have_few_plants():
    flora, counts = Flora(species=90, dimensions=48, plant_spread=1.3), [2, 2, 3, 3, 4, 7] * 15
    model = flora.fit(flora.collect(counts, leaves=1)).model
    hits = [
        flora.name(index)
        in model.conclude(
            [model.weigh(flora.plant(index, 1)[0])], Options(confidence=0.9, unknown_share=0)
        ).result.species
        for index in np.repeat(np.arange(90), np.multiply(counts, 6))
    ]
    assert 0.88 <= np.mean(hits) <= 0.96


def test_two_photos_to_a_species_are_not_covered_far_more_often_than_asked():
    flora = Flora(species=100, dimensions=48, plant_spread=1.3)
    model = flora.fit(flora.collect(2, leaves=1)).model
    plants = [(flora.name(at), [model.weigh(*flora.plant(at, 1))]) for at in np.arange(600) % 100]
    assert 0.88 <= coverage_and_size(model, plants, 0.9)[0] <= 0.96


def test_a_species_with_one_scan_and_one_photo_is_not_passed_over_on_photos():
    flora = Flora(species=60, dimensions=48, plant_spread=1.3)

    def photo(leaf):
        return replace(leaf, framing=Framing.CLUTTERED)

    leaves = flora.collect(2, leaves=1)
    features = list(leaves.features)
    features[:40:2] = map(photo, features[:40:2])
    model = flora.fit(replace(leaves, features=features)).model
    photos = [
        (flora.name(at), [model.weigh(photo(*flora.plant(at, 1)))]) for at in np.arange(300) % 20
    ]
    assert coverage_and_size(model, photos, 0.9)[0] >= 0.87


def test_the_harder_scene_is_given_part_of_the_easier_ones_margin():
    flora = Flora(species=20, dimensions=32, plant_spread=0.9)

    def photographed(leaf):
        noise = flora.rng.normal(0, 1.5, flora.dimensions).astype(np.float32)
        return replace(leaf, vector=leaf.vector + noise, framing=Framing.CLUTTERED)

    leaves = flora.collect(plants=12, leaves=2)
    features = list(leaves.features)
    features[::2] = map(photographed, features[::2])
    model = flora.fit(replace(leaves, features=features)).model
    isolated, cluttered = model.scorer.threshold_offsets
    assert isolated > 0.2 > cluttered == 0

    def covered(leaf, index):
        stored = Evidence.from_bytes(model.weigh(leaf).to_bytes())
        assert stored.threshold_offset == (
            cluttered if leaf.framing == Framing.CLUTTERED else isolated
        )
        return (
            flora.name(index)
            in model.conclude([stored], Options(confidence=0.9, unknown_share=0)).result.species
        )

    scans = [(flora.plant(index, 1)[0], index) for index in np.arange(500) % 20]
    both = scans + [(photographed(leaf), index) for leaf, index in scans]
    assert np.mean([covered(*each) for each in both]) == pytest.approx(0.91, abs=0.035)


def test_large_data_choose_settings_on_a_part_and_calibrate_on_all(monkeypatch, collection):
    monkeypatch.setattr(default, "LEAVES_TO_CHOOSE_BY", 200)
    monkeypatch.setattr(blend, "_MOST_PAIRS", 5000)
    flora, steps = flora_of_distinct_plants(), []
    fitted = flora.fit(collection, progress=lambda *step: steps.append(step))
    assert steps[-1] == (len(steps), len(steps)) == (25, 25)
    assert fitted.model.calibration.plants == 160
    assert all(fitted.held_out)
    assert coverage_and_size(fitted.model, weigh_new_plants(fitted.model), 0.95)[0] >= 0.925


@pytest.mark.parametrize("photos", [slice(0, None, 2), slice(None)], ids=["some photos", "all"])
def test_leaves_with_and_without_frames_are_learned_and_answered(photos):
    flora = Flora(species=4, dimensions=spec_for("default").dimensions)

    def photographed(leaf):
        vector = np.where(
            np.arange(flora.dimensions) < DINOV2_SMALL.dimensions, leaf.vector, np.nan
        )
        return replace(leaf, vector=vector, background="cluttered", framing=Framing.CLUTTERED)

    leaves = flora.collect(plants=3, leaves=2)
    features = list(leaves.features)
    features[photos] = map(photographed, features[photos])
    model = model_from_bytes(model_to_bytes(flora.fit(replace(leaves, features=features)).model))
    for index in range(4):
        (scan,) = flora.plant(index, 1)
        for leaf in (scan, photographed(scan)):
            assert model.weigh(leaf).log_probabilities[index] > np.log(0.5)


def test_a_split_by_image_would_break_the_promise_and_so_is_not_called_calibrated(collection):
    by_image = flora_of_distinct_plants().fit(without_plant_ids(collection)).model
    assert coverage_and_size(by_image, weigh_new_plants(by_image), 0.95)[0] < 0.85
    result = by_image.conclude([by_image.weigh(collection.features[0])]).result
    assert not result.calibrated
    assert [notice.code for notice in result.warnings] == ["no_plant_ids"]


def test_more_leaves_shorten_the_set_but_are_not_taken_as_independent(model, new_plants):
    assert model.scorer.leaf_correlation > 0.5
    one, six = (coverage_and_size(model, new_plants(leaves), 0.9)[1] for leaves in (1, 6))
    assert six < one


def test_other_species_are_unfamiliar_and_known_ones_rarely():
    known = Flora(dimensions=64, plant_spread=0.6)
    model = known.fit(known.collect(plants=8, leaves=4)).model

    def rate(flora):
        leaves = [flora.plant(index % flora.species, 1)[0] for index in range(400)]
        return np.mean([model.weigh(leaf).unfamiliar for leaf in leaves])

    assert rate(known) <= 0.05
    assert rate(replace(known, seed=1)) > 0.9


def test_species_with_one_plant_are_learned_but_left_out_of_calibration():
    flora = Flora(species=4, plant_spread=0.3)
    leaves = flora.collect(plants=[1, 3, 3, 4], leaves=3)
    fit = flora.fit(leaves)
    assert [species.plants for species in fit.model.species] == [1, 3, 3, 4]
    assert fit.model.calibration.plants == 10
    assert fit.posterior(range(3)) is None
    firsts = [scores.log_probabilities.argmax() for scores in fit.held_out[3:]]
    assert list(map(flora.name, firsts)) == [*leaves.labels[3:]]
    result = fit.model.conclude(
        [fit.model.weigh(flora.plant(0, 1)[0])], Options(confidence=0.9, unknown_share=0)
    ).result
    assert result.species[0] == flora.name(0)


@pytest.mark.parametrize("recipe", RECIPE_NAMES)
@pytest.mark.parametrize(("plants", "leaves"), [(1, 1), (1, 2), (2, 1), ([1, 5], 2)])
def test_two_species_with_very_few_images_make_an_honest_model(recipe, plants, leaves):
    flora = Flora(species=2, plant_spread=0.2, leaf_spread=0.2)
    steps = []
    model = flora.fit(
        flora.collect(plants, leaves), recipe, progress=lambda *step: steps.append(step)
    ).model
    assert steps[-1] == (len(steps), len(steps))
    for index in range(2):
        result = model.conclude([model.weigh(flora.plant(index, 1)[0])]).result
        assert result.species[0] == flora.name(index)
        assert not result.calibrated


def test_the_seed_fixes_the_model():
    flora = Flora(species=4)
    leaves = flora.collect(4, 3)
    first, again, other = (flora.fit(leaves, seed=seed).model.id for seed in (1, 1, 2))
    assert first == again != other


def test_one_species_is_refused():
    flora = Flora(species=1)
    with pytest.raises(DatasetError, match="at least two species"):
        flora.fit(flora.collect(3, 3))


def test_marks_in_clutter_are_calibrated_only_if_training_had_them():
    flora = Flora(plant_spread=0.3)
    scans = flora.collect(plants=3, leaves=2)
    marked = replace(scans, features=[replace(f, background="cluttered") for f in scans.features])
    for leaves, expected in ((scans, False), (marked, True)):
        model = flora.fit(leaves).model
        assert model.conclude([model.weigh(marked.features[0])]).result.calibrated == expected
