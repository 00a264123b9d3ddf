"""The training features that a model carries, so that it can be extended without its images."""

import zlib
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from leafset.arrays import Floats
from leafset.features.leaf import LeafFeatures
from leafset.scoring.evidence import fingerprint
from leafset.serialising import Blob, Stored

LEAF_NOTE = np.dtype(
    [
        ("label", "<i4"),
        ("plant", "<i4"),
        ("framing", "u1"),
        ("marked", "?"),
        ("crowded", "?"),
        # A position in `ORGANS`, or `UNTAGGED`.
        ("organ", "i1"),
        # Whether the data said which plant it is of.
        ("traced", "?"),
        ("cell", "<i4"),
        ("month", "u1"),
        # Hashes, by which the same image, plant id or observer is known again. 0 is none.
        ("image_key", "<u8"),
        ("plant_key", "<u4"),
        ("observer_key", "<u4"),
    ]
)
"""All that training knows of a leaf besides its features."""
LeafNotes = Annotated[NDArray[np.void], Stored(LEAF_NOTE)]
UNTAGGED = -1

# Rounding then adds a quarter of a per cent to a feature's variance, and leaves under five bits.
_STEPS_PER_DEVIATION = 6
_LEAST_STEP = 1e-5
_MISSING = -(2**15)


def image_key(leaf: LeafFeatures) -> int:
    return int(fingerprint(leaf), 16)


@dataclass(frozen=True, eq=False)
class CarriedSample:
    notes: LeafNotes
    grid: Floats
    """Each feature's origin and step, (2, D)."""
    codes: Blob
    """The features in whole steps, compressed. They are unpacked only to extend the model."""
    fitted_on: Annotated[NDArray[np.uint64], Stored("u")]
    """The keys of all training images, also those that the sample had no room for."""
    settings: int | None
    """Which of its recipe's candidates cross-validation chose."""

    def holds(self, features: LeafFeatures) -> bool:
        """Whether the model was fitted on this image."""
        return any(np.uint64(image_key(leaf)) in self.fitted_on for leaf in features.leaves)

    def vectors(self) -> Floats:
        """(n, D). Raises ValueError or zlib.error if the codes do not fit the notes."""
        origins, steps = self.grid
        size = 2 * len(self.notes) * len(steps)
        planes = np.frombuffer(zlib.decompressobj().decompress(self.codes, size), np.uint8)
        folded = planes.reshape(2, -1).T.copy().view("<u2").reshape(len(self.notes), len(steps))
        codes = (folded >> 1).astype(np.int16) ^ -(folded & 1).astype(np.int16)
        return np.where(codes == _MISSING, np.nan, origins + steps * codes).astype(np.float32)


def grid_for(vectors: Floats) -> Floats:
    known = np.ma.masked_invalid(vectors)
    origins, deviations = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    # A feature that is constant here may vary among the leaves that are added later.
    least = max(float(deviations.mean()) / _STEPS_PER_DEVIATION**2, _LEAST_STEP)
    return np.stack([origins, np.maximum(deviations / _STEPS_PER_DEVIATION, least)], dtype="f4")


def encoded(vectors: Floats, grid: Floats) -> bytes:
    """Features that came from this grid get their own codes back, so extending loses no more."""
    steps = np.rint((vectors - grid[0]) / grid[1]).clip(_MISSING + 1, -_MISSING - 1)
    codes = np.nan_to_num(steps, nan=_MISSING).astype(np.int16)
    # With the sign in the lowest bit, and the high bytes apart, those compress to next to nothing.
    folded = ((codes << 1) ^ (codes >> 15)).astype("<u2")
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return packer.compress(folded.reshape(-1, 1).view(np.uint8).T.tobytes()) + packer.flush()
