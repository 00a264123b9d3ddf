"""Obtaining DINOv2-small's published weights."""

import hashlib
import logging
import os
from pathlib import Path

import numpy as np
import safetensors.numpy
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

from leafset.errors import EncoderError
from leafset.features.spec import ENCODER_REPOSITORY, ENCODER_REVISION

Weights = dict[str, NDArray[np.float32]]

_FILE = "model.safetensors"
_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
_URL = f"https://huggingface.co/{ENCODER_REPOSITORY}/resolve/{ENCODER_REVISION}/{_FILE}"


def load_weights() -> Weights:
    """From the folder in LEAFSET_ENCODER_DIR if that is set, else from Hugging Face."""
    folder = os.environ.get("LEAFSET_ENCODER_DIR")
    path = Path(folder, _FILE) if folder else _download()
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise EncoderError(
            "encoder_unavailable",
            f"cannot read the encoder at {path} ({error.strerror}); save {_URL} there",
        ) from error
    if digest != _SHA256:
        raise EncoderError(
            "encoder_unavailable",
            f"{path} is damaged or is another encoder; replace it with {_URL}",
        )
    return safetensors.numpy.load_file(path)


def _download() -> Path:
    # Its retries and advice would bury the one line that says what to do.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(ENCODER_REPOSITORY, _FILE, revision=ENCODER_REVISION))
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        raise EncoderError(
            "encoder_unavailable",
            f"cannot download the encoder (88 MB, needed once); connect to the internet, or save "
            f"{_URL} in a folder and set LEAFSET_ENCODER_DIR to it",
        ) from error
