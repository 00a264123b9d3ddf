"""Where webhooks may go. The parser that checks a URL is the one that sends to it."""

from collections.abc import Sequence

import httpx

from leafset.errors import OptionError

_DEFAULT_PORTS = {"http": 80, "https": 443}


def check_listed_hosts(entries: tuple[str, ...]) -> tuple[str, ...]:
    for entry in entries:
        if set(entry) & set("/@*?#") or _parse(f"//{entry}") is None:
            raise ValueError(f"{entry} is not HOST or HOST:PORT, such as hooks.example.org:8443")
    return entries


def allowed_url(text: str, listed: Sequence[str]) -> httpx.URL:
    url = _parse(text)
    if url is None or url.scheme not in _DEFAULT_PORTS or url.userinfo:
        raise OptionError(
            "invalid_callback_url",
            "callback_url: give an http or https URL, with no user name or password",
        )
    for entry in (httpx.URL(f"//{entry}") for entry in listed):
        if entry.raw_host == url.raw_host and entry.port in (None, _port(url)):
            return url
    raise OptionError(
        "callback_not_allowed",
        f"callback_url: the operator has not listed {receiver_of(url)} in LEAFSET_WEBHOOK_HOSTS",
    )


def receiver_of(url: httpx.URL) -> str:
    """HOST:PORT. Unlike the path and the query it holds no token, so it may be logged."""
    return f"[{url.host}]:{_port(url)}" if ":" in url.host else f"{url.host}:{_port(url)}"


def _port(url: httpx.URL) -> int:
    return url.port or _DEFAULT_PORTS[url.scheme]


def _parse(text: str) -> httpx.URL | None:
    try:
        url = httpx.URL(text)
        return url if url.host and (url.port is None or 0 < url.port < 2**16) else None
    except (httpx.InvalidURL, UnicodeError):
        return None
