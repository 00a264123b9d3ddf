"""The features of an encoder that reads names: a photo is one photo, whatever it shows."""

import numpy as np

from leafset.errors import ImageError
from leafset.features.encoders.own.pictures import centre_picture, fitted
from leafset.features.encoders.towers.images import ImageTower
from leafset.features.leaf import Framing, LeafFeatures
from leafset.features.pages import Sharper, sketch_of
from leafset.features.patches import leaf_picture
from leafset.imaging.decode import RgbImage
from leafset.imaging.landmarks import marked_geometry
from leafset.observations.marks import Marks
from leafset.options import Background

# The engine's settings were chosen for DINOv2's features, which are a pair of unit vectors.
_LENGTH = np.float32(np.sqrt(2))


class PhotoExtractor:
    """Its vector is a multiple of the image's embedding. Nothing is segmented."""

    def __init__(self, tower: ImageTower) -> None:
        self._tower = tower

    def extract(
        self,
        image: RgbImage,
        background: Background = "auto",
        marks: Marks | None = None,
        sharper: Sharper | None = None,
    ) -> LeafFeatures:
        stated = self._tower.towers.preprocessing
        if leaf := marked_geometry(marks, image.shape) if marks else None:
            height, width = stated.crop
            picture = fitted(leaf_picture(image, leaf.mask, 0, width / height), stated)
        else:
            picture = centre_picture(image, stated)
        vector = _LENGTH * self._tower.embed(picture)
        if not np.isfinite(vector).all():
            raise ImageError("processing_crashed", "the model's encoder overflows on this image")
        return LeafFeatures(
            vector,
            "cluttered",
            leaf.outline_fractions if leaf else None,
            leaf.landmarks if leaf else None,
            framing=Framing.CLUTTERED,
            sketch=sketch_of(image, marks),
        )
