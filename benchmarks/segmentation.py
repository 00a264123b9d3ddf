"""What segmentation says of the test images: python -m benchmarks.segmentation DATASETS

These data have no true masks, so "sound" is the segmenter's own verdict. This is the step before
the search for separate leaves, which takes `several_leaves` back wherever it can part them.
"""

import csv
from collections import Counter, defaultdict
from itertools import groupby
from typing import get_args

import numpy as np

from benchmarks.common import parser
from leafset.errors import ImageError
from leafset.imaging.decode import RgbImage, decode_image
from leafset.imaging.segment import segment
from scripts.scans import read_scans
from scripts.scenes import Arrangement, compose

DATASETS = ("swedish", "flavia-grey", "imageclef2011", "leafsnap")
VERDICTS = ("sound mask", "doubtful mask", "cluttered", "no_leaf_found", "several_leaves")
SCENES_PER_SPECIES = 4


def verdicts(image: RgbImage) -> list[str]:
    try:
        found = segment(image)
    except ImageError as error:
        return [error.code]
    mask = "cluttered" if found.mask is None else "sound mask" if found.sound else "doubtful mask"
    return [mask, *(warning.code for warning in found.warnings)]


def main() -> None:
    datasets = parser(__doc__).parse_args().datasets
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for name in DATASETS:
        with (datasets / name / "test.csv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                image = decode_image((datasets / name / row["path"]).read_bytes())
                tallies[f"{name} {row.get('view', '')}".strip()].update(["n", *verdicts(image)])

    random = np.random.default_rng(0)
    held_out = read_scans(datasets / "imageclef2011" / "test.csv", per_species=8)
    for _, group in groupby(held_out, lambda scan: scan.species):
        scans = list(group)
        for arrangement in get_args(Arrangement) * SCENES_PER_SPECIES:
            scene = compose(scans, arrangement, random)
            tallies[f"synthetic: leaves {arrangement}"].update(["n", *verdicts(scene)])

    print("| test images | n |", " | ".join(VERDICTS), "|")
    print("| --- " * (2 + len(VERDICTS)) + "|")
    for name, tally in tallies.items():
        shares = " | ".join(f"{tally[verdict] / tally['n']:.1%}" for verdict in VERDICTS)
        print(f"| {name} | {tally['n']} | {shares} |")


if __name__ == "__main__":
    main()
