"""Leaves per second beside the rivals, and peak memory: python -m benchmarks.speed DATASETS"""

import json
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
from leafset.datasets.collection import Collection, Leaf
from leafset.features.encoders.spec import DINOV2_SMALL
from leafset.model.file import STARTERS, load_model
from leafset.model.model import Model
from leafset.system import available_cores
from leafset.workflows.identification import identify_plants

RIVALS = ("PyTorch", "OpenVINO")
LEAVES = 96
MIXED_LEAVES = 144
TRIAL_LEAVES = 16
ROUNDS = 3
# It is timed for about as long as `default`.
PAPER_REPEATS = 3


def our_rate(model: Model, leaves: Sequence[Leaf]) -> float:
    """From files to sets, with no feature cache."""
    plants = Collection(tuple(leaves)).plants()
    start = time.perf_counter()
    list(identify_plants(model, plants))
    return len(leaves) / (time.perf_counter() - start)


def paper_rate(model: Model, leaves: Sequence[Leaf]) -> float:
    """Like the others it is timed once it is loaded. Its child processes end when idle."""
    our_rate(model, leaves)
    return our_rate(model, [*leaves] * PAPER_REPEATS)


class Rival:
    """`baseline.py`, in a process that stays loaded between rounds."""

    def __init__(
        self,
        name: str,
        python: str,
        trial: Sequence[Path],
        cleanup: ExitStack,
        network: tuple[str, str] = (DINOV2_SMALL.repository, DINOV2_SMALL.revision),
    ) -> None:
        script, cores = str(Path(__file__).with_name("baseline.py")), str(available_cores())
        command = [python, "-P", script, name, *network, cores]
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


def rates(folder: Path, rivals: Sequence[Rival]) -> Iterator[Sequence[object]]:
    test, starter = leaves_of(folder / "test.csv"), load_model()
    paper = trained(leaves_of(folder.parent / "swedish" / "train.csv"), "paper")
    our_rate(starter, test[:8])
    for view in ("scan", "photo"):
        shown = [leaf for leaf in test if leaf.field("view") == view]
        sample = shown[:: len(shown) // LEAVES][:LEAVES]
        # The rivals take turns, so that a change in the machine's pace falls on all of them.
        rounds = [
            (
                *(rival.rate([folder / leaf.path for leaf in sample]) for rival in rivals),
                our_rate(starter, sample),
                paper_rate(paper, sample) if view == "scan" else 0,
            )
            for _ in range(ROUNDS)
        ]
        *theirs, default, frames = map(median, zip(*rounds, strict=True))
        yield (
            f"{view}s",
            *(f"{rate:.1f}" for rate in (*theirs, default)),
            *(f"{default / rate:.2f}" for rate in theirs),
            f"{frames:.1f} ({frames / default:.2f} × `default`)" if frames else "",
        )


def cascade_rates(folder: Path) -> Iterator[Sequence[object]]:
    """On the test images as they come, scans and photos alike."""
    test, models = leaves_of(folder / "test.csv"), [load_model(Path(name)) for name in STARTERS]
    sample = test[:: len(test) // MIXED_LEAVES][:MIXED_LEAVES]
    for model in models:
        our_rate(model, test[:8])
    rounds = [[our_rate(model, sample) for model in models] for _ in range(ROUNDS)]
    small, cascade = map(median, zip(*rounds, strict=True))
    yield f"{small:.1f}", f"{cascade:.1f}", f"{cascade / small:.2f}"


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
    trial = [folder / leaf.path for leaf in leaves_of(folder / "train.csv")[:TRIAL_LEAVES]]
    with ExitStack() as cleanup:
        rivals = [Rival(name, options.baseline_python, trial, cleanup) for name in RIVALS]
        print_table(
            f"Leaves per second on {available_cores()} cores of {processor()}",
            ["", *RIVALS, "`default`", *(f"× {name}" for name in RIVALS), "`paper`"],
            rates(folder, rivals),
        )
    print("\n" + "; ".join(f"{rival.name} {rival.settings}" for rival in rivals))
    starters = [f"`{name}`" for name in STARTERS]
    print_table("Leaves per second of every view", [*starters, "share"], cascade_rates(folder))
    print_table("Peak memory of `leafset identify`", ["input", *starters], peak_memory(folder))


if __name__ == "__main__":
    main()
