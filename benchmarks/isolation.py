"""What one client's heavy calls cost another's single leaf, under `serve` and with five services.

The busy client has two batches, of 5,000 plants each or with --full of 100,000. Each of its calls
is watched until its work ends, or for 3 seconds (--full: 60). No leaf is sent twice, so nothing
comes from cached features. The machine should be idle.
"""

import io
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median
from zipfile import ZipFile

import httpx
import sqlalchemy as sa
from PIL import Image

from benchmarks.cloning import clone_plants
from benchmarks.common import parser, print_table
from benchmarks.deployed import (
    distinct,
    imageclef_rows,
    percentile_95,
    send_batch,
    some_scans,
    time_identification,
    write_zip,
)
from benchmarks.lists import write_flora
from leafset.model.file import load_model, model_to_bytes
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.db.tables import CHANGING, DELETED_PLANT, UNSEALED, batches, plants
from leafset_platform.storage.blobs import pieces
from tests.support.servers import run_servers
from tests.support.service import Service, run_embedded, run_stack

_SEEDS = 20
_WARM_UP, _IDLE_LEAVES = 5, 20
_PAUSE_SECONDS = 0.05
_AT_ONCE = 48
# With --full, the taxonomy is as large as the whole world's flora.
_NAMES_PER_PLANT = 15
_OBSERVER = "Ann Other"


@dataclass
class Busy:
    """The client that makes the heavy calls."""

    service: Service
    api: httpx.Client
    datasets: Path
    batch_ids: list[str]
    size: int
    ends: float = 0

    @property
    def batch(self) -> str:
        return f"/v1/batches/{self.batch_ids[0]}"

    @property
    def time_left(self) -> float:
        return max(0, self.ends - time.monotonic())

    def read(self, address: str) -> None:
        """It hangs up when the time is over."""
        reading = self.api.stream("GET", address, timeout=self.time_left + 0.1)
        with suppress(httpx.ReadTimeout), reading as answer:
            for _ in answer.raise_for_status().iter_raw():
                if not self.time_left:
                    return

    def post(self, address: str, json: object = None) -> None:
        """It hangs up when the time is over."""
        with suppress(httpx.ReadTimeout):
            self.api.post(address, json=json, timeout=self.time_left + 0.1).raise_for_status()

    def wait_while(self, query: sa.Select[str]) -> None:
        while self.time_left and self.service.deployment.database.read(query.limit(1)):
            time.sleep(0.25)

    def at_once(self, call: Callable[[int], object], times: int = _AT_ONCE) -> None:
        with ThreadPoolExecutor(times) as pool:
            list(pool.map(call, range(times)))


def export(format: str, busy: Busy) -> None:
    busy.read(f"{busy.batch}/results?format={format}")


def abandon_exports(busy: Busy) -> None:
    def begin(_: int) -> None:
        with busy.api.stream("GET", f"{busy.batch}/results?format=xlsx"):
            pass

    busy.at_once(begin)
    time.sleep(1)


def search(busy: Busy) -> None:
    def look(_: int) -> None:
        with suppress(httpx.ReadTimeout):
            busy.api.get("/v1/identifications?q=a&limit=200", timeout=busy.time_left + 0.1)

    busy.at_once(look)


def determine(busy: Busy) -> None:
    query = sa.select(plants.c.external_id).where(plants.c.batch_id == busy.batch_ids[0])
    found = busy.service.deployment.database.read(query.limit(5000))
    rows = [{"external_id": row.external_id, "species": "Quercus ilex"} for row in found]
    busy.post(f"/v1/determinations?batch_id={busy.batch_ids[0]}", rows)


def name_group(busy: Busy) -> None:
    busy.post(f"{busy.batch}/groups/1/determination", {"species": "Olea europaea"})


def reidentify(busy: Busy) -> None:
    later = model_to_bytes(replace(load_model(), description="With the same extractor."))
    model_id, _ = busy.service.deployment.models.add(later)
    busy.api.post(f"{busy.batch}/reidentify", json={"model": model_id}).raise_for_status()
    busy.wait_while(sa.select(batches.c.id).where(batches.c.status == "running"))


def cancel(busy: Busy) -> None:
    if busy.api.get(busy.batch).json()["status"] == "running":
        busy.post(f"{busy.batch}/cancel")


def delete(busy: Busy) -> None:
    busy.api.delete(busy.batch).raise_for_status()
    busy.wait_while(sa.select(batches.c.id).where(CHANGING))
    busy.wait_while(sa.select(plants.c.id).where(DELETED_PLANT))


def erase(busy: Busy) -> None:
    with suppress(httpx.ReadTimeout):
        busy.api.delete(f"/v1/observers/{_OBSERVER}", timeout=busy.time_left).raise_for_status()


def send_archive(busy: Busy) -> None:
    """Of as many files as a batch has plants. They are no images, so unpacking is most of it."""
    with ZipFile(archive := io.BytesIO(), "w") as zipped:
        for number in range(busy.size):
            zipped.writestr(f"{number}.jpg", b"leaf")
    sent = busy.api.post("/v1/batches", files={"archive": archive.getvalue()}).raise_for_status()
    busy.wait_while(sa.select(batches.c.id).where(UNSEALED))
    busy.api.delete(sent.headers["Location"])


@cache
def large_jpeg_2000(datasets: Path) -> bytes:
    scan = Image.open(io.BytesIO(some_scans(datasets, 1)[0])).convert("L").resize((7000, 10_000))
    scan.save(file := io.BytesIO(), "JPEG2000", irreversible=True, quality_layers=[40])
    return file.getvalue()


def send_large_images(busy: Busy) -> None:
    numbers = count()
    while busy.time_left:
        image = distinct(large_jpeg_2000(busy.datasets), next(numbers))
        busy.api.post("/v1/identifications", files={"images": ("a.jp2", image)}).raise_for_status()


@cache
def flora(names: int) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write_flora(path := Path(folder, "names.csv"), names)
        return path.read_bytes()


def put_flora(address: str, names: int, busy: Busy) -> None:
    """It is watched to its end, as the next calls read it."""
    busy.api.put(
        address, content=pieces(io.BytesIO(data := flora(names)), len(data)), timeout=None
    ).raise_for_status()


def put_taxonomy(busy: Busy) -> None:
    put_flora("/v1/taxonomy", _NAMES_PER_PLANT * busy.size, busy)


def put_checklist(busy: Busy) -> None:
    put_flora("/v1/checklists/flora", busy.size, busy)


def put_taxonomies(busy: Busy) -> None:
    def put(_: int) -> None:
        with suppress(httpx.TimeoutException):
            busy.api.put("/v1/taxonomy", content=flora(busy.size), timeout=busy.time_left + 0.1)

    busy.at_once(put, 16)


CASES: dict[str, Callable[[Busy], None]] = {
    **{f"export, {format}": partial(export, format) for format in ("xlsx", "csv", "dwca")},
    f"{_AT_ONCE} abandoned exports": abandon_exports,
    f"{_AT_ONCE} searches at once": search,
    "5,000 determinations": determine,
    "naming a group": name_group,
    "training set": lambda busy: busy.read("/v1/training-set"),
    "JPEG 2000 of 70 megapixels": send_large_images,
    "unpacking a batch": send_archive,
    "16 taxonomies at once": put_taxonomies,
    "storing a taxonomy": put_taxonomy,
    "downloading the taxonomy": lambda busy: busy.read("/v1/taxonomy?format=csv"),
    "storing a checklist": put_checklist,
    # These change the batches, and so come last.
    "identifying again": reidentify,
    "cancelling": cancel,
    "deleting a batch": delete,
    "erasing an observer": erase,
}


def prepare(service: Service, datasets: Path, size: int) -> Busy:
    api, database = service.new_client("admin", "busy"), service.deployment.database
    rows = [row for row in imageclef_rows(datasets) if row["view"] == "scan"][:_SEEDS]
    rows = [row | {"plant_id": str(at), "observer": _OBSERVER} for at, row in enumerate(rows)]
    with tempfile.TemporaryDirectory() as folder:
        send_batch(api, write_zip(Path(folder) / "seeds.zip", datasets, rows, [0]))
    # The training set needs some, however far the other calls come.
    named = [{"external_id": str(at), "species": rows[at]["species"]} for at in range(2)]
    api.post("/v1/determinations", json=named).raise_for_status()
    batch_ids = clone_plants(database, ensure_client(database, "busy"), 2 * size, size)
    return Busy(service, api, datasets, batch_ids, size)


def measure(busy: Busy, cases: Sequence[str], seconds: float) -> Iterator[Sequence[object]]:
    service = busy.service
    gateway = service.processes.get("gateway") or service.processes["serve"]
    other = service.new_client()
    scans = map(distinct, cycle(some_scans(busy.datasets, _IDLE_LEAVES)), count())

    def timed() -> Iterator[float]:
        for scan in scans:
            time.sleep(_PAUSE_SECONDS)
            yield time_identification(other, scan)

    def row(name: str, times: Sequence[float], took: str) -> Sequence[object]:
        shown = f"{median(times):.0f}", f"{percentile_95(times):.0f}", f"{max(times):.0f}"
        ratio = f"{median(times) / median(idle):.1f}"
        peak = f"{gateway.peak_megabytes:.0f}"
        # Linux then counts the peak anew.
        Path(f"/proc/{gateway.pid}/clear_refs").write_text("5")
        return name, took, len(times), " / ".join(shown), ratio, peak

    idle = list(islice(timed(), _WARM_UP, _WARM_UP + _IDLE_LEAVES))
    yield row("none", idle, "")
    for name in cases:
        started, times = time.monotonic(), []
        busy.ends = started + seconds
        with ThreadPoolExecutor(1) as pool:
            call = pool.submit(CASES[name], busy)
            for milliseconds in timed():
                times.append(milliseconds)
                if call.done():
                    break
        call.result()
        yield row(name, times, f"{time.monotonic() - started:.0f}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--plants", type=int, help="in each batch")
    options.add_argument("--seconds", type=float, help="to watch each call")
    options.add_argument("--only", nargs="+", default=[""], help="the calls with these words")
    options.add_argument("--mode", choices=("serve", "services"))
    arguments = options.parse_args()
    size, seconds = (100_000, 60) if arguments.full else (5000, 3)
    cases = [name for name in CASES if any(word in name for word in arguments.only)]
    if send_large_images in map(CASES.get, cases):
        large_jpeg_2000(arguments.datasets)
    if any("taxonom" in name or "checklist" in name for name in cases):
        for names in (1, _NAMES_PER_PLANT):
            flora(names * (arguments.plants or size))
    header = ("heavy call", "watched, s", "leaves", "leaf, ms: median / 95% / worst")
    for mode in [arguments.mode] if arguments.mode else ["serve", "services"]:
        with ExitStack() as running:
            if mode == "serve":
                service = running.enter_context(run_embedded())
            else:
                service = running.enter_context(run_stack(running.enter_context(run_servers())))
            busy = prepare(service, arguments.datasets, arguments.plants or size)
            print_table(
                f"One leaf beside another client's heavy call ({mode})",
                (*header, "times the idle median", "gateway's peak, MB"),
                measure(busy, cases, arguments.seconds or seconds),
            )


if __name__ == "__main__":
    main()
