"""Accepted genera and families. Until now, an accepted species was the only accepted taxon."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    for name in ("above_species", "taxa_accepted", "taxa_named", "taxa_wrong"):
        op.add_column(
            "monthly_sums", sa.Column(name, sa.BigInteger(), nullable=False, server_default="0")
        )
    op.add_column(
        "monthly_sums",
        sa.Column("taxa_max_errors", sa.Double(), nullable=False, server_default="0"),
    )
    op.execute(
        "UPDATE monthly_sums SET taxa_accepted = accepted, taxa_named = named_accepted, "
        "taxa_wrong = wrong, taxa_max_errors = max_errors"
    )
    for name in ("genus", "genus_kin", "family", "family_kin"):
        op.add_column("plants", sa.Column(f"margin_{name}", sa.Double()))
    op.add_column(
        "plants", sa.Column("accepted_rank", sa.Text(), nullable=False, server_default="none")
    )
    op.execute("UPDATE plants SET accepted_rank = 'species' WHERE accepted")
