"""Running an encoder's graph in ONNX Runtime."""

import math
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import cv2
import numpy as np
import onnxruntime
from PIL import Image

from leafset.arrays import Flags, Floats
from leafset.features.encoders.built import BuiltGraph, built_graph
from leafset.features.encoders.own.finding import find_files
from leafset.features.encoders.own.spec import OwnEncoder
from leafset.features.encoders.spec import EncoderSpec, Transformer
from leafset.imaging.decode import RgbImage

if TYPE_CHECKING:
    from leafset.features.encoders.graph import Graph
    from leafset.features.encoders.weights import Weights

_GRIDS_KEPT = 32
_HEIGHTS_KEPT = 12


def session_options(threads: int, folder: Path) -> onnxruntime.SessionOptions:
    """`folder` holds the files that a graph keeps its weights in."""
    # For Windows, and for a program that imported ONNX Runtime before Leafset.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Its errors are raised as well, and need no line of their own.
    options.log_severity_level = 4
    # Idle threads would go on spinning, at the cost of whatever handles the result.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    setting = "session.model_external_initializers_file_folder_path"
    options.add_session_config_entry(setting, str(folder))
    return options


def start_session(built: BuiltGraph, threads: int) -> onnxruntime.InferenceSession:
    options = session_options(threads, built.folder)
    return onnxruntime.InferenceSession(built.graph, options, ["CPUExecutionProvider"])


def patch_grid(image: RgbImage, side: int) -> RgbImage:
    """(rows, columns, side, side, 3). A rim that fills no patch is left out."""
    rows, columns = image.shape[0] // side, image.shape[1] // side
    whole = image[: rows * side, : columns * side]
    return whole.reshape(rows, side, columns, side, 3).swapaxes(1, 2)


class OnnxEncoder:
    """An `Encoder`. `threads` is how many cores one call may use."""

    def __init__(self, spec: Transformer, built: BuiltGraph, threads: int) -> None:
        self._session = start_session(built, threads)
        self._trained_grid = math.isqrt(len(built.positions))
        self._positions = built.positions
        self._positions_on = lru_cache(_GRIDS_KEPT)(self._stretch_positions)
        self._positions_in = lru_cache(_HEIGHTS_KEPT)(self._stretch_down)
        self._stretched = _averaged if spec.antialias else _stretched
        self.patch_side = spec.patch_side

    @classmethod
    def load(
        cls, spec: EncoderSpec, threads: int, graph: "type[Graph] | None" = None, version: int = 2
    ) -> "OnnxEncoder":
        """From the cache, which the first use fills. `version` tells one `graph` from another."""
        # The plain name is the one that release 0.1.0 filled the cache under.
        form = "" if spec.arithmetic == "8-bit" else "-" + spec.arithmetic.replace(" ", "-")
        name = f"{spec.revision[:12]}-{version}{form}"
        built = built_graph(name, partial(_published, spec), partial(_written, spec, graph))
        return cls(spec, built, threads)

    @classmethod
    def load_own(cls, own: OwnEncoder, threads: int) -> "OnnxEncoder":
        assert isinstance(own.network, Transformer)
        built = built_graph(own.key, partial(_own, own), partial(_written, own.network, None))
        return cls(own.network, built, threads)

    def encode(self, image: RgbImage, kept: Flags) -> Floats:
        rows, columns = kept.shape
        grid = patch_grid(image, self.patch_side)
        row, column = np.nonzero(kept)
        inputs = {
            "patches": grid[row, column].reshape(1, len(row), -1),
            "positions": self._positions_on(rows, columns)[None, row, column],
        }
        tokens: Floats = self._session.run(None, inputs)[0][0]
        return tokens

    def _stretch_positions(self, rows: int, columns: int) -> Floats:
        """The trained position embeddings, stretched over another grid: (rows, columns, width)."""
        both = self._stretched(self._positions_in(rows), columns)
        return both.reshape(columns, rows, -1).swapaxes(0, 1)

    def _stretch_down(self, rows: int) -> Floats:
        """The slower half of that work: (trained columns, rows * width)."""
        trained = self._trained_grid
        tall = self._stretched(self._positions.reshape(trained, -1), rows)
        return tall.reshape(rows, trained, -1).swapaxes(0, 1).reshape(trained, -1)


def _stretched(values: Floats, rows: int) -> Floats:
    # Not a matrix product: BLAS rounds differently by thread count, and 8-bit steps amplify that.
    resized = cv2.resize(values, (values.shape[1], rows), interpolation=cv2.INTER_CUBIC)
    return np.asarray(resized, np.float32)


def _averaged(values: Floats, rows: int) -> Floats:
    """Pillow's bicubic filter is the one that PyTorch has with `antialias`."""
    image = Image.fromarray(np.ascontiguousarray(values))
    return np.asarray(image.resize((image.width, rows), Image.Resampling.BICUBIC), np.float32)


def _written(
    spec: Transformer, kind: "type[Graph] | None", weights: "Weights", data: BinaryIO, name: str
) -> bytes:
    # These are imported late, as every start but the first is quicker and smaller without them.
    from leafset.features.encoders.graph import Graph

    return (kind or Graph)(spec, weights, data, name).build()


def _published(spec: EncoderSpec) -> "Weights":
    from leafset.features.encoders.weights import load_weights

    return load_weights(spec)


def _own(encoder: OwnEncoder) -> "Weights":
    from leafset.features.encoders.own.checkpoint import graph_weights

    return graph_weights(find_files(encoder))
