"""Running DINOv2-small on chosen patches of an image."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from leafset.arrays import Flags, Floats
from leafset.errors import EncoderError
from leafset.features.spec import ENCODER_REVISION
from leafset.imaging.decode import RgbImage
from leafset.system import cache_directory, write_whole

PATCH_SIDE = 14

_TRAINED_GRID = 37
_WIDTH = 384
_GRIDS_KEPT = 64


class PatchEncoder:
    """Safe to share between threads. `threads` is how many cores one call may use."""

    def __init__(self, graph: bytes, positions: Floats, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Idle threads would go on spinning, at the cost of whatever handles the result.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._positions = positions.reshape(_TRAINED_GRID, _TRAINED_GRID * _WIDTH)
        self._positions_on = lru_cache(_GRIDS_KEPT)(self._stretch_positions)

    @classmethod
    def load(cls, threads: int, *, lean: bool = True) -> "PatchEncoder":
        """From the cache, which the first use fills from the published weights."""
        version = 2 if lean else 1
        path = cache_directory() / f"encoder-{ENCODER_REVISION[:12]}-{version}.safetensors"
        graph, positions = _cached(path) or _build(path, lean=lean)
        return cls(graph, positions, threads)

    def encode(self, image: RgbImage, kept: Flags) -> Floats:
        """The class token, then a token per kept patch: (1+n, 384).

        `kept` is (rows, columns), and `image` is exactly that many patches high and wide.
        """
        rows, columns = kept.shape
        grid = image.reshape(rows, PATCH_SIDE, columns, PATCH_SIDE, 3).swapaxes(1, 2)
        row, column = np.nonzero(kept)
        inputs = {
            "patches": grid[row, column].reshape(1, len(row), -1),
            "positions": self._positions_on(rows, columns)[None, row, column],
        }
        tokens: Floats = self._session.run(None, inputs)[0][0]
        return tokens

    def _stretch_positions(self, rows: int, columns: int) -> Floats:
        """The trained position embeddings, stretched over another grid: (rows, columns, 384)."""
        tall = _stretched(self._positions, rows).reshape(rows, _TRAINED_GRID, _WIDTH)
        both = _stretched(tall.swapaxes(0, 1).reshape(_TRAINED_GRID, -1), columns)
        return both.reshape(columns, rows, _WIDTH).swapaxes(0, 1)


def _stretched(values: Floats, rows: int) -> Floats:
    # Not a matrix product: BLAS rounds differently by thread count, and 8-bit steps amplify that.
    resized = cv2.resize(values, (values.shape[1], rows), interpolation=cv2.INTER_CUBIC)
    return np.asarray(resized, np.float32)


def _cached(path: Path) -> tuple[bytes, Floats] | None:
    with suppress(OSError, SafetensorError, KeyError):
        stored = safetensors.numpy.load_file(path)
        graph, positions = stored["graph"].tobytes(), stored["positions"]
        if stored["checksum"].tobytes() == _checksum(graph, positions):
            return graph, positions
    return None


def _build(path: Path, *, lean: bool) -> tuple[bytes, Floats]:
    # Imported here, as every later start is quicker and smaller without them.
    from leafset.features.encoders.graph import build_graph
    from leafset.features.encoders.weights import load_weights

    weights = load_weights()
    graph = build_graph(weights, lean=lean)
    positions = weights["embeddings.position_embeddings"][0, 1:]
    stored: dict[str, NDArray[Any]] = {
        "graph": np.frombuffer(graph, np.uint8),
        "positions": positions,
        "checksum": np.frombuffer(_checksum(graph, positions), np.uint8),
    }
    try:
        write_whole(path, safetensors.numpy.save(stored))
    except OSError as error:
        raise EncoderError(
            "cache_not_writable",
            f"cannot write to {path.parent} ({error.strerror}); set LEAFSET_CACHE_DIR to a "
            "folder that you can write to",
        ) from error
    return graph, positions


def _checksum(graph: bytes, positions: Floats) -> bytes:
    digest = hashlib.sha256(graph)
    digest.update(positions.tobytes())
    return digest.digest()
