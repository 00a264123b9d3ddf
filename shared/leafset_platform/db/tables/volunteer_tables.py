"""What trained models hold of people. These rows outlast the plants, and so hold no name."""

import sqlalchemy as sa

from leafset_platform.db.tables.base import metadata

# A reference picture that a training made, by the SHA-256 of its bytes, in whichever model.
volunteer_pictures = sa.Table(
    "volunteer_pictures",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    # No foreign key: a picture with no row counts as part of its model, and is always shown.
    sa.Column("leaf_id", sa.Text),
)

# Learned plants that later trainings drop.
erased_plants = sa.Table(
    "erased_plants",
    metadata,
    sa.Column("client_id", sa.Text, primary_key=True),
    sa.Column("plant_id", sa.Text, primary_key=True),
)

# The entries of a model's `sources` that name someone who was erased.
erased_credits = sa.Table(
    "erased_credits",
    metadata,
    sa.Column("model_id", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
)
