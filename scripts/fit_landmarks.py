"""Rebuild the base and apex detectors: python -m scripts.fit_landmarks DATASETS"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from leafset.imaging.blade import find_blade
from leafset.imaging.candidates import candidate_points, describe_candidates
from leafset.imaging.landmarks import DETECTOR_PATH
from leafset.imaging.raster import Points, Raster
from leafset.imaging.segment import segment
from scripts.fit_kernel_svm import fit_kernel_svm
from scripts.scans import UPRIGHT_DATASETS, Scan, derive_landmarks, read_scans, turned

PER_SPECIES = 25
CENTRES = 400
COST = 3.0

_NEGATIVES = 12
_NEAR_MISS = 0.1


def examples(
    scan: Scan, landmarks: Points, random: np.random.Generator
) -> Iterator[tuple[Raster, Raster]]:
    """Features and labels of boundary points of the turned leaf, with and without its petiole."""
    image, landmarks = turned(scan.image, landmarks, random.uniform(0, 360))
    if (mask := segment(image).mask) is None:
        return
    landmarks = landmarks * mask.shape[0] / image.shape[0] - 0.5
    whole = find_blade(mask)
    # Many collections cut the petiole off, so the blade alone must be enough.
    for blade in (whole, replace(whole, petiole=None)) if whole.petiole else (whole,):
        points = candidate_points(blade)
        misses = np.linalg.norm(points[:, None] - landmarks, axis=2) / blade.radius
        labels = np.where(misses > _NEAR_MISS, -1, 0)
        nearest = misses.argmin(axis=0)
        labels[nearest, (0, 1)] = misses.min(axis=0) < _NEAR_MISS
        rows = np.union1d(nearest, random.choice(len(points), _NEGATIVES))
        yield describe_candidates(points, blade, image)[rows], labels[rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, help="holds swedish/ and imageclef2011/")
    datasets = parser.parse_args().datasets
    random = np.random.default_rng(0)
    batches, leaves = [], 0
    for name in UPRIGHT_DATASETS:
        for scan in read_scans(datasets / name / "train.csv", PER_SPECIES):
            if (landmarks := derive_landmarks(scan)) is not None:
                batches += list(examples(scan, landmarks, random))
                leaves += 1
    features, labels = (np.vstack(part) for part in zip(*batches, strict=True))
    fit_kernel_svm(features, labels, CENTRES, COST).save(DETECTOR_PATH)
    print(f"Fitted {DETECTOR_PATH.name} on {len(labels)} boundary points of {leaves} leaves.")


if __name__ == "__main__":
    main()
