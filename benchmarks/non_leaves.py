"""Pictures that hold no leaf, made from the samples that come with scikit-image."""

from collections.abc import Iterator
from importlib.resources import files

import cv2
import numpy as np

from leafset.imaging.decode import RgbImage, decode_image

_SAMPLES = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "clock_motion.png", "coffee.png"),
    *("coins.png", "gravel.png", "horse.png", "hubble_deep_field.jpg", "ihc.png", "logo.png"),
    *("moon.png", "motorcycle_left.png", "page.png", "retina.jpg", "rocket.jpg", "text.png"),
)
_CROPS = 5


def scenes(rng: np.random.Generator) -> Iterator[RgbImage]:
    """Each sample whole, and in random crops."""
    for name in _SAMPLES:
        image = decode_image((files("skimage") / "data" / name).read_bytes())
        yield image
        for _ in range(_CROPS - 1):
            height, width = (np.array(image.shape[:2]) * rng.uniform(0.5, 0.8)).astype(int)
            top, left = rng.integers(np.subtract(image.shape[:2], (height, width)))
            yield np.ascontiguousarray(image[top : top + height, left : left + width])


def objects_on_paper(rng: np.random.Generator) -> Iterator[RgbImage]:
    """The same scenes, cut into polygons and laid on white, as a leaf would be."""
    for scene in scenes(rng):
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(5, 12)))
        corners = 200 + rng.uniform(110, 180) * np.column_stack([np.cos(angles), np.sin(angles)])
        inside = cv2.fillPoly(np.zeros((400, 400), np.uint8), [corners.astype(np.int32)], (1,))
        yield np.where(inside[..., None] > 0, cv2.resize(scene, (400, 400)), 250).astype(np.uint8)
