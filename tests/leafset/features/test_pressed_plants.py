from dataclasses import replace

import numpy as np
import pytest

import leafset
from leafset.arrays import unit_length
from leafset.errors import ImageError
from leafset.features.bulk.extraction import extract_many
from leafset.features.bulk.sources import LeafSource
from leafset.features.extractor import shared_extractor
from leafset.features.leaf import Framing
from leafset.features.spec import is_computable, spec_for
from leafset.training.fit import fit_model
from leafset.training.leaves import TrainingLeaves
from leafset.workflows.plan import TrainingOptions
from tests.support.pictures import encoded
from tests.support.sheets import on_paper, rosette, sheet, with_furniture, with_label
from tests.support.trained import base_model, drawn_plant

SPEC = spec_for("default")
OLDER = replace(SPEC, version=2)
UNLABELLED = encoded(on_paper(rosette("cordate")))


def extract(image, background="auto", spec=SPEC):
    return shared_extractor(spec, 1).extract(image, background)


def likeness(*features):
    first, second = (unit_length(each.vector[: SPEC.encoder_dimensions]) for each in features)
    return first @ second


def test_a_sheet_is_one_image_whose_features_are_the_plants():
    plain = extract(sheet())
    assert (plain.background, plain.framing, plain.parts) == ("sheet", Framing.PRESSED, ())
    elsewhere = extract(on_paper(with_furniture(with_label(rosette("cordate"))), (222, 206, 176)))
    assert likeness(plain, elsewhere) > 0.98 > likeness(plain, extract(sheet("lanceolate")))


def test_a_tag_says_that_it_is_a_sheet_and_the_background_that_it_is_none():
    sources = [LeafSource("a", lambda: UNLABELLED, organ=tag) for tag in (None, "sheet", None)]
    found = [each.background for each in extract_many(SPEC, sources, cached=True)]
    assert found == ["plain", "sheet", "plain"]
    assert extract(sheet(), "plain").background == "plain"


def test_a_sheet_without_a_plant_is_refused():
    with pytest.raises(ImageError, match="no plant found"):
        extract(with_furniture(with_label(np.full_like(sheet(), 250))), "sheet")


def test_an_older_model_keeps_its_extractor():
    assert is_computable(OLDER)
    assert extract(sheet(), spec=OLDER).background == "plain"
    assert OLDER.background_for("auto", "sheet") == OLDER.background_for("sheet", None) == "auto"
    base = replace(base_model(), spec=OLDER)
    assert TrainingOptions(base=base, encoder="small").spec == OLDER


def test_a_model_of_leaves_says_that_it_saw_no_sheets():
    model = base_model()
    for image, tag in ((encoded(sheet()), None), (UNLABELLED, "sheet")):
        result = leafset.identify(image, model=model, organs=tag)
        assert (result.calibrated, result.decision) == (False, "review")
        assert {"untried_organ", "untried_kind_of_image"} <= {x.code for x in result.warnings}
    with_leaf = leafset.identify([encoded(sheet()), drawn_plant("ovate", 1)], model=model)
    assert with_leaf.leaves_used == 1
    assert "unseen_organ" in {warning.code for warning in with_leaf.warnings}


def test_a_model_learns_untagged_sheets_as_sheets():
    drawn = [(shape, plant) for shape in ("cordate", "lanceolate") for plant in range(3)]
    features = [extract(sheet(*each)) for each in drawn]
    leaves = TrainingLeaves(features, [shape for shape, _ in drawn], list(map(str, drawn)))
    model = fit_model(leaves, SPEC, {}).model
    assert list(model.organs.seen) == ["sheet"]
    result = leafset.identify(encoded(sheet("lanceolate", 9)), model=model)
    assert result.species[0] == "lanceolate"
    assert not [warning for warning in result.warnings if warning.code.startswith("untried")]
