"""Drawn leaves, altered the ways that scanners, cameras and editors alter them."""

import io

import cv2
import numpy as np
from PIL import Image

from leafset.marks import Marks

GREEN = (60, 110, 45)


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    picture = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    picture.save(file, format, **options)
    return file.getvalue()


def paper(width=360, height=480, colour=(248, 247, 243)):
    return np.full((height, width, 3), colour, np.uint8)


def turned(image, degrees, fill="black"):
    picture = Image.fromarray(image)
    return np.asarray(picture.rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor=fill))


def laid_on(background, leaf):
    """The blade of a drawn leaf on another background of the same size."""
    return np.where(leaf.mask[..., None], leaf.image, background).astype(np.uint8)


def undergrowth(width=360, height=480):
    random = np.random.default_rng(0)
    image = paper(width, height, (70, 55, 40))
    for _ in range(300):
        centre, axes = random.integers(0, (width, height)), random.integers(6, 40, 2)
        colour = random.integers((90, 60, 20), (220, 220, 160)).tolist()
        cv2.ellipse(image, (centre.tolist(), axes.tolist(), random.uniform(0, 180)), colour, -1)
    return image


def compound_leaf(rachis=(120, 130, 70)):
    """Four pairs of leaflets and a terminal one, on a petiole from y=450 to y=370."""
    image = paper()
    cv2.line(image, (180, 450), (180, 110), rachis, 2, cv2.LINE_AA)
    cv2.ellipse(image, ((180, 70), (38, 95), 0), GREEN, -1)
    for y in (160, 230, 300, 370):
        for side in (-1, 1):
            cv2.line(image, (180, y), (180 + 20 * side, y - 7), rachis, 2, cv2.LINE_AA)
            cv2.ellipse(image, ((180 + 58 * side, y - 21), (92, 36), -20 * side), GREEN, -1)
    return image


def overlap(mask, truth):
    """Intersection over union, at the size of `mask`."""
    truth = cv2.resize(truth.astype(np.float32), mask.shape[::-1]) > 0.5
    return (mask & truth).sum() / (mask | truth).sum()


def in_pixels(marks: Marks, image):
    return np.array([marks.base, marks.apex, marks.edge]) * image.shape[1::-1]
