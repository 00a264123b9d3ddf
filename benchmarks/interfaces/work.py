"""The files that each interface is given, and the clock."""

import csv
import io
import random
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from itertools import count
from pathlib import Path

import psutil
from PIL import Image

import leafset
from benchmarks.common import leaves_of, scans, trained
from benchmarks.deployed import distinct
from benchmarks.planning import SYLLABLES, species_name
from leafset.datasets.collection import Leaf

PLANT_IMAGES, SCANS, STORED, NAMES, LISTED, TAXA, PHOTOS = 3, 25, 500, 10, 1000, 5000, 20
"""The usual sizes."""
_SPECIES, _BASE_SCANS = 10, 4
_FIELDS = ("date", "latitude", "longitude")

_numbers = count(1)


def processor_time() -> float:
    """Of this process, with the commands, the service and the browser."""
    own, total = psutil.Process(), 0.0
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return text.getvalue()


class Work:
    """`scale` is 1 for the usual sizes. A method gives a new file, and a property the same one."""

    def __init__(
        self, data: Path, folder: Path, scale: int, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        self.scale, self.seconds = scale, 0.0
        self._data, self._folder, self._clock = data, folder, clock
        test = [leaf for leaf in leaves_of(data / "test.csv") if leaf.field("view") == "scan"]
        self.species = [
            name for name, _ in Counter(str(leaf.species) for leaf in test).most_common(_SPECIES)
        ]
        by_species = [[leaf for leaf in test if leaf.species == name] for name in self.species]
        in_turns = sorted(
            ((turn, leaf) for own in by_species for turn, leaf in enumerate(own)),
            key=lambda each: each[0],
        )
        self.scans = [leaf for _, leaf in in_turns][: SCANS * scale]
        self._of_one_species = by_species[0]
        assert len(self.scans) == SCANS * scale

    @contextmanager
    def timed(self) -> Iterator[None]:
        started = self._clock()
        yield
        self.seconds = self._clock() - started

    def path(self, suffix: str = "") -> Path:
        return self._folder / f"file{next(_numbers)}{suffix}"

    def write(self, suffix: str, content: str | bytes) -> Path:
        path = self.path(suffix)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def leaf(self) -> Path:
        """Its pixels grow with the scale."""
        image, file = Image.open(io.BytesIO(self.scans[0].read())), io.BytesIO()
        width, height = (round(side * self.scale**0.5) for side in image.size)
        image.resize((width, height)).save(file, "JPEG", quality=90)
        return self._anew(file.getvalue())

    def scan(self) -> Path:
        return self._anew(self.scans[0].read())

    def plant(self) -> list[Path]:
        leaves = self._of_one_species[: PLANT_IMAGES * self.scale]
        return [self._anew(leaf.read()) for leaf in leaves]

    def collection(self) -> Path:
        return self.archive(self.scans, next(_numbers))

    @cached_property
    def known(self) -> Path:
        """The scans, each as a labelled plant. Each has its own observer, so that it counts."""
        return self.archive(self.scans)

    @cached_property
    def base(self) -> Path:
        train, path = scans(leaves_of(self._data / "train.csv")), self.path(".leafset")
        own = ([leaf for leaf in train if leaf.species == name] for name in self.species)
        few = (
            leaf for leaves in own for leaf in leaves[:: len(leaves) // _BASE_SCANS][:_BASE_SCANS]
        )
        leafset.save_model(trained(few), path)
        return path

    def names(self) -> Path:
        """Unseeded, so that the cache has none of them from an earlier run."""
        words = partial(random.choices, SYLLABLES, k=4)
        names = (f"Qu{''.join(words())} {''.join(words())}" for _ in range(NAMES * self.scale))
        return self.write(".txt", "\n".join(names))

    def checklist(self) -> Path:
        others = map(species_name, range(LISTED * self.scale - _SPECIES))
        return self.write(".txt", "\n".join([*self.species, *others]))

    def taxonomy(self) -> Path:
        """Half of its names are synonyms."""
        numbers = range(TAXA * self.scale // 2)
        rows = ((species_name(x), x, species_name(x).replace("Qu", "Pr")) for x in numbers)
        return self.write(".csv", table(("name", "taxon_id", "synonyms"), rows))

    def determinations(self, plant_ids: Sequence[str]) -> Path:
        rows = ((own, self.species[at % _SPECIES]) for at, own in enumerate(plant_ids))
        return self.write(".csv", table(("plant_id", "species"), rows))

    def archive(self, leaves: Sequence[Leaf], copy: int = 0) -> Path:
        path, rows = self.path(".zip"), []
        with zipfile.ZipFile(path, "w") as archive:
            for at, leaf in enumerate(leaves):
                archive.writestr(f"{at}.jpg", distinct(leaf.read(), copy))
                own = f"{at}.jpg", f"P{at}", f"observer {at}", leaf.species
                rows.append((*own, *map(leaf.field, _FIELDS)))
            header = "path", "plant_id", "observer", "species", *_FIELDS
            archive.writestr("manifest.csv", table(header, rows))
        return path

    def _anew(self, image: bytes) -> Path:
        return self.write(".jpg", distinct(image, next(_numbers)))
