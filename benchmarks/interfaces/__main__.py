import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median_low
from tempfile import TemporaryDirectory

import leafset
from benchmarks import interfaces
from benchmarks.common import parser, print_table
from benchmarks.interfaces import work as sizes
from benchmarks.interfaces.clients import Curator, Platform
from benchmarks.interfaces.command import Command
from benchmarks.interfaces.library import Library
from benchmarks.interfaces.page import CuratorPage, PlatformPage
from benchmarks.interfaces.work import Work, processor_time
from tests.support.browser import MISSING, find_chromium, run_chromium
from tests.support.servers import run_servers
from tests.support.service import Service, run_embedded, run_stack

INTERFACES = ("Python", "command", "HTTP", "page")
# Each is a method of the interfaces that have it. These have one size only.
FIXED = {
    "start": "start, doing nothing",
    "first_leaf": "start, and identify one scan",
    "serve": "start `serve`, until it is ready",
    "keys": "list the keys",
    "models": "list the models",
    "species": "list a model's species",
    "enrich": "enrich 10 species, at GBIF's two calls a second",
}
SCALED = {
    "leaf": "identify a scan of 480 px (ten times the pixels)",
    "plantnet": "the same by Pl@ntNet's protocol",
    "plant": f"a plant of {sizes.PLANT_IMAGES} scans",
    "collection": f"a collection of {sizes.SCANS} scans, with groups",
    "sort": "the same, sorted into folders",
    "submit": "the same, by `submit`",
    "resume_csv": "read that again as CSV",
    "resume_xlsx": "… Excel",
    "resume_dwca": "… a Darwin Core Archive",
    "checklist": f"load a checklist of {sizes.LISTED:,} names, and identify a scan",
    "taxonomy": f"load a taxonomy of {sizes.TAXA:,} names",
    "audit": f"name one of {sizes.SCANS} audited plants",
    "monitoring": "read their monitoring",
    "training_set": "download them as a training set",
    "evaluate": f"evaluate on {sizes.SCANS} plants",
    "calibrate": "calibrate on them",
    "train": "extend a small model with them",
    "train_names": f"train on {sizes.NAMES} names",
    "fetch": f"fetch {sizes.PHOTOS} photos",
    "groups": f"open the groups of {sizes.STORED} stored plants",
    "review": "open their review queue",
    "search": "find one by its id",
    "similar": "find similar ones",
    "csv": "export them as CSV",
    "jsonl": "… JSON Lines",
    "xlsx": "… Excel",
    "dwca": "… a Darwin Core Archive",
    "determinations": "upload a determination for each",
}
_MOST_RUNS, _ENOUGH_SECONDS = 3, 1
_FAILED = "failed"

_Ways = dict[str, Sequence[object]]


def measure(work: Work, feature: Callable[[], None]) -> str:
    times: list[float] = []
    try:
        while len(times) < _MOST_RUNS and sum(times) < _ENOUGH_SECONDS:
            feature()
            times.append(work.seconds)
    except Exception:
        traceback.print_exc()
        return _FAILED
    seconds = median_low(times)
    return f"{seconds:.2f}" if seconds < 1 else f"{seconds:.1f}"


def row(feature: str, scales: Sequence[tuple[Work, _Ways]]) -> list[str]:
    def cell(name: str) -> Iterator[str]:
        for work, ways in scales[: 1 if feature in FIXED else None]:
            for way in ways.get(name, ()):
                if method := getattr(way, feature, None):
                    yield measure(work, method)

    return [(FIXED | SCALED)[feature], *(", ".join(cell(name)) for name in INTERFACES)]


@contextmanager
def run_service(five: bool) -> Iterator[Service]:
    if not five:
        with run_embedded(["--require-keys"]) as service:
            yield service
        return
    with run_servers() as servers, run_stack(servers) as stack:
        stack.add_process("training", "worker", "training").start()
        yield stack


def main() -> None:
    options = parser(interfaces.__doc__)
    options.add_argument("--only", nargs="+", choices=FIXED | SCALED, default=FIXED | SCALED)
    options.add_argument("--through", nargs="+", choices=INTERFACES, default=INTERFACES)
    options.add_argument("--scales", nargs="+", type=int, choices=range(1, 11), default=(1, 10))
    options.add_argument(
        "--processor-time", action="store_true", help="in place of the clock, on a busy machine"
    )
    arguments = options.parse_args()
    clock = processor_time if arguments.processor_time else time.perf_counter
    if not (chromium := find_chromium()):
        sys.exit(MISSING)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        service = stack.enter_context(run_service(arguments.full))
        browser = stack.enter_context(run_chromium(chromium))
        scales: list[tuple[Work, _Ways]] = []
        for scale in arguments.scales:
            work = Work(arguments.datasets / "imageclef2011", folder, scale, clock)
            platform, curator = Platform(work, service), Curator(work, service)
            pages = PlatformPage(work, platform, browser), CuratorPage(work, curator, browser)
            ways: _Ways = {
                "Python": [Library(work)],
                "command": [Command(work, platform)],
                "HTTP": [platform, curator],
                "page": pages,
            }
            scales.append((work, {name: ways[name] for name in arguments.through}))
            if {"evaluate", "calibrate", "train"} & set(arguments.only):
                leafset.evaluate(work.known)
        cells: list[str] = []

        def rows() -> Iterator[list[str]]:
            for feature in arguments.only:
                cells.extend(own := row(feature, scales))
                yield own

        title = "Seconds at the usual size, and at ten times that"
        print_table(title, ("feature", *INTERFACES), rows())
    if any(_FAILED in cell for cell in cells):
        sys.exit("Some features failed.")


if __name__ == "__main__":
    main()
