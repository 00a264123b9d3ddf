"""Pages of several leaves: python -m benchmarks.pages DATASETS [--only counts singles fours]

A composed page has 1 to 12 test leaves among rulers, charts, labels, coins and tape. The rules were
written with the real pages in view, so those are no test on unseen pages.
"""

import csv
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import KNOWN_ONLY, decimals, leaves_of, parser, percent, print_table, scans
from leafset.errors import ImageError
from leafset.features.extractor import create_extractor
from leafset.imaging.decode import decode_image, decode_sharper, thumbnail
from leafset.imaging.pages.survey import survey
from leafset.model.file import load_model
from leafset.results.outcome import PlantOutcome
from leafset.workflows.conclusion import conclude_plant
from leafset.workflows.weighing import weigh
from scripts.pages import GROUNDS, compose_page, tiled
from scripts.scans import read_scans

DATASETS = ("imageclef2011", "swedish", "flavia-grey", "passiflora", "leafsnap", "field-herbs")
PAGES_PER_GROUND = 20
PAGES_PER_PLANT = 2


def real_counts(folder: Path) -> Iterator[Sequence[object]]:
    with (folder / "counts.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            found = survey(decode_image((folder / row["page"]).read_bytes()))
            yield row["page"], row["leaves"], len(found.leaves) or 1


def composed_counts(datasets: Path) -> Iterator[Sequence[object]]:
    """Each page holds 1 to 12 test leaves of one species, and up to four other things."""
    random = np.random.default_rng(0)
    held_out = read_scans(datasets / "imageclef2011" / "test.csv", per_species=6)
    species = [list(group) for _, group in groupby(held_out, lambda scan: scan.species)]
    for ground in GROUNDS:
        right: Counter[bool] = Counter()
        for photo in (False, True) * (PAGES_PER_GROUND // 2):
            pool = species[random.integers(len(species))]
            chosen = random.integers(len(pool), size=random.choice([1, 2, 3, 4, 6, 8, 12]))
            page = compose_page([pool[index] for index in chosen], ground, random, photo=photo)
            right[photo] += _verdict(page.image)[0] == max(page.leaves, 1)
        yield ground, *(f"{right[photo]} of {PAGES_PER_GROUND // 2}" for photo in (False, True))


def singles(datasets: Path) -> Iterator[Sequence[object]]:
    """Both splits. ImageCLEF's photos of foliage and `field-herbs` are not of single leaves."""
    for name in DATASETS:
        tallies: dict[str, Counter[str]] = defaultdict(Counter)
        for split in ("train", "test"):
            for leaf in leaves_of(datasets / name / f"{split}.csv"):
                count, crowded = _verdict(decode_image(leaf.read()))
                kind = "foliage" if leaf.field("content") == "foliage" else leaf.field("view")
                tallies[kind or ""].update(n=1, split=int(count > 1), crowded=int(crowded))
        for kind, tally in tallies.items():
            shares = (
                f"{tally[key]} ({tally[key] / tally['n']:.2%})" for key in ("split", "crowded")
            )
            yield f"{name} {kind}".strip(), tally["n"], *shares


def _verdict(image: np.ndarray) -> tuple[int, bool]:
    try:
        found = survey(image)
    except ImageError:
        return 0, False
    return len(found.leaves) or 1, not found.leaves and bool(found.whole.warnings)


def fours(datasets: Path) -> Iterator[Sequence[object]]:
    """From a file's bytes to the plant's set, on one core, with the starter model."""
    model = load_model(Path("starter"))
    extractor = create_extractor(model.spec, threads=1)

    def identify(files: Sequence[bytes]) -> PlantOutcome:
        seen = (
            extractor.extract(decode_image(data), sharper=partial(decode_sharper, data))
            for data in files
        )
        return conclude_plant(model, [weigh(model, "", one) for one in seen], KNOWN_ONLY)

    plants, known = defaultdict(list), {species.name for species in model.species}
    for leaf in scans(leaves_of(datasets / "imageclef2011" / "test.csv")):
        if leaf.species in known:
            plants[leaf.plant_id].append(leaf)
    groups = [
        leaves[start : start + 4]
        for leaves in plants.values()
        for start in range(0, min(len(leaves) - 3, 4 * PAGES_PER_PLANT), 4)
    ]
    identify([groups[0][0].read()])
    measures = defaultdict(list)
    for group in groups:
        files = [leaf.read() for leaf in group]
        page = tiled([decode_image(data) for data in files])
        for way, sent in (("apart", files), ("on one page", [thumbnail(page, max(page.shape))])):
            start = time.process_time()
            outcome = identify(sent)
            seconds = time.process_time() - start
            names = [one.species for one in outcome.result.confidence_set] if outcome.result else []
            found = sum(len(leaf.parts) or 1 for leaf in outcome.leaves)
            truth = group[0].species
            measures[way].append(
                (found == 4, names[:1] == [truth], truth in names, len(names), seconds)
            )
    for way, rows in measures.items():
        *rates, size, seconds = np.mean(rows, axis=0)
        yield way, len(rows), *map(percent, rates), decimals(size), f"{1000 * seconds:.0f}"


def main() -> None:
    arguments = parser(__doc__)
    parts = ("counts", "singles", "fours")
    arguments.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments.add_argument("--pages", type=Path, help="real pages and their counts.csv")
    given = arguments.parse_args()
    cv2.setNumThreads(0)
    threadpool_limits(1, user_api="blas")
    if "counts" in given.only:
        if (pages := given.pages or given.datasets.parent / "inputs" / "pages").is_dir():
            print_table("Real pages", ["page", "labelled", "found"], real_counts(pages))
        header = ["ground", "scans", "photos"]
        print_table("Composed pages with the right count", header, composed_counts(given.datasets))
    if "singles" in given.only:
        print_table("Single images", ["images", "n", "split", "crowded"], singles(given.datasets))
    if "fours" in given.only:
        header = ["sent", "n", "four found", "top-1", "coverage at 0.95", "set size", "CPU ms"]
        print_table("Four leaves of one plant", header, fours(given.datasets))


if __name__ == "__main__":
    main()
