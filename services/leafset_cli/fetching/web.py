"""GET requests that keep to a host's pace, and outlast a bad network."""

import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import TypeVar

import httpx

from leafset.errors import LeafsetError
from leafset.files.limits import MB
from leafset_cli.client.urls import web_url
from leafset_cli.fetching.pacing import Pace
from leafset_cli.terminal.messages import say

_TIMEOUT = httpx.Timeout(30, connect=10)
_SECONDS_FOR_A_FILE = 300
_MOST_REDIRECTS = 10
_FIRST_PAUSE = 0.5
_TRIES = 4
_TRIES_WHEN_ASKED_TO_WAIT = 7
_LONGEST_WAIT = 900
# A host that has never answered is more likely gone than out of reach for a moment.
_PATIENCE_WITH_STRANGERS = 2
_MOST_FAILURES_IN_A_ROW = 8
_OVERLOADED = (408, 429, 502, 503, 504)
_COMPRESSIONS = ("gzip", "x-gzip", "deflate")
_MOST_COMPRESSIONS = 2
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS

_Value = TypeVar("_Value")


class FetchError(LeafsetError):
    """One request failed for good."""


class Stopped(Exception):
    """The fetch was interrupted."""


@dataclass
class Setback(Exception):
    """A failure that another try may mend."""

    error: FetchError
    tries: int = _TRIES
    blames_host: bool = False


@dataclass
class _Host:
    name: str
    pace: Pace
    has_answered: bool = False
    unreachable_since: float | None = None
    failures_in_a_row: int = 0
    abandoned: FetchError | None = None


class Web:
    """Safe to share between threads."""

    def __init__(self, per_second: float, patience: float, contact: str | None = None) -> None:
        agent = f"Leafset/{version('leafset')} (leafset fetch{f'; {contact}' if contact else ''})"
        headers = {
            b"User-Agent": " ".join(agent.split()).encode("ascii", "replace"),
            b"Accept-Encoding": b"gzip",
        }
        self._http = httpx.Client(headers=headers, timeout=_TIMEOUT)
        self._per_second = per_second
        self._patience = patience
        self._hosts: dict[str, _Host] = {}
        self._stop = threading.Event()

    def close(self) -> None:
        """Ends the waits of other threads too."""
        self._stop.set()
        self._http.close()

    def wait(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise Stopped

    def get(self, address: str, most_bytes: int, read: Callable[[bytes], _Value]) -> _Value:
        """`read` takes the body, and may raise `Setback`. Raises FetchError."""
        url, redirects, failures = _checked(address), 0, 0
        while redirects <= _MOST_REDIRECTS:
            host = self._turn_at(url)
            try:
                answer = self._request(host, url, most_bytes, _FIRST_PAUSE * 2**failures)
                host.failures_in_a_row = 0
                if isinstance(answer, bytes):
                    return read(answer)
                url, redirects = answer, redirects + 1
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                self._note_outage(host, error)
            except Setback as setback:
                failures += 1
                if failures >= setback.tries:
                    self._note_failure(host, setback)
                    raise setback.error from None
                self.wait(_FIRST_PAUSE * 2 ** (failures - 1))
        raise FetchError("dead_link", f"it redirects more than {_MOST_REDIRECTS} times")

    def _turn_at(self, url: httpx.URL) -> _Host:
        name = url.netloc.decode()
        host = self._hosts.setdefault(name, _Host(name, Pace(self._per_second)))
        while not host.abandoned and (delay := host.pace.claim_turn()):
            self.wait(min(delay, 1))
        self.wait(0)
        if host.abandoned:
            raise FetchError(host.abandoned.code, host.abandoned.message)
        return host

    def _request(
        self, host: _Host, url: httpx.URL, most_bytes: int, pause: float
    ) -> bytes | httpx.URL:
        """The body, or where to ask instead."""
        try:
            with self._http.stream("GET", url) as response:
                host.has_answered, host.unreachable_since = True, None
                if response.next_request:
                    return _checked(str(response.next_request.url))
                if not response.is_success:
                    raise self._refusal(host, response, pause)
                host.pace.speed_up()
                return _body(response, most_bytes)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
            raise
        except httpx.TimeoutException:
            silence = FetchError("connection_lost", f"{host.name} stopped answering")
            raise Setback(silence, tries=2, blames_host=True) from None
        except httpx.RequestError as error:
            cause = f"the connection to {host.name} broke ({_cause(error)})"
            raise Setback(FetchError("connection_lost", cause)) from None
        except (httpx.InvalidURL, UnicodeError) as error:
            raise FetchError("dead_link", f"it is no valid address ({error})") from None

    def _refusal(self, host: _Host, response: httpx.Response, pause: float) -> Exception:
        status = response.status_code
        answer = f"{host.name} answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
        if status < 500 and status not in _OVERLOADED:
            host.failures_in_a_row = 0
            return FetchError("dead_link", answer)
        asked = _retry_after(response)
        if asked is None and status != 429:
            return Setback(FetchError("server_error", answer), blames_host=status in _OVERLOADED)
        if (seconds := max(asked or 0, pause)) > _LONGEST_WAIT:
            message = (
                f"{host.name} asks for a pause of {seconds / 60:,.0f} minutes; fetch again then"
            )
            host.abandoned = FetchError("host_busy", message)
            return FetchError("host_busy", message)
        if host.pace.hold(seconds, slow_down=status == 429):
            say(f"{answer}. Waiting {seconds:.3g} s.", "yellow")
        return Setback(FetchError("host_busy", answer), _TRIES_WHEN_ASKED_TO_WAIT, blames_host=True)

    def _note_outage(self, host: _Host, error: Exception) -> None:
        """An outage costs an image none of its tries."""
        now = time.monotonic()
        host.unreachable_since = since = host.unreachable_since or now
        cause = f"cannot reach {host.name} ({_cause(error)})"
        patience = self._patience
        if not host.has_answered:
            patience = min(patience, _PATIENCE_WITH_STRANGERS)
        if (left := since + patience - now) <= 0:
            host.abandoned = FetchError("host_unreachable", cause)
        elif host.pace.hold(min(max(_FIRST_PAUSE, now - since), left, 30)) and since == now:
            say(f"warning: {cause}. Trying for {patience:g} s.", "yellow")

    def _note_failure(self, host: _Host, setback: Setback) -> None:
        host.failures_in_a_row += setback.blames_host
        if host.failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            message = f"{setback.error.message}, again and again; fetch again later"
            host.abandoned = FetchError("host_unreachable", message)


def _checked(address: str) -> httpx.URL:
    if url := web_url(address):
        return url
    raise FetchError("not_http", f"{address[:200]} is no valid http or https address")


def _body(response: httpx.Response, most_bytes: int) -> bytes:
    """httpx would unpack each chunk whole, however large it came out."""
    too_large = FetchError("file_too_large", f"it is over {most_bytes / MB:g} MB")
    declared = response.headers.get("Content-Length", "")
    if declared.isdecimal() and int(declared) > most_bytes:
        raise too_large
    body, deadline = bytearray(), time.monotonic() + _SECONDS_FOR_A_FILE
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > most_bytes:
            raise too_large
        if time.monotonic() > deadline:
            raise FetchError("connection_lost", f"it took over {_SECONDS_FOR_A_FILE} s")
    codings = response.headers.get_list("Content-Encoding", split_commas=True)
    layers = sum(coding.lower() in _COMPRESSIONS for coding in codings)
    if layers > _MOST_COMPRESSIONS:
        raise FetchError("server_error", f"its answer was compressed {layers} times")
    data = bytes(body)
    for _ in range(layers):
        if len(data := _unpacked(data, most_bytes + 1)) > most_bytes:
            raise too_large
    return data


def _unpacked(data: bytes, most_bytes: int) -> bytes:
    """Stops at `most_bytes`."""
    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
    with suppress(zlib.error):
        unpacked = unpacker.decompress(data, most_bytes)
        if unpacker.eof or len(unpacked) == most_bytes:
            return unpacked
    raise Setback(FetchError("connection_lost", "its answer is cut short or damaged"), tries=2)


def _retry_after(response: httpx.Response) -> float | None:
    """The header holds seconds, or a date."""
    asked = response.headers.get("Retry-After", "").strip()
    try:
        if asked.replace(".", "", 1).isdecimal():
            return float(asked)
        moment = parsedate_to_datetime(asked)
    except ValueError:
        return None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()


def _cause(error: Exception) -> str:
    return str(error).rstrip(".") or type(error).__name__
