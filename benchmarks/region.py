"""From an export to a model whose level holds: python -m benchmarks.region DATASETS

ImageCLEF's training split is written as an iNaturalist export in which every image is its own
observation, served on loopback, fetched and trained on.
"""

import csv
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import (
    KNOWN_ONLY,
    coverage_and_size,
    leaves_of,
    parser,
    percent,
    print_table,
)
from benchmarks.planning import LEAFSET
from leafset.datasets.collection import Leaf
from leafset.evaluation.metrics import evaluate_cases
from leafset.model.file import load_model
from leafset.options import DEFAULT_OPTIONS
from leafset.workflows.weighing import weigh_cases

HEADER = (
    *("id", "observed_on", "user_login", "quality_grade", "license", "image_url", "latitude"),
    *("longitude", "scientific_name", "common_name", "iconic_taxon_name", "taxon_family_name"),
)


@contextmanager
def serving(leaves: Sequence[Leaf]) -> Iterator[str]:
    """Leaf N is at /photos/N/medium.jpg."""

    class Photos(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            image = leaves[int(self.path.split("/")[2])].read()
            self.send_response(200)
            self.send_header("Content-Length", str(len(image)))
            self.end_headers()
            self.wfile.write(image)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Photos) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def write_export(path: Path, leaves: Sequence[Leaf], site: str) -> None:
    """The licence only lets the rows through: the data set does not state its variant."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER)
        for number, leaf in enumerate(leaves):
            field = leaf.field
            writer.writerow(
                [
                    *(number, field("date"), field("photographer"), "research", "CC-BY-NC"),
                    *(f"{site}/photos/{number}/medium.jpg", field("latitude"), field("longitude")),
                    *(leaf.species, field("common_name"), "Plantae", field("family")),
                ]
            )


def leafset(*arguments: object) -> None:
    subprocess.run([*LEAFSET, *map(str, arguments)], check=True)


def rows(models: dict[str, Path], test: Sequence[Leaf]) -> Iterator[list[str]]:
    """The first model is the one that the others' sets are compared with."""
    loaded = {name: load_model(path) for name, path in models.items()}
    cases = {name: weigh_cases(model, test) for name, model in loaded.items()}
    for options in (KNOWN_ONLY, DEFAULT_OPTIONS):
        for per_plant in (False, True):
            true_ids, fetched = (
                evaluate_cases(model, cases[name], options, per_plant=per_plant).overall
                for name, model in loaded.items()
            )
            growth = (fetched.mean_size or 0) / (true_ids.mean_size or 1)
            unit = "whole plants" if per_plant else "leaves"
            yield [
                f"{unit}, unknown share {options.unknown_share}",
                *(
                    f"{percent(each.top1)}; {coverage_and_size(each, interval=True)}"
                    for each in (true_ids, fetched)
                ),
                f"{growth:.2f}",
            ]


def main() -> None:
    data = parser(__doc__).parse_args().datasets / "imageclef2011"
    training = leaves_of(data / "train.csv")
    with TemporaryDirectory() as name:
        export, photos = Path(name, "observations.csv"), Path(name, "photos")
        with serving(training) as site:
            write_export(export, training, site)
            leafset(
                "fetch",
                export,
                "-o",
                photos,
                "--max-per-species",
                1000,
                "--rate",
                1000,
                "--no-enrich",
            )
        sources = {"true plant ids": data / "train.csv", "fetched": photos}
        models = {title: Path(name, f"{title}.leafset") for title in sources}
        for title, source in sources.items():
            leafset("train", source, "-o", models[title])
        print_table(
            "At level 0.95: top-1; coverage / size",
            ["test", *models, "times as long"],
            rows(models, leaves_of(data / "test.csv")),
        )


if __name__ == "__main__":
    main()
