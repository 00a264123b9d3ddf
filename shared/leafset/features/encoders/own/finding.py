"""Finding pinned weights on this machine, by their content."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from leafset.errors import EncoderError
from leafset.features.encoders.own.spec import OwnEncoder, Repository, WeightsFile
from leafset.system import cache_directory


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cached_path(file: WeightsFile) -> Path:
    """Where a service's workers keep their copy."""
    return cache_directory() / "weights" / file.sha256


def find_files(encoder: OwnEncoder) -> list[Path]:
    """In the order of `encoder.files`. Raises EncoderError."""
    return [find_file_of(encoder, file) for file in encoder.files]


def find_file_of(encoder: OwnEncoder, file: WeightsFile) -> Path:
    if encoder.repository is None:
        return find_file(file, encoder.folder)
    return saved_copy(file) or _downloaded(file, encoder.repository)


def saved_copy(file: WeightsFile) -> Path | None:
    """In the cache, or under LEAFSET_ENCODER_DIR by any name."""
    copy = cached_path(file)
    if holds(copy, file):
        return copy
    # A damaged copy makes way for the next.
    with suppress(OSError):
        copy.unlink()
    return next((path for path in _offered() if holds(path, file)), None)


def find_file(file: WeightsFile, folder: str) -> Path:
    """A saved copy, or else the file of its name in `folder`."""
    trained_with = Path(folder, file.name)
    if saved := saved_copy(file):
        return saved
    if holds(trained_with, file):
        return trained_with
    advice = "set LEAFSET_ENCODER_DIR to a folder that holds that very file"
    for path in [*_offered(), trained_with]:
        if path.name == trained_with.name and os.access(path, os.R_OK):
            raise EncoderError(
                "encoder_mismatch",
                f"the model was trained with the weights {file}, and {path} is another file or "
                f"has changed; {advice}, or train again",
            )
    setting = os.environ.get("LEAFSET_ENCODER_DIR")
    places = f"{folder} nor under {setting}" if setting else folder
    raise EncoderError(
        "encoder_missing",
        f"the model needs the weights {file}, which are not in {places}; {advice}",
    )


def changed_on_hub(file: WeightsFile, repository: Repository) -> EncoderError:
    return EncoderError(
        "encoder_mismatch",
        f"the model was trained with the weights {file}, and what was downloaded from "
        f"{repository.name} is damaged or another file; try again, or set LEAFSET_ENCODER_DIR "
        "to a folder that holds that very file",
    )


def _downloaded(file: WeightsFile, repository: Repository) -> Path:
    # Imported here, as few starts need the hub's client.
    from leafset.features.encoders import hub

    place = repository.name, repository.revision, file.name
    with hub.reaching(f"the weights {file}", hub.offline_advice(*place)):
        path = hub.download(*place)
        if not holds(path, file):
            path.resolve().unlink()
            raise changed_on_hub(file, repository)
    return path


def _offered() -> Iterator[Path]:
    if not (setting := os.environ.get("LEAFSET_ENCODER_DIR")):
        return
    place = Path(setting)
    if not os.path.isdir(place):  # noqa: PTH112 (Path's own raises where it may not look)
        yield place
    for parent, _, names in os.walk(place):
        yield from (Path(parent, name) for name in sorted(names))


def holds(path: Path, file: WeightsFile) -> bool:
    try:
        return path.stat().st_size == file.size and sha256_of(path) == file.sha256
    except (OSError, ValueError):
        return False
