"""A number in place of a plant's `auto`: its batch's, or that of its client's latest plants.

Batches have no say among those. A herbarium tells nothing of what an app's users photograph.
"""

from dataclasses import replace

import sqlalchemy as sa

from leafset.calibration.unknown_share import ENOUGH_PLANTS
from leafset.model.model import Model
from leafset.model.recent_share import RECENT_PLANTS, settled_by_recent
from leafset.options import Options
from leafset_platform.db.database import Database
from leafset_platform.db.tables import batches, recent_votes
from leafset_platform.ids import new_id
from leafset_platform.plants.provisional import ShareBasis, basis_of
from leafset_platform.plants.records import PlantRecord

_MARK_DIGITS = 6
_SAME_STREAM = (recent_votes.c.client_id == sa.bindparam("client")) & (
    recent_votes.c.model_id == sa.bindparam("model")
)
_RECENT = (
    sa.select(*recent_votes.c["checklist_id", "image_mark", "vote"])
    .where(_SAME_STREAM)
    .order_by(recent_votes.c.id.desc())
    .limit(RECENT_PLANTS)
)
_FIRST_TOO_OLD = _RECENT.with_only_columns(recent_votes.c.id).offset(RECENT_PLANTS).limit(1)
_FORGET = recent_votes.delete().where(
    _SAME_STREAM, recent_votes.c.id <= _FIRST_TOO_OLD.correlate(None).scalar_subquery()
)
_REPEATED = _RECENT.where(
    recent_votes.c.image_mark == sa.bindparam("mark"),
    recent_votes.c.checklist_id.is_not_distinct_from(sa.bindparam("checklist", type_=sa.Text)),
)
_BATCH_SHARE = sa.select(*batches.c["options", "share_basis"]).where(
    batches.c.id == sa.bindparam("batch_id")
)


def with_share(database: Database, plant: PlantRecord, model: Model) -> PlantRecord:
    """A plant that has a number keeps it, so that a correction moves only what was corrected."""
    if plant.options.unknown_share != "auto":
        return plant
    if plant.batch_id is None or not model.calibration.unknown_species:
        return _with_recent_share(database, plant, model)
    [batch] = database.read(_BATCH_SHARE, {"batch_id": plant.batch_id})
    basis: ShareBasis = batch.share_basis or "provisional"
    return replace(plant, options=Options(**batch.options), share_basis=basis)


def count_vote(connection: sa.Connection, plant: PlantRecord) -> None:
    """For a plant's first answer. An image that is sent again, as by a health check, votes once."""
    if plant.batch_id or not plant.margins:
        return
    terms = _stream_of(plant) | {"mark": _image_mark(plant), "checklist": plant.checklist_id}
    if connection.execute(_REPEATED, terms).first():
        return
    whose = {name: getattr(plant, name) for name in ("client_id", "model_id", "checklist_id")}
    vote = {"id": new_id(), "image_mark": terms["mark"], "vote": plant.margins.vote}
    connection.execute(recent_votes.insert(), whose | vote)
    connection.execute(_FORGET, _stream_of(plant))


def _with_recent_share(database: Database, plant: PlantRecord, model: Model) -> PlantRecord:
    mark = _image_mark(plant)
    # Without its own image's vote, a request that is repeated gets the same answer.
    others = [row for row in database.read(_RECENT, _stream_of(plant)) if row.image_mark != mark]
    # An unlisted species counts as unknown, so a vote holds for one checklist.
    votes = [row.vote for row in others if row.checklist_id == plant.checklist_id]
    options = settled_by_recent(model, plant.options, votes)
    if len(votes) < min(len(others), ENOUGH_PLANTS):
        # A new list does not make strangers rarer.
        overall = settled_by_recent(model, plant.options, [row.vote for row in others])
        options = max(options, overall, key=lambda each: each.assumed_share)
    basis = basis_of(options, model, len(votes), "recent_plants")
    return replace(plant, options=options, share_basis=basis)


def _stream_of(plant: PlantRecord) -> dict[str, str | None]:
    return {"client": plant.client_id, "model": plant.model_id}


def _image_mark(plant: PlantRecord) -> str:
    return min(leaf.digest or "" for leaf in plant.leaves)[:_MARK_DIGITS]
