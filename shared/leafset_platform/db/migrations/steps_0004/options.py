"""Options in one column, more reasons for review, search, and zips in parts."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC
from typing import Any

import sqlalchemy as sa
from alembic import op

_OPTIONS = {
    "plants": ("confidence", "method", "background"),
    "batches": ("confidence", "method", "background"),
    "leaves": ("background",),
}
_MARGINS = ("odds", "first", "runner_up", "other", "vote", "label")
_PLANTS_PER_STEP = 1000


def upgrade() -> None:
    _delete_unanswered_plants()
    _gather_options()
    op.drop_column("leaves", "content")
    op.drop_column("plants", "doubtful")
    for table, name, kind in (
        ("webhooks", "lease", sa.Text()),
        ("batches", "part_bytes", sa.Integer()),
        ("batches", "wiped_bytes", sa.JSON()),
        ("batches", "field_headers_read", sa.JSON()),
        ("plants", "determined_as_typed", sa.Text()),
        ("plants", "margin_leaf_group", sa.Integer()),
        ("leaves", "idempotency_key", sa.Text()),
        ("leaves", "fingerprint", sa.Text()),
    ):
        op.add_column(table, sa.Column(name, kind))
    for margin in _MARGINS:
        op.add_column("plants", sa.Column(f"margin_{margin}", sa.Double()))
    for name in ("accepted", "other_species", "conflicting_labels", "leaf_failed", "reopened"):
        op.add_column(
            "plants", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.add_column("plants", sa.Column("keywords", sa.Text(), nullable=False, server_default=""))
    _fill_plants()
    op.create_table(
        "former_names",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_former_names"),
        sa.ForeignKeyConstraint(
            ["model_id"], ["models.id"], name="fk_former_names_model_id", ondelete="CASCADE"
        ),
    )


def _delete_unanswered_plants() -> None:
    """Their gateway died before it stored their files, so no client was told of them."""
    op.execute(
        "UPDATE leaves SET deleted = true, stage = NULL, chunk = NULL, lease = NULL, crashes = 0"
        " WHERE plant_id IN (SELECT id FROM plants WHERE storing_since IS NOT NULL)"
    )
    op.execute(
        "UPDATE plants SET deleted = true, status = 'cancelled', idempotency_key = NULL"
        " WHERE storing_since IS NOT NULL"
    )
    op.drop_index("ix_plants_storing")
    op.drop_column("plants", "storing_since")


def _gather_options() -> None:
    build = "json_object" if op.get_bind().dialect.name == "sqlite" else "json_build_object"
    for table, columns in _OPTIONS.items():
        op.add_column(table, sa.Column("options", sa.JSON(), nullable=False, server_default="{}"))
        pairs = ", ".join(f"'{column}', {column}" for column in columns)
        op.execute(f"UPDATE {table} SET options = {build}({pairs})")
        for column in columns:
            op.drop_column(table, column)


def _fill_plants() -> None:
    connection, tables = op.get_bind(), sa.MetaData()
    plants, leaves = (
        sa.Table(name, tables, autoload_with=connection) for name in ("plants", "leaves")
    )
    step = plants.select().order_by(plants.c.id).limit(_PLANTS_PER_STEP)
    last = ""
    while some := connection.execute(step.where(plants.c.id > last)).all():
        their_leaves = defaultdict(list)
        theirs = leaves.c.plant_id.in_([plant.id for plant in some]) & ~leaves.c.deleted
        for leaf in connection.execute(
            sa.select(*leaves.c["id", "plant_id", "filename"]).where(theirs)
        ):
            their_leaves[leaf.plant_id].append(leaf)
        connection.execute(
            plants.update().where(plants.c.id == sa.bindparam("plant_id")),
            [_new_columns(plant, their_leaves[plant.id]) for plant in some],
        )
        last = some[-1].id


def _new_columns(plant: Any, leaves: list[Any]) -> dict[str, object]:
    warnings = {each["code"] for each in plant.result["warnings"]} if plant.result else set()
    first = plant.result["confidence_set"][0] if plant.result else {}
    judged = plant.determined_at
    if judged and not judged.tzinfo:
        judged = judged.replace(tzinfo=UTC)
    return {
        "plant_id": plant.id,
        "conflicting_labels": "conflicting_labels" in warnings,
        "leaf_failed": "leaf_failed" in warnings,
        # A leaf's id tells when it was added. Nobody has judged one that came after the answer.
        "reopened": bool(judged)
        and plant.revision > 1
        and any(leaf.id >= f"{round(judged.timestamp() * 1e6):014x}" for leaf in leaves),
        "keywords": _keywords(
            *(plant.external_id, plant.label, plant.passthrough, plant.metadata),
            *(plant.determined_species, first.get("species"), first.get("common_name")),
            [leaf.filename for leaf in leaves],
        ),
    }


def _keywords(*values: object) -> str:
    text = "\n".join(dict.fromkeys(_texts(values))).casefold().replace("×", " x ")
    letters = unicodedata.normalize("NFKD", text)
    return "".join(each for each in letters if each != "\0" and not unicodedata.combining(each))


def _texts(values: Iterable[object]) -> Iterator[str]:
    for value in values:
        if isinstance(value, dict | list):
            yield from _texts(value.values() if isinstance(value, dict) else value)
        elif value is not None:
            yield str(value)
