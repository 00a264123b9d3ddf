"""What one leaf says about each species. A plant's set can be cut again from this alone."""

import json
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from leafset.results import Notice


@dataclass(frozen=True, eq=False)
class Evidence:
    log_probabilities: NDArray[np.float32]
    """Over the model's species, (S,)."""
    fingerprint: str
    """A hash of the leaf's features: equal for the same image sent twice."""
    unfamiliar: bool = False
    warnings: tuple[Notice, ...] = ()
    strictness: float = 0
    """Of the leaf's scene: see `Calibration.strictness`."""

    def to_bytes(self) -> bytes:
        """One line of JSON, then the log probabilities as little-endian float32."""
        warnings = [asdict(notice) for notice in self.warnings]
        header = [self.fingerprint, self.unfamiliar, warnings, self.strictness]
        return json.dumps(header).encode() + b"\n" + self.log_probabilities.astype("<f4").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Evidence":
        line, _, values = data.partition(b"\n")
        # Evidence from before model format 2 has no strictness.
        fingerprint, unfamiliar, warnings, *rest = json.loads(line)
        notices = tuple(Notice(**notice) for notice in warnings)
        return cls(np.frombuffer(values, "<f4"), fingerprint, unfamiliar, notices, *rest)
