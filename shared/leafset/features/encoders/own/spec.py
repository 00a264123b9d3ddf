"""What a model records of an encoder's files: their hashes, their place, and how they are run."""

import hashlib
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from leafset.features.encoders.spec import Channels, Tower, Transformer

MAX_FILES = 1000
MAX_PATCHES = 74**2
MAX_DIMENSIONS = 8192
REPOSITORY_NAME = r"[A-Za-z0-9][\w.-]{0,95}/\w[\w.-]{0,95}"

Interpolation = Literal["nearest", "lanczos", "bilinear", "bicubic", "box", "hamming"]
"""In the order of Pillow's numbers for them."""
Side = Annotated[int, Field(ge=8, le=4096)]
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


@dataclass(frozen=True)
class WeightsFile:
    name: str = field(compare=False, repr=False)
    """As it was in training. An ONNX graph refers to its data by this."""
    sha256: Sha256
    size: PositiveInt

    def __str__(self) -> str:
        return f"{self.name} ({self.size / 1e6:,.1f} MB, SHA-256 {self.sha256[:16]}...)"


@dataclass(frozen=True)
class Preprocessing:
    """A picture is resized, its centre is cut out, and its values are standardised."""

    resize: Side | tuple[Side, Side]
    """The shorter side, or the height and the width."""
    crop: tuple[Side, Side]
    interpolation: Interpolation
    mean: Channels
    """Of values from 0 to 1, as is `deviation`."""
    deviation: Channels


@dataclass(frozen=True)
class PictureNetwork:
    """An ONNX graph that takes one whole picture."""

    preprocessing: Preprocessing
    output: str
    dimensions: Annotated[int, Field(ge=1, le=MAX_DIMENSIONS)]


@dataclass(frozen=True, kw_only=True)
class Towers:
    """Two networks that put an image and a text about it close together."""

    image: Tower
    text: Tower
    """Its arithmetic is left to the training that runs it."""
    preprocessing: Preprocessing
    patch_side: PositiveInt
    dimensions: Annotated[int, Field(ge=1, le=MAX_DIMENSIONS)]
    logit_scale: PositiveFloat
    """What its makers multiplied a cosine by, to get a logit."""
    padding: str = ""
    """The token that SigLIP fills a text up with."""

    @property
    def image_megabytes(self) -> float:
        """Roughly, in 32 bits."""
        return 4 * 12 * self.image.layers * self.image.width**2 / 1e6


@dataclass(frozen=True)
class Repository:
    """Where on Hugging Face an encoder's files can be downloaded."""

    name: Annotated[str, Field(pattern=f"^{REPOSITORY_NAME}$")]
    revision: Annotated[str, Field(pattern="^[0-9A-Za-z]{1,64}$")]
    image_sha256: Sha256 | None = None
    """Of the image tower as a file of its own, which is how it is downloaded."""
    text_sha256: Sha256 | None = None


@dataclass(frozen=True)
class OwnEncoder:
    files: Annotated[tuple[WeightsFile, ...], Field(min_length=1, max_length=MAX_FILES)]
    """An ONNX graph comes before its data, and a checkpoint before its tokenizer."""
    network: Transformer | PictureNetwork | Towers
    folder: str = field(default="", compare=False)
    """Where the files lay in training. That is only a place to look: their hashes decide."""
    repository: Annotated[Repository | None, Field(exclude_if=lambda given: not given)] = field(
        default=None, compare=False
    )
    trained_patches: Annotated[int, Field(ge=0, le=MAX_PATCHES, exclude_if=lambda n: not n)] = (
        field(default=0, compare=False)
    )
    """Of a whole picture at the resolution that a DINOv2 checkpoint states, if it does."""

    @property
    def dimensions(self) -> int:
        return self.network.dimensions

    @property
    def megabytes(self) -> float:
        if isinstance(self.network, Towers):
            return self.network.image_megabytes
        return sum(file.size for file in self.files) / 1e6

    @property
    def runs_in_floats(self) -> bool:
        """Whether Leafset builds its graph, and that failed the trial of 8 bits."""
        network = self.network.image if isinstance(self.network, Towers) else self.network
        return not isinstance(network, PictureNetwork) and network.arithmetic == "floats"

    @property
    def title(self) -> str:
        if self.repository:
            return f"{self.repository.name}@{self.repository.revision[:7]}"
        return str(self.files[0])

    @property
    def key(self) -> str:
        """Of all that decides its features."""
        return hashlib.sha256(repr((self.files, self.network)).encode()).hexdigest()[:16]
