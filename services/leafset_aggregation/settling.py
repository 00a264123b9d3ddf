"""Concludes a batch's provisional plants again, once the batch has its unknown share.

A message is one short step, and sends the next. So batches take turns, and any worker can go on.
"""

import sqlalchemy as sa

from leafset.names.taxonomy import Taxonomy
from leafset_aggregation.fusion import conclude, concluded_columns
from leafset_platform.audits.lifecycle import replace_answer
from leafset_platform.batches.lifecycle import finish_batches
from leafset_platform.db.database import Clock
from leafset_platform.db.tables import PROVISIONAL, batches, plants
from leafset_platform.deployment import Deployment
from leafset_platform.monitoring.lifecycle import recount_answer
from leafset_platform.plants.listing import within_leaves
from leafset_platform.plants.provisional import is_provisional
from leafset_platform.plants.records import PlantRecord, load_plants
from leafset_platform.queue.names import SETTLING
from leafset_platform.taxonomy.records import taxonomy_of

_PLANTS_PER_STEP = 50
_LEAVES_PER_STEP = 500
# A plant that was determined or corrected meanwhile is passed over, and found again if need be.
_SETTLE = plants.update().where(
    plants.c.id == sa.bindparam("plant_id"),
    plants.c.updated_at == sa.bindparam("read_at"),
    PROVISIONAL,
)


def settle_some(deployment: Deployment, batch_id: str) -> None:
    database = deployment.database
    # The sweeper sends the message again only if this goes stale.
    has_share = batches.update().where(batches.c.id == batch_id, batches.c.share_basis.is_not(None))
    settling = database.write(has_share.values(due=Clock()).returning(batches.c.client_id))
    waiting = sa.select(plants.c.id).where(plants.c.batch_id == batch_id, PROVISIONAL)
    found = database.read(waiting.order_by(plants.c.id).limit(_PLANTS_PER_STEP))
    if not (settling and found):
        finish_batches(deployment)
        return
    ids = within_leaves(database, [row.id for row in found], _LEAVES_PER_STEP)
    _settle(deployment, load_plants(database, ids), taxonomy_of(database, settling[0].client_id))
    deployment.broker.send(SETTLING, batch_id)


def _settle(deployment: Deployment, provisional: list[PlantRecord], taxonomy: Taxonomy) -> None:
    steps = []
    for before in provisional:
        plant, _ = conclude(deployment, before, taxonomy)
        if not (plant.result and is_provisional(plant.options)):
            read = {"plant_id": plant.id, "read_at": before.updated_at, "provisional_since": None}
            steps.append((before.result, plant, concluded_columns(plant, taxonomy) | read))
    with deployment.database.transaction() as connection:
        # All the plants are locked before the sums that they count in.
        written = [
            (earlier, plant)
            for earlier, plant, columns in steps
            if connection.execute(_SETTLE, columns).rowcount
        ]
        for earlier, plant in written:
            if earlier and plant.result and plant.provisional_since:
                recount_answer(deployment.database, connection, plant, earlier)
                replace_answer(deployment.database, connection, plant, taxonomy)
