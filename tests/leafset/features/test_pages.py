from functools import partial

import cv2
import numpy as np
import pytest

from leafset.arrays import unit_length
from leafset.features.bulk.extraction import extract_many
from leafset.features.bulk.sources import LeafSource
from leafset.features.extractor import shared_extractor
from leafset.features.pages import MAX_LEAVES
from leafset.features.paper import PaperExtractor
from leafset.features.spec import spec_for
from leafset.imaging.decode import decode_image, decode_sharper
from leafset.imaging.drawing import draw_leaf, draw_page
from leafset.imaging.segment import SEVERAL_LEAVES
from leafset_features.extraction import extract_features
from tests.support.pictures import encoded

PAGE = draw_page(["lanceolate", "round", "lobed"])
PAPER = spec_for("paper")


def likeness(first, second):
    return float(unit_length(first.vector) @ unit_length(second.vector))


def perimeter(features, image):
    return cv2.arcLength(np.float32(features.outline) * np.float32(image.shape[1::-1]), closed=True)


@pytest.fixture(scope="module")
def large_scan():
    """Two small leaves on a page that is three times the working size."""
    page = draw_page(["ovate", "lobed"], leaf_size=(330, 440))
    return page, encoded(
        np.pad(page.image, ((200, 200), (1170, 1170), (0, 0)), "edge"), "JPEG", quality=95
    )


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_each_leaf_is_described_as_if_alone_and_placed_on_the_page(recipe):
    extractor = shared_extractor(spec_for(recipe), 1)
    page = extractor.extract(PAGE.image)
    for part, leaf, marks in zip(page.parts, PAGE.leaves, PAGE.marks, strict=True):
        alone = extractor.extract(leaf.image)
        assert (alone.parts, part.crowded) == ((), False)
        assert likeness(part, alone) > 0.95
        assert part.landmarks.base == pytest.approx(marks.base, abs=0.03)
        assert np.min(part.outline, axis=0)[1] == pytest.approx(marks.apex[1], abs=0.02)
    assert (page.outline, page.warnings) == (page.parts[1].outline, ())
    np.testing.assert_array_equal(page.vector, page.parts[1].vector)


def test_the_burrs_of_a_jpeg_are_no_part_of_an_outline():
    extractor = PaperExtractor()
    page = extractor.extract(decode_image(encoded(PAGE.image, "JPEG", quality=75)))
    alone = sum(perimeter(extractor.extract(leaf.image), leaf.image) for leaf in PAGE.leaves)
    assert sum(perimeter(part, PAGE.image) for part in page.parts) == pytest.approx(alone, rel=0.06)


def test_marks_mean_one_leaf_of_a_page():
    marked = PaperExtractor().extract(PAGE.image, marks=PAGE.marks[2])
    assert (marked.parts, marked.warnings, marked.crowded) == ((), (), False)
    assert np.min(marked.outline, axis=0)[1] > 0.5


def test_only_the_leaves_that_overlap_are_crowded():
    left = np.pad(draw_leaf("lobed", angle=-15).image, ((0, 90), (0, 170), (0, 0)), "edge")
    right = np.pad(draw_leaf("lobed", angle=65).image, ((90, 0), (170, 0), (0, 0)), "edge")
    pair, single = np.minimum(left, right), draw_leaf("lobed", size=(400, 570)).image
    assert PaperExtractor().extract(pair).crowded
    parts = PaperExtractor().extract(np.hstack([single, pair])).parts
    assert [(part.crowded, part.warnings) for part in parts] == [
        (False, ()),
        (True, (SEVERAL_LEAVES,)),
    ]


def test_past_the_limit_the_largest_leaves_are_used():
    small, large = (draw_leaf(size=size).image for size in ((60, 80), (90, 120)))
    small = np.pad(small, ((20, 20), (15, 15), (0, 0)), "edge")
    rows = [np.tile(small, (1, 10, 1)), np.tile(large, (MAX_LEAVES // 10, 10, 1))]
    page = PaperExtractor().extract(np.vstack(rows))
    assert len(page.parts) == MAX_LEAVES
    assert min(y for part in page.parts for _, y in part.outline) > 0.2
    (warning,) = page.warnings
    assert (warning.code, f"{MAX_LEAVES + 10} leaves" in warning.message) == (
        "too_many_leaves",
        True,
    )


def test_small_leaves_are_cut_from_the_original(large_scan):
    page, data = large_scan
    (sharp,) = extract_many(PAPER, [LeafSource("scan.jpg", lambda: data)])
    coarse = PaperExtractor().extract(decode_image(data))
    for leaf, with_detail, without in zip(page.leaves, sharp.parts, coarse.parts, strict=True):
        alone = PaperExtractor().extract(leaf.image)
        assert likeness(with_detail, alone) > max(likeness(without, alone), 0.98)
    assert decode_sharper(PAGE.encode(), 3000) is None

    in_service = partial(extract_features, PAPER, 1, data, 10**8, "auto", None)
    assert (in_service(is_copy=True), in_service()) == (None, sharp.to_bytes())
