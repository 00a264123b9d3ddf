"""From a checkpoint of two towers, on this machine or on the hub, to the record of a model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from leafset.arrays import Floats
from leafset.features.encoders.own.pictures import centre_picture
from leafset.features.encoders.own.pinning import INDEX, hashed, recorded_folder, shards
from leafset.features.encoders.own.precision import after_trial
from leafset.features.encoders.own.probes import probe_photos
from leafset.features.encoders.own.spec import OwnEncoder, Repository, Towers, WeightsFile
from leafset.features.encoders.towers.configs import (
    OPEN_CLIP_CONFIG,
    TOKENIZER,
    read_shapes,
    read_towers,
    towers_config,
)
from leafset.features.encoders.towers.files import tower_sha256
from leafset.features.encoders.towers.images import ImageTower
from leafset.features.encoders.towers.weights import TowerWeights
from leafset.system import available_cores


def checkpoint_names(config: Path) -> tuple[str, ...]:
    """What the weights that go with it may be called, the best first."""
    if config.name == OPEN_CLIP_CONFIG:
        return "open_clip_model.safetensors", "open_clip_pytorch_model.bin", "model.safetensors"
    return "model.safetensors", "model" + INDEX


def towers_at(given: Path) -> tuple[Path, Path] | None:
    """The configuration and the checkpoint, if a user's file or folder is one of two towers."""
    folder = given if given.is_dir() else given.parent
    exported = any(folder.glob("*.onnx")) if given.is_dir() else given.suffix.lower() == ".onnx"
    if exported or not (config := towers_config(folder)):
        return None
    usual = (path for name in checkpoint_names(config) if (path := folder / name).exists())
    checkpoint = next(usual, None) if given.is_dir() or given == config else given
    return (config, checkpoint) if checkpoint else None


def pin_local_towers(config: Path, checkpoint: Path) -> OwnEncoder:
    image, _ = read_shapes(config)
    names = shards(checkpoint) if checkpoint.name.endswith(INDEX) else [checkpoint.name]
    has_tokenizer = image.family == "siglip" and config.with_name(TOKENIZER).exists()
    files = hashed(checkpoint, [*names, TOKENIZER] if has_tokenizer else names)
    weights = TowerWeights([checkpoint.with_name(name) for name in names], "image")
    return _tried(OwnEncoder(files, read_towers(config, weights), recorded_folder(checkpoint)))


def pin_published_towers(
    config: Path, repository: Repository, files: tuple[WeightsFile, ...], image: Path
) -> OwnEncoder:
    """`image` holds the image tower, and need not hold the other."""
    towers = read_towers(config, TowerWeights([image], "image"))
    repository = replace(repository, image_sha256=tower_sha256(image, "image"))
    return _tried(OwnEncoder(files, towers, repository=repository))


def _tried(exact: OwnEncoder) -> OwnEncoder:
    towers = exact.network
    assert isinstance(towers, Towers)
    rounded = replace(towers, image=replace(towers.image, arithmetic="8-bit balanced"))
    fast = replace(exact, network=rounded)
    return after_trial({exact.key: exact, fast.key: fast}, _probed, exact.title)


def _probed(encoder: OwnEncoder) -> Floats:
    tower = ImageTower(encoder, available_cores())
    stated = tower.towers.preprocessing
    return np.array([tower.embed(centre_picture(photo, stated)) for photo in probe_photos()])
