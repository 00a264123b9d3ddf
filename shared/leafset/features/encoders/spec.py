"""The published encoders. Nothing else knows their widths or repositories."""

from dataclasses import dataclass
from typing import Literal

from pydantic import FiniteFloat, NonNegativeInt, PositiveFloat, PositiveInt

Arithmetic = Literal["8-bit", "8-bit by token", "8-bit after the first layer", "floats"]
"""In 8 bits an image's tokens share one scale. By token, each has its own in the perceptrons. The
third form is by token too, but starts in floats, which the checkpoints with registers need."""
Channels = tuple[FiniteFloat, FiniteFloat, FiniteFloat]


@dataclass(frozen=True, kw_only=True)
class Transformer:
    """A DINOv2 network's shape, and how it is computed."""

    width: PositiveInt
    layers: PositiveInt
    heads: PositiveInt
    patch_side: PositiveInt
    arithmetic: Arithmetic
    registers: NonNegativeInt = 0
    gated: bool = False
    """Whether its perceptrons are SwiGLU, as the giant's are."""
    antialias: bool = False
    """Whether its source library averages the position embeddings when it shrinks their grid."""
    epsilon: PositiveFloat = 1e-6
    mean: Channels = (0.485, 0.456, 0.406)
    deviation: Channels = (0.229, 0.224, 0.225)

    @property
    def dimensions(self) -> int:
        """Of a leaf's features: the class token, and the mean of the patch tokens."""
        return 2 * self.width


@dataclass(frozen=True, kw_only=True)
class Tower:
    """The shape of the image's or the text's half of SigLIP or OpenCLIP, and how it is computed."""

    family: Literal["siglip", "openclip"]
    width: PositiveInt
    layers: PositiveInt
    heads: PositiveInt
    activation: Literal["gelu", "gelu_pytorch_tanh", "quick_gelu"]
    epsilon: PositiveFloat
    arithmetic: Literal["8-bit balanced", "floats"] = "floats"


@dataclass(frozen=True, kw_only=True)
class EncoderSpec(Transformer):
    """Published weights, which are downloaded when first needed."""

    repository: str
    revision: str
    sha256: str
    megabytes: int

    @property
    def name(self) -> str:
        """How a model file names it."""
        return f"{self.repository}@{self.revision}"

    @property
    def title(self) -> str:
        return self.repository


DINOV2_SMALL = EncoderSpec(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    megabytes=88,
    width=384,
    layers=12,
    heads=6,
    patch_side=14,
    arithmetic="8-bit",
)
DINOV2_BASE = EncoderSpec(
    repository="facebook/dinov2-base",
    revision="f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    sha256="d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    megabytes=346,
    width=768,
    layers=12,
    heads=12,
    patch_side=14,
    # In the ninth perceptron a few tokens are 50 times the rest, and would leave those no steps.
    arithmetic="8-bit by token",
)
PUBLISHED = {"small": DINOV2_SMALL, "base": DINOV2_BASE}
ENCODERS = {encoder.name: encoder for encoder in PUBLISHED.values()}
