"""An encoder's graph, built once and kept in the cache."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from leafset.arrays import Floats
from leafset.errors import cache_error
from leafset.system import cache_directory, write_whole, writing_whole

if TYPE_CHECKING:
    from leafset.features.encoders.weights import Weights

Writer = Callable[["Weights", BinaryIO, str], bytes]
"""Returns a graph, and writes its matrices to the file, which will have that name."""


@dataclass(frozen=True, eq=False)
class BuiltGraph:
    graph: bytes
    positions: Floats
    """The trained position embeddings of the patches or words, in reading order."""
    folder: Path
    """Where the file of the graph's matrices lies."""


def built_graph(name: str, load: "Callable[[], Weights]", write: Writer) -> BuiltGraph:
    """`name` stands for all that decides the graph. Once it is built, no weights are loaded."""
    return _cached(_path(name)) or _build(_path(name), load(), write)


def discard_graph(name: str) -> None:
    for path in (_path(name), _matrices(_path(name))):
        with suppress(OSError):
            path.unlink()


def discard_graphs(key: str) -> None:
    """All that was built from one user's encoder."""
    for path in cache_directory().glob(f"encoder-{key}*"):
        with suppress(OSError):
            path.unlink()


def _path(name: str) -> Path:
    return cache_directory() / f"encoder-{name}.safetensors"


def _cached(path: Path) -> BuiltGraph | None:
    with suppress(OSError, SafetensorError, KeyError):
        stored = safetensors.numpy.load_file(path)
        graph, positions = stored["graph"].tobytes(), stored["positions"]
        if stored["checksum"].tobytes() == _checksum(graph, positions, path):
            return BuiltGraph(graph, positions, path.parent)
    return None


def _build(path: Path, weights: "Weights", write: Writer) -> BuiltGraph:
    positions = weights["embeddings.position_embeddings"][0, 1:]
    try:
        with writing_whole(_matrices(path)) as data:
            graph = write(weights, data, _matrices(path).name)
        stored: dict[str, NDArray[Any]] = {
            "graph": np.frombuffer(graph, np.uint8),
            "positions": positions,
            "checksum": np.frombuffer(_checksum(graph, positions, path), np.uint8),
        }
        write_whole(path, safetensors.numpy.save(stored))
    except OSError as error:
        raise cache_error(path.parent, error, "LEAFSET_CACHE_DIR") from error
    return BuiltGraph(graph, positions, path.parent)


def _matrices(path: Path) -> Path:
    return path.with_suffix(".data")


def _checksum(graph: bytes, positions: Floats, path: Path) -> bytes:
    digest = hashlib.sha256(graph)
    digest.update(positions.tobytes())
    # A graph of release 0.1.0 holds its matrices itself.
    with suppress(FileNotFoundError), _matrices(path).open("rb") as file:
        digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.digest()
