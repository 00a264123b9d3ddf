import base64
import json
import re
import shutil

import pytest
from PIL import Image

from tests.support.command import leafset


@pytest.fixture
def manifest(new_garden, tmp_path):
    """Six known leaves of four plants: four right, one mislabelled and one missing."""
    rows = [
        ("Quercus picta/0/0.jpg", "Quercus picta L.", "1", "scan", "A"),
        ("Quercus picta/0/1.jpg", "quercus picta", "1", "Photo", "A"),
        ("Salix picta/0/0.jpg", "Salix picta", "2", "scan", "A"),
        ("Salix picta/0/gone.jpg", "Salix picta", "2", "scan", "A"),
        ("Acer pictum/0/0.jpg", "Acer pictum", "3", "scan", "B"),
        ("Acer pictum/1/0.jpg", "Salix picta", "4", "scan", "B"),
        ("Acer pictum/2/0.jpg", "Olea europaea", "5", "scan", "B"),
    ]
    lines = [",".join([str(new_garden / path), *rest]) for path, *rest in rows]
    (tmp_path / "m.csv").write_text("\n".join(["path,species,plant_id,view,photographer", *lines]))
    return tmp_path / "m.csv"


def scores(manifest, model, *arguments):
    finished = leafset(
        "evaluate", manifest, "--model", model, "--json", "--confidence", "0.8", *arguments
    )
    assert finished.code == 1
    return json.loads(finished.data)


def test_a_failed_leaf_is_a_miss_and_an_unknown_species_is_counted_apart(manifest, garden_model):
    result = scores(manifest, garden_model)
    assert (result["n"], result["unknown_species"], result["mean_size"]) == (6, 1, 1)
    assert result["top1"] == result["coverage"] == pytest.approx(4 / 6)
    assert result["coverage_interval"][0] < 4 / 6 < result["coverage_interval"][1]
    assert result["imageclef_score"] == pytest.approx(((1 + 1 / 2) / 2 + 1 / 3) / 2)
    assert {view: part["n"] for view, part in result["by_view"].items()} == {"photo": 1, "scan": 5}


def test_per_plant_an_item_is_a_plant(manifest, garden_model):
    result = scores(manifest, garden_model, "--per-plant")
    assert (result["n"], result["top1"], result["failed"]) == (4, 0.75, 0)


def test_the_report_is_one_file_in_which_names_are_text(garden, new_garden, tmp_path):
    name = "<img src=x> $\\frac$ 1"
    data = shutil.copytree(garden, tmp_path / "data")
    (data / "Salix picta").rename(data / name)
    leafset("train", data, "-o", tmp_path / "model")
    data = shutil.copytree(new_garden, tmp_path / "new")
    (data / "Salix picta").rename(data / name)
    (data / "Acer pictum/0").rename(data / name / "<b>")
    arguments = ["--model", tmp_path / "model", "--confidence", "0.8"]
    assert leafset("evaluate", data, *arguments, "--report", tmp_path / "r.html").code == 0

    page = (tmp_path / "r.html").read_text()
    assert "Label: <i>&lt;img src=x&gt;" in page
    assert "<img src=x>" not in page
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="(.*?)"', page))
    charts = [base64.b64decode(svg).decode() for svg in re.findall(r'svg\+xml;base64,(.*?)"', page)]
    assert len(charts) == 5
    assert "&lt;img src=x&gt; $\\frac$ 1" in charts[-1]
    assert page.count("image/jpeg") == 2


def test_training_images_and_their_plants_are_left_out(garden, new_garden, garden_model, tmp_path):
    data = shutil.copytree(new_garden, tmp_path / "data")
    shutil.copy(garden / "Salix picta/0/0.jpg", data / "Salix picta/1/renamed.jpg")
    copy = Image.open(garden / "Acer pictum/0/0.jpg")
    copy.save(data / "Acer pictum/1/converted.png")
    finished = leafset("evaluate", data, "--model", garden_model, "--json")
    result = json.loads(finished.data)
    assert (result["n"], result["plants"], result["training_images"]) == (14, 7, 6)
    assert "2 images that the model was trained or calibrated on, and 4 more" in finished.messages
    assert "trained on all" in leafset("evaluate", garden, "--model", garden_model).error
