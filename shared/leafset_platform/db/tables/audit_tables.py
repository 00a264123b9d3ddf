"""The blind audit and its monitoring.

Rows that are written while a plant is locked have no foreign key to its client, since checking
one would take the client's lock out of order. Nor have they one to the model, which may be removed.
"""

import sqlalchemy as sa

from leafset_platform.db.tables.base import JSON, Timestamp, metadata, partial_index, written_index
from leafset_platform.db.tables.batch_tables import LIVE_PLANT
from leafset_platform.db.tables.indexed import MISSED
from leafset_platform.db.tables.plant_tables import plants

_COUNTS = (
    *("answered", "accepted", "votes", "drawn", "skipped", "named"),
    *("unknown", "uncalibrated", "covered", "named_accepted", "wrong"),
)
_TOTALS = ("vote_total", "vote_squares", "levels", "max_errors")
_LATER_COUNTS = ("corrected", "above_species", "taxa_accepted", "taxa_named", "taxa_wrong")

audit_settings = sa.Table(
    "audit_settings",
    metadata,
    sa.Column("client_id", sa.ForeignKey("clients.id"), primary_key=True),
    sa.Column("enabled", sa.Boolean, nullable=False),
    sa.Column("share", sa.Double, nullable=False),
)

# One row is one drawn plant, and goes when the plant does.
audits = sa.Table(
    "audits",
    metadata,
    sa.Column("plant_id", sa.ForeignKey("plants.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("client_id", sa.Text, nullable=False),
    sa.Column("model_id", sa.Text, nullable=False),
    sa.Column("month", sa.Text, nullable=False),
    # The queue's order.
    sa.Column("place", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("drawn_at", Timestamp, nullable=False),
    # The plant's first answer, the leaves that it had then, and the species that it chose among.
    sa.Column("answer", JSON, nullable=False),
    sa.Column("leaf_ids", JSON, nullable=False),
    sa.Column("species_list_id", sa.Text, nullable=False),
    sa.Column("naming", JSON),
    partial_index("ix_audits_waiting", "client_id", "place", where="status = 'waiting'"),
    partial_index("ix_audits_named", "client_id", "drawn_at", where="status = 'named'"),
    written_index("ix_audits_missed", "client_id", MISSED, "place", where="status = 'named'"),
    sa.Index("ix_audits_model", "client_id", "model_id", "drawn_at"),
)

# The species of a model, or of a model within a checklist. Either may be gone by the naming.
species_lists = sa.Table(
    "species_lists",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("names", JSON, nullable=False),
)

# Sums that name no plant. They outlast the plants, so deleting some cannot move a rate.
monthly_sums = sa.Table(
    "monthly_sums",
    metadata,
    sa.Column("client_id", sa.Text, primary_key=True),
    sa.Column("model_id", sa.Text, primary_key=True),
    sa.Column("month", sa.Text, primary_key=True),
    sa.Column("last_answered_at", Timestamp, nullable=False),
    # The fields of `Sums`.
    *(sa.Column(name, sa.BigInteger, nullable=False) for name in _COUNTS),
    *(sa.Column(name, sa.Double, nullable=False) for name in _TOTALS),
    *(sa.Column(name, sa.BigInteger, nullable=False, server_default="0") for name in _LATER_COUNTS),
    sa.Column("taxa_max_errors", sa.Double, nullable=False, server_default="0"),
    sa.Column("assumed", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("assumed_total", sa.Double, nullable=False, server_default="0"),
)

alarms = sa.Table(
    "alarms",
    metadata,
    sa.Column("client_id", sa.Text, primary_key=True),
    sa.Column("model_id", sa.Text, primary_key=True),
    sa.Column("promise", sa.Text, primary_key=True),
    sa.Column("evidence", sa.Double, nullable=False),
    sa.Column("raised_at", Timestamp),
)

LIVE_AUDITS = audits.join(plants, (plants.c.id == audits.c.plant_id) & LIVE_PLANT)

# Spelled as in the partial indexes, with no bound values, so that both databases use them.
WAITING_AUDIT = audits.c.status == sa.literal_column("'waiting'")
NAMED_AUDIT = audits.c.status == sa.literal_column("'named'")
