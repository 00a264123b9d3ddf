"""Computed features, kept by the image's content so that retraining does not repeat them."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from leafset.features.leaf import Doubts, LeafFeatures, always, awaits_second_look
from leafset.features.spec import ExtractorSpec
from leafset.observations.marks import Marks
from leafset.options import Background
from leafset.system import cache_directory, write_whole

# Becomes `features-2` once the same file and spec give other features, as after a decoder's mend.
_VERSION = "features"


class FeatureCache:
    """Only ever a short cut: an entry that is damaged, or cannot be written, is a miss."""

    def __init__(self, spec: ExtractorSpec, background: Background) -> None:
        self._folder = cache_directory() / _VERSION / spec.key
        self._dimensions = spec.dimensions
        self._background = background

    def get(self, digest: str, marks: Marks | None) -> LeafFeatures | None:
        with suppress(OSError, ValueError, KeyError):
            features = LeafFeatures.from_bytes(self._path(digest, marks).read_bytes())
            if features.leaves_counted and len(features.vector) == self._dimensions:
                return features
        return None

    def put(self, digest: str, marks: Marks | None, features: LeafFeatures) -> None:
        with suppress(OSError):
            write_whole(self._path(digest, marks), features.to_bytes())

    def _path(self, digest: str, marks: Marks | None) -> Path:
        name = hashlib.sha256(f"{digest} {self._background} {marks}".encode()).hexdigest()
        return self._folder / name[:2] / name[2:40]


class CascadeCache:
    """Shares the first look with models that have the first encoder alone."""

    def __init__(self, first: FeatureCache, both: FeatureCache, doubts: Doubts) -> None:
        self._first = first
        self._both = both
        self._doubts = doubts

    def get(self, digest: str, marks: Marks | None) -> LeafFeatures | None:
        first = self._first.get(digest, marks)
        if first is None or not awaits_second_look(first, self._doubts):
            return first
        return self._both.get(digest, marks)

    def put(self, digest: str, marks: Marks | None, features: LeafFeatures) -> None:
        self._first.put(digest, marks, _first_look(features))
        if not awaits_second_look(features, always):
            self._both.put(digest, marks, features)


Cache = FeatureCache | CascadeCache


def cache_for(spec: ExtractorSpec, background: Background, doubts: Doubts) -> Cache:
    own = FeatureCache(spec, background)
    if spec.second_encoder is None:
        return own
    return CascadeCache(FeatureCache(spec.stages[0], background), own, doubts)


def _first_look(both: LeafFeatures) -> LeafFeatures:
    parts = tuple(map(_first_look, both.parts))
    return replace(both, second_vector=both.second_vector[:0], parts=parts)
