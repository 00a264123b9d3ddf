"""The weights of users' own encoders, stored by hash for the workers that need them."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from leafset.errors import EncoderError, cache_error
from leafset.features.encoders.own.finding import cached_path, find_file
from leafset.features.encoders.own.spec import WeightsFile
from leafset.features.spec import ExtractorSpec
from leafset.system import writing_whole
from leafset_platform.errors import NotFound
from leafset_platform.storage.blobs import BlobStore

FOLDER = "weights"

_FETCHING = threading.Lock()


@dataclass(frozen=True)
class OfferedWeights:
    """A file that comes with a model."""

    name: str
    sha256: str
    open: Callable[[], BinaryIO]


def pinned_by(spec: ExtractorSpec) -> Sequence[WeightsFile]:
    return spec.own_encoder.files if spec.own_encoder else ()


def missing_weights(blobs: BlobStore, spec: ExtractorSpec) -> list[WeightsFile]:
    stored = set(blobs.names(FOLDER)) if spec.own_encoder else set()
    return [file for file in pinned_by(spec) if _blob(file) not in stored]


def require_weights(
    blobs: BlobStore, spec: ExtractorSpec, offered: Iterable[OfferedWeights] = ()
) -> None:
    hashes = {each.sha256 for each in offered}
    for file in missing_weights(blobs, spec):
        if file.sha256 not in hashes:
            raise _not_stored(file)


def require_brought(
    spec: ExtractorSpec, offered: Iterable[OfferedWeights], earlier: Iterable[ExtractorSpec]
) -> None:
    """A client sends the weights or has a model with them. Another's are not there for it."""
    brought = {each.sha256 for each in offered}
    brought |= {file.sha256 for each in earlier for file in pinned_by(each)}
    for file in pinned_by(spec):
        if file.sha256 not in brought:
            raise _not_stored(file)


def weights_at_hand(blobs: BlobStore, spec: ExtractorSpec) -> list[OfferedWeights]:
    """This machine's, for its operator. Raises EncoderError if the store lacks one too."""
    if not (own := spec.own_encoder):
        return []
    missing, found = missing_weights(blobs, spec), []
    for file in own.files:
        try:
            path = find_file(file, own.folder)
        except EncoderError:
            if file in missing:
                raise
        else:
            found.append(OfferedWeights(file.name, file.sha256, partial(_opened, path)))
    return found


def check_offered(spec: ExtractorSpec, offered: Iterable[OfferedWeights]) -> None:
    pinned = {file.sha256: file for file in pinned_by(spec)}
    for each in offered:
        if each.sha256 not in pinned:
            wanted = ", ".join(map(str, pinned.values())) or "no weights of its own"
            raise EncoderError(
                "encoder_mismatch",
                f"{each.name} (SHA-256 {each.sha256[:16]}...) is not what the model was trained "
                f"with, which is {wanted}",
            )


def store_weights(
    blobs: BlobStore, files: Iterable[WeightsFile], offered: Iterable[OfferedWeights]
) -> None:
    """Those of `files` that are offered."""
    by_hash = {each.sha256: each for each in offered}
    for file in files:
        if file.sha256 in by_hash:
            with by_hash[file.sha256].open() as stream:
                blobs.put(_blob(file), stream, file.size)


def fetch_weights(blobs: BlobStore, spec: ExtractorSpec) -> None:
    """Into this machine's cache, where loading the encoder finds them."""
    for file in pinned_by(spec):
        path = cached_path(file)
        with _FETCHING:
            try:
                if not path.exists():
                    with writing_whole(path) as copy:
                        copy.writelines(_checked(blobs.stream(_blob(file)), file))
            except NotFound:
                raise _not_stored(file) from None
            except OSError as error:
                raise cache_error(path.parent, error, "LEAFSET_CACHE_DIR") from error


def blobs_of(spec: ExtractorSpec) -> set[str]:
    return set(map(_blob, pinned_by(spec)))


def _opened(path: Path) -> BinaryIO:
    return path.open("rb")


def _checked(pieces: Iterable[bytes], file: WeightsFile) -> Iterator[bytes]:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
        yield piece
    if digest.hexdigest() != file.sha256:
        cause = f"the stored copy of {file} is damaged; upload the model with its weights again"
        raise EncoderError("encoder_mismatch", cause)


def _blob(file: WeightsFile) -> str:
    return f"{FOLDER}/{file.sha256}"


def _not_stored(file: WeightsFile) -> EncoderError:
    return EncoderError(
        "encoder_missing",
        f"the model needs the weights {file}, which the service does not have; send them with "
        "it to POST /v1/models/with-weights, or use `leafset models upload`",
    )
