"""From a file's bytes to upright sRGB pixels at working size, and back."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from leafset.errors import ImageError
from leafset.imaging.pixels import opaque_srgb, shrink

RgbImage = NDArray[np.uint8]
"""Shape (height, width, 3)."""

# Just under a quarter of a 12-megapixel photo, so that libjpeg can skip most of the work.
WORKING_SIDE = 1000
MAX_PIXELS = 150_000_000
MIN_LONG_SIDE = 64
MIN_SHORT_SIDE = 16

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "GIF", "BMP")
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"II*\x00", b"MM\x00*", b"GIF8")
_CONTAINER_BRANDS = (b"WEBP", b"avif", b"heic", b"heix", b"mif1")

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow warns of odd metadata and of large images; the first is harmless, the second checked here.
warnings.filterwarnings("ignore", module=r"PIL\.")


def decode_image(source: bytes | BinaryIO, *, max_pixels: int = MAX_PIXELS) -> RgbImage:
    """The image as displayed: upright, sRGB, opaque, its long side at most `WORKING_SIDE`.

    The bytes decide the format. Every failure is an `ImageError`.
    """
    stream = io.BytesIO(source) if isinstance(source, bytes) else source
    with _opened(stream, max_pixels) as opened:
        return np.asarray(_decode(opened, stream))


def check_header(data: bytes, *, max_pixels: int = MAX_PIXELS) -> None:
    """Raises those errors of `decode_image` that show before any pixel is read."""
    with _opened(io.BytesIO(data), max_pixels):
        pass


def fits_working_size(data: bytes) -> bool:
    """Whether the header declares no side over `WORKING_SIDE`. Raises as `check_header` does."""
    with _opened(io.BytesIO(data), MAX_PIXELS) as opened:
        return max(opened.size) <= WORKING_SIDE


def encode_lossless(image: RgbImage) -> bytes:
    """An uncompressed TIFF, from which `decode_image` gives the same pixels back."""
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "TIFF")
    return buffer.getvalue()


def thumbnail(image: RgbImage, side: int) -> bytes:
    """A JPEG with no metadata, its long side at most `side`."""
    picture = Image.fromarray(image)
    picture.thumbnail((side, side))
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


@contextmanager
def _opened(stream: BinaryIO, max_pixels: int) -> Iterator[ImageFile.ImageFile]:
    stream.seek(0)
    head = stream.read(12)
    if not head:
        raise ImageError("empty_file", "the file is empty")
    try:
        with Image.open(stream, formats=_FORMATS) as source:
            if source.width * source.height > max_pixels:
                raise _too_large(max_pixels)
            yield source
    except ImageError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(max_pixels) from error
    except MemoryError as error:
        raise ImageError("image_too_large", "the image is too large to fit in memory") from error
    except UnidentifiedImageError as error:
        starts_as_image = head.startswith(_SIGNATURES) or head[8:] in _CONTAINER_BRANDS
        raise (_damaged() if starts_as_image else _not_an_image()) from error
    except Exception as error:  # Each codec reports damage with exception types of its own.
        raise _damaged() from error


def _decode(source: ImageFile.ImageFile, stream: BinaryIO) -> Image.Image:
    full_size = source.size
    scale = min(1, WORKING_SIDE / max(full_size))
    size = (max(1, round(source.width * scale)), max(1, round(source.height * scale)))
    if source.format in ("JPEG", "MPO"):
        source.draft(None, size)
    image = shrink(source, stream, WORKING_SIDE)
    if max(size) < MIN_LONG_SIDE or min(size) < MIN_SHORT_SIDE:
        raise _too_small(*full_size)
    image = opaque_srgb(image, source.info.get("icc_profile"))
    return _upright(image, source)


def _upright(image: Image.Image, source: Image.Image) -> Image.Image:
    try:
        orientation = source.getexif().get(ExifTags.Base.Orientation, 1)
    except SyntaxError:  # Viewers show an image with unreadable EXIF as it is stored.
        return image
    if orientation == 1:
        return image
    image.info = {}
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _not_an_image() -> ImageError:
    return ImageError(
        "not_an_image", "the file is not an image; use JPEG, PNG, TIFF, WebP, AVIF or HEIC"
    )


def _damaged() -> ImageError:
    return ImageError("truncated_image", "the image is cut short or damaged; copy it again")


def _too_large(max_pixels: int) -> ImageError:
    return ImageError(
        "image_too_large",
        f"the image is too large (over {max_pixels / 1e6:g} megapixels); save a smaller copy",
    )


def _too_small(width: int, height: int) -> ImageError:
    return ImageError(
        "image_too_small",
        f"the image is too small or narrow to show a leaf ({width} x {height} pixels); "
        f"it needs at least {MIN_LONG_SIDE} x {MIN_SHORT_SIDE}",
    )
