"""What the five services cost over the library: latency, bulk CPU and memory.

python -m benchmarks.service [FOLDER] [--leaves 100]

FOLDER holds JPEG scans; without it, leaves are drawn. No image is sent twice by one client, so
nothing comes from cached features. The machine should be otherwise idle.
"""

import argparse
import statistics
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import httpx
import psutil
import sqlalchemy as sa

from leafset.drawing import SHAPES, draw_leaf
from leafset.features.batch import LeafSource, extract_many
from leafset.features.extractor import create_extractor
from leafset.imaging.decode import decode_image
from leafset.model.file import load_model
from leafset_platform.tables import QUEUED
from tests.support.processes import Process, eventually
from tests.support.servers import Servers, run_servers
from tests.support.service import Service, run_stack

_WARM_UP = 5
_LEAVES_PER_BULK_PLANT = 16
_INTERACTIVE_LEAVES = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--leaves", type=int, default=100)
    arguments = parser.parse_args()
    files = _leaves(arguments.folder, arguments.leaves + _WARM_UP)
    # Under this allowance single leaves are interactive, and larger plants take the bulk lane.
    with (
        run_servers() as servers,
        run_stack(servers, interactive_leaves=_INTERACTIVE_LEAVES) as stack,
    ):
        _report_latency(stack, files)
        _report_bulk(stack, servers, files)
        _report_memory(stack)


def _leaves(folder: Path | None, count: int) -> list[bytes]:
    if folder:
        paths = sorted(folder.rglob("*.jpg"))
        return [path.read_bytes() for path in paths[:: max(1, len(paths) // count)][:count]]
    drawn = (draw_leaf(SHAPES[n % len(SHAPES)], plant=n, size=(600, 800)) for n in range(count))
    return [leaf.encode("JPEG") for leaf in drawn]


def _post(api: httpx.Client, files: Sequence[bytes], wait: float) -> None:
    parts = [("images", ("leaf.jpg", data)) for data in files]
    response = api.post("/v1/identifications", params={"wait": wait}, files=parts)
    if response.status_code != (200 if wait else 202):
        raise RuntimeError(response.text)


def _report_latency(stack: Service, files: Sequence[bytes]) -> None:
    model = load_model()
    extractor = create_extractor(model.spec)
    api = stack.new_client()
    library, service = [], []
    # In turns, so that a change in the machine's speed touches both alike.
    for data in files:
        started = time.perf_counter()
        model.conclude([model.weigh(extractor.extract(decode_image(data)))])
        between = time.perf_counter()
        _post(api, [data], wait=60)
        library.append(1000 * (between - started))
        service.append(1000 * (time.perf_counter() - between))
    base = statistics.median(library[_WARM_UP:])
    print("| one warm leaf | median, ms | 95th percentile, ms | times the library |")
    print("| --- | --- | --- | --- |")
    for name, times in (("library call", library), ("five services", service)):
        median, tail = statistics.median(times[_WARM_UP:]), _percentile_95(times[_WARM_UP:])
        print(f"| {name} | {median:.1f} | {tail:.1f} | {median / base:.2f} |")


def _percentile_95(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def _report_bulk(stack: Service, servers: Servers, files: Sequence[bytes]) -> None:
    processes = stack.processes | {
        name: server for name, server in vars(servers).items() if isinstance(server, Process)
    }
    _run_bulk(stack, files[: 2 * _LEAVES_PER_BULK_PLANT])
    before = _cpu_seconds(processes)
    seconds = _run_bulk(stack, files)
    spent = {name: total - before[name] for name, total in _cpu_seconds(processes).items()}
    _run_library(files[:_WARM_UP])
    library_seconds = _run_library(files)

    print("\n| bulk lane | leaves per second | share of the library's |\n| --- | --- | --- |")
    for name, taken in (("library, every core", library_seconds), ("five services", seconds)):
        print(f"| {name} | {len(files) / taken:.1f} | {library_seconds / taken:.0%} |")
    print("\n| bulk lane, with children | CPU per leaf, ms |\n| --- | --- |")
    for name, taken in spent.items():
        print(f"| {name} | {1000 * taken / len(files):.1f} |")


def _run_bulk(stack: Service, files: Sequence[bytes]) -> float:
    api = stack.new_client()
    unfinished = sa.select(sa.exists().where(QUEUED))
    started = time.perf_counter()
    for start in range(0, len(files), _LEAVES_PER_BULK_PLANT):
        _post(api, files[start : start + _LEAVES_PER_BULK_PLANT], wait=0)
    eventually(lambda: not stack.deployment.database.read(unfinished)[0][0])
    return time.perf_counter() - started


def _run_library(files: Sequence[bytes]) -> float:
    model = load_model()
    started = time.perf_counter()
    for leaf in extract_many(
        model.spec, (LeafSource("leaf.jpg", data.__bytes__) for data in files)
    ):
        if isinstance(leaf, Exception):
            raise leaf
        model.weigh(leaf.features)
    return time.perf_counter() - started


def _family(process: Process) -> list[psutil.Process]:
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def _cpu_seconds(processes: Mapping[str, Process]) -> dict[str, float]:
    return {
        name: sum(sum(member.cpu_times()[:4]) for member in _family(process))
        for name, process in processes.items()
    }


def _report_memory(stack: Service) -> None:
    # The gateway's worst case among stated limits: the largest image, sent and read back.
    api = stack.new_client()
    largest = bytes(round(stack.deployment.settings.max_image_mb * 1e6))
    refusal = api.post("/v1/identifications", files={"images": ("large.tif", largest)}).json()
    print("\n| service | resident, MB | with children, MB |\n| --- | --- | --- |")
    api.get(refusal["identification"]["leaves"][0]["image_url"]).raise_for_status()
    for name, process in stack.processes.items():
        sizes = [member.memory_info().rss / 1e6 for member in _family(process)]
        print(f"| {name} | {sizes[0]:.0f} | {sum(sizes):.0f} |")
    status = Path(f"/proc/{stack.processes['gateway'].pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    print(f"\nThe gateway's peak, with an upload of {len(largest) / 1e6:.0f} MB: {peak:.0f} MB.")


if __name__ == "__main__":
    main()
