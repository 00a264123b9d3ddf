"""The model file: safetensors that hold a JSON manifest, arrays and a checksum. No pickle.

The manifest is the `Model` dataclass as JSON, with the name of each array in its place.
"""

import hashlib
import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from leafset.errors import ModelError
from leafset.features.spec import is_computable
from leafset.model.model import Model
from leafset.model.soundness import is_sound
from leafset.model.upgrade import upgraded
from leafset.scoring.cues import CUES
from leafset.scoring.novelty import LEAF_SIGNS
from leafset.serialising import Tensors, from_json, to_json
from leafset.system import write_whole

FORMAT_VERSION = 4
STARTERS = ("starter", "starter-careful")
"""The models in the package. The second has the same species, and a cascade."""
_ID_LENGTH = 16


def starter_path(name: str = "starter") -> Path:
    return Path(__file__).with_name(f"{name}.leafset")


def model_path(path: Path) -> Path:
    """A name in `STARTERS` stands for that model, unless a file has that name."""
    return starter_path(str(path)) if str(path) in STARTERS and not path.is_file() else path


def load_model(path: Path | None = None) -> Model:
    """The model in a file, or the starter model."""
    path = model_path(path) if path else starter_path()
    try:
        return model_from_bytes(path.read_bytes())
    except OSError as error:
        raise ModelError(
            "model_not_found",
            f"{path}: cannot read the model ({error.strerror}); check the path, or make one "
            "with `leafset train`",
        ) from error
    except ModelError as error:
        raise ModelError(error.code, f"{path}: {error.message}") from error


def save_model(model: Model, path: Path) -> None:
    """Replaces `path` in one step, so that a failed write leaves an older model whole."""
    try:
        if path.exists() and not path.is_file():
            # A pipe, or a device such as /dev/null, is written to and never replaced.
            path.write_bytes(model_to_bytes(model))
        else:
            write_whole(path.resolve(), model_to_bytes(model))
    except OSError as error:
        raise ModelError(
            "model_not_saved", f"{path}: cannot write the model ({error.strerror})"
        ) from error


def model_to_bytes(model: Model) -> bytes:
    tensors = _tensors(model)
    return safetensors.numpy.save(tensors | {"checksum": np.frombuffer(_checksum(tensors), "u1")})


def model_from_bytes(data: bytes) -> Model:
    try:
        tensors = safetensors.numpy.load(data)
        version = json.loads(tensors["manifest"].tobytes())["format"]
        if version > FORMAT_VERSION:
            raise _too_new(f"has format {version} and this release reads up to {FORMAT_VERSION}")
        checksum = tensors.pop("checksum").tobytes()
        if checksum != _checksum(tensors):
            raise ValueError("wrong checksum")
        model = _unpack(tensors)
        _refuse_what_is_unknown(model)
        if not is_sound(model):
            raise ValueError("inconsistent model")
    except (SafetensorError, LookupError, ValueError, TypeError) as error:
        raise ModelError(
            "damaged_model",
            "this is not a Leafset model, or it is damaged; copy it again, or make it again "
            "with `leafset train`",
        ) from error
    is_copy = model.is_enriched_starter and not model.calibration.checked
    is_starter = is_copy or checksum in _starter_checksums()
    return replace(
        model, id=_short(checksum), is_starter=is_starter, shortlist=None, loaded_from=tensors
    )


def with_id(model: Model) -> Model:
    """A model that was fitted or changed, under the id that its file will have."""
    return replace(model, id=_short(_checksum(_tensors(model))))


def _tensors(model: Model) -> Tensors:
    """An id is a checksum, so a model keeps it only by keeping its file, of whatever format."""
    tensors, earlier = _pack(model), dict(model.loaded_from or {})
    unchanged = earlier and _checksum(_pack(_unpack(earlier))) == _checksum(tensors)
    return earlier if unchanged else tensors


def _pack(model: Model) -> Tensors:
    tensors: Tensors = {}
    manifest = {"format": FORMAT_VERSION, **to_json(model, tensors=tensors)}
    return tensors | {"manifest": np.frombuffer(json.dumps(manifest).encode(), "u1")}


def _unpack(tensors: Tensors) -> Model:
    manifest, tensors = json.loads(tensors["manifest"].tobytes()), dict(tensors)
    if manifest["format"] < FORMAT_VERSION:
        manifest = upgraded(manifest, tensors)
    return from_json(Model, manifest, tensors)


def _refuse_what_is_unknown(model: Model) -> None:
    if not is_computable(model.spec):
        raise ModelError(
            "unknown_extractor",
            "this model was trained on features that this release does not compute; "
            "upgrade Leafset, or train it again",
        )
    scorer = model.scorer
    used = {
        *scorer.blend.weights,
        *(scorer.second_look.blend.weights if scorer.second_look else ()),
    }
    signs = set(scorer.detector.leaf_weights if scorer.detector else ())
    if lacking := (used - CUES.keys()) | (signs - set(LEAF_SIGNS)):
        raise _too_new(f"weighs {min(lacking)!r}, which this release does not compute")


def _too_new(because: str) -> ModelError:
    return ModelError("model_too_new", f"this model {because}; upgrade Leafset")


def _short(checksum: bytes) -> str:
    return checksum.hex()[:_ID_LENGTH]


def _checksum(tensors: Tensors) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(tensors.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.digest()


@cache
def _starter_checksums() -> set[bytes]:
    checksums = set()
    for name in STARTERS:
        with safe_open(starter_path(name), "numpy") as starter:
            checksums.add(starter.get_tensor("checksum").tobytes())
    return checksums
