"""An image counts once, however it was saved."""

from dataclasses import replace

import pytest

import leafset
from leafset.features.extractor import shared_extractor
from leafset.imaging.decode import decode_image
from leafset.imaging.drawing import draw_page
from leafset.results.result import Notice
from leafset.scoring.evidence import Evidence
from tests.support.api import leaf, resized


@pytest.fixture(scope="module")
def model(garden_model):
    return leafset.load_model(garden_model)


def codes(notices):
    return [notice.code for notice in notices]


def test_copies_give_the_answer_of_the_largest_alone(model):
    alone = leafset.identify(leaf(), model=model)
    copies = leafset.identify([resized(leaf(), 0.6), leaf(), resized(leaf(), 1)], model=model)
    assert "repeated_leaf" in codes(copies.warnings)
    assert replace(copies, warnings=alone.warnings) == alone
    assert leafset.identify([leaf(0), leaf(1)], model=model).leaves_used == 2


def test_each_leaf_of_a_copied_page_counts_once(model):
    page = draw_page(["lobed"] * 3, leaf_size=(240, 320)).encode()
    assert leafset.identify([page, resized(page, 0.8)], model=model).leaves_used == 3


def test_two_leaves_that_are_marked_in_one_image_both_count(model):
    page = draw_page(["lobed"] * 2, leaf_size=(240, 320)).encode()
    marks = [leafset.Marks((x, 0.8), (x, 0.2), (x + 0.1, 0.5)) for x in (0.25, 0.75)]
    result = leafset.identify([page, page], model=model, marks=marks)
    assert "repeated_leaf" not in codes(result.warnings)


def test_stored_evidence_from_the_first_of_several_pages_is_never_accepted(model):
    features = shared_extractor(model.spec, 1).extract(decode_image(leaf()))
    stored = replace(model.weigh(features), warnings=(Notice("several_pages", "2 pages"),))
    result = model.conclude([Evidence.from_bytes(stored.to_bytes())]).result
    assert "several_pages" in codes(result.review_reasons)
