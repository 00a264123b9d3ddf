"""The two clients: a hundred real plants, cloned, and a few beside them."""

from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from benchmarks.cloning import clone_plants
from benchmarks.deployed import imageclef_rows, send_batch, some_scans, write_zip
from benchmarks.growth.look_alikes import LookAlikes
from leafset_platform.db.database import Database
from leafset_platform.db.tables import metadata, plants
from leafset_platform.deployment import Deployment
from leafset_platform.provisioning import provision
from tests.support.service import run_embedded

RARE_OBSERVER = "Ann Example"

_TABLES = (
    *("clients", "batches", "plants", "leaves", "likenesses", "groupings"),
    *("audit_settings", "audits", "species_lists", "monthly_sums"),
)
_SEEDS, _SMALL, _RARE = 100, 14, 20


@dataclass(frozen=True)
class Stock:
    large_id: str
    small_id: str
    batch_id: str
    """A tenth of the large client's plants, from their middle."""
    nearest: dict[str, set[str]]


def identify_seeds(datasets: Path, folder: Path) -> Database:
    """One in ten is determined, and about one in twenty is drawn for the audit."""
    scans = [row for row in imageclef_rows(datasets) if row["view"] == "scan"][::5][:_SEEDS]
    rows = [row | {"plant_id": f"H{number}"} for number, row in enumerate(scans)]
    with run_embedded(data_dir=folder / "seeds") as service:
        small, large = (service.new_client(client=name) for name in ("small", "large"))
        for scan in some_scans(datasets, _SMALL):
            small.post("/v1/identifications", files={"images": ("leaf.jpg", scan)})
        large.put("/v1/audit", json={"share": 0.05}).raise_for_status()
        send_batch(large, write_zip(folder / "seeds.zip", datasets, rows, [0]))
        names = [{"plant_id": f"0-{x['plant_id']}", "species": x["species"]} for x in rows[::10]]
        large.post("/v1/determinations", json=names).raise_for_status()
        for drawn in large.get("/v1/audit/plants?limit=1").json()["items"]:
            naming = {"species": "Ficus carica", "confirmed": True}
            large.put(f"/v1/audit/plants/{drawn['id']}/naming", json=naming).raise_for_status()
        return service.deployment.database


def grow(deployment: Deployment, seeds: Database, count: int, look_alikes: LookAlikes) -> Stock:
    provision(deployment)
    database = deployment.database
    for table in map(metadata.tables.__getitem__, _TABLES):
        if rows := [row._asdict() for row in seeds.read(table.select())]:
            database.write(table.insert(), rows)
    ids = {row.name: row.id for row in seeds.read(metadata.tables["clients"].select())}
    made = clone_plants(database, ids["large"], count, count // 10, lean=True, alike=False)
    batch_id = made[len(made) // 2]
    some = sa.select(plants.c.id).filter_by(batch_id=batch_id).order_by(plants.c.id)
    rare = [row.id for row in database.read(some.offset(count // 20).limit(_RARE))]
    odd = {"observation": {"observer": RARE_OBSERVER}, "leaves_disagree": True}
    database.write(plants.update().where(plants.c.id.in_(rare)), odd)
    nearest = look_alikes.store(database, ids["large"])
    if not database.is_sqlite:
        # As autovacuum would have by now.
        database.write(sa.text("VACUUM ANALYZE"))
    return Stock(ids["large"], ids["small"], batch_id, nearest)
