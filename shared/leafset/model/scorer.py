"""From a feature vector to one SVM score per node (paper 4.4)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafset.arrays import Floats, Ints, unit_length


@dataclass(frozen=True, eq=False)
class Embedding:
    """Brings the features of every framing into the one space that the SVMs work in.

    `centres` is (framings, D). `axes`, (D, K), reduces and whitens; without it K = D.
    """

    centres: Floats
    axes: Floats | None = None

    def centre(self, vectors: Floats, framings: Ints) -> Floats:
        """A feature that the leaf lacks, or that no training leaf had, is NaN and has no say."""
        centred = vectors - self.centres[framings]
        return unit_length(np.where(np.isnan(centred), 0, centred))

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
