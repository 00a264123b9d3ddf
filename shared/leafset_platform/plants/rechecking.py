"""Brings what lists filter and search by up to date with a client's new taxonomy.

A plant that is read is right at once. This is for the columns that queries use in its place.
"""

from collections.abc import Mapping

import sqlalchemy as sa

from leafset.names.taxonomy import Taxonomy
from leafset.serialising import to_json
from leafset_platform.db.database import Row
from leafset_platform.db.tables import QUEUED, plants
from leafset_platform.db.tables.indexed import owned_by
from leafset_platform.db.tables.taxonomy_tables import taxonomies
from leafset_platform.deployment import Deployment
from leafset_platform.plants.likenesses import regroup_later
from leafset_platform.plants.listing import within_leaves
from leafset_platform.plants.records import PlantRecord, load_plants
from leafset_platform.plants.renaming import columns_for_queries, rechecked, renamed
from leafset_platform.taxonomy.records import taxonomy_of

_PLANTS_PER_STEP = 100
_LEAVES_PER_STEP = 500
_UNFINISHED = sa.select(*taxonomies.c["client_id", "rechecked_to", "updated_at"]).where(
    taxonomies.c.rechecked_to.is_not(None)
)


def recheck_some(deployment: Deployment) -> bool:
    """One step for each client that has plants left. False once none has."""
    unfinished = deployment.database.read(_UNFINISHED)
    for progress in unfinished:
        _step(deployment, progress)
    return bool(unfinished)


def _step(deployment: Deployment, progress: Row) -> None:
    database, taxonomy = deployment.database, taxonomy_of(deployment.database, progress.client_id)
    stale = sa.select(plants.c.id).where(
        owned_by(plants.c.client_id, progress.client_id),
        plants.c.id > progress.rechecked_to,
        plants.c.taxonomy_version.is_distinct_from(taxonomy.version),
        ~plants.c.deleted,
        ~QUEUED,
    )
    found = database.read(stale.order_by(plants.c.client_id, plants.c.id).limit(_PLANTS_PER_STEP))
    ids = within_leaves(database, [row.id for row in found], _LEAVES_PER_STEP)
    changes = [(each, _columns(deployment, each, taxonomy)) for each in load_plants(database, ids)]
    # A plant that changes meanwhile is passed over, so passes are made until one finds nothing.
    next_pass = "" if progress.rechecked_to else None
    with database.transaction() as connection:
        for plant, columns in changes:
            unchanged = (plants.c.id == plant.id) & (plants.c.updated_at == plant.updated_at)
            connection.execute(plants.update().where(unchanged), columns)
        connection.execute(
            taxonomies.update()
            .filter_by(client_id=progress.client_id, updated_at=progress.updated_at)
            .values(rechecked_to=ids[-1] if ids else next_pass)
        )
        regroup_later(connection, (plant.batch_id for plant, _ in changes if plant.label))


def _columns(
    deployment: Deployment, plant: PlantRecord, taxonomy: Taxonomy
) -> Mapping[str, object]:
    kept = ["several_species", "accepted_rank", "keywords", "taxonomy_version"]
    if plant.name_check:
        model = deployment.shortlists.model_of(plant.model_id, plant.checklist_id)
        plant = rechecked(plant, model, taxonomy)
        kept += ["label_disagrees", "label_probability", "margin_label"]
    columns = columns_for_queries(renamed(plant, taxonomy), taxonomy)
    return {name: columns[name] for name in kept} | to_json({"name_check": plant.name_check})
