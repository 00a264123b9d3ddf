"""Computed features, kept by the image's content so that retraining does not repeat them."""

import hashlib
from contextlib import suppress
from pathlib import Path

from leafset.features.bulk.sources import LeafSource
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import ExtractorSpec
from leafset.observations.marks import Marks
from leafset.options import Background
from leafset.system import cache_directory, write_whole

# Raise it once the same file and spec give other features, as after a decoder's mend.
_VERSION = "features-2"


class FeatureCache:
    """Only ever a short cut: an entry that is damaged, or cannot be written, is a miss."""

    def __init__(self, spec: ExtractorSpec, background: Background) -> None:
        self._folder = cache_directory() / _VERSION / spec.key
        self._spec = spec
        self._background = background

    def get(self, digest: str, source: LeafSource) -> LeafFeatures | None:
        """A cascade's entry is a miss if its second encoder did not see all that is wanted."""
        wanted = source.first_look.wanted if source.first_look else None
        with suppress(OSError, ValueError, LookupError):
            features = LeafFeatures.from_bytes(self._path(digest, source.marks).read_bytes())
            sound = len(features.vector) == self._spec.dimensions
            if sound and not (self._spec.second_encoder and features.seen_once(wanted)):
                return features
        return None

    def put(self, digest: str, marks: Marks | None, features: LeafFeatures) -> None:
        with suppress(OSError):
            write_whole(self._path(digest, marks), features.to_bytes())

    def _path(self, digest: str, marks: Marks | None) -> Path:
        name = hashlib.sha256(f"{digest} {self._background} {marks}".encode()).hexdigest()
        return self._folder / name[:2] / name[2:40]
