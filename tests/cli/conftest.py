import pytest

from tests.support.command import leafset


@pytest.fixture
def identify(garden_model):
    return lambda *arguments: leafset("identify", *arguments, "--model", garden_model)


@pytest.fixture
def oak(garden):
    return garden / "Quercus picta/0/0.jpg"
