"""Time and memory to plan a fetch from large exports: python -m benchmarks.planning"""

import csv
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import MAXRSS_UNIT, parser, print_table

SIZES = (100_000, 1_000_000)
SPECIES = 5000
LEAFSET = (sys.executable, "-c", "from leafset_cli.main import main; main()")
SYLLABLES = ("ba", "ce", "di", "fo", "gu", "la", "me", "ni", "po", "ru", "sa", "te", "vi", "zo")
INATURALIST_HEADER = (
    *("id", "observed_on", "user_login", "quality_grade", "license", "url", "image_url"),
    *("description", "place_guess", "latitude", "longitude", "positional_accuracy"),
    *("coordinates_obscured", "scientific_name", "common_name", "iconic_taxon_name", "taxon_id"),
)
GBIF_HEADER = (
    *("gbifID", "eventDate", "recordedBy", "locality", "decimalLatitude", "decimalLongitude"),
    *("coordinateUncertaintyInMeters", "species", "speciesKey"),
)
# Real exports have many more columns than are read.
FILLER = {f"other_{number}": "2024-05-17 10:00" if number % 2 else "" for number in range(24)}


def species_name(number: int) -> str:
    parts = [SYLLABLES[number // len(SYLLABLES) ** place % len(SYLLABLES)] for place in range(4)]
    return f"Qu{parts[0]}{parts[1]}ra {parts[2]}{parts[3]}nsis"


def observations(rows: int) -> Iterator[dict[str, object]]:
    """One species has half of the records, and a few observers most. All of them can be used."""
    rng = random.Random(0)
    for number in range(10**8, 10**8 + rows):
        taxon = int(SPECIES * rng.random() ** 3) if number % 2 else 0
        values = (
            *(number, f"20{rng.randrange(10, 26)}-{rng.randrange(1, 13):02}-17"),
            *(f"user{int(rows / 20 * rng.random() ** 3)}", "research", "CC-BY-NC"),
            f"https://records.invalid/observations/{number}",
            f"https://photos.invalid/photos/{number}/medium.jpg",
            *('A "tall" tree,\nby the café', "Somewhere, in a valley"),
            *(round(rng.uniform(-46, -35), 8), round(rng.uniform(167, 178), 8), rng.randrange(500)),
            *("false", species_name(taxon), "A common name", "Plantae", taxon),
        )
        yield dict(zip(INATURALIST_HEADER, values, strict=True))


def write_inaturalist(folder: Path, rows: int) -> None:
    with (folder / "observations.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*INATURALIST_HEADER, *FILLER])
        writer.writerows([*row.values(), *FILLER.values()] for row in observations(rows))


def write_gbif(folder: Path, rows: int) -> None:
    fields = (
        *("id", "observed_on", "user_login", "place_guess", "latitude", "longitude"),
        *("positional_accuracy", "scientific_name", "taxon_id"),
    )
    licence = "http://creativecommons.org/licenses/by/4.0/"
    with (
        (folder / "occurrence.txt").open("w") as records,
        (folder / "multimedia.txt").open("w") as media,
    ):
        records.write("\t".join([*GBIF_HEADER, *FILLER]) + "\n")
        media.write("gbifID\ttype\tidentifier\tcreator\tlicense\n")
        for row in observations(rows):
            records.write(
                "\t".join([*(str(row[name]) for name in fields), *FILLER.values()]) + "\n"
            )
            media.write(
                f"{row['id']}\tStillImage\t{row['image_url']}\t{row['user_login']}\t{licence}\n"
            )


CASES: dict[str, Callable[[Path, int], None]] = {
    "iNaturalist": write_inaturalist,
    "GBIF, with multimedia.txt": write_gbif,
}


def measure(case: str, rows: int) -> str:
    """The whole command's processor time and peak memory."""
    with TemporaryDirectory() as folder:
        CASES[case](Path(folder), rows)
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
        command = [*LEAFSET, "fetch", folder, "--dry-run"]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        assert process.stdout
        available = sum(int(row["available"]) for row in csv.DictReader(process.stdout))
        _, process.returncode, usage = os.wait4(process.pid, 0)
    assert (process.returncode, available) == (0, rows)
    seconds, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_UNIT
    return f"{seconds:.1f} s, {memory / 1e6:.0f} MB ({size / 1e6:.0f} MB of text)"


def main() -> None:
    arguments = parser(__doc__, needs_data=False)
    arguments.add_argument("--rows", type=int, nargs="+", default=SIZES)
    sizes = arguments.parse_args().rows
    print_table(
        "`leafset fetch --dry-run`: processor time and peak memory",
        ["export", *(f"{rows:,} rows" for rows in sizes)],
        ([case, *(measure(case, rows) for rows in sizes)] for case in CASES),
    )


if __name__ == "__main__":
    main()
