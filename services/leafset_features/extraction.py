"""Runs in the child process. The encoder is imported here, so the worker itself never loads it."""

from functools import lru_cache, partial
from io import BytesIO
from typing import TYPE_CHECKING

from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.observations.marks import Marks
from leafset.observations.observation import Observation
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
    is_copy: bool = False,
    first_look: tuple[bytes, tuple[int, ...]] | None = None,
) -> bytes | None:
    """None if `data` is a working copy, and too coarse for the leaves of its page.

    A cascade takes its first look, or completes `first_look` for the leaves at its positions.
    """
    from leafset.features.cascade import CascadeExtractor
    from leafset.features.pages import OriginalNeeded, ask_for_original
    from leafset.imaging.decode import check_one_page, decode_image, decode_sharper

    check_one_page(data)
    image = decode_image(data, max_pixels=max_pixels)
    sharper = ask_for_original if is_copy else partial(decode_sharper, data, max_pixels=max_pixels)
    extractor = _extractor(spec, threads)
    try:
        if not isinstance(extractor, CascadeExtractor):
            features = extractor.extract(image, background, marks, sharper)
        elif first_look is None:
            features = extractor.first.extract(image, background, marks, sharper)
        else:
            seen, wanted = LeafFeatures.from_bytes(first_look[0]), first_look[1]
            features = extractor.completed(seen, wanted, image, background, marks, sharper)
    except OriginalNeeded:
        return None
    return features.to_bytes()


def place_and_date(data: bytes) -> Observation:
    from leafset.imaging.exif import read_taken

    return read_taken(BytesIO(data))


# Two, so that work accepted before a change of model does not evict the new one.
@lru_cache(maxsize=2)
def _extractor(spec: ExtractorSpec, threads: int | None) -> "Extractor":
    from threadpoolctl import threadpool_limits

    from leafset.features.extractor import create_extractor

    extractor = create_extractor(spec, threads=threads)
    threadpool_limits(1, user_api="blas")
    return extractor
