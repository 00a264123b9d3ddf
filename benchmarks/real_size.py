"""Files of the sizes that devices write, made by enlarging the data sets' small images.

Grain is added, as a decoder's time follows the detail in a file: a 12-megapixel JPEG then has
about 3 MB, like a phone's. The files are kept in Leafset's cache, as HEIC is slow to write.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafset.imaging.decode import decode_image
from leafset.system import cache_directory

_GRAIN = 3
_PHONE, _A4, _SHEET = (4032, 3024), (3508, 2480), (5000, 3400)


@dataclass(frozen=True)
class FileKind:
    name: str
    shows: str
    """`photo`, `scan` or `sheet`."""
    sides: tuple[int, int]
    """The long one first."""
    suffix: str
    options: Mapping[str, object] = field(default_factory=dict)

    def files(self, originals: Sequence[Path]) -> list[Path]:
        folder = cache_directory() / "benchmark-files" / self.name
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"{original.stem}.{self.suffix}" for original in originals]
        for original, path in zip(originals, paths, strict=True):
            if not path.exists():
                unfinished = path.with_stem("unfinished")
                self._enlarged(original).save(unfinished, None, **self.options)
                unfinished.rename(path)
        return paths

    def _enlarged(self, original: Path) -> Image.Image:
        small = decode_image(original.read_bytes())
        height, width = small.shape[:2]
        wide, high = self.sides if width > height else self.sides[::-1]
        zoom = (max if self.shows == "photo" else min)(wide / width, high / height)
        large = cv2.resize(small, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        # A photo is cropped to its shape, and a scan gets more of its paper.
        left, top = (max(x, 0) // 2 for x in (large.shape[1] - wide, large.shape[0] - high))
        large = large[top : top + high, left : left + wide]
        rim = np.vstack([small[0], small[-1], small[:, 0], small[:, -1]])
        page = np.full((high, wide, 3), np.median(rim, axis=0), np.int16)
        top, left = (high - large.shape[0]) // 2, (wide - large.shape[1]) // 2
        page[top : top + large.shape[0], left : left + large.shape[1]] = large
        page += np.random.default_rng(0).integers(-_GRAIN, _GRAIN + 1, (high, wide, 1), np.int16)
        return Image.fromarray(page.clip(0, 255).astype(np.uint8))


KINDS = (
    FileKind("12-megapixel JPEG photos", "photo", _PHONE, "jpg", {"quality": 92}),
    FileKind(
        "12-megapixel HEIC photos",
        "photo",
        _PHONE,
        "heic",
        {"quality": 50, "tile_size": 512, "enc_params": {"preset": "ultrafast"}},
    ),
    FileKind("A4 JPEG scans at 300 dpi", "scan", _A4, "jpg", {"quality": 92}),
    FileKind("A4 PNG scans at 300 dpi", "scan", _A4, "png", {"compress_level": 3}),
    FileKind("A4 TIFF scans at 300 dpi", "scan", _A4, "tif"),
    FileKind("17-megapixel JPEG sheets", "sheet", _SHEET, "jpg", {"quality": 92}),
)
