import pytest

from leafset.errors import OptionError
from leafset_platform.settings import Backends, Settings, from_environment


def test_a_bad_or_missing_setting_is_named(monkeypatch):
    monkeypatch.setenv("LEAFSET_MAX_BACKLOG", "many")
    monkeypatch.delenv("LEAFSET_S3_SECRET_KEY", raising=False)
    with pytest.raises(OptionError, match=r"LEAFSET_MAX_BACKLOG: .*integer"):
        from_environment(Settings)
    with pytest.raises(OptionError, match="LEAFSET_S3_SECRET_KEY is not set"):
        from_environment(Backends)


def test_origins_are_a_list_with_commas(monkeypatch):
    monkeypatch.setenv("LEAFSET_CORS_ORIGINS", "https://a.example, https://b.example")
    assert from_environment(Settings).cors_origins == ("https://a.example", "https://b.example")
