"""The addresses that a command may connect to."""

import httpx


def web_url(text: str) -> httpx.URL | None:
    """None unless it is a valid http or https address."""
    try:
        url = httpx.URL(text)
        is_valid = url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        return None
    return url if is_valid else None
