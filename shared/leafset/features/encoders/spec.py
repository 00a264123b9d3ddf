"""The encoders that a model may pin. Nothing else knows their widths or repositories."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EncoderSpec:
    """A vision transformer's published weights, and their shape."""

    repository: str
    revision: str
    sha256: str
    megabytes: int
    width: int
    layers: int
    heads: int
    patch_side: int

    @property
    def name(self) -> str:
        """How a model file names it."""
        return f"{self.repository}@{self.revision}"

    @property
    def dimensions(self) -> int:
        """Of a leaf's features: the class token, and the mean of the patch tokens."""
        return 2 * self.width


DINOV2_SMALL = EncoderSpec(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    megabytes=88,
    width=384,
    layers=12,
    heads=6,
    patch_side=14,
)
ENCODERS = {encoder.name: encoder for encoder in (DINOV2_SMALL,)}
