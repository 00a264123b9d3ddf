"""The paper that a plant is mounted on, as it would look in even, white light."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafset.imaging.decode import RgbImage
from leafset.imaging.raster import Mask, Raster, contours, filled, opened, quantile, reduced, square

_SURVEY_SIDE = 128
_DARKEST_PAPER = 90
_DEEPEST_SHADE = 0.62
# As a change in a colour's shares of red, green and blue.
_PAPER_TINT = 0.022
_MOST_COLOURED_PAPER = 0.35
_GREENEST_PAPER = 1.04
_GRAIN = 8
_LEAST_BARE = 0.12


@dataclass(frozen=True, eq=False)
class Mount:
    """Its arrays are of a thumbnail's size."""

    thumbnail: RgbImage
    colour: Raster
    bare: Mask
    """Where nothing lies on the paper."""

    @property
    def outline(self) -> Raster:
        """The convex hull of the paper, which leaves out the table or folder around it."""
        parts = contours(opened(self.bare, 5))
        largest = max(map(cv2.contourArea, parts), default=0)
        # A plant may cut the paper in two.
        large = [part for part in parts if cv2.contourArea(part) > 0.1 * largest]
        return cv2.convexHull(np.concatenate(large or contours(self.bare)))

    def within(self, polygon: Raster, shape: tuple[int, ...]) -> Mask:
        """A polygon of the thumbnail without its edge, in an image of `shape`."""
        inner = cv2.erode(filled([polygon], self.bare.shape).view(np.uint8), square(3))
        return cv2.resize(inner * np.uint8(255), shape[1::-1]) > 127

    def paper(self, shape: tuple[int, ...]) -> RgbImage:
        """The image as it would be with nothing on the paper."""
        weight = cv2.erode(self.bare.view(np.uint8), square(3)).astype(np.float32)
        colours = self.thumbnail.astype(np.float32)
        paper = np.broadcast_to(self.colour, colours.shape)
        for side in (61, 15):
            near = cv2.blur(colours * weight[..., None], (side, side)) + 0.02 * paper
            paper = near / (cv2.blur(weight, (side, side))[..., None] + 0.02)
        return np.asarray(cv2.resize(cv2.convertScaleAbs(paper), shape[1::-1]), np.uint8)

    def whitened(self, image: RgbImage) -> RgbImage:
        """Each herbarium has its own paper and lamps, which must not tell on the species."""
        return np.asarray(cv2.divide(image, self.paper(image.shape), scale=255), np.uint8)


def find_mount(image: RgbImage) -> Mount | None:
    """None unless much of the image is of one pale, even colour."""
    thumbnail = reduced(image, _SURVEY_SIDE)
    colours = thumbnail.astype(np.float32) + 1
    light = cv2.transform(colours, np.full((1, 3), 1 / 3))
    rows, columns = (slice(length // 10, length - length // 10, 4) for length in light.shape)
    middle = light[rows, columns]
    pale = colours[rows, columns][middle >= quantile(middle.ravel(), 0.65)]
    paper = np.array([quantile(channel, 0.5) for channel in pale.T], np.float32)
    red, green, blue = paper
    is_pale = paper.mean() > _DARKEST_PAPER and np.ptp(paper) < _MOST_COLOURED_PAPER * paper.max()
    if not is_pale or green > _GREENEST_PAPER * max(red, blue):
        return None
    tint = 3 * _PAPER_TINT
    shares, usual = colours / light[..., None], paper / paper.mean()
    bare = (cv2.inRange(shares, usual - tint, usual + tint) > 0) & (
        light > _DEEPEST_SHADE * paper.mean()
    )
    smooth = cv2.morphologyEx(light, cv2.MORPH_GRADIENT, square(3)) < _GRAIN
    return Mount(thumbnail, paper, bare) if np.mean(bare & smooth) > _LEAST_BARE else None
