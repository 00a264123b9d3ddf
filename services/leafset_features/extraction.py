"""Runs in the child process. The encoder is imported here, so the worker itself never loads it."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from leafset.features.spec import ExtractorSpec
from leafset.marks import Marks
from leafset.options import Background

if TYPE_CHECKING:
    from leafset.features.extractor import Extractor


def load_extractor(spec: ExtractorSpec, threads: int | None) -> None:
    _extractor(spec, threads)


def extract_features(
    spec: ExtractorSpec,
    threads: int | None,
    data: bytes,
    max_pixels: int,
    background: Background,
    marks: Marks | None,
) -> bytes:
    from leafset.imaging.decode import decode_image, page_warnings

    image = decode_image(data, max_pixels=max_pixels)
    features = _extractor(spec, threads).extract(image, background, marks)
    return replace(features, warnings=(*features.warnings, *page_warnings(data))).to_bytes()


# Two, so that work accepted before a change of model does not evict the new one.
@lru_cache(maxsize=2)
def _extractor(spec: ExtractorSpec, threads: int | None) -> "Extractor":
    from threadpoolctl import threadpool_limits

    from leafset.features.extractor import create_extractor

    extractor = create_extractor(spec, threads=threads)
    threadpool_limits(1, user_api="blas")
    return extractor
