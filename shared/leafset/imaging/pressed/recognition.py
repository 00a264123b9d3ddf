"""A herbarium sheet has a label and a shoot. A page of leaves may have a label too."""

import cv2
import numpy as np

from leafset.errors import ImageError
from leafset.imaging.decode import RgbImage
from leafset.imaging.pressed.mount import Mount
from leafset.imaging.pressed.tissue import PressedPlant, find_plant, ruled_lines
from leafset.imaging.raster import (
    Mask,
    Raster,
    contours,
    filled,
    grown,
    nested_contours,
    opened,
    reduced,
    square,
)
from leafset.imaging.sprigs import looks_crowded

_SHORTEST_SIDE = 400
_MOST_OBLONG = 1.9
_READING_SIDE = 500
# Print is a block, 3 cm wide on a sheet, of which this share is ink.
_BLOCK = (41, 41)
_INKED = 0.13
_MOST_PRINTED = 0.45
_LINE_CONTRAST = 0.2
_MOST_PIECES = 8
_SHOOT_SHARE = 0.4
# In pixels of the sheet: under 4 mm for petioles and roots, and under 7 mm for twigs.
_STALK, _TWIG = 9, 15


def recognised_plant(image: RgbImage, mount: Mount) -> PressedPlant | None:
    """None unless the image is of a herbarium sheet."""
    short, long = sorted(image.shape[:2])
    if long < _SHORTEST_SIDE or long > _MOST_OBLONG * short:
        return None
    small = reduced(image, _READING_SIDE)
    ink = _ink(small, mount)
    # Most images stop here, before the slower search for tissue.
    if not (_is_label(ink) and _runs_in_lines(ink, small, mount)):
        return None
    plant = find_plant(image, mount)
    near = cv2.resize(grown(plant.tissue, 6).view(np.uint8), ink.shape[::-1]) > 0
    labelled = _is_label(ink & ~near & ~ruled_lines(ink))
    return plant if labelled and _is_mostly_shoots(plant.tissue) else None


def declared_plant(image: RgbImage, mount: Mount) -> PressedPlant:
    """Of an image that its sender says is a sheet. Raises ImageError."""
    plant = find_plant(image, mount)
    if not plant.tissue.any():
        raise ImageError("no_leaf_found", "no plant found: nothing on the sheet is like one")
    return plant


def _ink(small: RgbImage, mount: Mount) -> Mask:
    """Fine strokes on pale ground, which are no yellower than the paper, as stalks would be."""
    _, green, blue = cv2.split(small)
    _, paper_green, paper_blue = mount.colour.tolist()
    ground = cv2.morphologyEx(green, cv2.MORPH_CLOSE, square(3))
    strokes = (ground - green > round(0.05 * paper_green)) & (ground > round(0.55 * paper_green))
    yellowest = round(max(paper_green - paper_blue, 0)) + 12
    return np.asarray(strokes & (cv2.subtract(green, blue) < yellowest))


def _is_label(ink: Mask) -> bool:
    """Ink all over the image is the grain of a table, or the lines of ruled paper."""
    density = cv2.blur(ink * np.uint8(255), _BLOCK)[::4, ::4] / 255
    return bool(density.max() > _INKED and np.mean(density > _INKED / 2) < _MOST_PRINTED)


def _runs_in_lines(ink: Mask, small: RgbImage, mount: Mount) -> bool:
    """Print does, either way up. Twigs and the fringes of foliage against a sky do not."""
    solid = grown(opened(small[..., 1] < 0.6 * mount.colour[1], 3), 6)
    strokes = (ink & ~solid & mount.within(mount.outline, ink.shape)).astype(np.float32)
    for along, across in (((15, 1), (1, 8)), ((1, 15), (8, 1))):
        lines = cv2.blur(strokes, along)
        if cv2.blur((lines - cv2.blur(lines, across)) ** 2, _BLOCK).max() > _LINE_CONTRAST**2:
            return True
    return False


def _is_mostly_shoots(tissue: Mask) -> bool:
    # Strips of tape break a stem.
    outlines = sorted(contours(grown(tissue, 4)), key=cv2.contourArea)[-_MOST_PIECES:]
    pieces = [_piece(tissue, outline) for outline in outlines]
    shoots = sum(np.count_nonzero(piece) for piece in pieces if _is_shoot(piece))
    return bool(shoots > _SHOOT_SHARE * sum(map(np.count_nonzero, pieces)))


def _piece(tissue: Mask, outline: Raster) -> Mask:
    left, top, width, height = cv2.boundingRect(outline)
    own = filled([outline], tissue.shape) & tissue
    return np.pad(own[top : top + height, left : left + width], 4)


def _is_shoot(piece: Mask) -> bool:
    """A leaf has one petiole, and a compound leaf a rachis. Stems and roots branch."""
    length = max(piece.shape)
    if _thin_length(piece, _STALK) > 1.5 * length:
        return True
    silhouette = reduced(grown(piece, 1) * np.uint8(255), 200) > 60
    return _thin_length(piece, _TWIG) > 0.5 * length and looks_crowded(silhouette)


def _thin_length(piece: Mask, width: int) -> float:
    """Of all that is narrower than `width`, but for teeth and tips."""
    parts, holes = nested_contours(piece & ~grown(opened(piece, width), 3))
    return sum(len(edge) for edge in parts + holes if len(edge) > 40) / 2
