import cv2
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from leafset.errors import ImageError, OptionError
from leafset.features.paper import PaperExtractor
from leafset.features.spec import FRAME_DIMENSIONS
from leafset.features.vantage.frames import View
from leafset.features.vantage.histograms import Histograms
from leafset.imaging.drawing import SHAPES, draw_leaf
from leafset.observations.marks import Marks
from tests.support.pictures import GREEN, laid_on, paper, turned, undergrowth

extract = PaperExtractor().extract
PHOTO = laid_on(undergrowth(), draw_leaf())


@pytest.fixture(scope="module")
def references():
    return {shape: extract(draw_leaf(shape, angle=0).image).vector for shape in SHAPES}


def nearest(vector, references):
    return min(references, key=lambda shape: np.linalg.norm(references[shape] - vector))


def test_the_vector_has_the_pinned_length_and_histograms_of_unit_length(references):
    vector = references["ovate"]
    assert (vector.shape, vector.dtype) == ((FRAME_DIMENSIONS,), np.float32)
    first_hough = vector[:48]
    assert np.linalg.norm(first_hough) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_turning_mirroring_and_scaling_change_little(shape, references):
    image = draw_leaf(shape, angle=0).image
    others = [vector for name, vector in references.items() if name != shape]
    gap = np.linalg.norm(others - references[shape], axis=1).min()
    for changed in (turned(image, 127), image[:, ::-1].copy(), cv2.resize(image, (720, 960))):
        assert np.linalg.norm(extract(changed).vector - references[shape]) < 0.6 * gap


@pytest.mark.parametrize("shape", SHAPES)
def test_another_plant_is_nearest_to_its_own_kind(shape, references):
    assert nearest(extract(draw_leaf(shape, plant=3).image).vector, references) == shape


@pytest.mark.parametrize("shape", ["ovate", "lanceolate", "cordate", "lobed"])
def test_marks_recover_a_leaf_from_clutter(shape, references):
    leaf = draw_leaf(shape, plant=1, angle=20)
    features = extract(laid_on(undergrowth(), leaf), marks=leaf.marks)
    assert nearest(features.vector, references) == shape
    assert (features.background, features.landmarks.source) == ("cluttered", "marked")


def test_a_cluttered_photo_without_marks_asks_for_them():
    with pytest.raises(ImageError, match="base") as caught:
        extract(PHOTO)
    assert caught.value.code == "marks_needed"


@given(st.tuples(*[st.tuples(st.floats(0, 1), st.floats(0, 1))] * 3))
def test_any_valid_marks_give_finite_features(points):
    try:
        marks = Marks(*points)
    except OptionError:
        assume(False)
    assert np.isfinite(extract(PHOTO[::4, ::4].copy(), marks=marks).vector).all()


@pytest.mark.parametrize("end", [(112, 120), (118, 118)])
def test_a_speck_of_a_leaf_gets_a_warning(end):
    features = extract(cv2.line(paper(224, 224), (112, 112), end, GREEN))
    assert np.isfinite(features.vector).all()
    assert [warning.code for warning in features.warnings] == ["doubtful_outline"]


def test_histograms_see_the_direction_and_spacing_of_veins():
    def striped(period, across):
        wave = 100 + 30 * np.sin(2 * np.pi * np.arange(64) / period)
        grey = np.broadcast_to(wave[:, None] if across else wave, (64, 64)).astype(np.uint8)
        return Histograms(View(np.dstack([grey] * 3), np.full((64, 64), 255, np.uint8)))

    assert striped(8, across=False).vein_orientations(1).argmax() == 0
    assert striped(8, across=True).vein_orientations(1).argmax() == 4
    coarse, fine = (striped(period, True).fourier().argmax() // 4 for period in (16, 4))
    assert (coarse, fine) == (1, 4)
