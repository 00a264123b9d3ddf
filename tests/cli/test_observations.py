"""Bases, checklists, organs, places and pages through the commands."""

import shutil

import pytest

from leafset.imaging.drawing import draw_page
from leafset.model.file import load_model
from leafset.model.sources import Source
from tests.support.command import leafset
from tests.support.garden import write_leaf


@pytest.fixture(scope="module")
def limes(tmp_path_factory):
    """Four records of two trees."""
    folder = tmp_path_factory.mktemp("limes")
    rows = ["path,species,plant_id,observer,latitude,longitude,licence,credit"]
    for n in range(4):
        write_leaf(folder / f"{n}.jpg", "cordate", n)
        terms = "CC BY 4.0,Ana" if n % 2 else "CC BY-ND 4.0,Bo"
        rows.append(f"{n}.jpg,Tilia picta,{n},o{n % 2},43.5,3.5,{terms}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture
def checklist(tmp_path):
    (tmp_path / "park.txt").write_text("1. Quercus picta L.\n2. Salix picta\n3. Olea picta\n")
    return tmp_path / "park.txt"


def test_a_base_is_extended_in_place_and_loses_nothing(garden_model, limes, tmp_path):
    path = shutil.copy(garden_model, tmp_path / "model.leafset")
    refused = leafset("train", limes, "--base", path, "-o", path, "--no-features")
    assert "--no-features would lose" in refused.error
    assert path.read_bytes() == garden_model.read_bytes()

    finished = leafset("train", limes, "--base", path, "-o", path)
    for fact in (
        "the 4 records count as 2 plants",
        "Gained 1 species: Tilia picta.",
        "Kept the base's 3 species",
        "help most for Tilia picta (+3).",
    ):
        assert fact in finished.messages
    model, before = load_model(path), load_model(garden_model)
    assert model.pictures["Salix picta"] == before.pictures["Salix picta"]
    assert model.outlines["Salix picta"].tolist() == before.outlines["Salix picta"].tolist()
    assert model.outlines["Tilia picta"].shape == (1, 256, 2)
    assert set(model.picture_credits["Tilia picta"]) == {Source("Ana", "CC BY 4.0")}
    assert not any(model.picture_credits.get("Salix picta", ()))
    sources = leafset("species", "--model", path, "--sources").text
    assert ["Bo", "CC", "BY-ND", "4.0", "2"] in map(str.split, sources.splitlines())


def test_a_model_without_features_is_no_base(garden, limes, tmp_path):
    lean, other = tmp_path / "lean.leafset", tmp_path / "other.leafset"
    inputs = (garden, limes, "--no-features", "--no-places", "--trust-ids", "--organ", "Leaves")
    assert leafset("train", *inputs, "-o", lean).code == 0
    assert [species.plants for species in load_model(lean).species] == [4, 4, 4, 4]
    assert "--no-features" in leafset("train", "nowhere", "--base", lean, "-o", other).error


def test_the_starter_has_a_name():
    assert leafset("species", "--model", "starter").text == leafset("species").text


def test_a_checklist_cuts_the_sets_and_says_what_the_model_lacks(garden, garden_model, checklist):
    chosen = ("--model", garden_model, "--checklist", checklist)
    maple = garden / "Acer pictum/0/0.jpg"
    finished = leafset("identify", maple, *chosen)
    assert "lacks 1 of the listed species" in finished.messages
    assert "Olea picta" in finished.messages
    assert "not on the checklist: Acer pictum" in finished.text
    assert "Olea picta" in leafset("evaluate", garden, *chosen, "--json").messages
    assert "knows none" in leafset("identify", maple, "--checklist", checklist).error
    assert "also reads" in leafset("identify", maple, *chosen, "-o", checklist).error


def test_loose_images_take_an_organ_a_place_and_a_date(garden, garden_model):
    images = (*sorted(garden.glob("Salix picta/0/*")), "--model", garden_model, "--same-plant")
    seen = ("--latitude", "43,5", "--longitude", "-3.5", "--date", "13 May 2024")
    (line,) = leafset("identify", *images, *seen, "--organ", "scan,flowers", "--format=jsonl").lines
    assert (line["latitude"], line["longitude"], line["date"]) == (43.5, -3.5, "2024-05-13")
    assert [(x["organ"], x["used"]) for x in line["leaves"]] == [("leaf", True), ("flower", False)]
    assert "longitude is missing" in leafset("identify", *images, "--latitude", "3").error
    assert "3 organs" in leafset("identify", *images, "--organ", "leaf,leaf,bark").error


def test_the_table_shows_each_leaf_of_a_page(garden_model, checklist, tmp_path):
    (tmp_path / "page.jpg").write_bytes(draw_page(["lobed", "palmate"]).encode())
    lines = leafset("identify", tmp_path / "page.jpg", "--model", garden_model).text.splitlines()
    (at,) = [at for at, line in enumerate(lines) if "has 2 leaves" in line]
    assert [line.split()[:2] for line in lines[at + 1 : at + 3]] == [
        ["1", "Quercus"],
        ["2", "Acer"],
    ]
    chosen = ("--model", garden_model, "--checklist", checklist)
    listed = leafset("identify", tmp_path / "page.jpg", *chosen).text
    assert "like Acer pictum, which is not on the checklist" in listed
