"""Simulated plants, of known species and of strangers, put through fusion with no worker."""

from functools import cache

import sqlalchemy as sa
from fastapi.testclient import TestClient

from leafset_aggregation.fusion import fuse_plants
from leafset_aggregation.settling import settle_some
from leafset_gateway.app import create_app
from leafset_platform.batches.lifecycle import finish_batches
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.clients.roles import Caller
from leafset_platform.db.tables import leaves
from leafset_platform.plants.lifecycle import SETTLED
from leafset_platform.queue.names import SETTLING
from tests.support.queues import take_messages
from tests.support.simulation import Flora

KNOWN = 24

_FIRST_APP = {}


def _flora():
    return Flora(species=2 * KNOWN, plant_spread=0.8)


@cache
def half_knowing_model():
    flora = _flora()
    return flora.fit(flora.collect([10] * KNOWN + [0] * KNOWN, leaves=3)).model


@cache
def stream(*stretches):
    """Each plant's species and its one leaf's evidence, for stretches of (plants, share)."""
    flora, model, plants = _flora(), half_knowing_model(), []
    # Past the plants that the model learned from.
    flora.collect(10, leaves=3)
    for count, share in stretches:
        strangers = flora.rng.permutation(count) < round(count * share)
        for species in flora.rng.integers(KNOWN, size=count) + KNOWN * strangers:
            plants.append((flora.name(species), model.weigh(*flora.plant(species, 1))))
    return plants


def api_of(deployment, client="herbarium"):
    caller = Caller(ensure_client(deployment.database, client), "admin")
    app = create_app(deployment, caller)
    # Routes hold no state, and take longer to prepare than most tests take to run.
    app.router.routes = _FIRST_APP.setdefault("routes", app.router.routes)
    return TestClient(app, "http://localhost")


def give_evidence(deployment, evidence):
    """`evidence` is by file name. Fuses the plants of those leaves."""
    deployment.database.write(
        leaves.update().where(leaves.c.filename == sa.bindparam("name")),
        [{**SETTLED, "name": name, "evidence": each.to_bytes()} for name, each in evidence.items()],
    )
    theirs = sa.select(leaves.c.plant_id).where(leaves.c.filename.in_(evidence)).distinct()
    fuse_plants(deployment, *sorted(row.plant_id for row in deployment.database.read(theirs)))


def settle_batches(deployment):
    finish_batches(deployment)
    while messages := take_messages(deployment, SETTLING):
        for [batch_id] in messages:
            settle_some(deployment, batch_id)
