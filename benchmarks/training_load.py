"""What a training costs a single leaf: python -m benchmarks.training_load DATASETS [--seconds 600]

Leaves are sent one at a time, first to an idle service and then while it extends the starter model.
No image is sent twice, so nothing comes from cached features. The machine should be idle.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median

import httpx

from benchmarks.common import leaves_of, parser, print_table
from benchmarks.deployed import distinct, percentile_95, some_scans, time_identification
from tests.support.processes import eventually
from tests.support.servers import run_servers
from tests.support.service import Service, run_embedded, run_stack

_WARM_UP = 5
_IDLE_LEAVES = 40
_DETERMINED_PLANTS = 10
# Without a pause the training would get next to no time, and so could do no harm.
_PAUSE_SECONDS = 0.15


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seconds", type=float, default=600, help="to measure a training at most")
    arguments = options.parse_args()
    print_table(
        "One leaf during a training",
        (
            *("mode", "idle median, ms", "idle 95th percentile", "leaves during it", "median"),
            *("95th percentile", "times the idle median", "the training", "its seconds"),
        ),
        _rows(arguments.datasets, arguments.seconds),
    )


def _rows(datasets: Path, seconds: float) -> Iterator[Sequence[object]]:
    with run_embedded() as service:
        yield "leafset serve", *_measure(service, datasets, seconds)
    with run_servers() as servers, run_stack(servers) as stack:
        worker = stack.add_process("training", "worker", "training")
        worker.start()
        eventually(lambda: '"ready"' in worker.log.read_text(), "the training worker")
        yield "separate services", *_measure(stack, datasets, seconds)


def _measure(service: Service, datasets: Path, seconds: float) -> Sequence[object]:
    api = service.new_client("admin")
    _determine_some(api, datasets)
    scans = map(distinct, cycle(some_scans(datasets, _IDLE_LEAVES)), count())

    def timed() -> Iterator[float]:
        for scan in scans:
            time.sleep(_PAUSE_SECONDS)
            yield time_identification(api, scan)

    idle = list(islice(timed(), _WARM_UP, _WARM_UP + _IDLE_LEAVES))
    url = (
        api.post("/v1/trainings", json={"confirmed_names": "all"})
        .raise_for_status()
        .headers["Location"]
    )
    started, busy = time.monotonic(), []
    for milliseconds in timed():
        busy.append(milliseconds)
        training, elapsed = api.get(url).json(), time.monotonic() - started
        if training["status"] not in ("queued", "running") or elapsed > seconds:
            break
    reached = "{stage}, {done} of {total}".format(**training["progress"])
    return (
        *(f"{median(idle):.0f}", f"{percentile_95(idle):.0f}", len(busy)),
        *(f"{median(busy):.0f}", f"{percentile_95(busy):.0f}"),
        f"{percentile_95(busy) / median(idle):.2f}",
        reached if training["status"] == "running" else training["status"],
        f"{elapsed:.0f}",
    )


def _determine_some(api: httpx.Client, datasets: Path) -> None:
    for leaf in leaves_of(datasets / "field-herbs" / "train.csv")[:_DETERMINED_PLANTS]:
        sent = api.post("/v1/identifications", files={"images": (leaf.path, leaf.read())})
        url = f"/v1/identifications/{sent.json()['id']}/determination"
        api.put(url, json={"species": leaf.species}).raise_for_status()


if __name__ == "__main__":
    main()
