"""One vector for a plant, by which it is compared with others."""

from collections.abc import Sequence

import numpy as np

from leafset.arrays import unit_length
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.serialising import Vector


def likeness_dimensions(spec: ExtractorSpec) -> int:
    return spec.encoder_dimensions or spec.dimensions


def plant_vector(spec: ExtractorSpec, leaves: Sequence[LeafFeatures]) -> Vector:
    """The mean direction of the leaves, a page's among them. It does not depend on the model.

    Vectors can be compared, by their dot product, if their specs have the same key.
    """
    vectors = np.stack([leaf.vector for image in leaves for leaf in image.leaves])
    own = unit_length(np.nan_to_num(vectors[:, : likeness_dimensions(spec)]))
    return unit_length(own.mean(axis=0)).astype(np.float32)
