"""Running an image tower in ONNX Runtime."""

from functools import partial
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from leafset.arrays import Floats, unit_length
from leafset.features.encoders.built import built_graph
from leafset.features.encoders.own.spec import OwnEncoder, Towers
from leafset.features.encoders.runtime import patch_grid, start_session
from leafset.imaging.decode import RgbImage

if TYPE_CHECKING:
    from leafset.features.encoders.weights import Weights


class ImageTower:
    """Safe between threads. `threads` is how many cores one call may use."""

    def __init__(self, encoder: OwnEncoder, threads: int) -> None:
        assert isinstance(encoder.network, Towers)
        self.towers = encoder.network
        built = built_graph(encoder.key, partial(_weights, encoder), self._written)
        self._session = start_session(built, threads)
        self._positions = built.positions[None]

    def embed(self, picture: RgbImage) -> Floats:
        """At unit length. `picture` has the size of the preprocessing's crop."""
        patches = patch_grid(picture, self.towers.patch_side)
        inputs = {
            "patches": patches.reshape(1, self._positions.shape[1], -1),
            "positions": self._positions,
        }
        return unit_length(np.ravel(self._session.run(None, inputs)[0]))

    def _written(self, weights: "Weights", data: BinaryIO, location: str) -> bytes:
        # These are imported late, as every start but the first is quicker and smaller without them.
        from leafset.features.encoders.towers.graph import ImageGraph

        return ImageGraph(self.towers, weights, data, location).build()


def _weights(encoder: OwnEncoder) -> "Weights":
    from leafset.features.encoders.towers.files import tower_files
    from leafset.features.encoders.towers.weights import TowerWeights

    return TowerWeights(tower_files(encoder, "image"), "image")
