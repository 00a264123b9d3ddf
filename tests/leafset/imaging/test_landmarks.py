import cv2
import numpy as np
import pytest

from benchmarks.landmarks import TOLERANCE, errors
from leafset.imaging.blade import find_blade
from leafset.imaging.cutout import cut_out
from leafset.imaging.drawing import SHAPES, draw_leaf
from leafset.imaging.landmarks import find_geometry, marked_geometry
from leafset.imaging.segment import segment
from leafset.observations.marks import Marks
from scripts.scans import Scan, derive_landmarks, read_scans
from tests.support.pictures import compound_leaf, in_pixels, laid_on, overlap, undergrowth


def geometry(image):
    return find_geometry(segment(image).mask, image)


@pytest.mark.parametrize("angle", [0, 70, 180, -115])
@pytest.mark.parametrize("shape", SHAPES)
def test_base_and_apex_are_found_at_any_angle(shape, angle):
    leaf = draw_leaf(shape, size=(480, 480), angle=angle)
    base, apex, _ = in_pixels(leaf.marks, leaf.image)
    found = geometry(leaf.image)
    misses = np.linalg.norm([found.base - base, found.apex - apex], axis=1)
    assert misses.max() < 0.1 * np.linalg.norm(apex - base)
    assert abs((found.tilt - angle + 180) % 360 - 180) < 10


def test_the_petiole_counts_for_neither_centroid_nor_radius():
    leaf = draw_leaf("round", angle=30)
    found = geometry(leaf.image)
    blade = cv2.findNonZero(leaf.mask.view(np.uint8)).reshape(-1, 2)
    assert found.centroid == pytest.approx(blade.mean(axis=0), abs=3)
    assert found.radius == pytest.approx(cv2.minEnclosingCircle(blade)[1], rel=0.03)


@pytest.mark.parametrize("rachis", [(120, 130, 70), (225, 228, 210)])
def test_a_compound_leaf_runs_from_its_first_leaflets_to_its_last(rachis):
    found = geometry(compound_leaf(rachis))
    assert found.base == pytest.approx((180, 370), abs=25)
    assert found.apex == pytest.approx((180, 22), abs=12)


def test_a_needle_is_not_taken_for_a_petiole():
    mask = cv2.line(np.zeros((200, 200), np.uint8), (20, 30), (170, 150), 1, 3) > 0
    assert find_blade(mask).petiole is None


def test_the_outline_is_a_short_list_of_fractions_around_the_blade():
    leaf = draw_leaf("lobed")
    found = geometry(leaf.image)
    corners = (np.array(found.outline_fractions) * (360, 480)).astype(np.int32)
    assert len(corners) <= 200
    assert overlap(cv2.fillPoly(np.zeros((480, 360), np.uint8), [corners], 1) > 0, leaf.mask) > 0.93
    assert found.landmarks.source == "found"


@pytest.mark.parametrize("shape", ["ovate", "lanceolate", "round"])
def test_marks_give_a_leaf_shaped_region(shape):
    leaf = draw_leaf(shape, angle=40)
    marked = marked_geometry(leaf.marks, leaf.image.shape)
    assert overlap(marked.mask, leaf.mask) > 0.75
    assert marked.landmarks.source == "marked"
    assert marked.landmarks.apex == pytest.approx(leaf.marks.apex, abs=1e-4)
    assert marked.centroid == pytest.approx((marked.base + marked.apex) / 2)


def test_a_marked_outline_stays_inside_the_image():
    marked = marked_geometry(Marks((0, 1), (0, 0), (1, 0.5)), (100, 300))
    assert np.min(marked.outline_fractions) >= 0
    assert marked.mask.any()


def test_cutting_out_finds_the_lobes_that_marks_cannot_give():
    leaf = draw_leaf("lobed")
    photo = laid_on(undergrowth(), leaf)
    marked = marked_geometry(leaf.marks, photo.shape)
    cut = cut_out(photo, marked)
    assert overlap(cut.mask, leaf.mask) > max(0.9, overlap(marked.mask, leaf.mask))
    assert cut.landmarks == marked.landmarks
    assert np.array_equal(cut_out(photo, marked).mask, cut.mask)


def test_labels_are_derived_from_upright_leaves_only():
    upright, sideways = draw_leaf("cordate", angle=5), draw_leaf("cordate", angle=90)
    labels = [
        derive_landmarks(Scan("drawn", leaf.image, segment(leaf.image).mask))
        for leaf in (upright, sideways)
    ]
    assert labels[0] == pytest.approx(in_pixels(upright.marks, upright.image)[:2], abs=15)
    assert labels[1] is None


def test_real_held_out_scans_turned_at_random(datasets):
    random = np.random.default_rng(0)
    hits = [
        errors(scan, landmarks, random.uniform(0, 360)).max() <= TOLERANCE
        for scan in read_scans(datasets / "swedish" / "test.csv", per_species=6)
        if (landmarks := derive_landmarks(scan)) is not None
    ]
    assert len(hits) > 80
    assert np.mean(hits) > 0.85


@pytest.mark.filterwarnings("error")
def test_a_blade_may_fill_the_whole_picture():
    blade = find_blade(np.ones((60, 80), np.bool_))
    assert (blade.petiole, tuple(blade.centroid)) == (None, (39.5, 29.5))
