"""A pressed plant's tissue, apart from the labels, stamps, rulers, packets and photos around it.

Lengths are in pixels of a sheet that is `SHEET_SIDE` long, where one is about 0.4 mm.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from leafset.imaging.decode import RgbImage
from leafset.imaging.pressed.mount import Mount
from leafset.imaging.raster import Mask, Raster, contours, filled, grown, opened, rim, square

SHEET_SIDE = 1000

# How far below white a pixel's darkest colour lies, if something covers the paper there.
_MARKED = 40
_DARK = 80
_SOLID = 110
_FAINTEST_STALK = 18
_THINNEST_BOX = 13
_BOX_FILL = 0.9
_SMALLEST_PIECE = 120
_MARGIN = 125


@dataclass(frozen=True, eq=False)
class PressedPlant:
    """Both are `SHEET_SIDE` long."""

    whitened: RgbImage
    tissue: Mask

    @property
    def alone(self) -> RgbImage:
        """The plant on blank paper."""
        kept = cv2.blur(grown(self.tissue, 2).astype(np.float32), (3, 3))
        blank = np.full_like(self.whitened, 255)
        return np.asarray(cv2.blendLinear(self.whitened, blank, kept, 1 - kept), np.uint8)


def find_plant(image: RgbImage, mount: Mount) -> PressedPlant:
    zoom = SHEET_SIDE / max(image.shape)
    if zoom != 1:
        size = [max(1, round(zoom * length)) for length in image.shape[1::-1]]
        image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_CUBIC), np.uint8)
    whitened = mount.whitened(image)
    outline = mount.outline
    inside = mount.within(outline, image.shape)
    # The outline cuts across a photo that is pasted in a corner.
    sheet = mount.within(cv2.boxPoints(cv2.minAreaRect(outline)).astype(np.int32), image.shape)
    middle = cv2.erode(inside.view(np.uint8), square(_MARGIN), borderValue=(0,)) > 0
    red, green, blue = cv2.split(whitened)
    depth = cv2.bitwise_not(cv2.min(cv2.min(red, green), blue))
    free = inside & ~_boxes((depth > _MARKED) & sheet)
    marked = (depth > _MARKED) & free

    # Chlorophyll and tannins both take up blue. Ink, shadows and steel are grey or bluish.
    warmth = cv2.addWeighted(red, 0.5, green, 0.5, 0).astype(np.int16) - blue
    warm = marked & (warmth > 14 - depth // 25) & (warmth > 0.1 * (255 - depth))
    solid = opened(marked & (depth > _SOLID) & (warmth > -8), 7)
    tissue = _plant_pieces(warm | solid, warm, middle, rim(inside, 1))
    # Petals and the blackest stalks have no warmth, but they hang on what has.
    lines = cv2.morphologyEx(depth, cv2.MORPH_TOPHAT, square(5)) > _FAINTEST_STALK
    hanging = (lines | (depth > _DARK)) & ~(lines & ruled_lines(lines)) & free & middle
    return PressedPlant(whitened, tissue | _touching(hanging | tissue, tissue))


def ruled_lines(strokes: Mask) -> Mask:
    """Those that run straight along or across the sheet, as the frame of a label does."""
    wide = cv2.dilate(strokes.view(np.uint8), square(2))
    runs = (cv2.morphologyEx(wide, cv2.MORPH_OPEN, np.ones(run)) for run in ((1, 61), (61, 1)))
    return cv2.dilate(cv2.max(*runs), square(3)) > 0


def _boxes(marked: Mask) -> Mask:
    """Whatever is a filled rectangle, even if a stem lies across it."""
    closed = cv2.morphologyEx(marked.view(np.uint8), cv2.MORPH_CLOSE, square(3))
    # A photo has highlights, and a ruler has white ticks.
    outlines, nesting = cv2.findContours(closed, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [
        outline
        for at, outline in enumerate(outlines)
        if nesting[0, at, 3] >= 0 and cv2.contourArea(outline) < 400
    ]
    boxes = []
    for outline in contours(opened((closed > 0) | filled(holes, marked.shape), _THINNEST_BOX)):
        box = cv2.minAreaRect(outline)
        (width, height), askew = box[1], abs((box[2] + 45) % 90 - 45)
        # Opening makes a small square of any blob.
        large = max(width, height) > 4 * _THINNEST_BOX
        hull, fill = (cv2.contourArea(x) for x in (cv2.convexHull(outline), outline))
        least = width * height * (_BOX_FILL if askew < 5 else 0.96)
        if large and hull > least and fill > 0.8 * least:
            boxes.append(cv2.boxPoints(box).astype(np.int32))
    return grown(filled(boxes, marked.shape), 6)


def _plant_pieces(candidates: Mask, warm: Mask, middle: Mask, edge: Mask) -> Mask:
    """Without specks, lines of print, and what runs along the edge, as charts and folders do."""
    count, pieces = cv2.connectedComponents(grown(candidates, 2).view(np.uint8))

    def area(mask: Mask) -> Raster:
        return np.bincount(pieces[mask], minlength=count)

    areas, warm_areas = area(candidates), area(warm)
    kept = (areas > _SMALLEST_PIECE) & (area(candidates & middle) > 0.25 * areas)
    kept &= area(candidates & edge) < 1.2 * np.sqrt(areas)
    # In a grey scan, or of a plant that dried black, size must do.
    if warm_areas[kept].sum() > 0.3 * areas[kept].sum():
        kept &= warm_areas > 0.3 * areas
    kept &= areas > 0.02 * areas[kept].max(initial=0)
    return np.asarray(np.take(kept, pieces.astype(np.intp)) & candidates)


def _touching(mask: Mask, anchor: Mask) -> Mask:
    """The parts of `mask` that reach `anchor`."""
    count, parts = cv2.connectedComponents(mask.view(np.uint8))
    reaching = np.bincount(parts[anchor & mask], minlength=count) > 0
    return np.asarray(np.take(reaching, parts.astype(np.intp)))
