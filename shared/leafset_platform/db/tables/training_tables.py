"""Jobs that make a model of a client's own, from its plants."""

import sqlalchemy as sa

from leafset_platform.db.tables.base import JSON, Timestamp, metadata, now, partial_index

_UNFINISHED = "status = 'queued' OR status = 'running'"

trainings = sa.Table(
    "trainings",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("client_id", sa.ForeignKey("clients.id"), nullable=False),
    sa.Column("request_id", sa.Text, nullable=False),
    sa.Column("idempotency_key", sa.Text),
    sa.Column("fingerprint", sa.Text),
    sa.Column("callback_url", sa.Text),
    # No foreign keys: the record outlasts its base, its batch and its model.
    sa.Column("base_id", sa.Text, nullable=False),
    sa.Column("batch_id", sa.Text),
    sa.Column("model_id", sa.Text),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False, server_default="extension"),
    sa.Column("names", sa.Text),
    sa.Column("encoder", sa.Text),
    sa.Column("holdout", sa.Double, nullable=False),
    sa.Column("confirmed_names", JSON),
    sa.Column("group_names", sa.Boolean, nullable=False, server_default=sa.true()),
    sa.Column("status", sa.Text, nullable=False, default="queued"),
    sa.Column("progress", JSON),
    sa.Column("error", JSON),
    sa.Column("warnings", JSON),
    sa.Column("comparison", JSON),
    sa.Column("used", JSON),
    sa.Column("verdict", JSON),
    sa.Column("calibration", JSON),
    # The plants that the model and its trained bases were fitted on: a `Learned` for each id.
    sa.Column("learned", JSON),
    # Its model's pictures are not yet in `volunteer_pictures`, so none of them is shown.
    sa.Column("untraced", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("lease", sa.Text),
    # When the worker's lease runs out. With no lease, when the job was last queued.
    sa.Column("due", sa.Double, nullable=False),
    sa.Column("crashes", sa.Integer, nullable=False, default=0),
    sa.Column("created_at", Timestamp, nullable=False, default=now),
    sa.Column("updated_at", Timestamp, nullable=False, default=now),
    sa.UniqueConstraint("client_id", "idempotency_key"),
    sa.Index("ix_trainings_client", "client_id", "id"),
    partial_index("ix_trainings_unfinished", "id", where=_UNFINISHED),
    partial_index("ix_trainings_untraced", "id", where="untraced = true"),
)

# Spelled as in the partial indexes, with no bound values, so that both databases use them.
UNTRACED_TRAINING = trainings.c.untraced == sa.literal_column("true")
UNFINISHED_TRAINING = sa.or_(
    trainings.c.status == sa.literal_column("'queued'"),
    trainings.c.status == sa.literal_column("'running'"),
)
