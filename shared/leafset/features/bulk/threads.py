"""Extractors that run on the calling thread, or in child processes if they hold Python's lock."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future

from loky import get_reusable_executor

from leafset.errors import EncoderError
from leafset.features.bulk.sources import LeafSource
from leafset.features.cascade import CascadeExtractor
from leafset.features.extractor import Extractor, shared_extractor
from leafset.features.leaf import LeafFeatures
from leafset.features.pages import OriginalNeeded, Sharper, ask_for_original
from leafset.features.spec import ExtractorSpec
from leafset.imaging.decode import RgbImage, decode_image, fits_working_size
from leafset.observations.marks import Marks
from leafset.options import Background

_LOADING = threading.Lock()
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Or glibc gives each image's arrays back to the kernel, and faults them in for the next.
    "MALLOC_MMAP_THRESHOLD_": "8000000",
    "MALLOC_TRIM_THRESHOLD_": "16000000",
}
_SMALL_BYTES = 1_000_000


class ThreadExtractor:
    """Loads its extractor on first use, as cached images need none."""

    def __init__(self, spec: ExtractorSpec, background: Background, threads: int) -> None:
        self._spec = spec
        self._background = background
        self._threads = threads
        self._failure: EncoderError | None = None

    def prepare(self, data: bytes, source: LeafSource) -> Callable[[], LeafFeatures]:
        """Decode now, and return the rest of the work, which needs little memory."""
        image = decode_image(data)
        given, look = (image, self._background, source.marks, source.sharper), source.first_look

        def finish() -> LeafFeatures:
            extractor = self._extractor()
            if look is None:
                return extractor.extract(*given)
            assert isinstance(extractor, CascadeExtractor) and isinstance(look.seen, LeafFeatures)
            return extractor.completed(look.seen, look.wanted, *given)

        return finish

    def _extractor(self) -> Extractor:
        with _LOADING:
            # Or every waiting thread would sit through the download's retries in turn.
            if self._failure is None:
                try:
                    return shared_extractor(self._spec, self._threads)
                except EncoderError as error:
                    self._failure = error
            raise self._failure


class ProcessExtractor:
    """Unlike multiprocessing's children, loky's do not run the caller's script again."""

    def __init__(self, spec: ExtractorSpec, background: Background, processes: int) -> None:
        self._spec = spec
        self._background = background
        # loky keeps a pool for each thread that asks, so only this one does.
        self._pool = get_reusable_executor(processes, initializer=_ignore_ctrl_c, env=_ENVIRONMENT)

    def prepare(self, data: bytes, source: LeafSource) -> Callable[[], LeafFeatures]:
        """Decode a large image now, and return the rest of the work, which needs little memory."""
        # A small file is cheaper to send than its pixels.
        small = len(data) < _SMALL_BYTES and fits_working_size(data)
        task = (self._spec, data if small else decode_image(data), self._background, source.marks)

        def finish() -> LeafFeatures:
            job: Future[LeafFeatures]
            job = self._pool.submit(_extract, *task, None if small else ask_for_original)
            try:
                return job.result()
            except OriginalNeeded:
                return _extract(*task, source.sharper)

        return finish


def _ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _extract(
    spec: ExtractorSpec,
    sent: bytes | RgbImage,
    background: Background,
    marks: Marks | None,
    sharper: Sharper | None,
) -> LeafFeatures:
    image = decode_image(sent) if isinstance(sent, bytes) else sent
    return shared_extractor(spec, 1).extract(image, background, marks, sharper)
