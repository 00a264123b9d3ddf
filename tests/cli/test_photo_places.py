"""A photo's own place and date through the commands, and the ids of their archives."""

import csv
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from leafset import identify
from leafset.model.file import load_model
from leafset.model.places import Places, Sightings, cell_of
from leafset.observations.observation import Observation
from tests.support.command import leafset
from tests.support.garden import write_leaf
from tests.support.pictures import PHOTOS_OWN, taken_at

CELL = cell_of(Observation(**PHOTOS_OWN))


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Of one species, in three folders, under one name."""
    root = tmp_path_factory.mktemp("phone")
    for plant in range(3):
        path = write_leaf(root / "Tilia picta" / str(plant) / "1.jpg", "cordate", plant)
        path.write_bytes(taken_at(path.read_bytes(), "HEIF" if plant else "JPEG"))
    return root


def test_they_are_used_unless_others_are_given(photos, garden_model):
    def observed(*flags):
        run = leafset("identify", photos, "--model", garden_model, "--format", "jsonl", *flags)
        return [{name: x.get(name) for name in (*PHOTOS_OWN, "from_photo")} for x in run.lines]

    assert observed() == [PHOTOS_OWN | {"from_photo": ["place", "date"]}] * 3
    given = {"latitude": 48, "longitude": 2, "from_photo": ["date"]}
    assert observed("--latitude", 48, "--longitude", 2) == [PHOTOS_OWN | given] * 3
    assert observed("--background", "sheet")[0]["date"] is None


def test_an_archive_withholds_them_and_is_the_same_from_any_folder(
    photos, garden_model, tmp_path, monkeypatch
):
    def archive(source, *flags):
        run = leafset("identify", source, "--model", garden_model, "-o", tmp_path / "a.zip", *flags)
        text = zipfile.Path(tmp_path / "a.zip", "occurrence.txt").read_text()
        return run.messages, list(csv.DictReader(text.splitlines(), delimiter="\t"))

    said, rows = archive(photos)
    assert "Withheld for 3 plants: the place or date in its photo" in said
    assert {row["decimalLatitude"] + row["eventDate"] for row in rows} == {""}
    assert len({row["occurrenceID"] for row in rows}) == 3 and photos.name not in str(rows)
    monkeypatch.chdir(photos / "Tilia picta/1")
    _, [row] = archive("1.jpg", "--exact-places")
    assert row["occurrenceID"] == rows[1]["occurrenceID"]
    assert (row["decimalLongitude"], row["eventDate"]) == ("-3.8791667", "2024-05-13")


def test_training_keeps_only_their_coarse_cell_and_month(photos, garden_model, tmp_path):
    run = leafset("train", photos, "--base", garden_model, "-o", path := tmp_path / "m.leafset")
    assert run.code == 0, run.messages
    model = load_model(path)
    notes = model.sample.notes
    assert notes[notes["month"] == 5]["cell"].tolist() == [CELL] * 3
    assert not any(b"Exif" in jpeg for jpeg in model.pictures["Tilia picta"])


def test_python_uses_them_too(photos, garden_model):
    model = load_model(garden_model)
    cells, months = (Sightings(*np.array([[0, 1], x, [9, 9]]), 3) for x in ([CELL, 0], [5, 11]))
    model = replace(model, places=Places(cells, months))
    path = photos / "Tilia picta/1/1.jpg"
    for image in (path, path.read_bytes()):
        assert identify(image, model=model).context_used == ("place", "date")
    assert identify(path, model=model, latitude=-30, longitude=140).context_used == ()
