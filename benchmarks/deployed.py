"""What the benchmarks of the five services share: scans to send, and the processes' costs."""

import csv
import io
import statistics
import time
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import httpx
import psutil

from tests.support.processes import Process, peak_megabytes_of
from tests.support.servers import Servers
from tests.support.service import Service

Rows = Sequence[Mapping[str, str]]

_SECONDS_BETWEEN_POLLS = 0.5


def imageclef_rows(datasets: Path) -> list[dict[str, str]]:
    with (datasets / "imageclef2011" / "test.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def image_of(datasets: Path, row: Mapping[str, str]) -> bytes:
    return (datasets / "imageclef2011" / row["path"]).read_bytes()


def some_scans(datasets: Path, count: int) -> list[bytes]:
    rows = [row for row in imageclef_rows(datasets) if row["view"] == "scan"]
    return [image_of(datasets, row) for row in rows[:: max(1, len(rows) // count)][:count]]


def distinct(image: bytes, number: int) -> bytes:
    """The same picture in other bytes, so that no cache serves it."""
    return image + b"\ncopy %d" % number


def write_zip(path: Path, datasets: Path, rows: Rows, copies: Sequence[int]) -> Path:
    """Copy 0 has the files' own bytes."""
    manifest = io.StringIO()
    table = csv.DictWriter(manifest, list(rows[0]))
    table.writeheader()
    with zipfile.ZipFile(path, "w") as archive:
        for copy in copies:
            for row in rows:
                entry, image = f"{copy}/{row['path']}", image_of(datasets, row)
                archive.writestr(entry, distinct(image, copy) if copy else image)
                table.writerow({**row, "path": entry, "plant_id": f"{copy}-{row['plant_id']}"})
        archive.writestr("manifest.csv", manifest.getvalue())
    return path


def send_batch(api: httpx.Client, archive: Path) -> str:
    """Gives the batch's URL once it is done."""
    with archive.open("rb") as file:
        response = api.post("/v1/batches", files={"archive": file}).raise_for_status()
    url = response.headers["Location"]
    while (batch := api.get(url).json())["status"] in ("queued", "running"):
        time.sleep(_SECONDS_BETWEEN_POLLS)
    if batch["status"] != "done":
        raise RuntimeError(batch)
    return url


def time_identification(api: httpx.Client, image: bytes) -> float:
    """In milliseconds."""
    started = time.perf_counter()
    response = api.post("/v1/identifications", files={"images": ("leaf.jpg", image)})
    if response.status_code != 200:
        raise RuntimeError(response.text)
    return 1000 * (time.perf_counter() - started)


def percentile_95(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1] if times[1:] else times[0]


def cpu_seconds(stack: Service, servers: Servers) -> dict[str, float]:
    """So far, with children, for each service and each server that runs as a local program."""
    local = {name: each for name, each in vars(servers).items() if isinstance(each, Process)}
    return {
        name: sum(sum(member.cpu_times()[:4]) for member in _family(process))
        for name, process in (stack.processes | local).items()
    }


def peak_megabytes(stack: Service) -> dict[str, float]:
    """The most that each service's process, and each of its children, has held so far."""
    peaks = {}
    for name, process in stack.processes.items():
        _, *children = _family(process)
        working = (child for child in children if "--multiprocessing-fork" in child.cmdline())
        peaks[name] = process.peak_megabytes
        for number, child in enumerate(sorted(working, key=psutil.Process.create_time), start=1):
            peaks[f"{name}, child {number}"] = peak_megabytes_of(child.pid)
    return peaks


def _family(process: Process) -> list[psutil.Process]:
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]
