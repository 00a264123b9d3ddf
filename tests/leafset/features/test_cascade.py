from dataclasses import replace

import numpy as np
import pytest

from leafset.features.bulk.extraction import extract_many
from leafset.features.bulk.sources import FirstLook, LeafSource
from leafset.features.cascade import CascadeExtractor
from leafset.features.leaf import Framing, LeafFeatures
from leafset.features.spec import CASCADE, FRAME_DIMENSIONS, spec_for
from leafset.imaging.drawing import draw_leaf, draw_page
from leafset.observations.marks import Marks

LEAF = draw_leaf("lobed", size=(240, 320)).encode()


def extracted(data, spec=CASCADE, marks=None, **choices):
    (features,) = extract_many(spec, [LeafSource("leaf", lambda: data, marks)], **choices)
    return features


def completed(data, wanted, **choices):
    look = FirstLook(extracted(data, CASCADE.stages[0], **choices), wanted)
    source = LeafSource("leaf", lambda: data, first_look=look)
    (features,) = extract_many(CASCADE, [source], **choices)
    return features


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


@pytest.mark.parametrize("marks", [None, Marks((0.5, 0.85), (0.5, 0.1), (0.7, 0.55))])
def test_each_encoder_gives_what_it_gives_alone_on_its_own_patches(marks):
    both = extracted(LEAF, marks=marks)
    finer = replace(spec_for("default", "base"), leaf_patches=160)
    assert np.array_equal(both.vector, extracted(LEAF, spec_for("default"), marks).vector)
    assert np.array_equal(
        both.second_vector, extracted(LEAF, finer, marks).vector[:-FRAME_DIMENSIONS]
    )


def test_the_second_look_crops_a_leaf_that_the_first_saw_in_a_whole_thumbnail():
    large = draw_leaf("lobed", size=(300, 400)).encode()
    small = draw_leaf("lobed", size=(180, 240)).encode()
    thumbnail, cropped = extracted(small), extracted(large).second_vector
    whole = extracted(small, spec_for("default", "base")).vector[:-FRAME_DIMENSIONS]
    assert thumbnail.framing == Framing.WHOLE_PLAIN
    assert cosine(thumbnail.second_vector, cropped) > cosine(whole, cropped)


def test_on_a_page_only_the_wanted_leaf_is_seen_again():
    page = draw_page(["lobed", "ovate", "palmate"]).encode()
    stored = LeafFeatures.from_bytes(completed(page, (1,)).to_bytes())
    assert [len(leaf.second_vector) for leaf in stored.parts] == [0, CASCADE.second_dimensions, 0]
    assert np.array_equal(stored.parts[1].second_vector, extracted(page).parts[1].second_vector)


def test_the_cache_serves_a_sure_model_and_is_completed_for_an_unsure_one(tmp_path, monkeypatch):
    fresh = extracted(LEAF)
    monkeypatch.setenv("LEAFSET_CACHE_DIR", str(tmp_path))
    assert not len(completed(LEAF, (), cached=True).second_vector)
    assert completed(LEAF, (0,), cached=True).to_bytes() == fresh.to_bytes()
    assert len(list(tmp_path.glob("features*/*/*/*"))) == 2
    monkeypatch.delattr(CascadeExtractor, "describe_one")
    assert extracted(LEAF, cached=True).to_bytes() == fresh.to_bytes()
