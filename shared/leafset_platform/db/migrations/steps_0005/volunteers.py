"""The licence of a plant's photos, and what models hold of people."""

import sqlalchemy as sa
from alembic import op

_ROWS_PER_STEP = 1000
# Between the values of a plant's rows that differ.
_LIST_SEPARATOR = " | "


def upgrade() -> None:
    for table in ("plants", "batches"):
        op.add_column(table, sa.Column("licence", sa.Text()))
    _copy_licences_from_manifests()
    op.add_column(
        "trainings", sa.Column("untraced", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.execute("UPDATE trainings SET untraced = true WHERE model_id IS NOT NULL")
    untraced = sa.text("untraced = true")
    op.create_index(
        "ix_trainings_untraced",
        "trainings",
        ["id"],
        postgresql_where=untraced,
        sqlite_where=untraced,
    )
    op.create_table(
        "volunteer_pictures",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("leaf_id", sa.Text()),
        sa.PrimaryKeyConstraint("digest", name="pk_volunteer_pictures"),
    )
    op.create_table(
        "erased_plants",
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("plant_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("client_id", "plant_id", name="pk_erased_plants"),
    )
    op.create_table(
        "erased_credits",
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("model_id", "position", name="pk_erased_credits"),
    )


def _copy_licences_from_manifests() -> None:
    connection = op.get_bind()
    batches = sa.table("batches", sa.column("id"), sa.column("field_headers_read", sa.JSON))
    plants = sa.table(
        "plants", *map(sa.column, ("id", "batch_id", "licence")), sa.column("passthrough", sa.JSON)
    )
    update = plants.update().where(plants.c.id == sa.bindparam("plant_id"))
    for batch_id, headers in connection.execute(batches.select()).all():
        if not (header := (headers or {}).get("licence")):
            continue
        step = plants.select().where(plants.c.batch_id == batch_id).order_by(plants.c.id)
        last = ""
        while some := connection.execute(
            step.where(plants.c.id > last).limit(_ROWS_PER_STEP)
        ).all():
            cells = ((plant.id, (plant.passthrough or {}).get(header)) for plant in some)
            stated = [
                {"plant_id": plant_id, "licence": cell.replace("\0", "")}
                for plant_id, cell in cells
                if cell and _LIST_SEPARATOR not in cell
            ]
            if stated:
                connection.execute(update, stated)
            last = some[-1].id
