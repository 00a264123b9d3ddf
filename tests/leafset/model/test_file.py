import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from leafset.calibration.table import Calibration, Group
from leafset.errors import ModelError
from leafset.features.extractor import create_extractor
from leafset.features.spec import spec_for
from leafset.imaging.drawing import SHAPES, draw_leaf
from leafset.model.file import (
    load_model,
    model_from_bytes,
    model_to_bytes,
    save_model,
    starter_path,
)
from leafset.model.places import NO_CELL
from leafset.options import RECIPE_NAMES
from leafset.scoring.cues import Blend
from leafset.scoring.hierarchy import Hierarchy
from tests.released.comparing import RELEASES
from tests.support.simulation import Flora, for_known_species, with_scorer


def refusal(data):
    with pytest.raises(ModelError) as caught:
        model_from_bytes(data)
    assert "\n" not in caught.value.message
    return caught.value


@pytest.mark.parametrize("recipe", RECIPE_NAMES)
def test_a_saved_model_answers_as_the_fitted_one(recipe, tmp_path):
    flora = Flora(species=3, dimensions=spec_for(recipe).dimensions, plant_spread=8)
    pictures = {flora.name(1): (b"first", b"second")}
    fitted = flora.fit(flora.collect(2, 2), recipe, pictures=pictures, credit="Drawn").model
    save_model(fitted, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    leaves = flora.plant(0, 2)
    assert (loaded.id, loaded.pictures, loaded.credit) == (fitted.id, pictures, "Drawn")
    assert not loaded.is_starter
    assert (
        loaded.conclude([loaded.weigh(leaf) for leaf in leaves]).result
        == fitted.conclude([fitted.weigh(leaf) for leaf in leaves]).result
    )


def test_a_model_of_format_1_keeps_its_id_its_extractor_and_its_answers():
    """The file, of three drawn shapes, and the figures were made before format 2."""
    model = load_model(Path(__file__).with_name("format1.leafset"))
    assert model.id == model_from_bytes(model_to_bytes(model)).id == "a54333058cf6d34c"
    leaf = create_extractor(model.spec).extract(draw_leaf(SHAPES[1], plant=9).image)
    expected = [-8.0078, -0.0009, -7.4874]
    np.testing.assert_allclose(model.weigh(leaf).log_probabilities, expected, atol=0.15)


def test_the_id_follows_the_content():
    starter = load_model()
    assert model_from_bytes(model_to_bytes(starter)).id == starter.id
    assert model_from_bytes(model_to_bytes(replace(starter, credit="other"))).id != starter.id


def test_the_careful_starter_is_a_cascade_with_the_same_species():
    careful = load_model(Path("starter-careful"))
    assert careful.is_starter and careful.scorer.second_look and careful.sample
    assert (careful.species, careful.pictures, careful.places) == (load_model().species, {}, None)
    assert model_from_bytes(model_to_bytes(careful)).id == careful.id
    assert refusal(model_to_bytes(with_scorer(careful, second_look=None))).code == "damaged_model"


def test_the_starter_is_small_and_holds_numbers_only():
    starter = load_model()
    assert starter.is_starter
    assert starter_path().stat().st_size < 10_000_000
    assert (len(starter.species), starter.pictures, starter.places) == (71, {}, None)
    assert starter.organs.leaves_only
    assert not starter.sample.notes["observer_key"].any()
    assert set(starter.sample.notes["cell"]) == {NO_CELL}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-500_000] + bytes([data[-500_000] ^ 1]) + data[-499_999:],
        lambda data: pickle.dumps({"species": []}),
        lambda data: safetensors.numpy.save({"weights": np.zeros(3)}),
    ],
    ids=["empty", "cut short", "one bit", "pickle", "other tensors"],
)
def test_a_damaged_file_is_refused(damage):
    error = refusal(damage(starter_path().read_bytes()))
    assert error.code == "damaged_model"
    assert "leafset train" in error.message


def test_a_file_with_a_right_checksum_and_wrong_arrays_is_refused():
    starter = load_model()
    tree = starter.hierarchy
    looped = Hierarchy(tree.merges[::-1], tree.heights)
    known = starter.calibration.table[1].known
    ragged = {1: Group(replace(known, first=known.first[1:]))}
    for broken in (
        with_scorer(starter, classifier=replace(starter.scorer.classifier, hierarchy=looped)),
        replace(starter, species=starter.species[1:]),
        with_scorer(starter, blend=Blend({"network": np.full(3, np.nan)})),
        replace(for_known_species(starter), calibration=Calibration(ragged, "plants")),
    ):
        assert refusal(model_to_bytes(broken)).code == "damaged_model"


def test_a_newer_format_asks_for_an_upgrade():
    manifest = np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8)
    error = refusal(safetensors.numpy.save({"manifest": manifest}))
    assert error.code == "model_too_new"
    assert "upgrade" in error.message


def test_a_cue_that_this_release_lacks_asks_for_an_upgrade():
    newer = with_scorer(load_model(), blend=Blend({"venation": np.ones(3)}))
    error = refusal(model_to_bytes(newer))
    assert error.code == "model_too_new" and "venation" in error.message


def test_a_changed_model_of_format_3_is_written_in_format_4_with_the_same_answers():
    old = load_model(RELEASES[-1] / "default.leafset")
    data = model_to_bytes(replace(old, credit="other"))
    assert json.loads(safetensors.numpy.load(data)["manifest"].tobytes())["format"] == 4
    again, leaves = model_from_bytes(data), Flora(1, old.spec.dimensions).plant(0, 3)
    then, now = (x.conclude(list(map(x.weigh, leaves))).result for x in (old, again))
    assert replace(now, model=old.id) == then
    assert np.array_equal(again.sample.notes, old.sample.notes)


def test_a_model_of_other_features_is_refused():
    starter = load_model()
    other = replace(starter, spec=replace(starter.spec, leaf_patches=7))
    assert refusal(model_to_bytes(other)).code == "unknown_extractor"


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"oaks\.leafset: cannot read"):
        load_model(tmp_path / "oaks.leafset")


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe, model = tmp_path / "pipe", load_model()
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(save_model, model, pipe)
        assert model_from_bytes(pipe.read_bytes()).id == model.id
        saving.result()
    assert pipe.is_fifo()
