"""Finding a tower's weights. From the hub, each tower is downloaded without the other."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO, cast

from filelock import FileLock

from leafset.errors import cache_error
from leafset.features.encoders import hub
from leafset.features.encoders.own.finding import (
    cached_path,
    changed_on_hub,
    find_file_of,
    holds,
    saved_copy,
    sha256_of,
)
from leafset.features.encoders.own.spec import OwnEncoder, Repository, WeightsFile
from leafset.features.encoders.towers.configs import TOKENIZER
from leafset.features.encoders.towers.tensors import (
    Tensor,
    as_safetensors,
    float_tensors,
    safetensors_header,
)
from leafset.features.encoders.towers.weights import Side, of_side


def tower_files(encoder: OwnEncoder, side: Side) -> list[Path]:
    """Files that hold at least that tower. Raises EncoderError."""
    checkpoint = [file for file in encoder.files if file.name != TOKENIZER]
    if encoder.repository and len(checkpoint) == 1:
        try:
            return [published_tower(encoder.repository, checkpoint[0], side)]
        except hub.RangesRefused:
            pass
    return [find_file_of(encoder, file) for file in checkpoint]


def published_tower(repository: Repository, file: WeightsFile, side: Side) -> Path:
    """The whole checkpoint if this machine has it, or else that tower as a file of its own."""
    pinned = repository.image_sha256 if side == "image" else repository.text_sha256
    path = cached_path(file).with_suffix(f".{side}")

    def is_there() -> bool:
        return path.exists() and (pinned is None or sha256_of(path) == pinned)

    if is_there():
        return path
    whole = hub.downloaded(repository.name, repository.revision, file.name)
    if whole := (whole if whole and holds(whole, file) else saved_copy(file)):
        return whole
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A service's workers start together.
        with FileLock(f"{path}.lock"):
            if not is_there():
                _download(repository, file, side, path)
                if not is_there():
                    path.unlink()
                    raise changed_on_hub(file, repository)
    except OSError as error:
        raise cache_error(path.parent, error, "LEAFSET_CACHE_DIR") from error
    return path


def tower_sha256(path: Path, side: Side) -> str:
    """Of that tower as a file of its own, whether or not `path` holds the other too."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for piece in as_safetensors(file, of_side(float_tensors(file, path), side)):
            digest.update(piece)
    return digest.hexdigest()


def _download(repository: Repository, file: WeightsFile, side: Side, path: Path) -> None:
    """Goes on from where an interrupted download stopped."""
    place = repository.name, repository.revision, file.name
    what, advice = f"the {side} tower of {repository.name}", hub.offline_advice(*place)
    remote = hub.RemoteFile(*place, file.size)
    source = cast(IO[bytes], remote)
    with hub.reaching(what, advice):
        if not (stated := hub.stated_content(*place)):
            raise hub.RangesRefused
        if stated != (file.sha256, file.size):
            raise changed_on_hub(file, repository)
        tensors = of_side(float_tensors(source, Path(repository.name, file.name)), side)
    remote.wanted = _joined(tensors.values())
    size = len(safetensors_header(tensors)) + sum(tensor.size for tensor in tensors.values())
    meter, partial = hub.Meter(what, size), Path(f"{path}.partial")
    with partial.open("ab") as copy:
        pieces = as_safetensors(source, tensors, skip=copy.tell())
        while True:
            with hub.reaching(what, advice):
                piece = next(pieces, None)
            if piece is None:
                break
            copy.write(piece)
            meter.show(copy.tell())
    partial.replace(path)


def _joined(tensors: Iterable[Tensor]) -> list[range]:
    """The stretches in which they follow one another."""
    joined: list[range] = []
    for stretch in (tensor.stretch for tensor in tensors):
        follows = joined and joined[-1].stop == stretch.start
        joined.append(range(joined.pop().start if follows else stretch.start, stretch.stop))
    return joined
