from functools import partial
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from leafset.errors import EncoderError, ImageError
from leafset.features.bulk.extraction import extract_many
from leafset.features.bulk.sources import LeafSource
from leafset.features.spec import spec_for
from leafset.imaging.decode import decode_image, encode_lossless, thumbnail
from leafset.imaging.drawing import SHAPES, draw_leaf
from leafset.options import RECIPE_NAMES


def drawn(shape, marked=False):
    leaf = draw_leaf(shape)
    return LeafSource(shape, lambda: leaf.encode("PNG"), leaf.marks if marked else None)


@pytest.mark.parametrize("recipe", RECIPE_NAMES)
def test_a_batch_keeps_its_order_and_gives_the_vectors_of_single_images(recipe):
    spec, sources = spec_for(recipe), [drawn(shape) for shape in list(SHAPES)[:3]]
    first, broken, *rest = extract_many(
        spec, [sources[0], LeafSource("a.jpg", bytes), *sources[1:]]
    )
    assert isinstance(broken, ImageError)
    assert (broken.code, broken.message[:6]) == ("empty_file", "a.jpg:")
    for source, together in zip(sources, [first, *rest], strict=True):
        (alone,) = extract_many(spec, [source])
        assert alone.vector.shape == (spec.dimensions,)
        np.testing.assert_array_equal(alone.vector, together.vector)


def test_the_cache_knows_an_image_by_its_content_marks_and_background(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFSET_CACHE_DIR", str(tmp_path))
    shape = next(iter(SHAPES))

    decode = Mock(wraps=decode_image)
    monkeypatch.setattr("leafset.features.bulk.threads.decode_image", decode)

    def extract(source, **options):
        return next(extract_many(spec_for("paper"), [source], cached=True, **options))

    assert extract(drawn(shape)).to_bytes() == extract(drawn(shape)).to_bytes()
    assert decode.call_count == 1
    extract(drawn(shape, marked=True))
    extract(drawn(shape), background="plain")
    assert decode.call_count == 3

    for entry in tmp_path.glob("features*/*/*/*"):
        entry.write_bytes(entry.read_bytes()[:-8])
    extract(drawn(shape))
    assert decode.call_count == 4


def test_an_encoder_that_cannot_be_had_is_sought_once_per_batch(monkeypatch):
    load = Mock(side_effect=EncoderError("encoder_unavailable", "offline"))
    monkeypatch.setattr("leafset.features.bulk.threads.shared_extractor", load)
    for batches in (1, 2):
        with pytest.raises(EncoderError):
            list(extract_many(spec_for("default"), [drawn("lobed")] * 4))
        assert load.call_count == batches


def test_child_processes_and_large_files_give_the_same_outcomes():
    spec, leaf = spec_for("paper"), draw_leaf(SHAPES[0]).encode("JPEG")
    blank = encode_lossless(np.full((100, 100, 3), 255, np.uint8))
    sources = [LeafSource("leaf", lambda: leaf, size=size) for size in (0, 10**9) * 25]
    *many, refused = extract_many(spec, [*sources, LeafSource("blank.tif", lambda: blank)])
    (alone,) = extract_many(spec, sources[:1])
    assert {each.to_bytes() for each in many} == {alone.to_bytes()}
    assert (refused.code, refused.message[:10]) == ("no_leaf_found", "blank.tif:")


def test_children_give_the_outcomes_of_threads_whichever_of_them_decodes():
    spec, leaf = spec_for("paper"), draw_leaf(SHAPES[0]).encode("JPEG")
    wide = thumbnail(cv2.resize(decode_image(leaf), (1200, 1200)), 1200)
    files = [leaf, wide, leaf[: len(leaf) // 2], wide[: len(wide) // 2], b"no image"]
    sources = [LeafSource("leaf", partial(bytes, data)) for data in files]

    def outcomes(copies):
        return [
            each.code if isinstance(each, ImageError) else each.to_bytes()
            for each in extract_many(spec, sources * copies)
        ]

    on_threads = outcomes(1)
    assert on_threads[2:] == ["truncated_image", "truncated_image", "not_an_image"]
    assert outcomes(10) == on_threads * 10
