import json
import shutil

import pytest

import leafset as library
from tests.support.command import leafset
from tests.support.garden import write_leaf

LEVEL = ("--confidence", "0.8")


@pytest.fixture
def output(tmp_path):
    return tmp_path / "ours.leafset"


def test_checked_plants_of_some_species_calibrate_a_model_and_its_card_says_so(
    garden, garden_model, new_garden, tmp_path, output
):
    data = shutil.copytree(new_garden, tmp_path / "checked", ignore=shutil.ignore_patterns("Sal*"))
    shutil.copytree(garden / "Acer pictum/3", data / "Acer pictum/renamed")
    # The ids 0 to 2 are those of training plants.
    for plant in data.glob("*/[012]"):
        plant.rename(plant.with_name(f"new-{plant.name}"))
    assert "needs 19 checked plants" in leafset("calibrate", garden_model, data, "-o", output).error
    assert not output.exists()

    finished = leafset("calibrate", garden_model, data, "-o", output, *LEVEL)
    assert finished.code == 0
    assert "left out 1 plant that the model was trained on" in finished.messages
    assert "Calibrated on 6 checked plants, of 2 of the model's 3 species" in finished.text
    assert "whole plants" in finished.text
    assert "6 checked plants of checked" in leafset("species", "--model", output).messages
    assert library.calibrate(garden_model, data, confidence=0.8).model.id == (
        library.load_model(output).id
    )
    assert "or calibrated on them" in leafset("evaluate", data, "--model", output).error


def test_a_models_training_data_are_refused(garden, garden_model, output):
    refusal = leafset("calibrate", garden_model, garden, "-o", output, *LEVEL).error
    assert "left out 12 plants that the model was trained on" in refusal


def test_images_without_plant_ids_count_only_on_the_users_word(garden_model, tmp_path, output):
    for plant in range(10, 15):
        write_leaf(tmp_path / f"loose/Acer pictum/{plant}.jpg", "palmate", plant)
    command = ("calibrate", garden_model, tmp_path / "loose", "-o", output, *LEVEL)
    assert "--trust-ids" in leafset(*command).error
    report = json.loads(leafset(*command, "--trust-ids", "--json").text)
    assert (report["plants"], report["plants_needed"]) == (5, 4)
