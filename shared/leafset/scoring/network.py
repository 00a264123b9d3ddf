"""The Gaussian Bayesian network over the node scores (paper 3.2 and 4.5)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafset.arrays import Floats, Ints
from leafset.scoring.embedding import NodeScorer


@dataclass(frozen=True, eq=False)
class MahalanobisForm:
    """The sum over nodes of (score - slope * parent - intercept)^2 / variance, for each species.

    It is expanded into matrix products, so that no (n, S, T) array is built. The scores are linear
    in the K embedded features, so the linear term takes (K, S) numbers rather than (T, S).
    """

    parents: Ints
    quadratic: Floats
    linear: Floats
    constant: Floats

    def distances(self, embedded: Floats, scores: Floats) -> Floats:
        """To each species, (n, S), from leaves (n, K) and their scores (n, T)."""
        own = scores.astype(np.float64)
        parent = own[:, self.parents]
        squares = np.hstack([own**2, own * parent, parent**2]) @ self.quadratic
        distances: Floats = np.maximum(squares + embedded @ self.linear + self.constant, 0)
        return distances


@dataclass(frozen=True, eq=False)
class GaussianNetwork:
    """Given the species, a node's score is jointly normal with its parent's.

    `means` is (S, T). `deviations` and `correlations` (with the parent) are (S, T), or (1, T) when
    all species share them. The root's two children are their own `parents`, with correlation 0.
    """

    parents: Ints
    means: Floats
    deviations: Floats
    correlations: Floats

    def log_likelihood(self, distances: Floats) -> Floats:
        """Equation 1: log p(x | c), (n, S), from the scores' `distances`."""
        constant = len(self.parents) * np.log(2 * np.pi)
        density: Floats = -(distances + self._log_determinants + constant) / 2
        return density

    def heavy_tailed_log_likelihood(self, distances: Floats, degrees: float) -> Floats:
        """The same network with Student's tails, up to a constant.

        A leaf far from every species then favours none of them strongly.
        """
        spread = (degrees + len(self.parents)) * np.log1p(distances / degrees)
        density: Floats = -(spread + self._log_determinants) / 2
        return density

    def standardise(self, changes: Floats, species: Ints) -> Floats:
        """Changes of the scores, (n, T), as each leaf's species sees them, in deviations.

        What a node's change owes to its parent's is taken out.
        """
        own = species % len(self.deviations)
        unexplained = changes - self._slopes[own] * changes[:, self.parents]
        standardised: Floats = unexplained / np.sqrt(self._conditional_variances[own])
        return standardised

    @cached_property
    def centre(self) -> Floats:
        """The mean of the species' means, (T,)."""
        centre: Floats = self.means.mean(axis=0)
        return centre

    @cached_property
    def separation(self) -> float:
        """The mean squared distance per node from a species' mean to the centre of all.

        SVMs fit fewer leaves more tightly, which shrinks the deviations and so lengthens every
        distance. Distances over the separation are alike for classifiers of any size.
        """
        ways = self.standardise(self.means - self.centre, np.arange(len(self.means)))
        return max(float(np.mean(ways**2)), 1e-9)

    def mahalanobis_form(self, svms: NodeScorer) -> MahalanobisForm:
        slopes, precisions = self._slopes, 1 / self._conditional_variances
        intercepts = self.means - slopes * self.means[:, self.parents]
        weighted = intercepts * precisions
        affine = np.vstack([svms.weights, svms.biases])
        linear = 2 * (affine[:, self.parents] @ (weighted * slopes).T - affine @ weighted.T)
        return MahalanobisForm(
            self.parents,
            quadratic=np.hstack([precisions, -2 * precisions * slopes, precisions * slopes**2]).T,
            linear=linear[:-1],
            constant=linear[-1] + np.einsum("st,st->s", weighted, intercepts),
        )

    @cached_property
    def _slopes(self) -> Floats:
        deviations = self.deviations.astype(np.float64)
        slopes: Floats = self.correlations * deviations / deviations[:, self.parents]
        return slopes

    @cached_property
    def _conditional_variances(self) -> Floats:
        correlations = self.correlations.astype(np.float64)
        variances: Floats = (1 - correlations**2) * self.deviations.astype(np.float64) ** 2
        return variances

    @cached_property
    def _log_determinants(self) -> Floats:
        determinants: Floats = np.log(self._conditional_variances).sum(axis=1)
        return determinants
