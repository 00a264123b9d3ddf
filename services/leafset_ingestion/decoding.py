"""Runs in the child process. Codecs are imported here, so that the worker itself loads none."""

import io
from contextlib import suppress

from leafset.observations.observation import Observation

THUMBNAIL_SIDE = 640
# By format, the most that is decoded in a few tenths of a second.
_QUICK_MEGAPIXELS = {"JPEG": 60, "MPO": 60, "JPEG2000": 4}
_QUICK_MEGAPIXELS_OTHERWISE = 25
_SIZED_FORMATS = ("JPEG", "JPEG2000", "PNG", "TIFF", "WEBP", "AVIF", "HEIF")


def check_image(data: bytes, max_pixels: int) -> Observation:
    """Gives where and when it was taken."""
    from leafset.imaging.decode import check_header
    from leafset.imaging.exif import read_taken

    check_header(data, max_pixels=max_pixels)
    return read_taken(io.BytesIO(data))


def is_slow_to_decode(data: bytes) -> bool:
    from PIL import Image

    load_codecs()
    # A damaged file is refused quickly, and with its cause, by whatever reads it next.
    with suppress(Exception), Image.open(io.BytesIO(data), formats=_SIZED_FORMATS) as image:
        quick = _QUICK_MEGAPIXELS.get(image.format or "", _QUICK_MEGAPIXELS_OTHERWISE)
        return image.width * image.height > quick * 1e6
    return False


def make_working_copy(data: bytes, max_pixels: int) -> tuple[bytes, Observation]:
    from leafset.imaging.decode import check_one_page, decode_image, encode_lossless
    from leafset.imaging.exif import read_taken

    check_one_page(data)
    return encode_lossless(decode_image(data, max_pixels=max_pixels)), read_taken(io.BytesIO(data))


def make_thumbnail(data: bytes, max_pixels: int) -> bytes:
    from leafset.imaging.decode import decode_image, thumbnail

    return thumbnail(decode_image(data, max_pixels=max_pixels), THUMBNAIL_SIDE)


def load_codecs() -> None:
    import leafset.imaging.exif  # noqa: F401
