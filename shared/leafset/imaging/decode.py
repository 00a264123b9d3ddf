"""From a file's bytes to upright sRGB pixels at working size, and back."""

import io
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import BinaryIO

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from leafset.errors import ImageError
from leafset.imaging import refusals
from leafset.imaging.drafts import drafted
from leafset.imaging.pixels import opaque_srgb, shrink

RgbImage = NDArray[np.uint8]
"""Shape (height, width, 3)."""

# Just under a quarter of a 12-megapixel photo, so that libjpeg can skip most of the work.
WORKING_SIDE = 1000
MAX_PIXELS = 150_000_000

_WORTH_SHARPER = 1.3
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "JPEG2000")
_TIFF = (b"II*\x00", b"MM\x00*", b"II+\x00", b"MM\x00+")
_PDF = b"%PDF-"
_ANIMATIONS = (b"GIF8", b"\x89PNG", b"RIFF")

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow warns of odd metadata and of large images; the first is harmless, the second checked here.
warnings.filterwarnings("ignore", module=r"PIL\.")


def decode_image(source: bytes | BinaryIO, *, max_pixels: int = MAX_PIXELS) -> RgbImage:
    """The image as displayed: upright, sRGB, opaque, its long side at most `WORKING_SIDE`.

    The bytes decide the format. Every failure is an `ImageError`.
    """
    stream = io.BytesIO(source) if isinstance(source, bytes) else source
    with _opened(stream, max_pixels) as opened:
        return np.asarray(_decode(opened.load(WORKING_SIDE), stream, WORKING_SIDE))


def decode_sharper(data: bytes, side: int, *, max_pixels: int = MAX_PIXELS) -> RgbImage | None:
    """As `decode_image`, but up to `side` long. None if the file has little more detail to give."""
    stream = io.BytesIO(data)
    with _opened(stream, max_pixels) as opened:
        if max(opened.size) < _WORTH_SHARPER * WORKING_SIDE and not data.startswith(_PDF):
            return None
        return np.asarray(_decode(opened.load(side), stream, side))


def check_header(data: bytes, *, max_pixels: int = MAX_PIXELS) -> None:
    """Raises those errors of `decode_image` that show before any pixel is read."""
    with _opened(io.BytesIO(data), max_pixels):
        pass


def fits_working_size(data: bytes) -> bool:
    """Whether the header declares no side over `WORKING_SIDE`. Raises as `check_header` does."""
    with _opened(io.BytesIO(data), MAX_PIXELS) as opened:
        return max(opened.size) <= WORKING_SIDE


def aspect_ratio(data: bytes) -> float:
    """The upright image's width over its height. A JPEG's is read from its header alone."""
    with _opened(io.BytesIO(data), MAX_PIXELS) as opened:
        source = opened.load(WORKING_SIDE)
        if source.format in ("JPEG", "MPO"):
            is_turned = _upright(Image.new("L", (2, 1)), source).width == 1
            return source.height / source.width if is_turned else source.width / source.height
    height, width, _ = decode_image(data).shape
    return float(width / height)


def is_tiff(data: bytes) -> bool:
    return data.startswith(_TIFF)


def check_one_page(data: bytes) -> None:
    """Raises ImageError. `decode_image` shows page 1 alone, and others may show other plants."""
    if (pages := _count_pages(data)) > 1:
        raise ImageError(
            "several_pages",
            f"the file has {pages:,} pages or frames; save each as a file of its own",
        )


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


@dataclass(frozen=True)
class _Opened:
    """A file whose header has been read."""

    size: tuple[int, int]
    load: Callable[[int], Image.Image]
    """Takes the long side that is wanted, at which a PDF is drawn."""
    count_pages: Callable[[], int]


def _count_pages(data: bytes) -> int:
    # A JPEG's further pictures are previews and depth maps, and so are a HEIC's.
    if not data.startswith((*_TIFF, _PDF, *_ANIMATIONS)):
        return 1
    with suppress(ImageError), _opened(io.BytesIO(data), MAX_PIXELS) as opened:
        return opened.count_pages()
    return 1


@contextmanager
def _opened(stream: BinaryIO, max_pixels: int) -> Iterator[_Opened]:
    stream.seek(0)
    head = stream.read(12)
    refusals.check_start(head)
    try:
        if head.startswith(_PDF):
            opened = _open_pdf(stream, max_pixels)
        elif is_tiff(head):
            opened = _open_tiff(stream, max_pixels)
        else:
            opened = _open_with_pillow(stream)
        if math.prod(opened.size) > max_pixels:
            raise refusals.too_large(max_pixels)
        yield opened
    except ImageError:
        raise
    except Image.DecompressionBombError as error:
        raise refusals.too_large(max_pixels) from error
    except MemoryError as error:
        raise ImageError("image_too_large", "the image is too large to fit in memory") from error
    except UnidentifiedImageError as error:
        raise refusals.unidentified(head) from error
    except Exception as error:  # Each codec reports damage with exception types of its own.
        raise refusals.damaged() from error


def _open_with_pillow(stream: BinaryIO, frame: int = 0) -> _Opened:
    image = Image.open(stream, formats=FORMATS)
    if frame:
        image.seek(frame)
    return _Opened(image.size, lambda _: image, lambda: getattr(image, "n_frames", 1))


def _open_pdf(stream: BinaryIO, max_pixels: int) -> _Opened:
    from leafset.imaging import pdf

    pages = pdf.count_pages(stream)
    # A page has no pixels of its own, and its pictures are checked when it is drawn.
    return _Opened((1, 1), lambda side: pdf.first_page(stream, side, max_pixels), lambda: pages)


def _open_tiff(stream: BinaryIO, max_pixels: int) -> _Opened:
    from leafset.imaging import tiff

    pages = tiff.read_pages(stream)
    if pages is None:
        return _open_with_pillow(stream)
    page, count = pages.first, pages.count
    if tiff.is_beyond_pillow(page):
        size = (page.imagewidth, page.imagelength)
        return _Opened(size, lambda _: tiff.to_eight_bits(page, max_pixels), lambda: count)
    return replace(_open_with_pillow(stream, page.index), count_pages=lambda: count)


def _decode(source: Image.Image, stream: BinaryIO, side: int) -> Image.Image:
    full_size = source.size
    scale = min(1, side / max(full_size))
    size = (max(1, round(source.width * scale)), max(1, round(source.height * scale)))
    source = drafted(source, stream, size)
    image = shrink(source, stream, side)
    if max(size) < refusals.MIN_LONG_SIDE or min(size) < refusals.MIN_SHORT_SIDE:
        raise refusals.too_small(*full_size)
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
