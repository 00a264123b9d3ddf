"""Image files to extract from, opened few at a time so that memory stays bounded."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from leafset.errors import ImageError
from leafset.features.leaf import LeafFeatures
from leafset.imaging.decode import RgbImage, decode_sharper
from leafset.observations.marks import Marks
from leafset.observations.observation import Organ

_Decoded = TypeVar("_Decoded")

# A full-size image takes far more memory than the rest of the work, whatever the number of cores.
_DECODING = threading.Semaphore(2)
# The largest files are decoded in turn on one thread, so that each reuses the last one's memory.
_LARGE_FILES = ThreadPoolExecutor(1, "leafset-large-files")
_LARGE_BYTES = 20_000_000


@dataclass(frozen=True)
class FirstLook:
    seen: LeafFeatures | ImageError
    wanted: tuple[int, ...]
    """The positions of the leaves that the second encoder is to see."""


@dataclass(frozen=True)
class LeafSource:
    name: str
    read: Callable[[], bytes]
    """Called from worker threads. May raise ImageError."""
    marks: Marks | None = None
    size: int = 0
    """The file's bytes, if known before it is read."""
    organ: Organ | None = None
    first_look: FirstLook | None = None
    """For a cascade, which then only completes it."""

    def sharper(self, side: int) -> RgbImage | None:
        """Reads the file again, as few images need this and a file may be large."""
        return self.load(lambda data: decode_sharper(data, side))

    def load(self, decode: Callable[[bytes], _Decoded]) -> _Decoded:
        """Wait for this file's turn, then read and decode it."""

        def in_turn() -> _Decoded:
            with _DECODING:
                return decode(self.read())

        return _LARGE_FILES.submit(in_turn).result() if self.size > _LARGE_BYTES else in_turn()
