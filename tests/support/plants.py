"""Plants put straight into a deployment, for tests that drive the pipeline one step at a time."""

import hashlib
import io
from dataclasses import dataclass

import sqlalchemy as sa

from leafset.options import Options
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.db.tables import leaves, plants
from leafset_platform.plants.lifecycle import NewLeaf, NewPlant, accept_plant


@dataclass(frozen=True)
class MemoryFile:
    data: bytes
    filename: str = "leaf.jpg"

    @property
    def digest(self):
        return hashlib.sha256(self.data).hexdigest()

    @property
    def size(self):
        return len(self.data)

    def open(self):
        return io.BytesIO(self.data)


def new_leaves(*files):
    return [NewLeaf(MemoryFile(data)) for data in files]


def new_plant(deployment, client="herbarium", **fields):
    return NewPlant(
        client_id=ensure_client(deployment.database, client),
        request_id="test",
        model_id=deployment.models.active_id(),
        options=Options(confidence=0.9),
        **fields,
    )


def accept(deployment, *files, client="herbarium", **fields):
    plant = new_plant(deployment, client, **fields)
    accept_plant(deployment, plant, new_leaves(*files))
    return plant


def leaf_rows(deployment, plant=None):
    query = sa.select(leaves).order_by(leaves.c.id)
    return deployment.database.read(query.where(leaves.c.plant_id == plant.id) if plant else query)


def set_leaves(deployment, plant, **values):
    deployment.database.write(leaves.update().where(leaves.c.plant_id == plant.id).values(values))


def set_plant(deployment, plant, **values):
    deployment.database.write(plants.update().where(plants.c.id == plant.id).values(values))


def configure(deployment, **settings):
    deployment.settings = deployment.settings.model_copy(update=settings)
