"""Features for many image files, on every core."""

import hashlib
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice

from threadpoolctl import ThreadpoolController

from leafset.errors import EncoderError, ImageError
from leafset.features.cache import FeatureCache
from leafset.features.extractor import Extractor, available_cores, shared_extractor
from leafset.features.leaf import LeafFeatures
from leafset.features.processes import ProcessExtractor
from leafset.features.spec import ExtractorSpec
from leafset.imaging.decode import RgbImage, decode_image
from leafset.marks import Marks
from leafset.options import BACKGROUNDS, Background, check_choice

_AHEAD_PER_CORE = 4
# A full-size image takes far more memory than the rest of the work, whatever the number of cores.
_DECODING = threading.Semaphore(2)
# The largest files are decoded in turn on one thread, so that each reuses the last one's memory.
_LARGE_FILES = ThreadPoolExecutor(1, "leafset-large-files")
_LARGE_BYTES = 20_000_000
# Fewer images than this do not repay the start of child processes.
_WORTH_PROCESSES = 48
_LOADING = threading.Lock()


@dataclass(frozen=True)
class LeafSource:
    name: str
    read: Callable[[], bytes]
    """Called from worker threads. May raise ImageError."""
    marks: Marks | None = None
    size: int = 0
    """The file's bytes, if known before it is read."""


@dataclass(frozen=True, eq=False)
class Extracted:
    features: LeafFeatures
    from_cache: bool


def extract_many(
    spec: ExtractorSpec,
    sources: Iterable[LeafSource],
    *,
    background: Background = "auto",
    cached: bool = False,
) -> Iterator[Extracted | ImageError]:
    """One outcome per source, in order. An error names its file and affects no other."""
    check_choice("background", background, BACKGROUNDS)
    cores = available_cores()
    remaining = iter(sources)
    first = list(islice(remaining, _WORTH_PROCESSES))
    in_processes = spec.recipe == "paper" and cores > 1 and len(first) == _WORTH_PROCESSES
    children = ProcessExtractor(spec, cores) if in_processes else None
    # An image per core is quickest, unless there is only one image.
    threads = cores if len(first) == 1 else 1
    store = FeatureCache(spec, background) if cached else None
    failures: list[EncoderError] = []

    def extractor() -> Extractor:
        if children:
            return children
        with _LOADING:
            # Or every waiting thread would sit through the download's retries in turn.
            if not failures:
                try:
                    return shared_extractor(spec, threads)
                except EncoderError as error:
                    failures.append(error)
            raise failures[0]

    def load(source: LeafSource) -> tuple[str, LeafFeatures | RgbImage]:
        with _DECODING:
            data = source.read()
            if store is None:
                return "", decode_image(data)
            digest = hashlib.sha256(data).hexdigest()
            return digest, store.get(digest, source.marks) or decode_image(data)

    def extract(source: LeafSource) -> Extracted | ImageError:
        try:
            large = source.size > _LARGE_BYTES
            digest, loaded = _LARGE_FILES.submit(load, source).result() if large else load(source)
            if isinstance(loaded, LeafFeatures):
                return Extracted(loaded, from_cache=True)
            features = extractor().extract(loaded, background, source.marks)
        except ImageError as error:
            return error.naming(source.name)
        if store:
            store.put(digest, source.marks, features)
        return Extracted(features, from_cache=False)

    if len(first) < 2:
        with _blas().limit(limits=1):
            yield from map(extract, first)
        return
    # A thread that waits for a child is idle, so another has the child's next image ready.
    pool = ThreadPoolExecutor(2 * cores if in_processes else cores, "leafset-features")
    pending: deque[Future[Extracted | ImageError]] = deque()
    try:
        with _blas().limit(limits=1):
            for source in chain(first, remaining):
                pending.append(pool.submit(extract, source))
                if len(pending) >= cores * _AHEAD_PER_CORE:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _blas() -> ThreadpoolController:
    """Its idle threads spin, and would take cores from the encoder."""
    return ThreadpoolController()
