"""Downloads a plan's photos into a folder, with a spare for each that fails."""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from leafset.errors import ImageError, LeafsetError
from leafset.fetching.files import image_file
from leafset.fetching.folder import FetchedFolder
from leafset.fetching.photos import Photo, Size, at_size
from leafset.fetching.plan import Plan, Share
from leafset_cli.fetching.pacing import Allowance
from leafset_cli.fetching.web import FetchError, Setback, Web
from leafset_cli.terminal.messages import say

_CONNECTIONS = 4
_WORTH_TELLING_SECONDS = 60


@dataclass(frozen=True)
class Transfer:
    """How to download."""

    size: Size
    most_bytes: int
    per_second: float
    patience: float
    contact: str | None

    def web(self, most_per_second: float = math.inf) -> Web:
        return Web(min(most_per_second, self.per_second), self.patience, self.contact)


@dataclass(frozen=True)
class Download:
    data: bytes
    suffix: str
    received: int
    """The bytes that came over the network."""


class Downloader:
    """Safe to share between threads."""

    def __init__(
        self, web: Web, size: Size, most_bytes: int, folder: FetchedFolder | None = None
    ) -> None:
        self._web = web
        self._folder = folder
        self._size = size
        self._most_bytes = most_bytes
        files = map(Path.stat, folder.resizable_images() if folder else ())
        self._allowance = Allowance((file.st_mtime, file.st_size) for file in files)
        self._waiting = threading.Lock()

    def __call__(self, photo: Photo) -> Download:
        """Raises FetchError."""
        if self._folder and (copy := self._folder.unlisted_copy(photo)):
            with suppress(ImageError):
                return Download(*image_file(copy, shrink=False), received=0)
        resized = at_size(photo.image_url, self._size)
        if resized is None:
            return self._get(photo.image_url)
        self._await_allowance()
        try:
            download = self._get(resized)
        except FetchError as error:
            # Another site may only have paths that look like iNaturalist's.
            if error.code not in ("dead_link", "not_an_image") or resized == photo.image_url:
                raise
            download = self._get(photo.image_url)
        self._allowance.spend(download.received, time.time())
        return download

    def _get(self, address: str) -> Download:
        try:
            return self._web.get(address, self._most_bytes, self._image)
        except FetchError as error:
            advice = " (--max-mb)" if error.code == "file_too_large" else ""
            raise FetchError(error.code, error.message + advice) from None

    def _await_allowance(self) -> None:
        with self._waiting:
            while seconds := self._allowance.seconds_to_wait(time.time()):
                if seconds > _WORTH_TELLING_SECONDS:
                    say(
                        f"Pausing {seconds / 60:.0f} minutes, for iNaturalist's limit on downloads."
                    )
                self._web.wait(seconds)

    def _image(self, body: bytes) -> Download:
        try:
            return Download(*image_file(body, shrink=self._size != "original"), len(body))
        except ImageError as error:
            if error.code in ("truncated_image", "empty_file"):
                # A reply that states no length can be cut short unnoticed.
                cut = FetchError(error.code, "the image is empty, cut short or damaged")
                raise Setback(cut, tries=2) from None
            if error.code == "not_an_image":
                what = "a web page" if body.lstrip().startswith(b"<") else "something else"
                raise FetchError(error.code, f"it is {what}, not an image") from None
            raise FetchError(error.code, error.message) from None


def download_all(
    plan: Plan, download: Callable[[Photo], Download]
) -> Generator[tuple[Photo, Download | LeafsetError], None, None]:
    """Each photo that was tried, as it ends."""
    tasks: queue.SimpleQueue[tuple[Share, Photo] | None] = queue.SimpleQueue()
    ended: queue.SimpleQueue[tuple[Share, Photo, Download | Exception]] = queue.SimpleQueue()

    def work() -> None:
        for share, photo in iter(tasks.get, None):
            try:
                ended.put((share, photo, download(photo)))
            except Exception as error:
                ended.put((share, photo, error))

    # A pool's threads are joined at exit, so Ctrl-C would have to wait for a stalled server.
    for _ in range(_CONNECTIONS):
        threading.Thread(target=work, daemon=True).start()
    # Species take turns, so an interrupted fetch has some photos of each.
    due = deque(share for share in plan.shares.values() if share.wanted)
    owed = {share.number: share.wanted for share in due}
    turns = {share.number: count(1) for share in due}
    under_way = 0
    try:
        while due or under_way:
            if due and under_way < _CONNECTIONS:
                share = due.popleft()
                if photo := plan.photo(share, next(turns[share.number])):
                    tasks.put((share, photo))
                    under_way += 1
                    owed[share.number] -= 1
                    due += [share] if owed[share.number] else []
                continue
            try:
                # Windows does not let Ctrl-C end a wait without a timeout.
                share, photo, outcome = ended.get(timeout=0.2)
            except queue.Empty:
                continue
            under_way -= 1
            if isinstance(outcome, LeafsetError):
                due += [] if owed[share.number] else [share]
                owed[share.number] += 1
            elif isinstance(outcome, Exception):
                raise outcome
            yield photo, outcome
    finally:
        for _ in range(_CONNECTIONS):
            tasks.put(None)
