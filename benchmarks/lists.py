"""Time and memory to read a list of the world's plants, as a taxonomy and as a checklist."""

import random
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

from leafset.datasets.lists.checklists import checklist_in
from leafset.datasets.lists.taxonomy import taxonomy_in
from leafset.files.limits import MB
from leafset.tables.table import TableFile

WORLD = 1_500_000

_HEADER = (
    "plant_name_id|ipni_id|taxon_rank|taxon_status|family|genus_hybrid|genus|species_hybrid|species"
    "|infraspecific_rank|infraspecies|parenthetical_author|primary_author|publication_author"
    "|place_of_publication|volume_and_page|first_published|nomenclatural_remarks|geographic_area"
    "|lifeform_description|climate_description|taxon_name|taxon_authors|accepted_plant_name_id"
    "|basionym_plant_name_id|replaced_synonym_author|homotypic_synonym|parent_plant_name_id|powo_id"
    "|hybrid_formula|reviewed\n"
)
# The shares of the statuses in Kew's World Checklist of Vascular Plants.
_STATUSES = {"Accepted": 30, "Synonym": 61, "Illegitimate": 4, "Invalid": 3, "Unplaced": 2}
_SYLLABLES = ["".join(letters) for letters in product("bcdlmnprst", "aeiou")]
_NAMES_PER_GENUS = 35
_AUTHORS = 100_000


def _word(number: int) -> str:
    return "".join(_SYLLABLES[number // 50**place % 50] for place in range(4))


def _rows(count: int) -> Iterator[str]:
    """A fifth are varieties, and the illegitimate ones are homonyms."""
    draw, accepted = random.Random(0), [0]
    for number, status in enumerate(draw.choices([*_STATUSES], [*_STATUSES.values()], k=count)):
        genus, rank = f"{_word(number // _NAMES_PER_GENUS).title()}ia", "Species"
        epithet = _word(max(number - (status == "Illegitimate"), 0))
        name, author = f"{genus} {epithet}", f"(L.) {_word(draw.randrange(_AUTHORS)).title()}"
        if number % _NAMES_PER_GENUS == 0:
            name, rank, status = genus, "Genus", "Accepted"
        elif draw.random() < 0.2:
            name, rank = f"{name} var. {_word(draw.randrange(count))}", "Variety"
        if status == "Accepted" and rank != "Genus":
            accepted.append(number)
        target = {"Accepted": number, "Unplaced": ""}.get(status, draw.choice(accepted))
        yield (
            f"{number}|{number}-1|{rank}|{status}|{_word(number // 3500).title()}aceae||{genus}||"
            f"{epithet}|||L.|{author}||Sp. Pl.|2: 995|(1753)||Europe to Caucasus|tree|temperate|"
            f"{name}|{author}|{target}|||||{number}-1||Y\n"
        )


def write_flora(path: Path, size: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(_HEADER)
        file.writelines(_rows(size))


def _read(path: Path, kind: str) -> tuple[int, float, int]:
    started, file = time.process_time(), TableFile.at(path)
    if kind == "taxonomy":
        kept = sum(1 + len(taxon.synonyms) for taxon in taxonomy_in(file).taxa)
    else:
        kept = len(checklist_in(file).names)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return kept, time.process_time() - started, peak


def _measured(sizes: list[int], unit: int) -> Iterator[list[str]]:
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "wcvp_names.csv")
            write_flora(path, size)
            for kind in ("taxonomy", "checklist"):
                # Each in a new process, whose peak is its own.
                with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                    kept, seconds, peak = pool.submit(_read, path, kind).result()
                figures = (
                    f"{seconds:.1f}",
                    f"{1e6 * seconds / size:.0f}",
                    f"{peak * unit / MB:.0f}",
                )
                yield [f"{size:,}", f"{path.stat().st_size / MB:.0f}", kind, f"{kept:,}", *figures]


def main() -> None:
    # Here, so that the measured processes do not hold the libraries of training.
    from benchmarks.common import MAXRSS_UNIT, parser, print_table

    arguments = parser(__doc__, needs_data=False).parse_args()
    sizes = [WORLD // 10, WORLD] if arguments.full else [WORLD // 30, WORLD // 5]
    header = ("rows", "file, MB", "read as", "names kept", "processor s", "µs a row", "peak MB")
    print_table("A made-up list with the columns of Kew's", header, _measured(sizes, MAXRSS_UNIT))


if __name__ == "__main__":
    main()
