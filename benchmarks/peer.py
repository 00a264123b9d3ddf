"""Sets beside the peer's, and the README's chart: python -m benchmarks.peer DATASETS

The peer is what a capable user would assemble: DINOv2-small on the whole 224 px image, logistic
regression, and MAPIE's split conformal sets with a third of the training data held out.

The regression reads the class token and the mean patch token. The sets are LAC's, and may be empty.
"""

import hashlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from mapie.classification import SplitConformalClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from transformers import AutoModel

from benchmarks.baseline import pixels
from benchmarks.common import KNOWN_ONLY, leaves_of, parser, percent, print_table
from benchmarks.peer_chart import LEVELS, Scores, draw_chart
from leafset.api import load_model
from leafset.arrays import Flags, Floats
from leafset.datasets.collection import Leaf
from leafset.evaluation.metrics import evaluate_cases
from leafset.features.encoders.spec import DINOV2_SMALL
from leafset.system import cache_directory
from leafset.workflows.weighing import weigh_cases

CHART = Path(__file__).parents[1] / "docs" / "sets.svg"
SEEDS = range(5)
BATCH = 4

Split = Callable[[Sequence[Leaf], np.random.Generator], Flags]


def peer_features(folder: Path, leaves: Sequence[Leaf]) -> Floats:
    """The class token and the mean patch token, each at unit length. They are cached."""
    paths = [folder / leaf.path for leaf in leaves]
    digest = hashlib.sha256(DINOV2_SMALL.revision.encode())
    for path in paths:
        digest.update(path.read_bytes())
    cached = cache_directory() / f"peer-{digest.hexdigest()[:16]}.npy"
    if not cached.exists():
        cached.parent.mkdir(parents=True, exist_ok=True)
        np.save(cached, np.vstack(list(encoded(paths))))
    return np.asarray(np.load(cached))


def encoded(paths: Sequence[Path]) -> Iterator[Floats]:
    encoder = AutoModel.from_pretrained(DINOV2_SMALL.repository, revision=DINOV2_SMALL.revision)
    for start in range(0, len(paths), BATCH):
        batch = torch.from_numpy(np.stack([pixels(str(x)) for x in paths[start : start + BATCH]]))
        with torch.inference_mode():
            tokens = encoder(pixel_values=batch).last_hidden_state.numpy()
        yield np.hstack([normalize(tokens[:, 0]), normalize(tokens[:, 1:].mean(axis=1))])


def by_image(leaves: Sequence[Leaf], random: np.random.Generator) -> Flags:
    return a_third(leaves, [leaf.path for leaf in leaves], random)


def by_plant(leaves: Sequence[Leaf], random: np.random.Generator) -> Flags:
    return a_third(leaves, [leaf.plant_id or leaf.path for leaf in leaves], random)


def a_third(leaves: Sequence[Leaf], units: Sequence[str], random: np.random.Generator) -> Flags:
    """The leaves to calibrate on: a third of each species' units, so that it keeps one to fit."""
    species, unit = np.array([leaf.species for leaf in leaves]), np.array(units)
    held = np.zeros(len(leaves), bool)
    for name in np.unique(species):
        own = random.permutation(np.unique(unit[species == name]))
        held |= (species == name) & np.isin(unit, own[: round(len(own) / 3)])
    return held


def peer_scores(folder: Path, train: Sequence[Leaf], test: Sequence[Leaf], split: Split) -> Scores:
    """The mean over several draws of the third that is held out."""
    features, asked = peer_features(folder, train), peer_features(folder, test)
    labels, truth = (np.array([leaf.species for leaf in leaves]) for leaves in (train, test))
    first, covered, sizes = [], [], []
    for seed in SEEDS:
        held = split(train, np.random.default_rng(seed))
        classifier = LogisticRegression(C=100, max_iter=1000).fit(features[~held], labels[~held])
        conformal = SplitConformalClassifier(classifier, list(LEVELS), conformity_score="lac")
        # MAPIE warns that species with one plant are not among the held-out ones.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            named, sets = conformal.conformalize(features[held], labels[held]).predict_set(asked)
        is_true = classifier.classes_ == truth[:, None]
        first.append(np.mean(named == truth))
        covered.append((sets & is_true[:, :, None]).any(axis=1).mean(axis=0))
        sizes.append(sets.sum(axis=1).mean(axis=0))
    return Scores(float(np.mean(first)), np.mean(covered, 0).tolist(), np.mean(sizes, 0).tolist())


def our_scores(name: str, test: Sequence[Leaf]) -> Scores:
    model = load_model(name)
    cases = weigh_cases(model, test)
    runs = [evaluate_cases(model, cases, KNOWN_ONLY.changed(confidence=q)).overall for q in LEVELS]
    return Scores(
        runs[0].top1 or 0, [run.coverage or 0 for run in runs], [run.mean_size or 0 for run in runs]
    )


def main() -> None:
    folder = parser(__doc__).parse_args().datasets / "imageclef2011"
    train, test = leaves_of(folder / "train.csv"), leaves_of(folder / "test.csv")
    scores = {
        "Peer, split by image": peer_scores(folder, train, test, by_image),
        "Peer, split by plant": peer_scores(folder, train, test, by_plant),
        "Leafset, starter": our_scores("starter", test),
        "Leafset, starter-careful": our_scores("starter-careful", test),
    }
    print_table(
        "ImageCLEF beside the peer: coverage / mean set size",
        ["", "top-1", *(f"level {level}" for level in LEVELS)],
        (
            [name, percent(each.top1)]
            + [f"{rate:.1%} / {size:.2f}" for rate, size in zip(*each[1:], strict=True)]
            for name, each in scores.items()
        ),
    )
    draw_chart(scores, CHART)


if __name__ == "__main__":
    main()
