import pytest

from tests.support.streams import api_of


@pytest.fixture
def api(deployment):
    return api_of(deployment)
