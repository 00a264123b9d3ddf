"""The `paper` recipe's features: histograms in vantage frames at the base and the apex (4.2)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from leafset.errors import ImageError
from leafset.features.leaf import LeafFeatures
from leafset.features.pages import PageExtractor
from leafset.features.spec import SPECS
from leafset.features.vantage.frames import Frame, LeafPyramid
from leafset.features.vantage.histograms import (
    Histograms,
    margin_spectrum,
    trace_margin,
    turning_histogram,
)
from leafset.imaging.cutout import cut_out
from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import LeafGeometry, find_geometry, marked_geometry
from leafset.imaging.raster import Raster
from leafset.imaging.segment import Segmentation
from leafset.observations.marks import Marks
from leafset.results.result import Notice

_DOUBTFUL_OUTLINE = Notice(
    "doubtful_outline",
    "the leaf is tiny or hard to tell from its background; photograph it closer, on plain paper",
)


@dataclass(frozen=True)
class _Histogram:
    name: str
    weight: float
    """Texture varies less than shape and colour more, so weights even out their say."""
    count: Callable[[Histograms], Raster]


@dataclass(frozen=True)
class _Region:
    """A square `2 * reach` radii wide, centred `ahead` of its frame's origin."""

    name: str
    frame: Literal["base", "apex", "centroid"]
    ahead: float
    reach: float
    pixels: int
    histograms: tuple[_Histogram, ...]


_HSV = _Histogram("hsv", 0.6, Histograms.hsv)
_FOURIER = _Histogram("fourier", 3.5, Histograms.fourier)
_LOCAL = (
    _Histogram("hough", 1, lambda view: view.hough(4)),
    _Histogram("margin_eoh", 1, lambda view: view.margin_orientations(3)),
    _Histogram("vein_eoh", 3, lambda view: view.vein_orientations(2)),
    _FOURIER,
)
_SHAPE = (
    _Histogram("hough", 1, lambda view: view.hough(10)),
    _Histogram("margin_eoh", 1, lambda view: view.margin_orientations(6)),
)
_TEXTURE = (
    _Histogram("vein_eoh", 3, lambda view: view.vein_orientations(1)),
    _Histogram("edge_strength", 3, Histograms.edge_strengths),
    _FOURIER,
    _HSV,
)
_REGIONS = (
    _Region("base.near", "base", 0.12, 0.22, 64, _LOCAL),
    _Region("base.wide", "base", 0.4, 0.6, 64, (*_LOCAL, _HSV)),
    _Region("apex.near", "apex", 0.12, 0.22, 64, _LOCAL),
    _Region("apex.wide", "apex", 0.4, 0.6, 64, (*_LOCAL, _HSV)),
    _Region("blade.whole", "centroid", 0, 1.2, 128, _SHAPE),
    _Region("blade.middle", "centroid", 0, 0.35, 96, _TEXTURE),
)
_MARGIN_WEIGHT = 3


class PaperExtractor(PageExtractor):
    spec = SPECS["paper"]

    def describe_one(
        self, image: RgbImage, found: Segmentation, marks: Marks | None
    ) -> LeafFeatures:
        if marks is not None:
            leaf = cut_out(image, marked_geometry(marks, image.shape))
            warnings: tuple[Notice, ...] = ()
        elif found.mask is not None:
            leaf = find_geometry(found.mask, image)
            warnings = found.warnings if found.sound else (*found.warnings, _DOUBTFUL_OUTLINE)
        else:
            raise ImageError(
                "marks_needed",
                "the background is cluttered, so a `paper` model needs marks: "
                "the leaf's base, its apex, and a point on its margin where it is widest",
            )
        return LeafFeatures(
            describe_leaf(image, leaf),
            found.background,
            leaf.outline_fractions,
            leaf.landmarks,
            warnings,
        )


def describe_leaf(image: RgbImage, leaf: LeafGeometry) -> NDArray[np.float32]:
    """Each region's histograms, then the margin's: (FRAME_DIMENSIONS,)."""
    frames = {
        "base": Frame.towards(leaf.base, leaf.centroid - leaf.base, leaf.radius),
        "apex": Frame.towards(leaf.apex, leaf.centroid - leaf.apex, leaf.radius),
        "centroid": Frame.towards(leaf.centroid, leaf.apex - leaf.base, leaf.radius),
    }
    pyramid = LeafPyramid(image, leaf)
    blocks = []
    for region in _REGIONS:
        view = Histograms(
            pyramid.view(frames[region.frame], region.ahead, region.reach, region.pixels)
        )
        blocks += [one.weight * one.count(view) for one in region.histograms]
    margin = trace_margin(pyramid.silhouette(frames["centroid"], 1.4, 384))
    blocks += [_MARGIN_WEIGHT * count(margin) for count in (turning_histogram, margin_spectrum)]
    return np.concatenate(blocks).astype(np.float32)
