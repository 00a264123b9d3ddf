import os

import pytest

from leafset.errors import OptionError
from leafset_platform.settings import Backends, Settings, from_environment


def test_a_bad_or_missing_setting_is_named(monkeypatch):
    monkeypatch.setenv("LEAFSET_MAX_BACKLOG", "many")
    monkeypatch.delenv("LEAFSET_S3_ENDPOINT", raising=False)
    with pytest.raises(OptionError, match=r"LEAFSET_MAX_BACKLOG: .*integer"):
        from_environment(Settings)
    with pytest.raises(OptionError, match="LEAFSET_S3_ENDPOINT is not set"):
        from_environment(Backends)


def test_origins_are_a_list_with_commas(monkeypatch):
    monkeypatch.setenv("LEAFSET_CORS_ORIGINS", "https://a.example, https://b.example")
    assert from_environment(Settings).cors_origins == ("https://a.example", "https://b.example")


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux limits cores this way")
def test_bulk_slots_keep_within_the_cores_that_the_process_may_use():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert Settings().bulk_slots == 1
    finally:
        os.sched_setaffinity(0, allowed)
