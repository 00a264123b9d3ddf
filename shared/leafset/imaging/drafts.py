"""Decoding a large picture no finer than it is wanted, where its format allows that."""

from contextlib import suppress
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import Image
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from leafset.imaging.raster import reduced


def drafted(source: Image.Image, stream: BinaryIO, size: tuple[int, int]) -> Image.Image:
    """`source`, opened from `stream`, or a smaller picture of it that has at least `size`."""
    if source.format in ("JPEG", "MPO"):
        source.draft(None, size)
    elif source.format == "JPEG2000":
        for halvings in range((max(source.size) // max(size)).bit_length() - 1, 0, -1):
            # A file may have fewer levels, which shows before any pixel is read.
            with suppress(OSError):
                return _jpeg_2000(stream, halvings)
    elif source.format == "HEIF" and source.mode == "RGB" and source.size != size:
        return _heif(stream, max(size))
    return source


def _jpeg_2000(stream: BinaryIO, halvings: int) -> Image.Image:
    image = Image.open(stream, formats=["JPEG2000"])
    assert isinstance(image, Jpeg2KImageFile)
    # The codec rounds the reduced size up, and Pillow to the nearest, which then fails.
    width, height = (-(-length >> halvings) << halvings for length in image.size)
    image._size, image.reduce = (width, height), halvings
    image.load()
    image.reduce = 0
    return image


def _heif(stream: BinaryIO, side: int) -> Image.Image:
    """Upright. Pillow's plugin would first copy all pixels, which takes a third as long again."""
    stream.seek(0)
    whole = pillow_heif.open_heif(stream)
    image = Image.fromarray(reduced(np.asarray(whole), side))
    image.info["icc_profile"] = whole.info.get("icc_profile")
    return image
