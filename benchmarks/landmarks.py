"""Landmarks on held-out scans turned by random angles: python -m benchmarks.landmarks DATASETS

The labels are derived by the detector's own petiole rule, so this measures agreement with the
upright leaf, not with a botanist. Leaves that are cut off or lean much have no label.
"""

import numpy as np

from benchmarks.common import parser
from leafset.imaging.landmarks import find_geometry
from leafset.imaging.raster import Points
from leafset.imaging.segment import segment
from scripts.scans import UPRIGHT_DATASETS, Scan, derive_landmarks, read_scans, turned

TOLERANCE = 0.1


def errors(scan: Scan, landmarks: Points, degrees: float) -> Points:
    """How far base and apex are missed, as shares of the distance between them."""
    image, truth = turned(scan.image, landmarks, degrees)
    if (mask := segment(image).mask) is None:
        return np.full(2, np.inf)
    found = find_geometry(mask, image)
    misses: Points = np.linalg.norm([found.base, found.apex] - truth, axis=1)
    return misses / np.linalg.norm(truth[0] - truth[1])


def main() -> None:
    datasets = parser(__doc__).parse_args().datasets
    random = np.random.default_rng(0)
    print("| test scans | with derived labels | base | apex | both | median error |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in UPRIGHT_DATASETS:
        rows, scans = [], 0
        for scan in read_scans(datasets / name / "test.csv"):
            scans += 1
            if (landmarks := derive_landmarks(scan)) is not None:
                rows.append(errors(scan, landmarks, random.uniform(0, 360)))
        near = np.array(rows) <= TOLERANCE
        base, apex = near.mean(axis=0)
        print(
            f"| {name} | {len(rows)} of {scans} | {base:.1%} | {apex:.1%} "
            f"| {near.all(axis=1).mean():.1%} | {np.median(rows):.1%} |"
        )


if __name__ == "__main__":
    main()
