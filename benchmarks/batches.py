"""The five services: one scan beside the library, and a batch beside `leafset identify`.

python -m benchmarks.batches DATASETS [--scale 10] [--images N]

The zip holds ImageCLEF 2011's test split. With --scale, a second batch holds that many copies of
it. The machine should be idle.
"""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

import leafset
from benchmarks.common import parser, print_table
from benchmarks.deployed import (
    cpu_seconds,
    distinct,
    imageclef_rows,
    peak_megabytes,
    percentile_95,
    send_batch,
    some_scans,
    time_identification,
    write_zip,
)
from tests.support.servers import Servers, run_servers
from tests.support.service import LEAFSET, Service, run_stack

Sets = list[set[str]]
"""Each plant's species, in the manifest's order."""

_WARM_UP_IMAGES = 24
_IDLE_SINGLES = 100
_SECONDS_BETWEEN_SINGLES = 2


@dataclass(frozen=True)
class Run:
    """`seconds` last from the upload's start until the batch is done."""

    images: int
    seconds: float
    sets: Sets
    singles: list[float]
    cpu: dict[str, float]
    peaks: dict[str, float]

    @property
    def rate(self) -> float:
        """Leaves per second. The single leaves used the same cores, so they count."""
        return (self.images + len(self.singles)) / self.seconds


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--scale", type=int, default=1, help="copies in a second batch")
    options.add_argument("--images", type=int, help="only the first of the 1,440")
    arguments = options.parse_args()
    datasets, rows = arguments.datasets, imageclef_rows(arguments.datasets)[: arguments.images]
    scans = cycle(some_scans(datasets, _IDLE_SINGLES))
    singles = map(distinct, scans, count())

    with TemporaryDirectory() as name:
        folder = Path(name)
        one = write_zip(folder / "one.zip", datasets, rows[:1], [0])
        whole = write_zip(folder / "whole.zip", datasets, rows, [0])
        _run_command(one)
        start_up, _ = _run_command(one)
        seconds, expected = _run_command(whole)
        # The services are timed warm, so the command is timed without its start.
        command_rate = (len(rows) - 1) / (seconds - start_up)
        print(
            f"`leafset identify`: {len(rows):,} images of {len(expected)} plants in "
            f"{seconds:.1f} s, of which {start_up:.1f} s to start; "
            f"then {command_rate:.1f} leaves per second.",
            flush=True,
        )
        with run_servers() as servers, run_stack(servers) as stack:
            api = stack.new_client()
            send_batch(api, write_zip(folder / "warm.zip", datasets, rows[:_WARM_UP_IMAGES], [-1]))
            idle = _report_one_leaf(api, singles)
            runs = [_run_batch(stack, servers, api, whole, len(rows), singles)]
            if arguments.scale > 1:
                _report(runs, expected, command_rate, idle)
                copies = range(1, arguments.scale + 1)
                large = write_zip(folder / "large.zip", datasets, rows, copies)
                runs.append(
                    _run_batch(stack, servers, api, large, len(rows) * len(copies), singles)
                )
    _report(runs, expected, command_rate, idle)
    if any(run.sets != expected * (run.images // len(rows)) for run in runs):
        sys.exit("Some sets differ from the command's.")


def _report_one_leaf(api: httpx.Client, singles: Iterator[bytes]) -> float:
    """Gives the services' median. The two take turns, as the machine's pace varies."""
    library, services = [], []
    for image in islice(singles, _IDLE_SINGLES):
        started = time.perf_counter()
        leafset.identify(image)
        library.append(1000 * (time.perf_counter() - started))
        services.append(time_identification(api, image))
    timed = {"the library": library, "five services": services}
    print_table(
        "One warm scan",
        ("through", "median, ms", "95th percentile, ms"),
        ((name, f"{median(ms):.1f}", f"{percentile_95(ms):.1f}") for name, ms in timed.items()),
    )
    return median(services)


def _run_command(archive: Path) -> tuple[float, Sets]:
    started = time.perf_counter()
    command = (LEAFSET, "identify", archive, "--format", "jsonl")
    lines = subprocess.run(command, capture_output=True, check=False)
    if not lines.stdout:
        raise RuntimeError(lines.stderr.decode())
    return time.perf_counter() - started, _sets(lines.stdout)


def _run_batch(
    stack: Service,
    servers: Servers,
    api: httpx.Client,
    archive: Path,
    images: int,
    singles: Iterator[bytes],
) -> Run:
    finished = threading.Event()

    def identify_meanwhile() -> list[float]:
        times = []
        while not finished.wait(_SECONDS_BETWEEN_SINGLES):
            times.append(time_identification(api, next(singles)))
        return times

    before = cpu_seconds(stack, servers)
    with ThreadPoolExecutor(1) as pool:
        meanwhile = pool.submit(identify_meanwhile)
        started = time.perf_counter()
        try:
            url = send_batch(api, archive)
        finally:
            finished.set()
        seconds = time.perf_counter() - started
    cpu = {name: spent - before[name] for name, spent in cpu_seconds(stack, servers).items()}
    sets = _sets(api.get(f"{url}/results").raise_for_status().content)
    return Run(images, seconds, sets, meanwhile.result(), cpu, peak_megabytes(stack))


def _sets(lines: bytes) -> Sets:
    plants = map(json.loads, lines.splitlines())
    return [{each["species"] for each in plant.get("confidence_set", ())} for plant in plants]


def _same_sets(run: Run, expected: Sets) -> int:
    return sum(found == wanted for found, wanted in zip(run.sets, cycle(expected)))


def _report(runs: Sequence[Run], expected: Sets, command_rate: float, idle: float) -> None:
    first = runs[0]

    def figures(run: Run) -> dict[str, str]:
        tail = percentile_95(run.singles) if run.singles else float("nan")
        return {
            "sets that are the command's": f"{_same_sets(run, expected)} of {len(run.sets)}",
            "seconds, with the upload": f"{run.seconds:.1f}",
            "single leaves identified meanwhile": str(len(run.singles)),
            "leaves per second, with those": f"{run.rate:.1f}",
            "share of the command's": f"{run.rate / command_rate:.0%}",
            "share, not counting those": f"{run.images / run.seconds / command_rate:.0%}",
            "time per image, against the first batch": f"{first.rate / run.rate:.2f}",
            "a single leaf's 95th percentile, ms": f"{tail:.0f} ({tail / idle:.1f} times idle)",
            **{
                f"CPU per leaf, ms: {name}": f"{1000 * spent / (run.rate * run.seconds):.1f}"
                for name, spent in run.cpu.items()
            },
            **{
                f"peak memory, MB: {name}": f"{peak:.0f}"
                + ("" if run is first else f" ({peak / first.peaks.get(name, peak) - 1:+.0%})")
                for name, peak in run.peaks.items()
            },
        }

    columns = [figures(run) for run in runs]
    print_table(
        "A batch through the five services",
        ("", *(f"{run.images:,} images" for run in runs)),
        ((name, *(column.get(name, "") for column in columns)) for name in columns[-1]),
    )


if __name__ == "__main__":
    main()
