"""Features of every leaf in an image, by a recipe that describes one leaf."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn

import cv2

from leafset.features.leaf import LeafFeatures
from leafset.features.sketch import SIDE, Sketch
from leafset.features.spec import ExtractorSpec
from leafset.imaging.decode import WORKING_SIDE, RgbImage
from leafset.imaging.fingers import without_fingers
from leafset.imaging.pages.crops import Inset, crop, in_reading_order, side_wanted
from leafset.imaging.pages.pieces import Piece
from leafset.imaging.pages.survey import survey
from leafset.imaging.pressed.mount import find_mount
from leafset.imaging.pressed.recognition import declared_plant, recognised_plant
from leafset.imaging.screenshots import find_inset
from leafset.imaging.segment import SEVERAL_LEAVES, Segmentation, segment
from leafset.imaging.sprigs import looks_crowded
from leafset.observations.marks import Marks
from leafset.options import Background
from leafset.results.result import Notice

MAX_LEAVES = 40

Sharper = Callable[[int], RgbImage | None]
"""Decodes the image again with up to so long a side, as `decode_sharper` does."""


class OriginalNeeded(Exception):
    """The leaves of this page are small, and only a reduced copy of it is at hand."""


def ask_for_original(side: int) -> NoReturn:
    """The `Sharper` of a caller that can fetch the original and start again."""
    raise OriginalNeeded


class PageExtractor(ABC):
    spec: ExtractorSpec

    def extract(
        self,
        image: RgbImage,
        background: Background = "auto",
        marks: Marks | None = None,
        sharper: Sharper | None = None,
    ) -> LeafFeatures:
        if marks is not None:
            found = segment(image, "auto" if background == "sheet" else background)
            features = self._one_leaf(image, found, marks)
        elif self.spec.reads_sheets:
            features = self._by_kind(image, background, sharper)
        else:
            features = self._all_leaves(image, background, sharper)
        sketch = sketch_of(image, marks)
        parts = (replace(x, sketch=_on_page(sketch, x)) for x in features.parts)
        return replace(features, sketch=sketch, parts=tuple(parts))

    def _by_kind(
        self, image: RgbImage, background: Background, sharper: Sharper | None
    ) -> LeafFeatures:
        """Sheets, screenshots and held leaves, which would mislead the search for leaves."""
        mount = None if background == "cluttered" else find_mount(image)
        if mount and background != "plain":
            find = declared_plant if background == "sheet" else recognised_plant
            if plant := find(image, mount):
                return self._one_leaf(plant.alone, Segmentation("sheet", plant.tissue))
        background = "auto" if background == "sheet" else background
        if inset := find_inset(image):
            return _placed(self._all_leaves(inset.image, background, None), inset)
        if mount and (alone := without_fingers(image, mount)) is not image:
            return self._all_leaves(alone, background, None)
        return self._all_leaves(image, background, sharper)

    def _all_leaves(
        self, image: RgbImage, background: Background, sharper: Sharper | None
    ) -> LeafFeatures:
        found = survey(image, background)
        if not found.leaves:
            return self._one_leaf(image, found.whole)
        leaves = found.leaves[:MAX_LEAVES]
        source = leaves[0].page.image
        # The original would bring the lines of ruled paper back.
        if sharper and found.whole.wiped is None and max(image.shape) == WORKING_SIDE:
            side = side_wanted(leaves)
            if side > 1.3 * WORKING_SIDE and (original := sharper(side)) is not None:
                source = original
        parts = {leaf: self._part(leaf, source) for leaf in in_reading_order(leaves)}
        warnings = (_too_many(len(found.leaves)),) if len(found.leaves) > MAX_LEAVES else ()
        return replace(parts[leaves[0]], parts=tuple(parts.values()), warnings=warnings)

    @abstractmethod
    def describe_one(
        self, image: RgbImage, found: Segmentation, marks: Marks | None
    ) -> LeafFeatures:
        """The features of the leaf that was found or marked."""

    def _one_leaf(
        self, image: RgbImage, found: Segmentation, marks: Marks | None = None
    ) -> LeafFeatures:
        features = self.describe_one(image if found.wiped is None else found.wiped, found, marks)
        return replace(features, crowded=SEVERAL_LEAVES in features.warnings)

    def _part(self, leaf: Piece, source: RgbImage) -> LeafFeatures:
        alone = crop(leaf, source)
        warnings = (SEVERAL_LEAVES,) if looks_crowded(alone.mask) else ()
        part = self._one_leaf(alone.image, Segmentation("plain", alone.mask, True, warnings))
        return _placed(part, alone)


def _placed(features: LeafFeatures, inset: Inset) -> LeafFeatures:
    """With its points as fractions of the page that `inset` is from."""
    features = replace(features, parts=tuple(_placed(part, inset) for part in features.parts))
    if features.outline is None or features.landmarks is None:
        return features
    base, apex = inset.on_page(features.landmarks.base, features.landmarks.apex)
    landmarks = replace(features.landmarks, base=base, apex=apex)
    return replace(features, outline=inset.on_page(*features.outline), landmarks=landmarks)


def sketch_of(image: RgbImage, marks: Marks | None = None) -> Sketch:
    # Averaging is far quicker over whole numbers of pixels.
    square = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (20 * SIDE, 20 * SIDE))
    greys = cv2.resize(square, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    marked = (marks.base, marks.apex, marks.edge) if marks else ()
    return Sketch(greys.tobytes().hex(), max(image.shape), marked)


def _on_page(page: Sketch, part: LeafFeatures) -> Sketch | None:
    if not part.outline:
        return None
    across, down = zip(*part.outline, strict=True)
    return replace(page, where=((min(across), min(down)), (max(across), max(down))))


def _too_many(count: int) -> Notice:
    message = (
        f"the image holds {count} leaves, and only the {MAX_LEAVES} largest were used; "
        "spread them over several images"
    )
    return Notice("too_many_leaves", message)
