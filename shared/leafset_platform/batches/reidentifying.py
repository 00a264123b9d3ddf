"""Identifying a finished batch again, with another model or checklist.

Its `steps` put the leaves back in the backlog, where their room is reserved from the start.
The features stage then finds each leaf's own features, if the extractor is the same.
"""

from collections.abc import Mapping

import sqlalchemy as sa

from leafset.serialising import to_json
from leafset_platform.batches.grouping import call_off_grouping
from leafset_platform.batches.lifecycle import lock_batch
from leafset_platform.batches.records import find_batch_row, is_restarting
from leafset_platform.batches.shares import options_as_sent
from leafset_platform.batches.steps import Change, begin_change, carry_on, leaves_to_restart
from leafset_platform.db.database import Row
from leafset_platform.db.tables import now, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict
from leafset_platform.queue.backlog import check_room

Copies = Mapping[str | None, str | None]
"""For each copy of a checklist that the batch or its plants have, the one that replaces it."""


def reidentify_batch(
    deployment: Deployment,
    client_id: str,
    batch_id: str,
    model_id: str,
    checklist: str | None,
    request_id: str,
) -> bool:
    """`checklist` is a list's name, "" for none, or None to keep them. False if nothing changes."""
    database = deployment.database
    seen = find_batch_row(database, client_id, batch_id)
    its_plants = (plants.c.batch_id == batch_id) & ~plants.c.deleted
    in_use = {seen.checklist_id}
    if not is_restarting(seen):
        found = database.read(sa.select(plants.c.checklist_id).where(its_plants).distinct())
        in_use |= {row.checklist_id for row in found}
    copies = _new_copies(deployment, seen, in_use, model_id, checklist)
    if seen.model_id == model_id and in_use == set(copies.values()):
        return False
    [(count,)] = database.read(sa.select(sa.func.count()).where(leaves_to_restart(its_plants)))
    values = {"model_id": model_id, "checklist_id": copies[seen.checklist_id]}
    if checklist is not None:
        values["checklist"] = checklist or None
    try:
        with database.transaction(exclusive="admit") as connection:
            batch = lock_batch(connection, client_id, batch_id)
            is_overtaken = batch.updated_at != seen.updated_at
            # The same request may have been carried out just now.
            if is_overtaken and values.items() <= batch._asdict().items():
                return False
            if batch.status not in ("done", "cancelled") or not batch.sealed or is_overtaken:
                raise Conflict(
                    "batch_not_finished",
                    "the batch can be identified again once it is unpacked, and done or cancelled",
                )
            check_room(connection, deployment.settings, client_id, count)
            begin_change(
                connection,
                batch,
                Change("reidentify", "", tuple(copies.items()), checklist is not None),
                **values,
                request_id=request_id,
                options=to_json(options_as_sent(batch)),
                share_basis=None,
                reserved_leaves=count,
                status="running",
                updated_at=now(),
            )
            call_off_grouping(connection, batch_id)
    except sa.exc.IntegrityError:
        # The model was removed just now.
        deployment.models.find(model_id, client_id)
        raise
    carry_on(deployment, client_id, batch_id)
    return True


def _new_copies(
    deployment: Deployment,
    batch: Row,
    in_use: set[str | None],
    model_id: str,
    checklist: str | None,
) -> Copies:
    shortlists = deployment.shortlists
    if checklist is not None:
        return dict.fromkeys(in_use, shortlists.keep(batch.client_id, checklist, model_id))
    return {copy: copy and shortlists.keep_for_model(copy, model_id) for copy in in_use}
