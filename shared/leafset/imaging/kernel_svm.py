"""A fitted SVM with a Gaussian kernel, stored as plain numbers."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leafset.imaging.raster import Raster

FITTED = Path(__file__).with_name("fitted")


@dataclass(frozen=True, eq=False)
class KernelSvm:
    """One or more scores over F features, expanded on K shared centres."""

    mean: NDArray[np.float32]
    """(F,)"""
    scale: NDArray[np.float32]
    """(F,): each feature's spread times the kernel's width."""
    centres: NDArray[np.float32]
    """(K, F), already shifted and scaled."""
    weights: NDArray[np.float32]
    """(K, outputs)"""
    bias: NDArray[np.float32]
    """(outputs,)"""

    def kernel(self, features: Raster) -> Raster:
        """(n, F) to (n, K)."""
        points = ((features - self.mean) / self.scale).astype(np.float32)
        exponent = 2 * points @ self.centres.T
        exponent -= np.einsum("ij,ij->i", points, points)[:, None]
        exponent -= np.einsum("ij,ij->i", self.centres, self.centres)
        return np.asarray(np.exp(exponent))

    def scores(self, features: Raster) -> Raster:
        """(n, F) to (n, outputs)."""
        return self.kernel(features) @ self.weights + self.bias

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **asdict(self))

    @classmethod
    def load(cls, path: Path) -> "KernelSvm":
        with np.load(path) as arrays:
            return cls(**arrays)
