"""Similar plants among a million simulated ones, and the groups of 5,000, in both databases."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import sqlalchemy as sa
from fastapi.testclient import TestClient

from benchmarks.common import parser, print_table
from benchmarks.deployed import percentile_95
from leafset.arrays import Floats, Ints, unit_length
from leafset.features.leaf import LeafFeatures
from leafset.scoring.evidence import Evidence
from leafset_aggregation.fusion import fuse_plants
from leafset_aggregation.grouping import group_large
from leafset_gateway.app import create_app
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.clients.roles import Caller
from leafset_platform.db.tables import batches, leaves, plants
from leafset_platform.db.tables.likeness_tables import (
    UNFILED_CELL,
    groupings,
    likeness_indexes,
    likenesses,
)
from leafset_platform.deployment import Deployment
from leafset_platform.ids import new_id
from leafset_platform.provisioning import provision
from leafset_platform.settings import Settings
from leafset_platform.similar.cells import FULL_CELL, Cells
from leafset_platform.similar.filing import file_some
from leafset_platform.workers.child import Child
from leafset_platform.workers.worker import Worker
from tests.support.processes import peak_megabytes_of
from tests.support.servers import run_servers
from tests.support.service import connect_to

_SPECIES, _TRAITS, _DIMENSIONS = 2000, 64, 768
_CLIENT = "herbarium"
_BATCH = 5000
_ASKED = 30
_NEAR = 200
_STEP = 5000
_LEFT_TO_THE_WORKER = 1400
_DETERMINED_EVERY = 10
_ID_PREFIX, _FIRST_NUMBER = "0" * 22, 10**9


def plant_id(row: int) -> str:
    return f"{_ID_PREFIX}{_FIRST_NUMBER + row}"


def simulate(count: int) -> Floats:
    """A species' share falls with its rank, and its plants vary 0.6 times as much as species do."""
    random = np.random.default_rng(0)
    centres = random.standard_normal((_SPECIES, _TRAITS), np.float32) + 0.5
    axes = random.standard_normal((_TRAITS, _DIMENSIONS), np.float32)
    shares = 1 / (np.arange(_SPECIES) + 20)
    vectors = np.empty((count, _DIMENSIONS), np.float16)
    for start in range(0, count, _STEP):
        traits = centres[random.choice(_SPECIES, _STEP, p=shares / shares.sum())]
        traits += 0.6 * random.standard_normal(traits.shape, np.float32)
        vectors[start : start + _STEP] = unit_length(traits @ axes)
    return vectors


def file_in_memory(vectors: Floats) -> tuple[Cells, Ints]:
    """As the worker would, without the SQL."""
    cells, filed = Cells(_DIMENSIONS), np.full(len(vectors), UNFILED_CELL)
    filed[:FULL_CELL] = cells.split(UNFILED_CELL, vectors[:FULL_CELL])
    last = len(vectors) - _LEFT_TO_THE_WORKER
    for start in range(FULL_CELL, last, _STEP):
        step = slice(start, min(start + _STEP, last))
        filed[step] = cells.nearest(vectors[step])
        for cell in np.flatnonzero(np.bincount(filed[: step.stop]) > FULL_CELL).tolist():
            rows = np.flatnonzero(filed == cell)
            filed[rows] = cells.split(cell, vectors[rows])
    return cells, filed


def truly_nearest(vectors: Floats, asked: Ints) -> tuple[list[set[str]], set[int]]:
    """The ten of each, and all the rows that an answer could show."""
    steps = (vectors[at : at + _STEP].astype(np.float32) for at in range(0, len(vectors), _STEP))
    cosines = np.hstack([vectors[asked].astype(np.float32) @ step.T for step in steps])
    near: set[int] = set()
    for stride in (1, _DETERMINED_EVERY):
        near.update(
            *(stride * np.argpartition(-own, _NEAR)[:_NEAR] for own in cosines[:, ::stride])
        )
    cosines[np.arange(len(asked)), asked] = -1
    return [set(map(plant_id, np.argpartition(-own, 10)[:10])) for own in cosines], near


def first_plant(deployment: Deployment, vector: Floats) -> str:
    """An accepted plant in a batch that waits for its groups. Gives the batch's address."""
    database, model_id, own_id = deployment.database, deployment.models.active_id(), new_id()
    log_probabilities = np.full(len(deployment.models.load(model_id).species), -60, np.float32)
    log_probabilities[0] = 0
    sent = {
        "id": own_id,
        "client_id": ensure_client(database, _CLIENT),
        "request_id": own_id,
        "model_id": model_id,
        "options": {"unknown_share": 0.1},
    }
    file = sent | {"filename": "leaf.jpg", "digest": "0" * 64, "size": 1}
    database.write(batches.insert(), file | {"status": "done", "sealed": True, "unpacked": _BATCH})
    database.write(groupings.insert(), {"id": own_id})
    database.write(plants.insert(), sent | {"batch_id": own_id})
    seen = {
        "features": LeafFeatures(vector.astype(np.float32), "plain").to_bytes(),
        "evidence": Evidence(log_probabilities, own_id, novelty=-10).to_bytes(),
    }
    database.write(leaves.insert().values(plant_id=own_id, position=0, lane="bulk"), file | seen)
    fuse_plants(deployment, own_id)
    return f"/v1/batches/{own_id}"


def fill(deployment: Deployment, vectors: Floats, asked: Ints, near: set[int]) -> str:
    """Clones one plant, as the batch and as those that a search can show. Gives the batch."""
    provision(deployment)
    url, database = first_plant(deployment, -vectors[0]), deployment.database
    [plant], [leaf] = database.read(plants.select()), database.read(leaves.select())
    own: dict[str, Any] = {
        "id": sa.bindparam("clone", type_=sa.Text),
        "batch_id": sa.case((sa.bindparam("in_batch", type_=sa.Boolean), plants.c.batch_id)),
        "determined_at": sa.case((sa.bindparam("named", type_=sa.Boolean), plants.c.updated_at)),
        "determined_species": sa.literal("Olea europaea"),
        "determined_in_set": sa.true(),
    }
    clone = sa.select(*(own.get(x.name, x) for x in plants.c)).where(plants.c.id == plant.id)
    rows = [
        {"clone": plant_id(row), "in_batch": row < _BATCH, "named": row % _DETERMINED_EVERY == 0}
        for row in sorted(map(int, near | set(range(_BATCH))))
    ]
    with database.transaction() as connection:
        connection.execute(plants.insert().from_select(list(plants.c), clone), rows)
    for row in asked.tolist():
        features = LeafFeatures(vectors[row].astype(np.float32), "plain").to_bytes()
        its = {"id": plant_id(row), "plant_id": plant_id(row), "features": features}
        database.write(leaves.insert(), leaf._asdict() | its)
    return url


def load_likenesses(deployment: Deployment, vectors: Floats, cells: Cells, filed: Ints) -> None:
    """In the order of their ids, so that a cell's rows lie far apart. Most have no plant's row."""
    database = deployment.database
    [owner] = database.read(sa.select(*likenesses.c["client_id", "extractor"]))
    index = {"revision": 1, "centres": cells.to_bytes()}
    database.write(likeness_indexes.insert(), owner._asdict() | index)
    table = "likenesses (id, client_id, extractor, named, cell, vector)"
    rows = (
        (plant_id(row), *owner, row % _DETERMINED_EVERY == 0, cell, its.tobytes())
        for row, (cell, its) in enumerate(zip(filed.tolist(), vectors, strict=True))
    )
    with database.connection() as connection:
        connection.detach()
        cursor: Any = connection.connection.cursor()
        if database.is_sqlite:
            cursor.executescript(
                "PRAGMA foreign_keys=OFF; PRAGMA synchronous=OFF; PRAGMA cache_size=-300000; BEGIN"
            )
            cursor.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?)", rows)
            cursor.executescript("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            cursor.execute("ALTER TABLE likenesses DROP CONSTRAINT fk_likenesses_id")
            with cursor.copy(f"COPY {table} FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["text", "text", "text", "bool", "int4", "bytea"])
                for row in rows:
                    copy.write_row(row)
    while file_some(database):
        pass


def ask(reopen: Callable[[], Deployment], url: str, truth: dict[str, set[str]]) -> list[str]:
    """In a process that runs only the gateway."""
    deployment = reopen()
    caller = Caller(ensure_client(deployment.database, _CLIENT), "client")
    api = TestClient(create_app(deployment, caller), "http://localhost")

    def timed(address: str, times: list[float]) -> Any:
        started = time.perf_counter()
        answer = api.get(address).raise_for_status()
        times.append(1000 * (time.perf_counter() - started))
        return answer.json()

    with api:
        timed(f"/v1/identifications/{next(iter(truth))}", [])
        at_rest = psutil.Process().memory_info().rss / 1e6
        timed(f"/v1/identifications/{next(iter(truth))}/similar", [])
        searches: list[float] = []
        found, before = 0, time.process_time()
        for asked, nearest in truth.items():
            items = timed(f"/v1/identifications/{asked}/similar", searches)["items"]
            found += len(nearest & {each["id"] for each in items})
        own_time = 1000 * (time.process_time() - before) / len(truth)
        pages: list[float] = []
        cursor, before = "0", time.process_time()
        while cursor:
            cursor = timed(f"{url}/groups?cursor={cursor}", pages)["next_cursor"]
        for_pages = 1000 * (time.process_time() - before)
    return [
        f"{statistics.median(searches):.0f} / {percentile_95(searches):.0f} / {own_time:.0f}",
        f"{found / (10 * len(truth)):.0%}",
        f"{statistics.median(pages):.0f} / {sum(pages):.0f} / {for_pages:.0f}",
        f"{peak_megabytes_of(os.getpid()) - at_rest:.0f}",
    ]


def measure(count: int) -> Iterator[list[str]]:
    vectors = simulate(count)
    asked = np.random.default_rng(1).choice(count, _ASKED, replace=False)
    tens, near = truly_nearest(vectors, asked)
    truth = dict(zip(map(plant_id, asked), tens, strict=True))
    cells, filed = file_in_memory(vectors)

    def row(name: str, deployment: Deployment) -> list[str]:
        url = fill(deployment, vectors, asked, near)
        load_likenesses(deployment, vectors, cells, filed)
        worker, started = Worker(deployment, "aggregation"), time.perf_counter()
        group_large(worker)
        grouped = f"{time.perf_counter() - started:.1f}"
        with closing(Child(600)) as child:
            return [name, *child.call(ask, deployment.reopen, url, truth), grouped]

    with tempfile.TemporaryDirectory() as folder:
        yield row("SQLite", Deployment.embedded(Settings(), Path(folder)))
    with run_servers(fsync=False) as servers:
        yield row("PostgreSQL", connect_to(servers.new_namespace()))


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--plants", type=int, default=1_000_000, help=f"a multiple of {_STEP}")
    header = (
        *("database", "similar, ms: median / 95% / gateway's processor", "true ten found"),
        *("groups, ms: a page / all / processor", "gateway grows by, MB", "grouping, s"),
    )
    print_table("Similar plants and groups", header, measure(arguments.parse_args().plants))
