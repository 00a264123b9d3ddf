"""Each client gets its own names for models and its own history, and keeps the model that it uses.

Nothing says who uploaded a model, and every client could use it, so it becomes the operator's.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

_Rows = Sequence[Mapping[Any, Any]]
# Sorts before the id of any later command.
_EARLIER_COMMAND = "0"


def upgrade() -> None:
    models, former_names, clients = map(_rows, ("models", "former_names", "clients"))
    stack = sorted(_rows("activations"), key=lambda row: row["number"])
    op.drop_table("former_names")
    op.drop_table("activations")
    _reduce_models(models)
    _create_names(models, former_names)
    _create_histories(stack, [client["id"] for client in clients])
    op.create_table(
        "spare_files", *_texts("name"), sa.PrimaryKeyConstraint("name", name="pk_spare_files")
    )
    op.create_table(
        "switches",
        *_texts("client_id", "idempotency_key", "fingerprint", "old_id", "new_id"),
        sa.PrimaryKeyConstraint("client_id", "idempotency_key", name="pk_switches"),
        sa.ForeignKeyConstraint(["client_id"], ["clients.id"], name="fk_switches_client_id"),
    )


def _reduce_models(models: _Rows) -> None:
    if op.get_bind().dialect.name != "sqlite":
        for column in ("name", "client_id", "created_at"):
            op.drop_column("models", column)
        return
    # SQLite cannot drop a unique column. Plants find their models again before the commit.
    op.execute("PRAGMA defer_foreign_keys = ON")
    op.drop_table("models")
    table = op.create_table(
        "models",
        *_texts("id", "description", "recipe"),
        sa.Column("species_count", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_models"),
    )
    op.bulk_insert(table, [{each.name: row[each.name] for each in table.c} for row in models])


def _create_names(models: _Rows, former_names: _Rows) -> None:
    table = _create_owned(
        "model_names",
        *_texts("name"),
        sa.Column("former", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.UniqueConstraint("client_id", "name", name="uq_model_names_client_id_name"),
    )
    by_id = {model["id"]: model for model in models}
    names = [(model["name"], model, False) for model in models]
    names += [(row["name"], by_id[row["model_id"]], True) for row in former_names]
    rows = [
        {"name": name, "model_id": model["id"], "former": former}
        | {column: model[column] for column in ("client_id", "created_at")}
        for name, model, former in names
    ]
    op.bulk_insert(table, rows)


def _create_histories(stack: _Rows, client_ids: list[str]) -> None:
    """A client's active model was that of the last activation for it, or for every client."""
    moment = sa.Column("activated_at", sa.DateTime(timezone=True))
    table = _create_owned("activations", sa.Column("command_id", sa.Text()), moment)

    def history(client_id: str | None) -> list[str]:
        used = (row["model_id"] for row in stack if row["client_id"] in (None, client_id))
        return [model_id for model_id, _ in groupby(used)]

    common = history(None)
    rows = [
        {
            "client_id": client_id,
            "model_id": model_id,
            "command_id": None if client_id else _EARLIER_COMMAND,
        }
        for client_id in (None, *(each for each in client_ids if history(each) != common))
        for model_id in history(client_id)
    ]
    op.bulk_insert(table, rows, multiinsert=False)


def _create_owned(name: str, *more: sa.schema.SchemaItem) -> sa.Table:
    return op.create_table(
        name,
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("client_id", sa.Text()),
        *_texts("model_id"),
        *more,
        sa.PrimaryKeyConstraint("number", name=f"pk_{name}"),
        sa.ForeignKeyConstraint(["client_id"], ["clients.id"], name=f"fk_{name}_client_id"),
        sa.ForeignKeyConstraint(
            ["model_id"], ["models.id"], name=f"fk_{name}_model_id", ondelete="CASCADE"
        ),
    )


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def _rows(table: str) -> _Rows:
    connection = op.get_bind()
    reflected = sa.Table(table, sa.MetaData(), autoload_with=connection)
    return connection.execute(reflected.select()).mappings().all()
