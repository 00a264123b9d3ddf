"""`leafset train --names`, with a tiny random encoder."""

import json

import pytest

import leafset as library
from tests.support.checkpoints import CHECKPOINTS
from tests.support.command import leafset
from tests.support.pages import clutter, encoded

ENCODER = ("--encoder", CHECKPOINTS / "openclip")
LIST = """Wild flowers of the valley

Scientific name;Family;Vernacular name
Papaver rhoeas L.;Papaveraceae;Corn rose
PAPAVER RHOEAS;;
Acer pictum;;
Bellis perennis;;
Bellis sp.;;
"""


@pytest.fixture
def names(tmp_path):
    (path := tmp_path / "names.csv").write_text(LIST)
    return path


@pytest.fixture
def output(tmp_path):
    return tmp_path / "flora.leafset"


def test_a_list_becomes_a_model_that_takes_any_organ_and_promises_nothing(names, output, garden):
    finished = leafset("train", "--names", names, "-o", output, *ENCODER)
    assert finished.code == 0, finished.messages
    assert "3 species, from their names alone" in finished.messages
    assert "skipped Bellis" in finished.messages and "100 checked plants" in finished.messages
    species = library.load_model(output).species
    assert [(x.name, x.family, x.common_name) for x in species] == [
        ("Acer pictum", "Sapindaceae", None),
        ("Bellis perennis", "Asteraceae", None),
        ("Papaver rhoeas", "Papaveraceae", "Corn rose"),
    ]
    result = library.identify(next(garden.glob("*/*/*")), model=output, organs="flower")
    assert (result.calibrated, result.decision, result.leaves_used) == (False, "review", 1)
    assert "hundred checked plants" in json.dumps([x.message for x in result.warnings])


def test_photos_join_the_names_at_once_or_later(names, output, garden):
    alone = library.train(names=["Bellis perennis", "ACER PICTUM Thunb."], encoder=ENCODER[1]).model
    later = library.train(garden, base=alone).model
    finished = leafset("train", garden, "--names", names, "-o", output, *ENCODER)
    assert finished.code == 0 and "2 have no photo" in finished.messages
    photographed = {folder.name for folder in garden.iterdir()}
    for model in (later, library.load_model(output)):
        assert {x.name for x in model.species if x.plants} == photographed
        assert "Bellis perennis" in [x.name for x in model.species]
    wider = library.train(names=["Poa annua"], base=later).model
    assert (wider.unphotographed, len(wider.species)) == (2, len(later.species) + 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--encoder", "small"), "cannot read names"),
        (("--base", "starter"), "cannot read names"),
        (("--recipe", "paper"), "cannot read names"),
        (("--holdout", "0.2"), "no plants to hold out"),
        (("--audit", "labels.csv"), "labels of images"),
    ],
)
def test_what_names_cannot_do_is_refused_at_once(names, output, arguments, cause):
    assert cause in leafset("train", "--names", names, "-o", output, *arguments).error
    assert not output.exists()


def test_a_list_must_be_there_and_is_never_overwritten(names, output):
    assert "--names" in leafset("train", "-o", output).error
    assert leafset("train", "--names", names, "-o", names).code and names.read_text() == LIST
    names.write_text("Bellis perennis\n")
    assert "needs two species" in leafset("train", "--names", names, "-o", output).error


def test_the_starter_says_what_it_is_for_and_how_to_go_beyond():
    result = library.identify(encoded(clutter()))
    [warning] = [each for each in result.warnings if each.code == "unfamiliar"]
    assert "71 trees" in warning.message and "train --names" in warning.message
