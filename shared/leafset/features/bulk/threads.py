"""An extractor that runs on the thread that calls it."""

import threading
from collections.abc import Callable

from leafset.errors import EncoderError
from leafset.features.extractor import Extractor, shared_extractor, with_doubts
from leafset.features.leaf import Doubts, LeafFeatures
from leafset.features.pages import Sharper
from leafset.features.spec import ExtractorSpec
from leafset.imaging.decode import decode_image
from leafset.observations.marks import Marks
from leafset.options import Background

_LOADING = threading.Lock()


class ThreadExtractor:
    """Loads its extractor on first use, as cached images need none."""

    def __init__(
        self, spec: ExtractorSpec, background: Background, threads: int, doubts: Doubts
    ) -> None:
        self._spec = spec
        self._background = background
        self._threads = threads
        self._doubts = doubts
        self._failure: EncoderError | None = None

    def prepare(
        self, data: bytes, marks: Marks | None, sharper: Sharper
    ) -> Callable[[], LeafFeatures]:
        """Decode now, and return the rest of the work, which needs little memory."""
        image = decode_image(data)
        return lambda: self._extractor().extract(image, self._background, marks, sharper)

    def _extractor(self) -> Extractor:
        with _LOADING:
            # Or every waiting thread would sit through the download's retries in turn.
            if self._failure is None:
                try:
                    return with_doubts(shared_extractor(self._spec, self._threads), self._doubts)
                except EncoderError as error:
                    self._failure = error
            raise self._failure
