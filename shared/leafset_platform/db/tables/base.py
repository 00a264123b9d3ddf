"""What the tables of every domain are built from."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)


def now() -> datetime:
    return datetime.now(UTC)


class Timestamp(sa.TypeDecorator[datetime]):
    """Always UTC, although SQLite forgets the zone and PostgreSQL answers in the session's."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


JSON = sa.JSON(none_as_null=True)


def partial_index(name: str, *columns: str, where: str) -> sa.Index:
    return sa.Index(name, *columns, postgresql_where=sa.text(where), sqlite_where=sa.text(where))


def written_index(name: str, *columns: Any, where: str | None = None) -> sa.Index:
    """One that Alembic cannot compare with the migration's. A test reads query plans instead."""
    only = sa.text(where) if where else None
    info = {"as_written": True}
    return sa.Index(name, *columns, info=info, postgresql_where=only, sqlite_where=only)


def submission_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("client_id", sa.ForeignKey("clients.id"), nullable=False),
        sa.Column("request_id", sa.Text, nullable=False),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("fingerprint", sa.Text),
        sa.Column("model_id", sa.ForeignKey("models.id"), nullable=False),
        # An option that is newer than the row takes its default.
        sa.Column("options", JSON, nullable=False, server_default="{}"),
        # Set once the service has worked out a number for `auto`, which it then replaces above.
        sa.Column("share_basis", sa.Text),
        # A batch's serves the plants whose rows have none.
        sa.Column("observation", JSON, nullable=False, server_default="{}"),
        # Of the photos. A batch's, too, serves the plants whose rows have none.
        sa.Column("licence", sa.Text),
        # The list's name, and its row in `checklist_copies`.
        sa.Column("checklist", sa.Text),
        sa.Column("checklist_id", sa.Text),
        sa.Column("external_id", sa.Text),
        sa.Column("metadata", JSON),
        sa.Column("callback_url", sa.Text),
    ]
