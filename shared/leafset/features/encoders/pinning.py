"""From a path or a repository that a user names to the record that a model keeps."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from huggingface_hub.errors import EntryNotFoundError
from pydantic import TypeAdapter, ValidationError

from leafset.errors import EncoderError
from leafset.features.encoders import hub
from leafset.features.encoders.own import unusable
from leafset.features.encoders.own.configs import OWN_FILE, read_json
from leafset.features.encoders.own.pinning import INDEX, hashed, pin_encoder, reading, shards
from leafset.features.encoders.own.spec import OwnEncoder, Repository, WeightsFile
from leafset.features.encoders.towers.configs import (
    OPEN_CLIP_CONFIG,
    TOKENIZER,
    TOKENIZER_CONFIG,
    read_shapes,
    towers_config,
)
from leafset.features.encoders.towers.files import published_tower
from leafset.features.encoders.towers.pinning import (
    checkpoint_names,
    pin_local_towers,
    pin_published_towers,
    towers_at,
)
from leafset.system import cache_directory, write_whole

_RECORD = TypeAdapter(OwnEncoder)
_OTHER_CONFIGS = (OWN_FILE, "preprocessor_config.json", TOKENIZER_CONFIG)
_DINOV2_FILES = ("model.safetensors", "model" + INDEX)


def pin_path(given: Path) -> OwnEncoder:
    """Checks that the weights run, and hashes them. Raises EncoderError."""
    with reading(given):
        found = towers_at(given)
        return pin_local_towers(*found) if found else pin_encoder(given)


def pin_repository(name: str, revision: str = "main") -> OwnEncoder:
    """At the commit that the revision names now. Raises EncoderError."""
    if (setting := os.environ.get("LEAFSET_ENCODER_DIR")) and revision == "main":
        saved = Path(setting, name.split("/")[-1])
        if any(saved.glob("*config.json")):
            return pin_path(saved)
    advice = "save its files in a folder, and give that as the encoder"
    with hub.reaching(f"the encoder {name}", advice):
        try:
            folder = hub.download(name, revision, OPEN_CLIP_CONFIG).parent
        except EntryNotFoundError:
            folder = hub.download(name, revision, "config.json").parent
        repository = Repository(name, revision=folder.name)
        # The record is kept, so that a later training needs no connection.
        record = cache_directory() / "repositories" / name / f"{repository.revision}.json"
        with suppress(OSError, ValidationError):
            return _RECORD.validate_json(record.read_bytes())
        encoder = _pin_commit(repository, folder)
    with suppress(OSError):
        write_whole(record, _RECORD.dump_json(encoder))
    return encoder


def _pin_commit(repository: Repository, folder: Path) -> OwnEncoder:
    """`folder` holds its configuration."""
    # OpenCLIP reads no other, and those that transformers left beside it may disagree.
    if not (folder / OPEN_CLIP_CONFIG).exists():
        for name in _present(repository, _OTHER_CONFIGS):
            hub.download(repository.name, repository.revision, name)
    if config := towers_config(folder):
        return _pin_towers(repository, config)
    _check_is_dinov2(folder / "config.json", repository.name)
    return _pin_whole(repository, _first_there(repository, _DINOV2_FILES))


def _pin_towers(repository: Repository, config: Path) -> OwnEncoder:
    image, _ = read_shapes(config)
    names = [_first_there(repository, checkpoint_names(config))]
    if image.family == "siglip":
        names += _present(repository, [TOKENIZER])
    if not names[0].endswith(INDEX):
        files = tuple(_pinned_file(repository, name) for name in names)
        try:
            tower = published_tower(repository, files[0], "image")
        except hub.RangesRefused:
            tower = hub.download(repository.name, repository.revision, names[0])
        return pin_published_towers(config, repository, files, tower)
    return _pin_whole(repository, *names)


def _pin_whole(repository: Repository, checkpoint: str, *others: str) -> OwnEncoder:
    path = hub.download(repository.name, repository.revision, checkpoint)
    for name in [*(shards(path) if checkpoint.endswith(INDEX) else ()), *others]:
        hub.download(repository.name, repository.revision, name)
    return replace(pin_path(path), folder="", repository=repository)


def _present(repository: Repository, names: Sequence[str]) -> Iterator[str]:
    return (name for name in names if hub.is_there(repository.name, repository.revision, name))


def _first_there(repository: Repository, names: Sequence[str]) -> str:
    if name := next(_present(repository, names), None):
        return name
    raise EncoderError("encoder_unusable", f"{repository.name} has no {' and no '.join(names)}")


def _pinned_file(repository: Repository, name: str) -> WeightsFile:
    """A large file is not downloaded for this."""
    place = repository.name, repository.revision, name
    if not hub.downloaded(*place) and (stated := hub.stated_content(*place)):
        return WeightsFile(name, *stated)
    return hashed(hub.download(*place), [name])[0]


def _check_is_dinov2(path: Path, name: str) -> None:
    """Before its weights are downloaded in vain."""
    config = read_json(path)
    if "model_type" in config and "dinov2" not in json.dumps(config).lower():
        cause = f"this is {config['model_type']}, and not SigLIP, OpenCLIP or DINOv2"
        raise unusable(Path(name), f"{cause}; export any other network to ONNX")
