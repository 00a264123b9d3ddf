"""A batch's unknown share, from the votes of all its plants. It is settled once."""

from collections.abc import Sequence
from dataclasses import astuple

import sqlalchemy as sa
from pydantic import Field

from leafset.calibration.unknown_share import Votes
from leafset.errors import OptionError
from leafset.options import DEFAULT_OPTIONS, Options
from leafset.serialising import to_json
from leafset_platform.batches.records import ShareEstimated, count_votes, find_batch_row
from leafset_platform.checklists.shortlists import Shortlists
from leafset_platform.db.database import Clock, Row
from leafset_platform.db.tables import PROVISIONAL, batches, plants
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict
from leafset_platform.plants.provisional import basis_of

_PROVISIONAL_PLANTS = sa.select(plants.c.id).where(plants.c.batch_id == batches.c.id, PROVISIONAL)
SETTLING_BATCH = batches.c.share_basis.is_not(None) & (
    _PROVISIONAL_PLANTS.order_by(plants.c.id).limit(1).scalar_subquery().is_not(None)
)
"""It has its share, and some of its plants have yet to be concluded with it."""


class JointShare(ShareEstimated):
    unknown_share: float = Field(description="What `auto` comes to for all of their plants.")


def settle_share(connection: sa.Connection, shortlists: Shortlists, batch: Row) -> None:
    """Call it with the batch locked, once all of its plants have been identified."""
    options = Options(**batch.options)
    if options.unknown_share != "auto":
        return
    votes = count_votes(connection, batch)
    # The plants may all have failed because the model cannot be loaded.
    model = shortlists.model_of(batch.model_id, batch.checklist_id) if votes.plants else None
    lone_call = options.changed(unknown_share=options.assumed_share)
    options = model.settled(options, votes) if model else lone_call
    basis = basis_of(options, model, votes.plants, "batch")
    connection.execute(
        batches.update()
        .where(batches.c.id == batch.id)
        .values(options=to_json(options), share_basis=basis, due=Clock())
    )


def options_as_sent(batch: Row) -> Options:
    return Options(**batch.options).changed(unknown_share="auto" if batch.share_basis else None)


def share_of_batches(deployment: Deployment, client_id: str, ids: Sequence[str]) -> JointShare:
    """As if they were one batch. Nothing is stored."""
    found, votes = set(), []
    for batch_id in dict.fromkeys(ids):
        batch = find_batch_row(deployment.database, client_id, batch_id)
        if batch.status != "done":
            raise Conflict("batch_not_finished", f"the batch {batch_id} is {batch.status}")
        found.add((batch.model_id, batch.checklist_id))
        with deployment.database.connection() as connection:
            votes.append(astuple(count_votes(connection, batch)))
    if len(found) > 1:
        raise OptionError("invalid_request", "batch_ids: they differ in their model or checklist")
    model = deployment.shortlists.model_of(*found.pop())
    together = Votes(*map(sum, zip(*votes, strict=True)))
    estimate = model.estimate_unknown_share(together)
    return JointShare(
        unknown_share=model.settled(DEFAULT_OPTIONS, together).assumed_share,
        estimated_unknown_share=estimate.share if estimate else None,
        unknown_share_interval=estimate.interval if estimate else None,
    )
