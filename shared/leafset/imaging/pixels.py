"""Pixel formats: any depth, colour space and transparency to opaque 8-bit sRGB."""

import io
import sys
from functools import lru_cache
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageCms, ImageFile, ImageStat

from leafset.imaging.raster import reduced

_BAND_ROWS = 64
_SENSOR_DEPTHS = (8, 10, 12, 14, 16)
_OTHER_BYTE_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}
_PALE_LEAF = 200
_PROFILES_KEPT = 8
_LARGEST_KEPT_PROFILE = 100_000


def shrink(source: Image.Image, stream: BinaryIO, side: int) -> Image.Image:
    """Load `source`, opened from `stream`, as L, RGB, RGBA or CMYK no longer than `side`."""
    low_byte_tiles = _low_byte_tiles(source) if isinstance(source, ImageFile.ImageFile) else []
    source.load()
    if source.mode.startswith(("I", "F")):
        return _reduce(source, "F", side, white=_white_level(source))
    if source.has_transparency_data:
        return _reduce(source, "RGBA", side)
    if source.mode in ("1", "L", "CMYK"):
        return _reduce(source, "CMYK" if source.mode == "CMYK" else "L", side)
    if low_byte_tiles and (top := _brightest(source)) < 64:
        # Pillow keeps the high byte of 16-bit colour, which is nearly empty for 12-bit data.
        with Image.open(stream, formats=[str(source.format)]) as again:
            again.seek(source.tell())
            again.tile = low_byte_tiles
            high, low = (np.asarray(_reduce(half, "RGB", side, True)) for half in (source, again))
        levels = (high * 256.0 + low) * (255 / full_scale(top * 256 + 255))
        return Image.fromarray(levels.round().astype(np.uint8))
    return _reduce(source, "RGB", side)


def opaque_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Apply the ICC `profile`, and lay a cut-out on white, or on black if the leaf is pale."""
    alpha = image.getchannel("A") if image.mode == "RGBA" else None
    if profile:
        is_small = len(profile) < _LARGEST_KEPT_PROFILE
        if transform := (_to_srgb if is_small else _to_srgb.__wrapped__)(profile, image.mode):
            image = transform.apply(image)
    image = _in_mode(image, "RGB")
    if alpha is None:
        return image
    pale = ImageStat.Stat(image.convert("L"), alpha).mean[0] > _PALE_LEAF
    return Image.composite(image, Image.new("RGB", image.size, "black" if pale else "white"), alpha)


@lru_cache(_PROFILES_KEPT)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if it would change nothing, as with the sRGB profile that most cameras attach."""
    srgb = ImageCms.createProfile("sRGB")
    try:
        # Without its cache of the last pixel, threads can share a transform.
        flags = ImageCms.Flags.NOCACHE
        transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB", flags=flags)
    except ImageCms.PyCMSError:
        # Viewers ignore a profile that is damaged or meant for another colour space.
        return None
    if mode != "RGB":
        return transform
    colours = np.indices((16, 16, 16)).T.reshape(64, 64, 3) * 17
    changed = np.asarray(transform.apply(Image.fromarray(colours.astype(np.uint8))))
    return transform if np.abs(changed - colours).max() > 1 else None


def _reduce(
    source: Image.Image, mode: str, side: int, sample: bool = False, white: float = 255
) -> Image.Image:
    scale = min(1, side / max(source.size))
    size = (max(1, round(source.width * scale)), max(1, round(source.height * scale)))
    if sample:  # Averaging the high and the low bytes apart would give wrong 16-bit values.
        return source.resize(size, Image.Resampling.NEAREST).convert(mode)
    if scale == 1 and mode != "F":
        return _in_mode(source, mode)
    factor = max(1, max(source.size) // side)
    if source.mode == mode and mode in ("RGB", "L"):
        pixels = np.asarray(source.reduce(factor) if factor > 1 else source)
        return Image.fromarray(reduced(pixels, side))
    # Band by band, so that a large scan is never held twice.
    small = Image.new(mode, (-(-source.width // factor), -(-source.height // factor)))
    rows = _BAND_ROWS * factor
    for top in range(0, source.height, rows):
        band = source.crop((0, top, source.width, min(top + rows, source.height)))
        small.paste(band.convert(mode).reduce(factor), (0, top // factor))
    small = small.resize(size, Image.Resampling.HAMMING)
    if mode == "F":
        return small.point(lambda value: value * (255 / white) + 0.5).convert("L")
    return small


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    """Pillow's `convert` copies an image that is already in the mode."""
    return image if image.mode == mode else image.convert(mode)


def _low_byte_tiles(source: ImageFile.ImageFile) -> list[ImageFile._Tile]:
    """Decoder instructions that read 16-bit colour in the other byte order; none for 8 bits."""
    tiles = []
    for tile in source.tile:
        layout, *rest = tile.args if isinstance(tile.args, tuple) and tile.args else (tile.args,)
        if not (isinstance(layout, str) and layout[:-1] == "RGB;16"):
            return []
        swapped = layout[:-1] + _OTHER_BYTE_ORDER[layout[-1]]
        tiles.append(tile._replace(args=(swapped, *rest) if rest else swapped))
    return tiles


def _brightest(image: Image.Image) -> float:
    bands = (
        image.crop((0, top, image.width, min(top + _BAND_ROWS, image.height)))
        for top in range(0, image.height, _BAND_ROWS)
    )
    return max(float(np.asarray(band).max()) for band in bands)


def _white_level(image: Image.Image) -> float:
    brightest = _brightest(image)
    return 1 if image.mode == "F" and brightest <= 1 else full_scale(brightest)


def full_scale(brightest: float) -> float:
    """Scanners store 10, 12 or 14 bits in 16 without saying so."""
    return next((2.0**bits - 1 for bits in _SENSOR_DEPTHS if brightest < 2**bits), brightest)
