"""Texts in the space of an encoder's images. Only training needs them."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np

from leafset.arrays import Floats
from leafset.errors import OptionError
from leafset.features.spec import ExtractorSpec
from leafset.system import available_cores, cache_directory, write_whole

_BATCH = 64


def embed_texts(
    spec: ExtractorSpec,
    texts: Sequence[str],
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Floats:
    """At unit length, (texts, dimensions), on every core. Raises OptionError or EncoderError.

    The dot product with an image's features at unit length is their cosine. The cache keeps each
    text's embedding, and the text tower is downloaded and loaded only for a text that it lacks.
    """
    if not (spec.towers and spec.pinned_encoder):
        message = f"{spec.encoder_title} reads no names; use an encoder that does, such as siglip"
        raise OptionError("invalid_encoder", message)
    folder = cache_directory() / "texts" / spec.pinned_encoder.key
    known = {text: _cached(_path(folder, text), spec.dimensions) for text in texts}
    if lacking := [text for text, embedding in known.items() if embedding is None]:
        # Imported here, as it brings the tokenizers.
        from leafset.features.encoders.towers.texts import TextTower

        tower = TextTower(spec.pinned_encoder)
        with ThreadPoolExecutor(available_cores()) as pool:
            for start in range(0, len(lacking), _BATCH):
                progress(start, len(lacking))
                batch = lacking[start : start + _BATCH]
                for text, embedding in zip(batch, pool.map(tower.embed, batch), strict=True):
                    known[text] = embedding
                    with suppress(OSError):
                        write_whole(_path(folder, text), embedding.tobytes())
        progress(len(lacking), len(lacking))
    return np.array([known[text] for text in texts], np.float32).reshape(-1, spec.dimensions)


def _path(folder: Path, text: str) -> Path:
    name = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
    return folder / name[:2] / name[2:40]


def _cached(path: Path, dimensions: int) -> Floats | None:
    """A damaged entry is a miss."""
    with suppress(OSError, ValueError):
        embedding = np.frombuffer(path.read_bytes(), np.float32)
        if len(embedding) == dimensions and np.isclose(np.linalg.norm(embedding), 1):
            return embedding
    return None
