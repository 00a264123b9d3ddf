"""The Gaussian Bayesian network over the node scores (paper 3.2 and 4.5)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafset.arrays import Floats, Ints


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

    def distances(self, scores: Floats) -> Floats:
        """From scores (n, T) to each species, (n, S), in the network's own metric.

        The sum over nodes of (x - slope * parent - intercept)^2 / variance, expanded into matrix
        products so that no (n, S, T) array is built.
        """
        own = scores.astype(np.float64)
        parent = own[:, self.parents]
        slopes, precisions = self._slopes, 1 / self._conditional_variances
        linear, constant = self._intercept_terms
        squares = (
            own**2 @ precisions.T
            - 2 * (own * parent) @ (precisions * slopes).T
            + parent**2 @ (precisions * slopes**2).T
        )
        distances: Floats = np.maximum(squares + own @ linear + constant, 0)
        return distances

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

    @cached_property
    def _intercept_terms(self) -> tuple[Floats, Floats]:
        intercepts = self.means - self._slopes * self.means[:, self.parents]
        weighted = intercepts / self._conditional_variances
        linear = -2 * weighted.T
        np.add.at(linear, self.parents, 2 * (weighted * self._slopes).T)
        return linear, (weighted * intercepts).sum(axis=1)
