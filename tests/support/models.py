"""Model files for service tests."""

from dataclasses import replace
from functools import cache

from leafset.features.extractor import create_extractor
from leafset.features.spec import spec_for
from leafset.imaging.drawing import SHAPES, draw_leaf
from leafset.model.file import load_model, model_to_bytes
from leafset.names.species import Species
from leafset.training.fit import TrainingLeaves, fit_model


@cache
def paper_model(species=3):
    """Of drawn leaves, by the paper's recipe, which needs no encoder and little CPU."""
    spec = spec_for("paper")
    extractor = create_extractor(spec)
    drawn = [(shape, plant) for shape in SHAPES[:species] for plant in range(6)]
    leaves = TrainingLeaves(
        [extractor.extract(draw_leaf(shape, plant=plant).image) for shape, plant in drawn],
        [shape for shape, _ in drawn],
        [f"{shape}-{plant}" for shape, plant in drawn],
    )
    return fit_model(leaves, spec, {shape: Species(shape) for shape in SHAPES[:species]}).model


def starter_variant(description, pictures=None):
    """A file with the starter model's answers under another id."""
    return model_to_bytes(replace(load_model(), description=description, pictures=pictures or {}))
