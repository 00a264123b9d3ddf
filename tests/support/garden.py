"""A small labelled collection of drawn leaves, and a model trained on it."""

import pytest

from leafset.imaging.drawing import draw_leaf
from tests.support.command import leafset

SPECIES = {"lobed": "Quercus picta", "lanceolate": "Salix picta", "palmate": "Acer pictum"}


def write_leaf(path, shape, plant=0, leaf=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(draw_leaf(shape, plant=plant, leaf=leaf, size=(240, 320)).encode())
    return path


def write_garden(root, plants):
    for shape, species in SPECIES.items():
        for number, plant in enumerate(plants):
            for leaf in range(2):
                write_leaf(root / species / str(number) / f"{leaf}.jpg", shape, plant, leaf)
    return root


@pytest.fixture(scope="session")
def garden(tmp_path_factory):
    """SPECIES/PLANT/LEAF.jpg: three species of four plants of two leaves."""
    return write_garden(tmp_path_factory.mktemp("garden"), range(4))


@pytest.fixture(scope="session")
def new_garden(tmp_path_factory):
    """As `garden`, with three plants a species that `garden_model` never saw."""
    return write_garden(tmp_path_factory.mktemp("new-garden"), range(4, 7))


@pytest.fixture(scope="session")
def garden_model(garden, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "garden.leafset"
    assert leafset("train", garden, "-o", path).code == 0
    return path
