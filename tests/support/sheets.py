"""Drawn herbarium sheets."""

from functools import cache

import cv2
import numpy as np

from leafset.imaging.drawing import draw_leaf

HEIGHT, WIDTH = 1000, 700


@cache
def rosette(shape, plant=0):
    """Five leaves and some roots on white paper."""
    rng = np.random.default_rng(plant)
    image = np.full((HEIGHT, WIDTH, 3), 255, np.uint8)
    crown = (330, 640)
    for leaf, (x, y) in enumerate([(90, 420), (160, 250), (290, 200), (410, 270), (460, 440)]):
        x, y = x + int(rng.integers(-12, 12)), y + int(rng.integers(-12, 12))
        drawn = draw_leaf(shape, plant=plant, leaf=leaf, size=(120, 160), paper=(255, 255, 255))
        base = np.round(np.multiply(drawn.marks.base, (120, 160)) + np.array([x, y])).astype(int)
        cv2.line(image, crown, base.tolist(), (110, 110, 50), 3, cv2.LINE_AA)
        image[y : y + 160, x : x + 120][drawn.mask] = drawn.image[drawn.mask]
    for across in (-70, -30, 25, 60):
        cv2.line(image, crown, (crown[0] + across, 780), (130, 95, 50), 2, cv2.LINE_AA)
    return image


def with_label(image):
    image, (height, width) = image.copy(), image.shape[:2]
    cv2.rectangle(image, (width - 240, height - 160), (width - 20, height - 20), (30, 30, 30), 1)
    for line in range(7):
        at = (width - 232, height - 140 + 17 * line)
        cv2.putText(image, "Flora of the hills, no. 1207", at, 0, 0.45, (20, 20, 20), 1)
    return image


def with_furniture(image):
    """A stamp, a colour chart, a brown packet and a green photo in the corner."""
    image = image.copy()
    cv2.circle(image, (610, 90), 45, (90, 60, 170), 3)
    for row, colour in enumerate([(200, 30, 30), (220, 200, 30), (40, 150, 50), (20, 20, 20)]):
        image[300 + 40 * row : 340 + 40 * row, 640:675] = colour
    image[830:950, 70:260] = (190, 160, 110)
    greens = np.random.default_rng(0).integers((20, 70, 10), (110, 170, 70), (17, 26, 3), np.uint8)
    image[:170, :260] = cv2.resize(greens, (260, 170))
    return image


def on_paper(image, colour=(246, 243, 236)):
    return np.round(image * (np.array(colour) / 255)).astype(np.uint8)


def sheet(shape="cordate", plant=0):
    return on_paper(with_label(rosette(shape, plant)))
