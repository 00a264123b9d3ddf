"""From a feature vector to one SVM score per node (paper 4.4)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafset.arrays import Floats, FloatsOrNaN, Ints, unit_length


@dataclass(frozen=True, eq=False)
class FrameGuess:
    """The frames to expect from the encoder's centred features, as a linear map of low rank.

    A photo has no frames. Average ones would count against every species of distinct shape.
    """

    reduce: Floats
    expand: Floats

    def __call__(self, encoded: Floats) -> Floats:
        return unit_length(encoded) @ self.reduce @ self.expand


@dataclass(frozen=True, eq=False)
class Embedding:
    """Brings the features of every framing into the one space that the SVMs work in.

    `centres` is (framings, D). `axes`, (D, K), reduces and whitens; without it K = D.
    """

    centres: FloatsOrNaN
    encoder_dimensions: int | None = None
    axes: Floats | None = None
    guess: FrameGuess | None = None

    def centre(self, vectors: Floats, framings: Ints) -> Floats:
        """Frames that the leaf lacks are guessed. If no training leaf had any, they have no say."""
        centred = vectors - self.centres[framings]
        lacking = np.isnan(centred[:, -1])
        if lacking.any():
            encoded = centred[lacking, : self.encoder_dimensions]
            centred[lacking, self.encoder_dimensions :] = self.guess(encoded) if self.guess else 0
        return unit_length(centred)

    def project(self, centred: Floats) -> Floats:
        return centred if self.axes is None else unit_length(centred @ self._single_precision_axes)

    @cached_property
    def _single_precision_axes(self) -> Floats:
        """The axes are most of a model file, so they are kept in half precision."""
        return np.asarray(self.axes, np.float32)


@dataclass(frozen=True, eq=False)
class Contrast:
    """The species' mean directions, (S, K), once `stretch`, (K,), has whitened the embedding."""

    stretch: Floats
    means: Floats

    def cosines(self, embedded: Floats) -> Floats:
        return unit_length(embedded * self.stretch) @ self.means.T


@dataclass(frozen=True, eq=False)
class NodeScorer:
    """One linear SVM per scored node: `weights` is (K, T) and `biases` (T,)."""

    weights: Floats
    biases: Floats

    def scores(self, embedded: Floats) -> Floats:
        return embedded @ self.weights + self.biases
