"""Obtaining an encoder's published weights."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from leafset.errors import EncoderError
from leafset.features.encoders import hub
from leafset.features.encoders.spec import EncoderSpec

Weights = Mapping[str, NDArray[np.float32]]

_FILE = "model.safetensors"


class _StoredWeights(Weights):
    """Reads a tensor when it is asked for, as a large encoder's would not all fit in memory."""

    def __init__(self, path: Path) -> None:
        self._file: Any = safe_open(path, "numpy", backend="pread")

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._file.get_tensor(name), np.float32)

    def __iter__(self) -> Iterator[str]:
        yield from self._file.keys()

    def __len__(self) -> int:
        return len(self._file.keys())


def load_weights(spec: EncoderSpec) -> Weights:
    """From the folder in LEAFSET_ENCODER_DIR if that is set, else from Hugging Face."""
    folder = os.environ.get("LEAFSET_ENCODER_DIR")
    path = _in_folder(Path(folder), spec) if folder else download_weights(spec)
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise EncoderError(
            "encoder_unavailable",
            f"cannot read the encoder at {path} ({error.strerror}); save {_url(spec)} there",
        ) from error
    if digest != spec.sha256:
        raise EncoderError(
            "encoder_unavailable",
            f"{path} is damaged or is another encoder; replace it with {_url(spec)}",
        )
    return _StoredWeights(path)


def _in_folder(folder: Path, spec: EncoderSpec) -> Path:
    """Each has a folder named after it, as their files have one name."""
    return folder / spec.repository.split("/")[-1] / _FILE


def download_weights(spec: EncoderSpec) -> Path:
    file = spec.repository, spec.revision, _FILE
    with hub.reaching(f"the encoder ({spec.megabytes} MB, needed once)", hub.offline_advice(*file)):
        return hub.download(*file)


def _url(spec: EncoderSpec) -> str:
    return hub.public_url(spec.repository, spec.revision, _FILE)
