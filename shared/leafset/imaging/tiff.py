"""TIFFs that Pillow misreads or refuses, such as floats and 16-bit planes, through tifffile."""

import logging
import weakref
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import tifffile
from PIL import ExifTags, Image
from tifffile import PHOTOMETRIC, PLANARCONFIG, SAMPLEFORMAT

from leafset.errors import ImageError
from leafset.imaging.pixels import full_scale
from leafset.imaging.raster import Raster
from leafset.imaging.refusals import camera_raw, too_large

_DNG_VERSION = 50706
_MOST_PAGES = 1000
_WIDEST_THUMBNAIL = 256
_BAND_ROWS = 256
# As much as Pillow would hold for the largest image that is allowed, in 16-bit colour.
_BYTES_PER_PIXEL = 8
_MODES = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}

# It logs each oddity of a damaged file, which gets one error of ours instead.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class TiffPages:
    first: tifffile.TiffPage
    count: int
    """Previews and the smaller levels of a pyramid are not pages."""


def read_pages(stream: BinaryIO) -> TiffPages | None:
    """None if tifffile cannot make the file out, which Pillow still may."""
    try:
        stream.seek(0)
        # Its pages refer to each other, and would keep a whole scan's bytes until a collection.
        file = tifffile.TiffFile(weakref.proxy(stream))
        pages = [page.aspage() for page, _ in zip(file.pages, range(_MOST_PAGES), strict=False)]
        if _is_raw(pages[0]):
            raise camera_raw()
        whole = [page for page in pages if not page.is_reduced and not page.is_mask] or pages
        # Some scanners add a thumbnail without marking it as one.
        narrowest = min(whole[0].imagewidth / 3, _WIDEST_THUMBNAIL)
        return TiffPages(whole[0], sum(page.imagewidth > narrowest for page in whole))
    except ImageError:
        raise
    except Exception:
        return None


def _is_raw(page: tifffile.TiffPage) -> bool:
    """Such a file starts with a small preview, which any TIFF reader takes for the picture."""
    sensors = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
    parts = [page, *(part.aspage() for part in page.pages or ())]
    return _DNG_VERSION in page.tags or any(part.photometric in sensors for part in parts)


def is_beyond_pillow(page: tifffile.TiffPage) -> bool:
    if page.photometric not in _MODES or page.bitspersample <= 8:
        return False
    is_plain = page.sampleformat == SAMPLEFORMAT.UINT and page.bitspersample == 16
    if page.samplesperpixel == 1:
        return page.photometric == PHOTOMETRIC.MINISWHITE or (
            page.sampleformat == SAMPLEFORMAT.IEEEFP and page.bitspersample != 32
        )
    is_interleaved = page.planarconfig == PLANARCONFIG.CONTIG
    return not (is_plain and is_interleaved and page.photometric == PHOTOMETRIC.RGB)


def to_eight_bits(page: tifffile.TiffPage, max_pixels: int) -> Image.Image:
    """With the page's colour profile and orientation, as Pillow gives them for other formats."""
    if (
        page.imagewidth * page.imagelength > max_pixels
        or page.nbytes > _BYTES_PER_PIXEL * max_pixels
    ):
        raise too_large(max_pixels)
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    samples = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    colours = _MODES[PHOTOMETRIC(page.photometric)]
    pixels = _scaled(samples[..., :colours])
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels = 255 - pixels
    image = Image.fromarray(pixels[..., 0] if colours == 1 else pixels)
    if page.extrasamples and page.extrasamples[0] != tifffile.EXTRASAMPLE.UNSPECIFIED:
        image.putalpha(Image.fromarray(_scaled(samples[..., colours])))
    image.info["icc_profile"] = page.iccprofile
    image.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
    return image


def _scaled(samples: Raster) -> Raster:
    bands = [samples[top : top + _BAND_ROWS] for top in range(0, len(samples), _BAND_ROWS)]
    brightest = max(float(np.nan_to_num(band, posinf=0).max()) for band in bands)
    # Floats run from 0 to 1, with highlights a little above.
    white: float = 1 if samples.dtype.kind == "f" and brightest < 4 else full_scale(brightest)
    if samples.dtype.kind != "f" and brightest >= 2**24:
        white = np.iinfo(samples.dtype).max
    levels = (np.nan_to_num(band.astype(np.float32)) * (255 / white) + 0.5 for band in bands)
    return np.concatenate([band.clip(0, 255).astype(np.uint8) for band in levels])
