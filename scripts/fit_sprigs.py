"""Rebuild the check for several leaves: python -m scripts.fit_sprigs DATASETS"""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold

from leafset.imaging.raster import Mask, Raster
from leafset.imaging.segment import separate_leaf
from leafset.imaging.sprigs import SPRIG_SVM_PATH, describe_silhouette
from scripts.fit_kernel_svm import fit_kernel_svm
from scripts.scans import UPRIGHT_DATASETS, read_scans
from scripts.scenes import compose

PER_SPECIES = {"swedish": 25, "imageclef2011": 40, "flavia-grey": 10, "leafsnap": 12}
SCENES_PER_SPECIES = 16
CENTRES = 300
COST = 5.0
FALSE_ALARMS = 0.03
"""The share of single leaves, of species unseen in fitting, that may get the warning."""


def silhouettes(datasets: Path) -> Iterable[tuple[Mask, bool, str]]:
    """Each mask, whether it holds several leaves, and its species."""
    random = np.random.default_rng(0)
    for name, count in PER_SPECIES.items():
        all_scans = read_scans(datasets / name / "train.csv", count)
        for species, group in groupby(all_scans, lambda scan: scan.species):
            scans = list(group)
            yield from ((scan.mask, False, species) for scan in scans)
            for _ in range(SCENES_PER_SPECIES if name in UPRIGHT_DATASETS else 0):
                for arrangement in ("touching", "on a stem"):
                    if (
                        mask := separate_leaf(compose(scans, arrangement, random)).mask
                    ) is not None:
                        yield mask, True, species


def held_out_scores(features: Raster, labels: Raster, species: Raster) -> Raster:
    scores = np.empty(len(labels))
    for fitted, held in GroupKFold(4).split(features, groups=species):
        svm = fit_kernel_svm(features[fitted], labels[fitted, None], CENTRES, COST)
        scores[held] = svm.scores(features[held])[:, 0]
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, help="holds the four public data sets")
    rows = [
        (describe_silhouette(mask), 1 if several else -1, species)
        for mask, several, species in silhouettes(parser.parse_args().datasets)
    ]
    judged = [row for row in rows if row[0] is not None]
    features, labels, species = (np.array(column) for column in zip(*judged, strict=True))
    scores = held_out_scores(features, labels, species)
    allowed = round(FALSE_ALARMS * sum(label < 0 for _, label, _ in rows))
    threshold = np.sort(scores[labels < 0])[-allowed]
    svm = fit_kernel_svm(features, labels[:, None], CENTRES, COST)
    replace(svm, bias=svm.bias - np.float32(threshold)).save(SPRIG_SVM_PATH)
    caught = np.mean(scores[labels > 0] > threshold)
    print(f"Fitted {SPRIG_SVM_PATH.name}; it flags {caught:.1%} of scenes of held-out species.")


if __name__ == "__main__":
    main()
