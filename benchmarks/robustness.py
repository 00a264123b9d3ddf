"""Top-1 on turned scans and on marked clutter: python -m benchmarks.robustness DATASETS

The clutter is synthetic: each scan is pasted on a photo of foliage, over five other leaves. Its
marks are the landmarks of the clean scan, with some jitter. "Recovered" is the share of the lost
top-1 that marks win back. `paper` refuses clutter without marks.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.clutter import cluttered_photo
from benchmarks.common import leaves_of, parser, percent, print_table, scans, trained
from leafset.datasets.collection import Leaf
from leafset.errors import ImageError
from leafset.features.bulk.extraction import extract_many
from leafset.features.bulk.sources import LeafSource
from leafset.imaging.decode import RgbImage, decode_image, encode_lossless
from leafset.model.file import load_model
from leafset.model.model import Model
from leafset.names.resolver import Resolver
from leafset.observations.marks import Marks
from leafset.options import RECIPE_NAMES
from scripts.scans import read_scans, turned

CLUTTERED_PER_SPECIES = 8


def top1(model: Model, sources: Iterable[LeafSource], truths: Sequence[str | None]) -> float:
    """A refused image is a miss."""
    return fmean(
        not isinstance(item, ImageError)
        and model.conclude([model.weigh(item)]).result.species[0] == truth
        for item, truth in zip(extract_many(model.spec, sources, cached=True), truths, strict=True)
    )


def known_truths(model: Model, names: Iterable[str | None]) -> list[str | None]:
    resolver = Resolver(model.species)
    return [resolver.resolve(name or "").species for name in names]


def turned_file(leaf: Leaf, degrees: float) -> bytes:
    return encode_lossless(turned(decode_image(leaf.read()), np.zeros((1, 2)), degrees)[0])


def rotation(datasets: Path) -> Iterator[Sequence[object]]:
    for name in ("swedish", "imageclef2011"):
        train, test = (leaves_of(datasets / name / f"{split}.csv") for split in ("train", "test"))
        test = scans(test)
        angles = np.random.default_rng(0).uniform(0, 360, len(test))
        upright = [LeafSource(leaf.path, leaf.read) for leaf in test]
        rotated = [
            LeafSource(leaf.path, partial(turned_file, leaf, angle))
            for leaf, angle in zip(test, angles, strict=True)
        ]
        for recipe in RECIPE_NAMES:
            is_starter = (name, recipe) == ("imageclef2011", "default")
            model = load_model() if is_starter else trained(scans(train), recipe)
            truths = known_truths(model, (leaf.species for leaf in test))
            before, after = (top1(model, sources, truths) for sources in (upright, rotated))
            change = f"{100 * (after - before):+.1f}"
            yield name, f"`{recipe}`", len(test), percent(before), percent(after), change


def marks_in_clutter(folder: Path) -> Iterator[Sequence[object]]:
    rng = np.random.default_rng(0)
    held_out = list(read_scans(folder / "test.csv", CLUTTERED_PER_SPECIES))
    foliage = [leaf for leaf in leaves_of(folder / "test.csv") if leaf.field("view") == "photo"]
    photos = [
        cluttered_photo(scan, held_out, decode_image(foliage[index].read()), rng)
        for scan, index in zip(
            held_out, rng.integers(len(foliage), size=len(held_out)), strict=True
        )
    ]
    paper = trained(scans(leaves_of(folder / "train.csv")), "paper")
    for model in (load_model(), paper):
        truths = known_truths(model, (scan.species for scan in held_out))
        clean = top1(model, (source(scan.image) for scan in held_out), truths)
        cluttered = top1(model, (source(photo) for photo, _ in photos), truths)
        marked = top1(model, (source(photo, marks) for photo, marks in photos), truths)
        rates = clean, cluttered, marked, (marked - cluttered) / (clean - cluttered)
        yield f"`{model.spec.recipe}`", len(held_out), *map(percent, rates)


def source(image: RgbImage, marks: Marks | None = None) -> LeafSource:
    return LeafSource("scan", partial(encode_lossless, image), marks)


def main() -> None:
    datasets = parser(__doc__).parse_args().datasets
    print_table(
        "Test scans turned by random angles: top-1",
        ["data", "recipe", "n", "as scanned", "turned", "points"],
        rotation(datasets),
    )
    print_table(
        "Marks on synthetic clutter: top-1",
        ["recipe", "n", "clean", "in clutter", "with marks", "recovered"],
        marks_in_clutter(datasets / "imageclef2011"),
    )


if __name__ == "__main__":
    main()
