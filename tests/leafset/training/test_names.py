"""Models of names, alone and with photos, on simulated features."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from leafset.errors import DatasetError
from leafset.evaluation.comparison import NamedPlant, Photo
from leafset.features.leaf import Framing, LeafFeatures
from leafset.model.file import model_from_bytes, model_to_bytes
from leafset.model.provenance import without_plants
from leafset.model.soundness import is_sound
from leafset.names.checklist import Checklist
from leafset.options import DEFAULT_OPTIONS
from leafset.training.fit import TrainingLeaves
from leafset.training.names import unrecognised_names
from leafset.workflows.calibrating import calibrate_model, check_enough
from leafset.workflows.checked_plants import individuals
from tests.support.named import NamedFlora
from tests.support.simulation import without_plant_ids

KNOWN = DEFAULT_OPTIONS.changed(unknown_share=0, confidence=0.9)
# Species with none, one and several plants, in turn.
UNEVEN = [0, 1, 5] * 30
CLUTTERED = np.array([Framing.CLUTTERED])


@cache
def trained(plants=0, species=60):
    flora = NamedFlora(species)
    counts = UNEVEN if plants == "uneven" else plants
    return flora.fit(flora.collect(counts, 2) if counts else None).model


def answers(model, species, options=KNOWN, each=8, photos=1, among=60):
    """Pairs of the true name and the result, for new plants."""
    flora = NamedFlora(among)
    flora.rng = np.random.default_rng(7)
    return [
        (flora.name(at), model.conclude([model.weigh(x) for x in leaves], options).result)
        for at in species
        for leaves in (flora.plant(at, photos) for _ in range(each))
    ]


def coverage(pairs):
    return np.mean([name in [x.species for x in own.confidence_set] for name, own in pairs])


def top1(pairs):
    return np.mean([name == own.confidence_set[0].species for name, own in pairs])


def checked(model, count):
    flora = NamedFlora()
    flora.rng = np.random.default_rng(3)
    plants = {
        f"p{at}": NamedPlant(flora.name(at % 60), (Photo(*flora.plant(at % 60, 1)),))
        for at in range(count)
    }
    return individuals(model, plants, [])


@pytest.mark.parametrize("plants", [0, 1, 3])
def test_a_model_with_names_answers_alike_from_its_file(plants):
    model = trained(plants)
    loaded = model_from_bytes(model_to_bytes(model))
    assert loaded.id == model.id and loaded.names
    assert answers(loaded, [4], each=1) == answers(model, [4], each=1)


@pytest.mark.parametrize("traced", [True, False])
@pytest.mark.parametrize("plants", [[0, 3], [12, 12], [1, 1, 1, 1], [6, 6, 6, 6], [9, 0, 1, 2, 0]])
def test_any_spread_of_tagged_photos_gives_a_sound_model(plants, traced):
    flora = NamedFlora(len(plants))
    leaves = flora.collect(plants, 2)
    leaves = replace(leaves, organs=["leaf", "flower"] * sum(plants))
    model = flora.fit(leaves if traced else without_plant_ids(leaves)).model
    assert is_sound(model) and model.organs.knows("bark")
    assert model.calibration.by_plant == (traced and all(plants))


@pytest.mark.parametrize("method", ["ranked", "tree"])
def test_names_alone_suggest_species_and_promise_nothing(method):
    pairs = answers(trained(), range(60), DEFAULT_OPTIONS.changed(method=method), each=2)
    assert top1(pairs) > 0.4 and coverage(pairs) > 0.85
    for _, result in pairs:
        assert not result.calibrated and result.decision == "review" and not result.accepted_taxon
        assert "about a hundred checked plants" in result.warnings[-1].message
    assert trained().species[0].family == "Sapindaceae" and trained().organs.knows("flower")


def test_several_photos_are_fused():
    one, three = (top1(answers(trained(), range(60), each=4, photos=n)) for n in (1, 3))
    assert three > one


def test_a_photo_that_fits_a_non_plant_best_is_unfamiliar():
    model = trained()
    thing = LeafFeatures(
        model.names.non_plants[0].astype("f4"), "cluttered", framing=Framing.CLUTTERED
    )
    names = replace(model.names, non_plants=2 * model.names.non_plants)
    scorer = replace(model.scorer, classifier=replace(model.scorer.classifier, names=names))
    assert replace(model, scorer=scorer).weigh(thing).unfamiliar
    assert not any(result.unfamiliar for _, result in answers(model, range(10), each=1))


def test_checked_plants_give_names_a_level_another_species_and_accepted_answers():
    flora = NamedFlora(name_spread=0.7)
    model = flora.fit(listed=flora.names[:50]).model
    with pytest.raises(DatasetError, match="needs 80 checked plants"):
        check_enough(model, checked(model, 40), 0.95, [])
    model, report = calibrate_model(model, [x for x in checked(model, 240) if x.classes], "mine")
    assert is_sound(model) and "without its own name" in " ".join(report.summary)
    assert 0.85 < coverage(answers(model, range(50))) < 0.97

    options = DEFAULT_OPTIONS.changed(unknown_share=1 / 6, confidence=0.9, max_error=0.1)
    pairs = answers(model, range(60), options)
    accepted = [pair for pair in pairs if pair[1].decision == "accept"]
    assert len(accepted) > len(pairs) / 4 and top1(accepted) > 0.85
    known, unknown = (
        np.mean([x.other_species.probability for _, x in part])
        for part in (pairs[:400], pairs[400:])
    )
    assert unknown > 2 * known


def test_the_level_holds_for_species_with_none_one_and_many_plants():
    model = trained("uneven", 90)
    assert is_sound(model) and model.unphotographed == 30 and model.calibration.unknown_species
    bare, lone, many = (answers(model, range(kind, 90, 3), each=2, among=90) for kind in range(3))
    assert all(result.calibrated for _, result in bare)
    assert 0.25 < top1(bare) < top1(lone) < top1(many)

    # Thirty names are a small sample of names, so one flora may be several points off.
    covered = []
    for seed in range(6):
        flora = NamedFlora(90, seed=seed)
        model = flora.fit(flora.collect(UNEVEN, 1)).model
        names = [each.name for each in model.species]
        for at in np.repeat(np.arange(90), 5):
            scores = model.scorer.score(flora.plant(at, 1)[0].vector[None], CLUTTERED)
            held = model.plain_set(model.scorer.fuse(scores), KNOWN)
            covered.append(held[names.index(flora.name(at))])
    by_kind = np.reshape(covered, (-1, 3, 5)).mean(axis=(0, 2))
    assert np.all((by_kind > 0.84) & (by_kind < 0.96)), by_kind


def test_holding_out_one_of_two_plants_does_not_give_its_species_away():
    assert 0.85 < coverage(answers(trained(2), range(60), each=4)) < 0.98


def test_a_checklist_narrows_a_model_with_names():
    names = NamedFlora(90).names
    model = trained("uneven", 90).within(Checklist("half", tuple(names[:45])))
    pairs = answers(model, range(45), each=4, among=90)
    assert coverage(pairs) > 0.84
    assert {x.species for _, result in pairs for x in result.confidence_set} <= set(names[:45])


def test_names_and_photos_together_beat_either():
    flora = NamedFlora()
    photos_alone = flora.fit(flora.collect(2, 2), listed=()).model
    scores = [top1(answers(x, range(60), each=4)) for x in (trained(), photos_alone, trained(2))]
    assert scores[2] > max(scores[:2])


def test_one_photo_improves_its_species_without_reading_any_name_again():
    flora, base = NamedFlora(), trained()
    gains = []
    for at in range(8):
        model = flora.fit(
            TrainingLeaves(flora.plant(at, 1), [flora.name(at)], ["p"]), base=base
        ).model
        gains.append(top1(answers(model, [at], each=20)) - top1(answers(base, [at], each=20)))
    assert np.mean(gains) > 0.03 and not flora.read
    assert len(model.species) == 60 and model.calibration.basis == "names" and is_sound(model)


def test_an_unlisted_species_goes_with_its_last_photo_and_a_listed_one_stays():
    flora = NamedFlora()
    leaves = TrainingLeaves(flora.plant(0, 2), [flora.name(0), "Bellis perennis"], ["a", "b"])
    wider = flora.fit(leaves, base=trained()).model
    again = flora.fit(base=without_plants(wider, ["a", "b"])).model
    assert (len(wider.species), len(again.species), again.unphotographed) == (61, 60, 60)


def test_a_name_that_reads_like_a_made_up_one_is_pointed_out():
    flora = NamedFlora()
    plain = flora.embed
    gibberish = np.ones(flora.dimensions) / np.sqrt(flora.dimensions)

    def embed(spec, texts, progress=None):
        unknown = np.array([text not in flora.texts for text in texts])[:, None]
        return np.where(unknown, 0.1 * plain(spec, texts) + gibberish, plain(spec, texts))

    flora.embed = embed
    flora.texts["Qwertia uiopensis"] = gibberish
    model = flora.fit(listed=[*flora.names, "Qwertia uiopensis"]).model
    with flora.reading():
        assert "Qwertia uiopensis" in (found := unrecognised_names(model)) and len(found) == 1
