"""Telling a copy of an image from another leaf: python -m benchmarks.copies DATASETS

The copies are of ImageCLEF's training images, which also chose the thresholds. `evaluate` has only
a model's features to know a training image by.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from benchmarks.common import leaves_of, parser, print_table
from leafset.datasets.collection import Leaf
from leafset.evaluation.cases import TrainingImages
from leafset.features.extractor import create_extractor
from leafset.features.leaf import LeafFeatures
from leafset.features.pages import sketch_of
from leafset.features.sketch import originals
from leafset.imaging.decode import decode_image
from leafset.model.carried import CarriedSample, image_key
from leafset.model.file import load_model
from leafset.model.model import Model
from leafset.workflows.weighing import extract_leaves

_COPIED = 150
_SCALES_AND_QUALITIES = ((1, 60), (0.8, 85), (0.5, 75), (1.5, 80))


def copy_of(data: bytes, scale: float, quality: int) -> bytes:
    image, file = Image.open(io.BytesIO(data)).convert("RGB"), io.BytesIO()
    size = round(image.width * scale), round(image.height * scale)
    image.resize(size, Image.Resampling.LANCZOS).save(file, "JPEG", quality=quality)
    return file.getvalue()


def copies(model: Model, sample: CarriedSample, leaves: Sequence[Leaf]) -> Iterator[list[object]]:
    extractor, training = create_extractor(model.spec, threads=1), TrainingImages(sample)
    chosen = np.random.default_rng(0).choice(len(leaves), _COPIED, replace=False)
    for scale, quality in _SCALES_AND_QUALITIES:
        merged = known = 0
        for data in (leaves[position].read() for position in chosen):
            copy = extractor.extract(decode_image(copy_of(data, scale, quality)))
            merged += len(set(originals([sketch_of(decode_image(data)), copy.sketch]))) == 1
            known += training.hold(copy, model.weigh(copy))
        yield [f"a copy at {scale} of the size, quality {quality}", _COPIED, merged, known]


def others(model: Model, sample: CarriedSample, leaves: Sequence[Leaf]) -> list[object]:
    """Each plant's leaves are compared with each other, and with the sample less that plant."""
    plants: dict[str | None, list[tuple[Leaf, LeafFeatures]]] = {}
    for leaf, seen in zip(leaves, extract_leaves(model.spec, leaves, cached=True), strict=True):
        if isinstance(seen, LeafFeatures):
            plants.setdefault(leaf.plant_id, []).append((leaf, seen))
    merged = known = 0
    for images in plants.values():
        sketches = [sketch_of(decode_image(leaf.read())) for leaf, _ in images]
        merged += len(images) - len(set(originals(sketches)))
        keys = np.array([image_key(x) for _, seen in images for x in seen.leaves], np.uint64)
        notes = sample.notes.copy()
        notes["label"][np.isin(notes["image_key"], keys)] = -1
        training = TrainingImages(replace(sample, notes=notes, fitted_on=keys[:0]))
        known += sum(training.hold(seen, model.weigh(seen)) for _, seen in images)
    return ["another image", len(leaves), merged, known]


def main() -> None:
    leaves = leaves_of(parser(__doc__).parse_args().datasets / "imageclef2011" / "train.csv")
    model = load_model()
    assert model.sample
    rows = [*copies(model, model.sample, leaves), others(model, model.sample, leaves)]
    print_table("Copies of an image", ["image", "tried", "counts once", "taken for training"], rows)


if __name__ == "__main__":
    main()
