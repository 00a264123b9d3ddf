"""Downloads from Hugging Face, which say how large they are and how far they have got."""

import errno
import io
import logging
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, cast

from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import (
    EntryNotFoundError,
    HfHubHTTPError,
    OfflineModeIsEnabled,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils import (  # type: ignore[attr-defined]
    build_hf_headers,
    hf_raise_for_status,
    http_stream_backoff,
)
from tenacity import retry, retry_if_not_exception_type, stop_after_attempt
from tqdm import tqdm

from leafset.errors import EncoderError, LeafsetError, cache_error

_DISK_ERRORS = (errno.ENOSPC, errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.EEXIST)
_IF_REFUSED = "check its name, and set HF_TOKEN if it is private or gated"
_WORTH_TELLING = 5_000_000
_TELLING_SECONDS = 5
_RANGE_BYTES = 8 << 20

# Python shows warnings even to a program that has set up no logging.
_tell = logging.getLogger("leafset.downloads").warning


class Meter:
    """Reports a download in whole lines, which suit a terminal, a notebook and a log alike."""

    def __init__(self, what: str, size: int) -> None:
        self._size = size
        self._told_at = time.monotonic()
        if size >= _WORTH_TELLING:
            _tell(f"Downloading {what} ({size / 1e6:,.0f} MB, needed once).")

    def show(self, done: int) -> None:
        is_due = time.monotonic() - self._told_at > _TELLING_SECONDS or done == self._size
        if self._size >= _WORTH_TELLING and is_due:
            self._told_at = time.monotonic()
            _tell(f"Downloaded {done / 1e6:,.0f} of {self._size / 1e6:,.0f} MB.")


class _MeterAsBar(tqdm):  # type: ignore[misc]
    """The form in which the hub's client reports. It may open a second bar for the same file."""

    def __init__(self, what: str, meters: list[Meter], **options: Any) -> None:
        super().__init__(**options, file=io.StringIO(), mininterval=_TELLING_SECONDS)
        self._meter = None if meters else Meter(what, self.total or 0)
        meters.extend([self._meter] if self._meter else [])

    def update(self, n: float = 1) -> None:
        super().update(n)
        if self._meter and n > 0:
            self._meter.show(self.n)


@contextmanager
def reaching(what: str, advice: str) -> Iterator[None]:
    """Turns any failure of a download into an EncoderError. `advice` is the way without one."""
    if folder := os.environ.get("LEAFSET_ENCODER_DIR"):
        raise EncoderError(
            "encoder_unavailable",
            f"{what} is not under {folder}, and nothing is downloaded while LEAFSET_ENCODER_DIR "
            f"is set; unset it, or {advice}",
        )
    # Its retries and advice would bury the one line that says what to do.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        yield
    except (LeafsetError, RangesRefused):
        raise
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
            raise cache_error(Path(constants.HF_HUB_CACHE), error, "HF_HOME") from error
        is_refused = isinstance(error, RepositoryNotFoundError | RevisionNotFoundError)
        remedy = _IF_REFUSED if is_refused else f"connect to the internet, or {advice}"
        raise EncoderError("encoder_unavailable", f"cannot download {what}; {remedy}") from error


def public_url(repository: str, revision: str, name: str) -> str:
    return f"https://huggingface.co/{repository}/resolve/{revision}/{name}"


def offline_advice(repository: str, revision: str, name: str) -> str:
    place = Path("FOLDER", repository.split("/")[-1], name)
    url = public_url(repository, revision, name)
    return f"save {url} as {place} and set LEAFSET_ENCODER_DIR to FOLDER"


def download(repository: str, revision: str, name: str) -> Path:
    """Into the hub's cache, in a folder that is named after the revision's commit."""
    bar = cast(Any, partial(_MeterAsBar, f"{name} of {repository}", []))
    return Path(hf_hub_download(repository, name, revision=revision, tqdm_class=bar))


def downloaded(repository: str, revision: str, name: str) -> Path | None:
    found = try_to_load_from_cache(repository, name, revision=revision)
    return Path(found) if isinstance(found, str) else None


def is_there(repository: str, revision: str, name: str) -> bool:
    """Offline, whether it is in the cache."""
    if downloaded(repository, revision, name):
        return True
    try:
        stated_content(repository, revision, name)
    except (EntryNotFoundError, OfflineModeIsEnabled):
        return False
    except HfHubHTTPError as error:
        # A mirror's 404 may lack the header by which the hub says what is missing.
        if error.response.status_code != HTTPStatus.NOT_FOUND:
            raise
        return False
    return True


def stated_content(repository: str, revision: str, name: str) -> tuple[str, int] | None:
    """The SHA-256 and the size, which the hub states for its large files alone."""
    stated = get_hf_file_metadata(hf_hub_url(repository, name, revision=revision))
    if stated.etag and stated.size and re.fullmatch("[0-9a-f]{64}", stated.etag):
        return stated.etag, stated.size
    return None


class RangesRefused(Exception):
    """The server, such as a mirror, sends only whole files, or does not say which file it has."""


class RemoteFile(io.RawIOBase):
    """A file on the hub, of which only what is read gets downloaded."""

    def __init__(self, repository: str, revision: str, name: str, size: int) -> None:
        self._url = hf_hub_url(repository, name, revision=revision)
        self._size = size
        self._position = 0
        self._held_from, self._held = 0, b""
        self.wanted: Sequence[range] = ()
        """Stretches that will be read through, so that one request may serve many reads."""

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int | None = -1, /) -> bytes:
        start = self._position
        stop = self._size if size is None or size < 0 else min(start + size, self._size)
        pieces = []
        while self._position < stop:
            if not 0 <= self._position - self._held_from < len(self._held):
                self._fetch(stop)
            pieces.append(self._held[self._position - self._held_from : stop - self._held_from])
            self._position += len(pieces[-1])
        return b"".join(pieces)

    # The hub's client repeats a request that fails, but not an answer that breaks off.
    @retry(
        retry=retry_if_not_exception_type((RangesRefused, HfHubHTTPError, KeyboardInterrupt)),
        stop=stop_after_attempt(3),
        reraise=True,
    )
    def _fetch(self, stop: int) -> None:
        start = self._position
        stop = max([stop, *(stretch.stop for stretch in self.wanted if start in stretch)])
        stop = min(stop, start + _RANGE_BYTES, self._size)
        asked = {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
        with http_stream_backoff(
            "GET",
            self._url,
            headers=build_hf_headers() | asked,
            timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT,
            follow_redirects=True,
        ) as response:
            hf_raise_for_status(response)
            if response.status_code != 206:
                raise RangesRefused
            held = response.read()
        if len(held) != stop - start:
            raise RangesRefused
        self._held_from, self._held = start, held
