import pytest

from leafset_cli.fetching import gbif, web
from tests.support.stand_ins import run_stand_in


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(web, "_FIRST_PAUSE", 0.01)
    monkeypatch.setattr(gbif, "REQUESTS_PER_SECOND", 1000)
    with run_stand_in() as stand_in:
        monkeypatch.setenv("LEAFSET_GBIF_URL", stand_in.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield stand_in
