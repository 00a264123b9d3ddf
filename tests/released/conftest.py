import pytest

from tests.released.comparing import RELEASES


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """The folder that `record.py` wrote for a release."""
    return request.param
