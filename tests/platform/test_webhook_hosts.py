import pytest

from leafset.errors import OptionError
from leafset_platform.hosts import allowed_url
from leafset_platform.settings import Settings, from_environment

LISTED = ["Hooks.Example.org", "portal.example.org:443", "[::1]:9000", "bücher.example"]


@pytest.mark.parametrize(
    "url",
    [
        "http://hooks.example.org:8080/leafset?token=1",
        "HTTPS://HOOKS.example.org",
        "https://portal.example.org/hook",
        "http://[::1]:9000/",
        "https://xn--bcher-kva.example/",
    ],
)
def test_a_listed_host_is_allowed_however_it_is_spelt(url):
    assert allowed_url(url, LISTED).is_absolute_url


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("http://portal.example.org/hook", "callback_not_allowed"),
        ("https://portal.example.org:8443/hook", "callback_not_allowed"),
        ("https://hooks.example.org.example.net/", "callback_not_allowed"),
        ("https://sub.hooks.example.org/", "callback_not_allowed"),
        ("https://example.net/#@hooks.example.org", "callback_not_allowed"),
        ("https://hooks.example.org@example.net/", "invalid_callback_url"),
        ("https://hooks.example.org/\r\nHost: example.net", "invalid_callback_url"),
        ("https://hooks.example.org:70000/", "invalid_callback_url"),
        ("https://hooks.example.org:0/", "invalid_callback_url"),
        ("ftp://hooks.example.org/", "invalid_callback_url"),
        ("hooks.example.org/hook", "invalid_callback_url"),
        ("https://xn--/", "invalid_callback_url"),
    ],
)
def test_any_other_url_is_refused(url, code):
    with pytest.raises(OptionError) as refusal:
        allowed_url(url, LISTED)
    assert refusal.value.code == code


def test_no_host_is_listed_by_default():
    with pytest.raises(OptionError, match="LEAFSET_WEBHOOK_HOSTS"):
        allowed_url("https://hooks.example.org/", Settings().webhook_hosts)


@pytest.mark.parametrize("entry", ["https://example.org", "*.example.org", "example.org:http"])
def test_an_entry_that_could_never_match_stops_the_start(monkeypatch, entry):
    monkeypatch.setenv("LEAFSET_WEBHOOK_HOSTS", f"example.net,{entry}")
    with pytest.raises(OptionError, match=r"LEAFSET_WEBHOOK_HOSTS.*HOST:PORT"):
        from_environment(Settings)
