"""The registry of models. Wherever `client_id` is null, the row is the operator's, for all."""

import sqlalchemy as sa

from leafset_platform.db.tables.base import Timestamp, metadata, now

# What a file holds. Several clients may have the same one, each under a name of its own.
models = sa.Table(
    "models",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("description", sa.Text, nullable=False),
    sa.Column("recipe", sa.Text, nullable=False),
    sa.Column("species_count", sa.Integer, nullable=False),
)

# Who has which model. Each has one name for it that is not `former`.
model_names = sa.Table(
    "model_names",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("client_id", sa.ForeignKey("clients.id")),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("model_id", sa.ForeignKey("models.id", ondelete="CASCADE"), nullable=False),
    sa.Column("former", sa.Boolean, nullable=False, default=False),
    sa.Column("created_at", Timestamp, nullable=False, default=now),
    sa.UniqueConstraint("client_id", "name"),
)

# The histories that `models/activations.py` explains.
activations = sa.Table(
    "activations",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("client_id", sa.ForeignKey("clients.id")),
    sa.Column("model_id", sa.ForeignKey("models.id", ondelete="CASCADE"), nullable=False),
    sa.Column("command_id", sa.Text),
    sa.Column("activated_at", Timestamp),
)

# Files of models and weights that may no longer be needed. The collector removes no others.
spare_files = sa.Table("spare_files", metadata, sa.Column("name", sa.Text, primary_key=True))

# Activations and rollbacks that came with an `Idempotency-Key`, and the ids of their models.
switches = sa.Table(
    "switches",
    metadata,
    sa.Column("client_id", sa.ForeignKey("clients.id"), primary_key=True),
    sa.Column("idempotency_key", sa.Text, primary_key=True),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("old_id", sa.Text, nullable=False),
    sa.Column("new_id", sa.Text, nullable=False),
)
