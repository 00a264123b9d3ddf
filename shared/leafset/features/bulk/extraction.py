"""Features for many image files, on every core."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from itertools import chain, islice
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from leafset.errors import ImageError
from leafset.features.bulk.cache import FeatureCache
from leafset.features.bulk.sources import LeafSource
from leafset.features.bulk.threads import ProcessExtractor, ThreadExtractor
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.imaging.decode import check_one_page
from leafset.observations.observation import ORGANS
from leafset.options import Background
from leafset.system import available_cores

# Enough to keep the other cores busy while a cascade takes its second look at one photo.
_AHEAD_PER_CORE = 16
# Fewer images than this do not repay the start of child processes.
_WORTH_PROCESSES = 48

_Extractor = ThreadExtractor | ProcessExtractor
_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")


def extract_many(
    spec: ExtractorSpec,
    sources: Iterable[LeafSource],
    *,
    background: Background = "auto",
    cached: bool = False,
) -> Iterator[LeafFeatures | ImageError]:
    """One outcome per source, in order. An error names its file and affects no other."""
    # Before a source is read, as it may come from another such call, whose limit must end first.
    with _blas().limit(limits=1):
        yield from _extract_all(spec, iter(sources), background, cached)


def _extract_all(
    spec: ExtractorSpec, remaining: Iterator[LeafSource], background: Background, cached: bool
) -> Iterator[LeafFeatures | ImageError]:
    cores = available_cores()
    first = list(islice(remaining, _WORTH_PROCESSES if spec.encoder is None else 2))
    create: Callable[[Background], _Extractor]
    if spec.encoder is None and cores > 1 and len(first) == _WORTH_PROCESSES:
        # A thread that waits for a child is idle, so another has the child's next image ready.
        create, threads = partial(ProcessExtractor, spec, processes=cores), 2 * cores
    else:
        # Threads share one encoder. Batching gains nothing, as its cost is by the patch.
        # An image per core is quickest, unless there is only one image.
        cores_each = cores if len(first) == 1 else 1
        # One thread more fills the core of a thread that waits for Python's lock.
        threads = cores + 1 if cores > 1 else 1
        create = partial(ThreadExtractor, spec, threads=cores_each)
    readers = {
        own: partial(_extract, create(own), FeatureCache(spec, own) if cached else None)
        for own in {spec.background_for(background, organ) for organ in ORGANS}
    }

    def extract(source: LeafSource) -> LeafFeatures | ImageError:
        return readers[spec.background_for(background, source.organ)](source)

    if len(first) < 2:
        return map(extract, first)
    return _map_ahead(extract, chain(first, remaining), threads, cores * _AHEAD_PER_CORE)


def _extract(
    extractor: _Extractor, store: FeatureCache | None, source: LeafSource
) -> LeafFeatures | ImageError:
    if source.first_look and not source.first_look.wanted:
        return source.first_look.seen
    try:
        return source.load(partial(_prepare, extractor, store, source))()
    except ImageError as error:
        return error.naming(source.name)


def _prepare(
    extractor: _Extractor, store: FeatureCache | None, source: LeafSource, data: bytes
) -> Callable[[], LeafFeatures]:
    """Do what needs the file's bytes, and return the rest, which may run out of turn."""
    digest = hashlib.sha256(data).hexdigest() if store else ""
    check_one_page(data)
    if store and (known := store.get(digest, source)):
        return lambda: known
    compute = extractor.prepare(data, source)

    def finish() -> LeafFeatures:
        features = compute()
        if store:
            store.put(digest, source.marks, features)
        return features

    return finish


@cache
def _blas() -> ThreadpoolController:
    """Its idle threads spin, and would take cores from the encoder."""
    return ThreadpoolController()


def _map_ahead(
    work: Callable[[_Item], _Outcome], items: Iterable[_Item], threads: int, ahead: int
) -> Iterator[_Outcome]:
    """As `Executor.map`, but never more than `ahead` items in front of the reader."""
    pool = ThreadPoolExecutor(threads, "leafset-features")
    pending: deque[Future[_Outcome]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
