"""Fixtures for service tests. The running services are shared, so each test gets its own client."""

import pytest

from leafset_platform.deployment import Deployment
from leafset_platform.provisioning import provision
from leafset_platform.settings import Settings
from tests.support.browser import MISSING, find_chromium, run_chromium
from tests.support.servers import lacking, run_servers
from tests.support.service import connect_to, run_embedded, run_stack

SHARED_SETTINGS = {
    "sweep_seconds": 0.5,
    "max_image_mb": 5,
    "bulk_slots": 1,
    "webhook_hosts": "127.0.0.1",
    "webhook_retry_seconds": 0.05,
}


@pytest.fixture(scope="session")
def servers():
    with run_servers(fsync=False) as running:
        yield running


@pytest.fixture(scope="session")
def stack(servers):
    """The five services as processes. Tests that break things start their own."""
    with run_stack(servers, **SHARED_SETTINGS) as service:
        yield service


@pytest.fixture(scope="session")
def embedded():
    with run_embedded(**SHARED_SETTINGS) as service:
        yield service


@pytest.fixture(scope="session", params=["embedded", "stack"])
def service(request):
    """Runs the test in both modes."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def api(service):
    with service.new_client() as client:
        yield client


@pytest.fixture(params=["sqlite", "postgresql"])
def deployment(request, tmp_path):
    """A fresh deployment with no process running, for driving one step at a time."""
    if request.param == "sqlite":
        fresh = Deployment.embedded(Settings(), tmp_path / "data")
    else:
        fresh = connect_to(request.getfixturevalue("servers").new_namespace())
    provision(fresh)
    yield fresh
    fresh.database.engine.dispose()


@pytest.fixture(scope="module")
def browser():
    """By module, because Playwright holds the thread's event loop for as long as it runs."""
    with run_chromium(find_chromium() or lacking(MISSING)) as chromium:
        yield chromium
