import shutil

import openpyxl
import pytest

from leafset.imaging.decode import decode_image
from leafset.model.file import load_model
from tests.support.command import csv_rows, leafset
from tests.support.garden import write_leaf


@pytest.fixture
def data(garden, tmp_path):
    return shutil.copytree(garden, tmp_path / "data")


@pytest.fixture
def model(tmp_path):
    return tmp_path / "new/model.leafset"


def counts(path):
    return {species.name: (species.plants, species.leaves) for species in load_model(path).species}


def test_training_starts_with_an_estimate_and_ends_with_what_the_data_supports(data, model):
    write_leaf(data / "Tilia picta/0/0.jpg", "cordate")
    shutil.copy(data / "Acer pictum/0/0.jpg", data / "Salix picta/0/copy.jpg")
    finished = leafset("train", data, "-o", model, "--description", "Drawn", "--credit", "Us")
    assert (finished.code, finished.data) == (0, b"")
    assert "Estimated time" in finished.messages.splitlines()[0]
    verdict = finished.messages.partition("Verdict: ")[2]
    assert verdict.startswith("The model is not usable yet")
    assert "12 held-out plants can calibrate levels up to 92.3%, and 95% takes 19" in verdict
    assert "with one plant: Tilia picta" in verdict
    assert "conflicting labels" in finished.messages
    assert counts(model)["Acer pictum"] == (4, 7)
    assert (load_model(model).description, load_model(model).credit) == ("Drawn", "Us")


def test_a_model_has_pictures_unless_the_user_opts_out(garden, garden_model, model):
    pictures = load_model(garden_model).pictures["Quercus picta"]
    assert len(set(pictures)) == 3
    assert max(decode_image(pictures[0]).shape) <= 224
    leafset("train", garden, "-o", model, "--no-pictures")
    assert not load_model(model).pictures


def test_the_same_data_and_seed_give_the_same_model(garden, garden_model, model):
    leafset("train", garden, "-o", model)
    assert load_model(model).id == load_model(garden_model).id


def test_two_species_of_two_images_make_a_model_that_claims_no_calibration(garden, tmp_path, model):
    for species in ("Acer pictum", "Salix picta"):
        shutil.copytree(garden / species / "0", tmp_path / "few" / species)
    assert "no plant ids" in leafset("train", tmp_path / "few", "-o", model).messages
    leaf = garden / "Salix picta/1/0.jpg"
    (line,) = leafset("identify", leaf, "--model", model, "--format", "jsonl").lines
    assert (line["confidence_set"][0]["species"], line["calibrated"]) == ("Salix picta", False)


def test_training_says_why_no_level_is_calibrated(garden, tmp_path, model):
    few = tmp_path / "few"
    for species in ("Acer pictum", "Salix picta"):
        shutil.copytree(garden / species / "0", few / species / "0")
    assert "no species has two plants" in leafset("train", few, "-o", model).messages
    for number, leaf in enumerate(sorted(garden.glob("Quercus picta/*/*"))[:5]):
        (few / "Quercus picta").mkdir(exist_ok=True)
        shutil.copy(leaf, few / f"Quercus picta/{number}.jpg")
    assert "the images have no plant ids" in leafset("train", few, "-o", model).messages


def test_failed_images_are_skipped_and_reported(data, model):
    (data / "Olea picta").mkdir()
    (data / "Olea picta/broken.jpg").write_text("no image")
    finished = leafset("train", data, "-o", model)
    assert finished.code == 1
    assert "broken.jpg" in finished.messages
    assert "Olea picta is not in the model" in finished.messages
    assert len(counts(model)) == 3


def test_a_holdout_is_whole_plants_that_the_model_never_sees(garden, model):
    finished = leafset("train", garden, "-o", model, "--holdout", "0.25", "--max-per-species", "4")
    assert set(counts(model).values()) == {(3, 4)}
    assert finished.text.splitlines()[2].split()[:3] == ["all", "6", "100.0%"]
    assert "calibrated only up to 90%" in finished.text


def test_the_audit_puts_a_mislabelled_plant_first(data, model, tmp_path):
    (data / "Salix picta/3").rename(data / "Acer pictum/=wrong")
    write_leaf(data / "Tilia picta/0/0.jpg", "cordate")
    leafset("train", data, "-o", model, "--audit", tmp_path / "audit.csv")
    rows = csv_rows((tmp_path / "audit.csv").read_bytes())
    assert len(rows) == 25
    assert {(row["plant_id"], row["top_species"]) for row in rows[:2]} == {
        ("Acer pictum/=wrong", "Salix picta")
    }
    assert (rows[-1]["species"], rows[-1]["name_check"]) == ("Tilia picta", "not_checked")


def test_what_cannot_work_is_refused_before_the_long_work(garden, model, tmp_path):
    (tmp_path / "file").touch()
    assert "cannot write" in leafset("train", garden, "-o", tmp_path / "file/model").error
    assert "0.2 means 20%" in leafset("train", garden, "-o", model, "--holdout", "20").error
    assert "takes no plant" in leafset("train", garden, "-o", model, "--holdout", "0.01").error
    assert "no image has a species" in leafset("train", garden / "Acer pictum/0", "-o", model).error
    write_leaf(tmp_path / "one/Acer pictum/a.jpg", "palmate")
    assert "two species" in leafset("train", tmp_path / "one", "-o", model).error
    assert not model.exists()


def test_the_audit_has_a_row_per_plant_too(data, model, tmp_path):
    (data / "Salix picta/3").rename(data / "Acer pictum/wrong")
    leafset("train", data, "-o", model, "--audit", tmp_path / "audit.csv")
    first, *others = csv_rows((tmp_path / "audit-plants.csv").read_bytes())
    assert (first["plant_id"], first["top_species"]) == ("Acer pictum/wrong", "Salix picta")
    assert (first["paths"].count(".jpg"), len(others)) == (2, 11)
    leafset("train", data, "-o", model, "--audit", tmp_path / "audit.xlsx")
    workbook = openpyxl.load_workbook(tmp_path / "audit.xlsx")
    assert [(sheet.title, sheet.max_row) for sheet in workbook][:2] == [
        ("Plants", 13),
        ("Leaves", 25),
    ]
