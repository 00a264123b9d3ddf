"""An unknown share that the service works out. Earlier records keep the one that they had."""

import sqlalchemy as sa
from alembic import op

_WITH_FORMER_DEFAULT = {
    "sqlite": "json_set(options, '$.unknown_share', 0.1)",
    "postgresql": "(options::jsonb || jsonb_build_object('unknown_share', 0.1))::json",
}
_WITHOUT_SHARE = "CAST(options AS TEXT) NOT LIKE '%unknown_share%'"


def upgrade() -> None:
    filled = _WITH_FORMER_DEFAULT[op.get_bind().dialect.name]
    for table in ("plants", "batches"):
        op.add_column(table, sa.Column("share_basis", sa.Text()))
        op.execute(f"UPDATE {table} SET options = {filled} WHERE {_WITHOUT_SHARE}")
    op.add_column("plants", sa.Column("provisional_since", sa.DateTime(timezone=True)))
    for name, kind in (("assumed", sa.BigInteger()), ("assumed_total", sa.Double())):
        op.add_column("monthly_sums", sa.Column(name, kind, nullable=False, server_default="0"))
    provisional = sa.text("share_basis = 'provisional'")
    op.create_index(
        "ix_plants_provisional",
        "plants",
        ["batch_id", "id"],
        postgresql_where=provisional,
        sqlite_where=provisional,
    )
    op.create_table(
        "recent_votes",
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("checklist_id", sa.Text()),
        sa.Column("image_mark", sa.Text(), nullable=False),
        sa.Column("vote", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("client_id", "model_id", "id", name="pk_recent_votes"),
    )
