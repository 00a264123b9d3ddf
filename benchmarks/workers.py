"""One features worker against two, and what a leaf costs in CPU and in storage.

python -m benchmarks.workers DATASETS [--images 480] [--singles 60]

Each worker has one slot, so it stands for one core. The images are spread evenly over ImageCLEF
2011's test split, and none is sent twice with the same bytes. The machine should be idle.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from benchmarks.common import parser, print_table
from benchmarks.deployed import (
    Rows,
    cpu_seconds,
    distinct,
    image_of,
    imageclef_rows,
    send_batch,
    time_identification,
    write_zip,
)
from leafset_platform.deployment import Deployment
from leafset_platform.storage.archives import BATCH_FOLDER
from leafset_platform.storage.images import FOLDER
from leafset_platform.workers.presence import count_workers
from tests.support.processes import eventually
from tests.support.servers import Servers, run_servers
from tests.support.service import Service, run_stack

_WARM_UP_IMAGES = 32
_SECOND_WORKER = "features-2"
_TABLE_BYTES = sa.text("SELECT pg_total_relation_size('plants') + pg_total_relation_size('leaves')")
_LOG_BYTES = sa.text("SELECT pg_current_wal_insert_lsn() - '0/0'")


@dataclass(frozen=True)
class Run:
    leaves: int
    seconds: float
    cpu: dict[str, float]
    stored: dict[str, int]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--images", type=int, default=480, help="in each batch")
    options.add_argument("--singles", type=int, default=60, help="sent one to a request")
    arguments = options.parse_args()
    datasets, copies = arguments.datasets, count(1)
    rows = _spread(imageclef_rows(datasets), arguments.images)
    singles = [distinct(image_of(datasets, row), 0) for row in _spread(rows, arguments.singles)]

    with (
        TemporaryDirectory() as folder,
        run_servers() as servers,
        run_stack(servers, bulk_slots=1) as stack,
    ):
        api = stack.new_client()

        def run_batch() -> Run:
            path = Path(folder, "leaves.zip")
            send_batch(api, write_zip(path, datasets, rows[:_WARM_UP_IMAGES], [next(copies)]))
            write_zip(path, datasets, rows, [next(copies)])
            return _measure(stack, servers, len(rows), partial(send_batch, api, path))

        time_identification(api, distinct(singles[0], 0))
        one_by_one = _measure(
            stack, servers, len(singles), lambda: [time_identification(api, x) for x in singles]
        )
        one = run_batch()
        stack.add_process(_SECOND_WORKER, "worker", "features").start()
        eventually(lambda: count_workers(stack.deployment.database).get("features") == 2)
        two = run_batch()

    plants = len({row["plant_id"] for row in rows})
    _report(
        f"Features workers of one core each: a batch of {len(rows)} leaves of {plants} plants",
        {"batch, one worker": one, "batch, two workers": two, "one leaf a request": one_by_one},
    )
    print(f"\nTwo workers are {one.seconds / two.seconds:.2f} times as fast as one.")


def _spread(rows: Rows, size: int) -> Rows:
    size = min(size, len(rows))
    return [rows[number * len(rows) // size] for number in range(size)]


def _measure(stack: Service, servers: Servers, leaves: int, work: Callable[[], object]) -> Run:
    deployment = stack.deployment
    before = _stored_bytes(deployment)
    log_start, cpu = _log_bytes(deployment), cpu_seconds(stack, servers)
    started = time.perf_counter()
    work()
    seconds = time.perf_counter() - started
    cpu = {name: spent - cpu[name] for name, spent in cpu_seconds(stack, servers).items()}
    cpu["features"] += cpu.pop(_SECOND_WORKER, 0)
    logged = _log_bytes(deployment) - log_start
    grown = {name: size - before[name] for name, size in _stored_bytes(deployment).items()}
    return Run(leaves, seconds, cpu, {**grown, "PostgreSQL's log, written": logged})


def _stored_bytes(deployment: Deployment) -> dict[str, int]:
    """Rows are weighed without their dead versions, whose room PostgreSQL uses again."""
    database, blobs = deployment.database, deployment.blobs
    database.write(sa.text("VACUUM FULL plants, leaves"))
    names = [*blobs.names(FOLDER), *blobs.names(BATCH_FOLDER)]
    return {
        "rows and indexes": database.read(_TABLE_BYTES)[0][0],
        "blobs": sum(len(piece) for name in names for piece in blobs.stream(name)),
    }


def _log_bytes(deployment: Deployment) -> int:
    return int(deployment.database.read(_LOG_BYTES)[0][0])


def _report(title: str, runs: dict[str, Run]) -> None:
    def figures(run: Run) -> dict[str, str]:
        def per_leaf(label: str, amounts: dict[str, float], unit: float) -> dict[str, str]:
            return {
                f"{label}: {name}": f"{amount / unit / run.leaves:.1f}"
                for name, amount in amounts.items()
            }

        return {
            "leaves per second": f"{run.leaves / run.seconds:.1f}",
            **per_leaf("CPU per leaf, ms", {**run.cpu, "all": sum(run.cpu.values())}, 1e-3),
            **per_leaf("kB per leaf", {**run.stored}, 1e3),
        }

    columns = [figures(run) for run in runs.values()]
    print_table(
        title, ("", *runs), ((name, *(each[name] for each in columns)) for name in columns[0])
    )


if __name__ == "__main__":
    main()
