"""From a feature vector to one SVM score per node (paper 4.4)."""

from dataclasses import dataclass

from leafset.arrays import Floats, Ints, unit_length


@dataclass(frozen=True, eq=False)
class Embedding:
    """Brings the features of every framing into the one space that the SVMs work in.

    `centres` is (framings, D). `axes`, (D, K), reduces and whitens; without it K = D.
    """

    centres: Floats
    axes: Floats | None = None

    def centre(self, vectors: Floats, framings: Ints) -> Floats:
        return unit_length(vectors - self.centres[framings])

    def project(self, centred: Floats) -> Floats:
        return centred if self.axes is None else unit_length(centred @ self.axes)


@dataclass(frozen=True, eq=False)
class NodeScorer:
    """One linear SVM per scored node: `weights` is (K, T) and `biases` (T,)."""

    weights: Floats
    biases: Floats

    def scores(self, embedded: Floats) -> Floats:
        return embedded @ self.weights + self.biases
