from dataclasses import replace

import numpy as np

from leafset.evaluation.cases import TrainingImages
from leafset.features.extractor import shared_extractor
from leafset.imaging.decode import decode_image
from leafset.model.file import load_model


def test_a_training_image_is_known_when_its_features_differ_a_little(
    garden, new_garden, garden_model
):
    model = load_model(garden_model)
    training, extractor = TrainingImages(model.sample), shared_extractor(model.spec, 1)
    for folder, was_trained_on in ((garden, True), (new_garden, False)):
        leaf = extractor.extract(decode_image((folder / "Salix picta/1/0.jpg").read_bytes()))
        noise = np.random.default_rng(0).normal(1, 0.01, len(leaf.vector)).astype(np.float32)
        moved = replace(leaf, vector=leaf.vector * noise)
        assert not model.sample.holds(moved)
        assert training.hold(moved, model.weigh(moved)) == was_trained_on
