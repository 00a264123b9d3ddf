"""Calibrating on simulated plants, which may differ from those that the model learned."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from leafset.errors import DatasetError
from leafset.evaluation.comparison import NamedPlant, Photo
from leafset.model.soundness import is_sound
from leafset.observations.observation import Observation
from leafset.options import Options
from leafset.training.fit import TrainingLeaves
from leafset.workflows.calibrating import calibrate_model, check_enough
from leafset.workflows.checked_plants import individuals
from leafset.workflows.learning import lost_calibration
from tests.support.simulation import Flora, for_known_species, without_plant_ids

KNOWN, STRANGERS = range(12), range(12, 40)
NO_STRANGERS = Options(unknown_share=0)


def flora(**changes):
    """Its species are the same whatever else is changed."""
    return Flora(species=40, **changes)


@cache
def training_leaves():
    return flora().collect([6] * len(KNOWN) + [0] * len(STRANGERS), leaves=3)


@cache
def trained(recipe="default", plant_ids=True):
    leaves = training_leaves() if plant_ids else without_plant_ids(training_leaves())
    return flora().fit(leaves, recipe).model


def checked(count, species=KNOWN, leaves=1, seed=1, spread=1.0):
    source = flora(plant_spread=spread)
    source.rng = np.random.default_rng(seed)
    chosen = [species[at % len(species)] for at in range(count)]
    return {
        f"{seed}-{at}": NamedPlant(source.name(x), tuple(map(Photo, source.plant(x, leaves))))
        for at, x in enumerate(chosen)
    }


def calibrated(model, plants, options=NO_STRANGERS):
    new, report = calibrate_model(model, individuals(model, plants, []), "our plants", options)
    assert is_sound(new)
    return new, report


def answers(model, plants, options=NO_STRANGERS):
    for plant in plants.values():
        evidence = [model.weigh(photo.features) for photo in plant.photos]
        yield plant.species, model.conclude(evidence, options).result


def coverage(model, plants):
    return np.mean([species in result.species for species, result in answers(model, plants)])


def test_a_level_that_fails_on_harder_plants_is_made_true_and_the_report_says_so():
    model, report = calibrated(trained(), checked(200, species=range(9), spread=1.8))
    further = checked(600, species=range(9), seed=2, spread=1.8)
    before, after = coverage(trained(), further), coverage(model, further)
    assert before < 0.85
    assert 0.92 < after < 0.99
    [change] = report.changes
    assert change.before.coverage == pytest.approx(before, abs=0.06)
    assert change.after.coverage == pytest.approx(after, abs=0.04)
    assert "short of 95% beyond chance" in " ".join(report.summary)
    assert np.mean([result.calibrated for _, result in answers(model, further)]) > 0.9
    card = model.calibration.checked
    assert (card.source, card.plants, card.species) == ("our plants", 200, 9)
    assert (card.model, model.lone_share) == (trained().id, 0)
    # Rows of other plants cannot vouch for several leaves of these.
    assert list(model.calibration.table) == [1]


def test_rows_for_several_leaves_stay_while_single_leaves_bear_them_out():
    model, report = calibrated(trained(), checked(60, spread=0.8))
    assert [model.calibration.plants_with(leaves) for leaves in (1, 3)] == [60, 72]
    assert "so it stays for those" in " ".join(report.summary)
    model, report = calibrated(trained(), checked(30, leaves=3))
    assert [model.calibration.plants_with(leaves) for leaves in (1, 3)] == [30, 30]
    assert [change.items for change in report.changes] == ["single leaves", "whole plants"]


@pytest.mark.parametrize(("recipe", "plant_ids"), [("paper", True), ("default", False)])
def test_a_model_without_a_level_gets_one(recipe, plant_ids):
    model, _ = calibrated(trained(recipe, plant_ids), checked(150, spread=1.3))
    further = checked(400, seed=2, spread=1.3)
    assert 0.91 < coverage(model, further) < 0.99
    assert np.mean([result.calibrated for _, result in answers(model, further)]) > 0.85


def test_few_strangers_join_the_models_own_once_and_many_take_their_place():
    own = trained().calibration.table[1].unknown.plants
    plants = checked(40) | checked(6, STRANGERS[:3], seed=3)
    twice, _ = calibrated(calibrated(trained(), plants)[0], plants)
    group = twice.calibration.table[1]
    assert (group.unknown.plants, group.unknown_species) == (own + 6, 15)
    model, _ = calibrated(trained(), checked(40) | checked(56, STRANGERS, seed=3))
    group = model.calibration.table[1]
    assert (group.unknown.plants, group.unknown_species) == (56, 28)
    assert set(model.calibration.further_species) == set(map(flora().name, STRANGERS))


def test_checked_strangers_teach_a_model_to_accept_within_the_rate():
    def mixed(known, strangers, seed):
        return checked(known, seed=seed, spread=0.7) | checked(strangers, STRANGERS, seed=seed + 1)

    blind, options = for_known_species(trained()), Options(unknown_share=0.2)
    assert "accepts no answer" in " ".join(calibrated(blind, checked(30))[1].summary)
    model, _ = calibrated(blind, mixed(200, 84, seed=1), options)
    results = answers(model, mixed(400, 100, seed=3), options)
    wrong = [x.species[0] != species for species, x in results if x.decision == "accept"]
    assert len(wrong) > 150
    assert np.mean(wrong) < 0.07


def test_training_plants_are_refused_by_image_by_copy_and_by_id():
    leaves, [(_, fresh)] = training_leaves(), checked(1).items()
    copy = replace(leaves.features[3], vector=leaves.features[3].vector * 1.001)
    plants = {
        "same image": NamedPlant(leaves.labels[-1], (Photo(leaves.features[0]), *fresh.photos)),
        "copy": NamedPlant(leaves.labels[3], (Photo(copy),)),
        leaves.plant_ids[6]: checked(1, seed=2)["2-0"],
    }
    notices = []
    assert individuals(trained(), plants, notices) == []
    assert "left out 3 plants that the model was trained on" in notices[0].message
    with pytest.raises(DatasetError, match="needs 19 checked plants") as refusal:
        check_enough(trained(), [], 0.95, notices)
    assert refusal.value.code == "no_new_images"


def test_records_of_one_plant_count_once_and_unclear_names_not_at_all():
    here = Observation(43.6, 3.9, observer="Ana")
    again = {key: replace(x, observation=here) for key, x in checked(8, [0], seed=2).items()}
    [slip, genus] = checked(2, seed=3).values()
    unclear = {
        "slip": replace(slip, species="Genus0 speceis00"),
        "genus": replace(genus, species="Genus0"),
    }
    notices = []
    plants = individuals(trained(), checked(17) | again | unclear, notices)
    assert {notice.code for notice in notices} == {"records_grouped", "unclear_names"}
    with pytest.raises(DatasetError, match="these give 18, so check 1 more"):
        check_enough(trained(), plants, 0.95, notices)
    assert calibrate_model(trained(), plants, "")[0].calibration.plants == 18


def test_a_calibrated_base_passes_on_no_level_of_its_checked_plants():
    base, _ = calibrated(trained(plant_ids=False), checked(30))
    more = flora().plant(0, 2)
    added = TrainingLeaves(more, [flora().name(0)] * 2, [None] * 2)
    extended = flora().fit(added, base=base).model.calibration
    assert (extended.basis, extended.checked) == ("images", None)
    assert "our plants" in lost_calibration(base)[0].message
