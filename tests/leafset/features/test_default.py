import numpy as np
import pytest

from leafset.arrays import unit_length
from leafset.features.encoders.spec import DINOV2_SMALL
from leafset.features.extractor import create_extractor
from leafset.features.leaf import Framing
from leafset.features.paper import PaperExtractor
from leafset.features.spec import spec_for
from leafset.imaging.drawing import SHAPES, draw_leaf
from leafset.observations.marks import Marks


@pytest.fixture(scope="module")
def extractor():
    return create_extractor(spec_for("default"))


def likeness(first, second):
    return (
        float(first.vector[: DINOV2_SMALL.dimensions] @ second.vector[: DINOV2_SMALL.dimensions])
        / 2
    )


def frames(leaf):
    return unit_length(leaf.vector[DINOV2_SMALL.dimensions :])


def pixels(shape, **options):
    return np.asarray(draw_leaf(shape, **options).image)


def in_clutter(shapes):
    """Leaves side by side on coarse noise, and each one's marks."""
    leaves = [draw_leaf(shape, angle=0) for shape in shapes]
    noise = np.random.default_rng(0).integers(256, size=(48, 36 * len(leaves), 3), dtype=np.uint8)
    photo = noise.repeat(10, axis=0).repeat(10, axis=1)
    masks = np.hstack([np.asarray(leaf.mask) > 0 for leaf in leaves])
    photo[masks] = np.hstack([np.asarray(leaf.image) for leaf in leaves])[masks]
    marks = [
        Marks(*(((x + index) / len(leaves), y) for x, y in vars(leaf.marks).values()))
        for index, leaf in enumerate(leaves)
    ]
    return photo, marks


def test_a_scan_is_described_the_same_way_up_however_it_lies(extractor):
    image = pixels(SHAPES[0], angle=0)
    upright, other = extractor.extract(image), extractor.extract(pixels(SHAPES[1], angle=0))
    assert (upright.background, upright.framing) == ("plain", Framing.LEAF)
    assert upright.landmarks.apex[1] < upright.landmarks.base[1]
    for quarter_turns in (1, 2):
        turned = extractor.extract(np.ascontiguousarray(np.rot90(image, quarter_turns)))
        assert likeness(upright, turned) > max(0.95, likeness(upright, other))


def test_a_cluttered_photo_is_described_whole(extractor):
    whole = extractor.extract(in_clutter(SHAPES[:2])[0])
    assert (whole.background, whole.framing) == ("cluttered", Framing.CLUTTERED)
    assert (whole.outline, whole.landmarks) == (None, None)
    assert np.isnan(frames(whole)).all()


@pytest.mark.parametrize("size", [(360, 480), (168, 224)])
def test_a_leaf_on_paper_has_the_frames_of_the_paper_recipe(extractor, size):
    image = pixels(SHAPES[0], size=size)
    expected = unit_length(PaperExtractor().extract(image).vector)
    np.testing.assert_allclose(frames(extractor.extract(image)), expected, atol=1e-6)


def test_marks_pick_one_leaf_out_of_a_photo(extractor):
    photo, marks = in_clutter(SHAPES[:2])
    scans = [extractor.extract(pixels(shape, angle=0)) for shape in SHAPES[:2]]
    for index, own in enumerate(marks):
        marked = extractor.extract(photo, marks=own)
        assert marked.landmarks.source == "marked"
        assert marked.landmarks.apex == pytest.approx(own.apex, abs=1e-3)
        assert likeness(marked, scans[index]) > likeness(marked, scans[1 - index])
        assert frames(marked) @ frames(scans[index]) > frames(marked) @ frames(scans[1 - index])


def test_marks_on_a_clean_scan_change_little(extractor):
    leaf = draw_leaf(SHAPES[0])
    found, marked = (extractor.extract(np.asarray(leaf.image), marks=m) for m in (None, leaf.marks))
    assert marked.framing == Framing.LEAF
    assert likeness(found, marked) > 0.95
    assert frames(found) @ frames(marked) > 0.98


def test_a_thumbnail_is_described_whole_and_keeps_its_outline(extractor):
    thumbnail = extractor.extract(pixels(SHAPES[0], size=(168, 224)))
    assert thumbnail.framing == Framing.WHOLE_PLAIN
    assert len(thumbnail.outline) > 5
