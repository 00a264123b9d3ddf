"""Drawn leaves, altered the ways that scanners, cameras and editors alter them."""

import io

import cv2
import numpy as np
from PIL import ExifTags, Image

from leafset.observations.marks import Marks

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


def ruled_paper(width, height, ink, spacing, *, squared=True, bold_every=0, degrees=0):
    """Graph paper or lined paper. Lines are fainter than `ink`, but for every `bold_every`th."""
    side = 2 * max(width, height)
    sheet = paper(side, side, (250, 249, 244))
    faint = tuple((value + 250) // 2 for value in ink) if bold_every else ink
    for bold in (False, True):
        for number, at in enumerate(range(0, side, spacing)):
            if bold == bool(bold_every and number % bold_every == 0):
                colour, thickness = (ink, 2) if bold else (faint, 1)
                cv2.line(sheet, (0, at), (side, at), colour, thickness)
                if squared:
                    cv2.line(sheet, (at, 0), (at, side), colour, thickness)
    sheet = np.asarray(Image.fromarray(sheet).rotate(degrees, Image.Resampling.BICUBIC))
    top, left = (side - height) // 2, (side - width) // 2
    return sheet[top : top + height, left : left + width]


def chewed(image, mask, seed, *, holes=3, bites=4):
    """With round holes in the blade and bites out of its margin, through which the paper shows."""
    random, image = np.random.default_rng(seed), image.copy()
    depth = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
    blade = (
        cv2.dilate(
            (depth > 0.3 * depth.max()).astype(np.uint8),
            np.ones((3, 3)),
            iterations=int(0.3 * depth.max()),
        )
        > 0
    )
    inside, margin = (
        np.argwhere(depth > 0.35 * depth.max()),
        np.argwhere(blade & mask & (depth < 3)),
    )
    for y, x in [*random.choice(inside, holes), *random.choice(margin, bites)]:
        radius = int(random.uniform(0.12, 0.25) * depth.max())
        cv2.circle(image, (int(x), int(y)), radius, image[2, 2].tolist(), -1)
    return image


def geotagged(data, format="JPEG", **options):
    """The image as a camera with GPS would save it."""
    exif, gps = Image.Exif(), ExifTags.GPS
    exif[ExifTags.Base.Make] = "Camera"
    exif[ExifTags.IFD.GPSInfo] = {gps.GPSLatitudeRef: "N", gps.GPSLatitude: (43.0, 36.0, 40.3)}
    return encoded(Image.open(io.BytesIO(data)), format, exif=exif.tobytes(), **options)


def gps_of(data):
    return Image.open(io.BytesIO(data)).getexif().get_ifd(ExifTags.IFD.GPSInfo)


PHOTOS_OWN = {"latitude": 43.6083333, "longitude": -3.8791667, "date": "2024-05-13"}


def taken_at(data, format="JPEG", when="2024:05:13 10:15:00", **changes):
    """As a phone would save it, at `PHOTOS_OWN`. `changes` are GPS tags, and None drops one."""
    gps = {"GPSLatitudeRef": "N", "GPSLatitude": (43.0, 36.0, 30.0), "GPSLongitudeRef": "W"}
    gps |= {"GPSLongitude": (3.0, 52.0, 45.0), **changes}
    exif = Image.Exif()
    exif[ExifTags.Base.DateTime] = "2025:01:02 09:00:00"
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: when}
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS[k]: v for k, v in gps.items() if v is not None}
    return encoded(Image.open(io.BytesIO(data)), format, exif=exif.tobytes())
