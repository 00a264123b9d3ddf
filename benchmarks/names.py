"""Models of names, beside plain zero-shot SigLIP with MAPIE: python -m benchmarks.names DATASETS

The peer has the same towers, one prompt for each name, and their makers' scale.
"""

import random
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from mapie.classification import SplitConformalClassifier
from sklearn.base import BaseEstimator, ClassifierMixin

from benchmarks.common import (
    KNOWN_ONLY,
    coverage_and_size,
    leaves_of,
    parser,
    percent,
    print_table,
    trained,
)
from leafset.arrays import Floats, log_normalise, unit_length
from leafset.datasets.collection import Collection, Leaf
from leafset.datasets.lists.checklists import read_checklist
from leafset.evaluation.cases import Case
from leafset.evaluation.metrics import evaluate_cases
from leafset.features.leaf import LeafFeatures
from leafset.features.spec import spec_for
from leafset.features.texts import embed_texts
from leafset.model.model import Model
from leafset.names.checklist import Checklist
from leafset.names.parsing import Synonyms
from leafset.options import DEFAULT_OPTIONS
from leafset.workflows.calibrating import calibrate_on_collection
from leafset.workflows.plan import TrainingOptions, plan_training
from leafset.workflows.training import run_training
from leafset.workflows.weighing import extract_leaves, weigh_cases

_CHECKED = 200
_SIGLIP = spec_for("default", "siglip")
_Row = Sequence[object]


class ZeroShot(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, names: Sequence[str]) -> "ZeroShot":
        self.classes_ = np.array(sorted(names))
        self.texts_ = embed_texts(_SIGLIP, [f"a photo of {x}, a plant." for x in self.classes_])
        return self

    def predict_proba(self, photos: Floats) -> Floats:
        assert _SIGLIP.towers
        cosines = unit_length(photos).astype(float) @ self.texts_.T
        return np.exp(log_normalise(_SIGLIP.towers.logit_scale * cosines))

    def predict(self, photos: Floats) -> Sequence[str]:
        return list(self.classes_[self.predict_proba(photos).argmax(axis=1)])


def peer_row(names: Checklist, checked: Sequence[Leaf], test: Sequence[Leaf]) -> _Row:
    def photos(leaves: Sequence[Leaf]) -> Floats:
        features = extract_leaves(_SIGLIP, leaves, "auto", cached=True)
        return np.stack([each.vector for each in features if isinstance(each, LeafFeatures)])

    peer, truth = ZeroShot().fit(names.names), np.array([leaf.species for leaf in test])
    conformal = SplitConformalClassifier(peer, KNOWN_ONLY.confidence, conformity_score="lac")
    # MAPIE warns that some species are not among the checked plants.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        conformal.conformalize(photos(checked), np.array([leaf.species for leaf in checked]))
        first, sets = conformal.predict_set(photos(test))
    covered = (sets[..., 0] & (peer.classes_ == truth[:, None])).any(axis=1).mean()
    sized = f"{covered:.1%} / {sets.sum(axis=1).mean():.2f}"
    label = f"zero-shot SigLIP with MAPIE, on {len(checked)} photos"
    return label, len(test), percent(np.mean(first == truth)), sized, ""


def named(names: Checklist, leaves: Sequence[Leaf] = ()) -> Model:
    collection = Collection(tuple(leaves)) if leaves else None
    return run_training(
        plan_training(collection, TrainingOptions(names=names, pictures=False))
    ).model


def calibrated(model: Model, checked: Sequence[Leaf]) -> Model:
    collection = Collection(tuple(checked))
    return calibrate_on_collection(model, collection, [], KNOWN_ONLY, synonyms=Synonyms()).model


def row(label: str, model: Model, cases: Sequence[Case]) -> _Row:
    metrics = evaluate_cases(model, cases, KNOWN_ONLY).overall
    accepted = f"{percent(metrics.taxon_accept_rate)}, {percent(metrics.taxon_accept_error)}"
    return label, metrics.n, percent(metrics.top1), coverage_and_size(metrics), accepted.strip(", ")


def together(cases: Sequence[Case], photos: int) -> list[Case]:
    """A query for each species that has that many test photos. They are of several plants."""
    by_species: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        by_species[case.species].append(case)
    return [
        replace(own[0], evidence=tuple(case.evidence[0] for case in own[:photos]))
        for own in by_species.values()
        if len(own) >= photos
    ]


def rows(names: Checklist, train: Sequence[Leaf], test: Sequence[Leaf]) -> Iterator[_Row]:
    checked = random.Random(0).sample(train, _CHECKED)
    alone = named(names)
    yield peer_row(names, checked, test)
    yield row("names alone, not calibrated", alone, weigh_cases(alone, test))
    models = {
        f"names, calibrated on {_CHECKED} photos": calibrated(alone, checked),
        "names and all training photos": named(names, train),
    }
    for label, model in models.items():
        yield row(label, model, cases := weigh_cases(model, test))
        for photos in (2, 3):
            yield row(
                f"… queries of {photos} photos, not calibrated", model, together(cases, photos)
            )
    model = trained(train, encoder="siglip")
    yield row("the same photos without names", model, weigh_cases(model, test))

    third = set(names.names[::3])
    model = named(names, [leaf for leaf in train if leaf.species in third])
    cases = weigh_cases(model, test)
    yield row("photos for a third: species with", model, [x for x in cases if x.species in third])
    yield row("… species without", model, [x for x in cases if x.species not in third])


def unknown_row(names: Checklist, train: Sequence[Leaf], test: Sequence[Leaf]) -> _Row:
    kept = Checklist("kept", tuple(name for at, name in enumerate(names.names) if at % 3))
    known = [leaf for leaf in train if leaf.species in kept.names]
    model = calibrated(named(kept), random.Random(0).sample(known, _CHECKED))
    metrics = evaluate_cases(model, weigh_cases(model, test), DEFAULT_OPTIONS).overall
    rates = metrics.open_coverage, metrics.taxon_accept_rate, metrics.taxon_accept_error
    return *map(percent, rates), f"{metrics.unknown_auroc:.2f}"


def main() -> None:
    folder: Path = parser(__doc__).parse_args().datasets / "world-photos"
    train, test = leaves_of(folder / "train.csv"), leaves_of(folder / "test.csv")
    names = read_checklist(folder / "names.txt")
    header = ["model", "queries", "top-1", "coverage / size", "accepted at some rank, wrong"]
    print_table("Names, at level 0.95 for known species", header, rows(names, train, test))
    print_table(
        "Calibrated names that lack a third of the species, with default options",
        ["open coverage", "accepted at some rank", "wrong", "AUROC of unknown species"],
        [unknown_row(names, train, test)],
    )


if __name__ == "__main__":
    main()
