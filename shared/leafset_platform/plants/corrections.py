"""Changing what was said about a plant or a leaf. The plant is then concluded again.

A place, a date, a checklist or a tag leaves a determination standing, since the person judged the
same leaves. Marks and left-out parts reopen it.
"""

from dataclasses import asdict
from typing import TypedDict

import sqlalchemy as sa

from leafset.errors import OptionError
from leafset.features.leaf import LeafFeatures
from leafset.observations.marks import Marks
from leafset.observations.observation import Organ
from leafset_platform.db.database import Clock, Row
from leafset_platform.db.tables import batches, leaves
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict
from leafset_platform.ids import new_id
from leafset_platform.plants.lifecycle import (
    BLANK,
    SETTLED,
    lock_plant,
    require_leaf,
    revise_plant,
)
from leafset_platform.plants.observations import ObservationChanges, corrected_columns
from leafset_platform.plants.records import PlantRecord
from leafset_platform.queue.backlog import Chunk, choose_lane, dispatch
from leafset_platform.queue.names import Lane, Stage, queue_of


class LeafChanges(TypedDict, total=False):
    marks: Marks | None
    organ: Organ | None
    left_out: list[int]


def correct_plant(
    deployment: Deployment,
    plant: PlantRecord,
    changes: ObservationChanges,
    checklist: str | None,
    request_id: str,
) -> None:
    """`checklist` is a list's name, "" for none, or None to keep the plant's."""
    copy_id = deployment.shortlists.keep(plant.client_id, checklist, plant.model_id)
    with deployment.database.transaction() as connection:
        stored = lock_plant(connection, plant.client_id, plant.id)
        values = corrected_columns(stored, changes, plant.observation)
        if checklist is not None and copy_id != stored.checklist_id:
            # Its batch may be on the way to another model, too.
            coming = connection.scalar(sa.select(batches.c.model_id).filter_by(id=plant.batch_id))
            if {stored.model_id, coming} - {plant.model_id, None}:
                raise Conflict("revision_changed", "the plant is getting another model; try again")
            values |= {"checklist": checklist or None, "checklist_id": copy_id}
        if not values:
            return
        revise_plant(connection, plant.id, request_id, reopen=False, **values)
    _conclude_again(deployment, plant.id)


def correct_leaf(
    deployment: Deployment,
    client_id: str,
    plant_id: str,
    leaf_id: str,
    changes: LeafChanges,
    request_id: str,
) -> None:
    """Setting or clearing marks, or the tag `sheet`, sends the leaf through the stages again."""
    again = "marks" in changes or _is_read_otherwise(deployment, client_id, leaf_id, changes)
    lane = choose_lane(deployment, client_id, 1) if again else None
    with deployment.database.transaction() as connection:
        lock_plant(connection, client_id, plant_id)
        leaf = require_leaf(connection, plant_id, leaf_id)
        values: dict[str, object] = {}
        chunks: list[Chunk] = []
        if changes.get("organ", leaf.organ) != leaf.organ:
            values["organ"] = changes["organ"]
        if lane:
            restart, chunks = _restart(leaf, lane)
            values |= {**restart, "request_id": request_id}
            if "marks" in changes:
                values["marks"] = changes["marks"] and asdict(changes["marks"])
        elif "left_out" in changes:
            left_out = sorted(set(changes["left_out"])) or None
            if left_out != leaf.left_out:
                _check_parts(leaf, left_out or [])
                values["left_out"] = left_out
        if not values:
            return
        reopen = "marks" in changes or (not lane and "left_out" in values)
        revise_plant(connection, plant_id, request_id, reopen=reopen)
        connection.execute(leaves.update().where(leaves.c.id == leaf_id).values(values))
    if lane:
        dispatch(deployment, lane, chunks)
    else:
        _conclude_again(deployment, plant_id)


def _is_read_otherwise(
    deployment: Deployment, client_id: str, leaf_id: str, changes: LeafChanges
) -> bool:
    """Whether its new tag gives it other features."""
    query = sa.select(*leaves.c["model_id", "organ"]).where(
        leaves.c.id == leaf_id, leaves.c.client_id == client_id, leaves.c.digest.is_not(None)
    )
    return "organ" in changes and any(
        (leaf.organ == "sheet") != (changes["organ"] == "sheet")
        and deployment.models.load(leaf.model_id).spec.reads_sheets
        for leaf in deployment.database.read(query)
    )


def _restart(leaf: Row, lane: Lane) -> tuple[dict[str, object], list[Chunk]]:
    if leaf.digest is None:
        raise Conflict("no_file", "the leaf has no file to mark; add the image as a new leaf")
    stage: Stage = "features" if leaf.decoded else "ingestion"
    chunks = [Chunk(new_id(), stage, lane)] if lane == "interactive" else []
    place = {"stage": stage, "lane": lane, "chunk": chunks[0].id if chunks else None}
    return {**SETTLED, **BLANK, **place, "due": Clock(), "refused": False, "left_out": None}, chunks


def _check_parts(leaf: Row, left_out: list[int]) -> None:
    if not left_out:
        return
    if leaf.stage:
        raise Conflict("not_finished", "left_out: the image's leaves have not been found yet")
    count = len(LeafFeatures.from_bytes(leaf.features).parts) if leaf.features else 0
    if left_out[-1] >= count:
        has = f"the parts 0 to {count - 1}" if count else "no parts"
        raise OptionError("invalid_part", f"left_out: this image has {has}")
    if len(left_out) == count:
        raise Conflict("last_part", "left_out: one part must stay; remove the image instead")


def _conclude_again(deployment: Deployment, plant_id: str) -> None:
    deployment.broker.send(queue_of("aggregation", "interactive"), plant_id)
