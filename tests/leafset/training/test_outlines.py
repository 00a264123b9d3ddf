import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from leafset.imaging.decode import aspect_ratio
from leafset.imaging.drawing import draw_leaf
from leafset.observations.marks import Landmarks
from leafset.training.outlines import typical_outlines, upright_margin
from tests.support.pages import encoded

TURNS = np.linspace(0, 2 * np.pi, 200, endpoint=False)


def margin(width, turn=0.0, aspect=1.0, lobes=0.0, shift=0.0):
    """An ellipse of this width for its length, turned, in an image of this aspect."""
    radii = 1 + lobes * np.cos(8 * (TURNS + shift * np.sin(TURNS)))
    points = 0.3 * radii * (np.cos(TURNS) + 1j * width * np.sin(TURNS)) * np.exp(1j * turn)
    outline = [(0.5 + each.real / aspect, 0.5 + each.imag) for each in points]
    return upright_margin(outline, Landmarks(outline[0], outline[100], "found"), aspect)


def solidity(points):
    points = np.asarray(points, np.float32)
    return cv2.contourArea(points) / cv2.contourArea(cv2.convexHull(points))


def test_an_outline_is_an_upright_mean_whatever_the_turn_and_the_images_shape():
    (outline,) = typical_outlines(np.array([margin(0.3, 1, 2), margin(0.4, 2, 0.7), margin(0.8)]))
    width, height = np.ptp(outline.astype(int), axis=0)
    assert width / height == pytest.approx(0.5, abs=0.03)
    assert (outline[0, 1], outline[128, 1]) == pytest.approx((127, -127), abs=2)


def test_lobes_outlast_the_mean():
    margins = np.array([margin(0.8, lobes=0.2, shift=shift) for shift in (-0.15, 0, 0.15)])
    own = np.column_stack([margins[1].real, margins[1].imag])
    assert solidity(typical_outlines(margins)[0]) == pytest.approx(solidity(own), abs=0.04)


def test_each_form_of_leaf_gets_an_outline_and_an_odd_one_none():
    widths = [0.2, 0.2, 0.2, 0.5, 0.5, 0.5, 0.9, 0.9, 0.9, 3]
    outlines = typical_outlines(np.array([margin(width) for width in widths]))
    found = np.ptp(outlines[..., 0].astype(int), axis=1) / 254
    assert sorted(found) == pytest.approx([0.2, 0.5, 0.9], abs=0.02)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize(("orientation", "aspect"), [(1, 0.75), (6, 4 / 3)])
def test_the_aspect_is_that_of_the_upright_image(format, orientation, aspect):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    pixels = draw_leaf("ovate", size=(240, 320)).image
    assert aspect_ratio(encoded(pixels, format, exif=exif)) == pytest.approx(aspect)
