"""Whole herbarium sheets, and the same sheets with the plant painted out.

python -m benchmarks.sheets DATASETS

The plant is painted out by Leafset's own mask, to see whether the model reads labels or paper.
"""

import cv2
import numpy as np

from benchmarks.common import (
    KNOWN_ONLY,
    coverage_and_size,
    leaves_of,
    parser,
    percent,
    print_table,
    trained,
)
from leafset.errors import ImageError
from leafset.evaluation.metrics import evaluate_cases
from leafset.features.extractor import shared_extractor
from leafset.imaging.decode import RgbImage, decode_image
from leafset.imaging.pressed.mount import find_mount
from leafset.imaging.pressed.tissue import find_plant
from leafset.imaging.raster import grown
from leafset.workflows.weighing import extract_leaves, weigh_cases


def painted_out(image: RgbImage) -> RgbImage:
    """With paper in place of the plant. Labels, stamps, charts and photos stay."""
    mount = find_mount(image)
    assert mount
    covered = grown(find_plant(image, mount).tissue, 5).view(np.uint8)
    hidden = cv2.resize(covered, image.shape[1::-1]) > 0
    return np.where(hidden[..., None], mount.paper(image.shape), image)


def main() -> None:
    folder = parser(__doc__).parse_args().datasets / "violet-sheets"
    model, test = trained(leaves_of(folder / "train.csv")), leaves_of(folder / "test.csv")
    seen = extract_leaves(model.spec, test, cached=True)
    recognised = sum(getattr(each, "background", None) == "sheet" for each in seen)
    print(f"{recognised} of {len(test)} test sheets were recognised.")
    cases, rows = weigh_cases(model, test), []
    for level in (0.9, 0.95):
        metrics = evaluate_cases(model, cases, KNOWN_ONLY.changed(confidence=level)).overall
        rows.append([level, percent(metrics.top1), coverage_and_size(metrics, interval=True)])
    print_table("Herbarium sheets", ["level", "top-1", "coverage / size"], rows)

    extractor, right, answered = shared_extractor(model.spec, 1), 0, 0
    for leaf in test:
        try:
            features = extractor.extract(painted_out(decode_image(leaf.read())))
        except ImageError:
            continue
        answered += 1
        right += model.conclude([model.weigh(features)]).result.species[0] == leaf.species
    print(f"\nWith the plant painted out, {answered} get an answer, and {right} the right one.")


if __name__ == "__main__":
    main()
