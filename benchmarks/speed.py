"""Leaves per second beside the rivals: python -m benchmarks.speed DATASETS

From files to sets, with the starter. The rivals (`baseline.py`) run its encoder alone, on the whole
image. All take turns once they are loaded, and each figure is the median of three rounds.
If EARLIER_PYTHON names a Python with an earlier release of Leafset, that takes turns too.
`--full` adds PyTorch, which is slower than OpenVINO, the other models, and peak memory.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cpuinfo
from PIL import Image

from benchmarks.common import MAXRSS_UNIT, leaves_of, parser, print_table, trained
from benchmarks.real_size import KINDS
from leafset.datasets.reader import open_collection
from leafset.features.encoders.spec import DINOV2_SMALL
from leafset.model.file import STARTERS, load_model
from leafset.model.model import Model
from leafset.system import available_cores
from leafset.workflows.identification import identify_plants

EARLIER = "the earlier release"
LEAVES = 96
LARGE_FILES = 16
MIXED_LEAVES = 144
TRIAL_LEAVES = 16
ROUNDS = 3
# It is timed for about as long as `default`.
PAPER_REPEATS = 3


def our_rate(model: Model, paths: Sequence[Path], repeats: int = 1) -> float:
    """With no feature cache."""
    with open_collection(paths) as collection:
        plants, start = collection.plants() * repeats, time.perf_counter()
        count = len(list(identify_plants(model, plants)))
    return count / (time.perf_counter() - start)


class Rival:
    """`baseline.py` or `earlier.py`, in a process that stays loaded between rounds."""

    def __init__(
        self,
        name: str,
        python: str,
        trial: Sequence[Path],
        cleanup: ExitStack,
        network: tuple[str, str] = (DINOV2_SMALL.repository, DINOV2_SMALL.revision),
    ) -> None:
        script = Path(__file__).with_name("earlier.py" if name == EARLIER else "baseline.py")
        command = [python, "-P", str(script), name, *network, str(available_cores())]
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self._process = cleanup.enter_context(process)
        self.name, self.settings = name, ""
        # It chooses its settings now, before the next rival starts to load.
        self.rate(trial)

    def rate(self, paths: Sequence[Path]) -> float:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(list(map(str, paths))), file=self._process.stdin, flush=True)
        rate, self.settings = json.loads(self._process.stdout.readline())
        return float(rate)


def spread(manifest: Path, count: int, view: str | None = None) -> list[Path]:
    shown = [leaf for leaf in leaves_of(manifest) if view in (None, leaf.field("view"))]
    return [manifest.parent / leaf.path for leaf in shown[:: len(shown) // count][:count]]


def samples(datasets: Path) -> Iterator[tuple[str, list[Path]]]:
    test, sheets = (datasets / name / "test.csv" for name in ("imageclef2011", "violet-sheets"))
    for view in ("scan", "photo"):
        yield f"480 px JPEG {view}s", spread(test, LEAVES, view)
    for kind in KINDS:
        manifest, only = (sheets, None) if kind.shows == "sheet" else (test, kind.shows)
        yield kind.name, kind.files(spread(manifest, LARGE_FILES, only))


def rates(datasets: Path, rivals: Sequence[Rival], starter: Model) -> Iterator[Sequence[object]]:
    for name, paths in samples(datasets):
        # They take turns, so that a change in the machine's pace falls on all of them.
        rounds = [
            (our_rate(starter, paths), *(rival.rate(paths) for rival in rivals))
            for _ in range(ROUNDS)
        ]
        ours, *theirs = map(median, zip(*rounds, strict=True))
        yield name, f"{ours:.1f}", *(f"{rate:.1f} (× {ours / rate:.2f})" for rate in theirs)


def other_models(folder: Path) -> Iterator[Sequence[object]]:
    test = folder / "test.csv"
    mixed, scans = spread(test, MIXED_LEAVES), spread(test, LEAVES, "scan")
    paper = trained(leaves_of(folder.parent / "swedish" / "train.csv"), "paper")
    for name, model, paths, repeats in (
        *((f"`{name}`, every view", load_model(Path(name)), mixed, 1) for name in STARTERS),
        ("the `paper` recipe, scans", paper, scans, PAPER_REPEATS),
    ):
        our_rate(model, paths)
        yield name, f"{median(our_rate(model, paths, repeats) for _ in range(ROUNDS)):.1f}"


def processor() -> str:
    """With the instructions that decide the pace of 8 bits and of bfloat16."""
    found = cpuinfo.get_cpu_info()
    notable = [flag for flag in found.get("flags", ()) if re.search("avx2|vnni|bf16|dp$", flag)]
    model = f"family {found.get('family')}, model {found.get('model')}"
    return f"{found.get('brand_raw')} ({', '.join([model, *notable])})"


def peak_memory(folder: Path) -> Iterator[Sequence[object]]:
    """Of `leafset identify` on eight copies of a real image, enlarged as devices would take it."""
    test = leaves_of(folder / "test.csv")
    for name, view, size, suffix in (
        ("480 px JPEG scans", "scan", None, "jpg"),
        ("48-megapixel JPEG photos", "photo", (8000, 6000), "jpg"),
        ("12-megapixel HEIC photos", "photo", (4032, 3024), "heic"),
        ("A4 PNG scans at 300 dpi", "scan", (2480, 3508), "png"),
        ("A4 TIFF scans at 600 dpi", "scan", (4960, 7016), "tif"),
    ):
        source = next(leaf for leaf in test if leaf.field("view") == view)
        with TemporaryDirectory() as scratch, Image.open(folder / source.path) as image:
            first = Path(scratch, f"0.{suffix}")
            (image.resize(size) if size else image).save(first, enc_params={"preset": "ultrafast"})
            for copy in range(1, 8):
                first.with_stem(str(copy)).hardlink_to(first)
            peaks = (peak_megabytes("identify", scratch, "--model", each) for each in STARTERS)
            yield name, *(f"{peak:.0f} MB" for peak in peaks)


def peak_megabytes(*arguments: str) -> float:
    # Through a small launcher, as a child's peak starts from the size of the process that forks it.
    launcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, str(Path(sys.executable).with_name("leafset"))]
    return int(subprocess.check_output([*command, *arguments])) * MAXRSS_UNIT / 1e6


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--baseline-python", default=sys.executable, help="a Python with the `bench` group"
    )
    options = arguments.parse_args()
    folder = options.datasets / "imageclef2011"
    trial, starter = spread(folder / "train.csv", TRIAL_LEAVES), load_model()
    our_rate(starter, trial)
    pythons = {
        "OpenVINO": options.baseline_python,
        "PyTorch": options.full and options.baseline_python,
        EARLIER: os.environ.get("EARLIER_PYTHON"),
    }
    with ExitStack() as cleanup:
        rivals = [Rival(name, python, trial, cleanup) for name, python in pythons.items() if python]
        print_table(
            f"Leaves per second on {available_cores()} cores of {processor()}, and Leafset's lead",
            ["", "Leafset", *(rival.name for rival in rivals)],
            rates(options.datasets, rivals, starter),
        )
    print("\n" + "; ".join(f"{rival.name} {rival.settings}" for rival in rivals))
    if options.full:
        print_table("Other models", ["", "leaves per second"], other_models(folder))
        starters = [f"`{name}`" for name in STARTERS]
        print_table("Peak memory of `leafset identify`", ["input", *starters], peak_memory(folder))


if __name__ == "__main__":
    main()
