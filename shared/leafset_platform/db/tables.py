"""All state. A change here needs a migration; a test compares the two."""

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


_JSON = sa.JSON(none_as_null=True)


def _partial_index(name: str, *columns: str, where: str) -> sa.Index:
    return sa.Index(name, *columns, postgresql_where=sa.text(where), sqlite_where=sa.text(where))


clients = sa.Table(
    "clients",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    # The client with the lowest turn has the next chunk of bulk work.
    sa.Column("turn", sa.BigInteger, nullable=False, default=0),
)

api_keys = sa.Table(
    "api_keys",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("client_id", sa.ForeignKey("clients.id"), nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("created_at", Timestamp, nullable=False, default=now),
    sa.Column("revoked_at", Timestamp),
)

models = sa.Table(
    "models",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("description", sa.Text, nullable=False),
    sa.Column("recipe", sa.Text, nullable=False),
    sa.Column("species_count", sa.Integer, nullable=False),
    sa.Column("created_at", Timestamp, nullable=False, default=now),
)

former_names = sa.Table(
    "former_names",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("model_id", sa.ForeignKey("models.id", ondelete="CASCADE"), nullable=False),
)

# A stack: the last row is the active model, and a rollback removes it.
activations = sa.Table(
    "activations",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("model_id", sa.ForeignKey("models.id", ondelete="CASCADE"), nullable=False),
)


def _submission_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("client_id", sa.ForeignKey("clients.id"), nullable=False),
        sa.Column("request_id", sa.Text, nullable=False),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("fingerprint", sa.Text),
        sa.Column("model_id", sa.ForeignKey("models.id"), nullable=False),
        # An option that is newer than the row takes its default.
        sa.Column("options", _JSON, nullable=False, server_default="{}"),
        sa.Column("external_id", sa.Text),
        sa.Column("metadata", _JSON),
        sa.Column("callback_url", sa.Text),
    ]


batches = sa.Table(
    "batches",
    metadata,
    *_submission_columns(),
    sa.Column("filename", sa.Text, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("part_bytes", sa.Integer),
    sa.Column("manifest_name", sa.Text),
    # The headers that the caller chose for fields, and then all that were read as fields.
    sa.Column("field_headers", _JSON),
    sa.Column("field_headers_read", _JSON),
    sa.Column("status", sa.Text, nullable=False, default="queued"),
    sa.Column("error", _JSON),
    sa.Column("warnings", _JSON),
    sa.Column("passthrough", _JSON),
    # How many plants have their rows. Once all have, the batch is sealed.
    sa.Column("unpacked", sa.Integer, nullable=False, default=0),
    sa.Column("sealed", sa.Boolean, nullable=False, default=False),
    # How many leaves have no rows yet. They already count against the backlog's limit.
    sa.Column("reserved_leaves", sa.Integer, nullable=False, server_default="0"),
    sa.Column("lease", sa.Text),
    # When the unpacker's lease runs out. With no lease, when the batch was last queued.
    sa.Column("due", sa.Double),
    sa.Column("crashes", sa.Integer, nullable=False, default=0),
    # The zip holds an image that was deleted and has yet to be wiped.
    sa.Column("archive_stale", sa.Boolean, nullable=False, default=False),
    # How many bytes of each part have been wiped, by the name of its blob.
    sa.Column("wiped_bytes", _JSON),
    sa.Column("created_at", Timestamp, nullable=False, default=now),
    sa.Column("updated_at", Timestamp, nullable=False, default=now),
    sa.Column("deleted", sa.Boolean, nullable=False, default=False),
    sa.UniqueConstraint("client_id", "idempotency_key"),
    sa.Index("ix_batches_client", "client_id", "id"),
    _partial_index("ix_batches_running", "id", where="status = 'running'"),
    _partial_index("ix_batches_unsealed", "id", where="sealed = false"),
    _partial_index("ix_batches_stale", "id", where="archive_stale = true"),
)

# One row is one identification.
plants = sa.Table(
    "plants",
    metadata,
    *_submission_columns(),
    sa.Column("key_id", sa.Text),
    sa.Column("batch_id", sa.Text),
    sa.Column("label", sa.Text),
    sa.Column("label_warnings", _JSON),
    sa.Column("passthrough", _JSON),
    # "running" is never stored. It is worked out from the leaves, which saves a write.
    sa.Column("status", sa.Text, nullable=False, default="queued"),
    sa.Column("revision", sa.Integer, nullable=False, default=1),
    sa.Column("result", _JSON),
    sa.Column("error", _JSON),
    sa.Column("used_leaves", _JSON),
    sa.Column("name_check", _JSON),
    # These repeat what the result says, so that a review need not parse every one.
    sa.Column("several_species", sa.Boolean, nullable=False, default=False),
    sa.Column("unfamiliar", sa.Boolean, nullable=False, default=False),
    sa.Column("label_disagrees", sa.Boolean, nullable=False, default=False),
    sa.Column("accepted", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("other_species", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("conflicting_labels", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("leaf_failed", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("label_probability", sa.Double),
    # The fields of `Margins`.
    sa.Column("margin_leaf_group", sa.Integer),
    sa.Column("margin_odds", sa.Double),
    sa.Column("margin_first", sa.Double),
    sa.Column("margin_runner_up", sa.Double),
    sa.Column("margin_other", sa.Double),
    sa.Column("margin_vote", sa.Double),
    sa.Column("margin_label", sa.Double),
    # What a search looks in.
    sa.Column("keywords", sa.Text, nullable=False, server_default=""),
    sa.Column("determined_at", Timestamp),
    sa.Column("determined_species", sa.Text),
    sa.Column("determined_in_set", sa.Boolean),
    sa.Column("determined_as_typed", sa.Text),
    sa.Column("shown_result", _JSON),
    # The leaves have changed since the determination, so it no longer holds.
    sa.Column("reopened", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("created_at", Timestamp, nullable=False, default=now),
    sa.Column("updated_at", Timestamp, nullable=False, default=now),
    sa.Column("deleted", sa.Boolean, nullable=False, default=False),
    sa.UniqueConstraint("client_id", "idempotency_key"),
    sa.Index("ix_plants_client", "client_id", "id"),
    sa.Index("ix_plants_model", "model_id"),
    _partial_index(
        "ix_plants_external", "client_id", "external_id", "id", where="external_id IS NOT NULL"
    ),
    _partial_index("ix_plants_batch", "batch_id", "id", where="batch_id IS NOT NULL"),
    _partial_index("ix_plants_queued", "batch_id", "id", where="status = 'queued'"),
    _partial_index("ix_plants_determined", "client_id", "id", where="determined_at IS NOT NULL"),
    _partial_index("ix_plants_unbatched", "updated_at", where="batch_id IS NULL"),
    _partial_index("ix_plants_deleted", "id", where="deleted = true"),
)

leaves = sa.Table(
    "leaves",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("plant_id", sa.ForeignKey("plants.id"), nullable=False),
    sa.Column("client_id", sa.ForeignKey("clients.id"), nullable=False),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("filename", sa.Text, nullable=False),
    # Null for a manifest's row that has no file.
    sa.Column("digest", sa.Text),
    sa.Column("size", sa.BigInteger, nullable=False),
    # Where the file lies in its batch's archive; null if it is a blob of its own.
    sa.Column("entry", _JSON),
    # The leaf failed because of its manifest row or zip entry, so a retry would not help.
    sa.Column("refused", sa.Boolean, nullable=False, default=False),
    sa.Column("marks", _JSON),
    # Copied from the plant, so that the statement that claims a leaf returns all that it needs.
    sa.Column("model_id", sa.Text, nullable=False),
    sa.Column("options", _JSON, nullable=False, server_default="{}"),
    sa.Column("request_id", sa.Text, nullable=False),
    # Of the request that added the leaf to an existing plant.
    sa.Column("idempotency_key", sa.Text),
    sa.Column("fingerprint", sa.Text),
    # The stage that the leaf needs next; null once it has evidence or an error.
    sa.Column("stage", sa.Text),
    sa.Column("lane", sa.Text, nullable=False),
    # Null while the leaf waits in the backlog.
    sa.Column("chunk", sa.Text),
    sa.Column("lease", sa.Text),
    # When the lease runs out. With no lease, when the leaf's chunk was last queued.
    sa.Column("due", sa.Double),
    sa.Column("crashes", sa.Integer, nullable=False, default=0),
    sa.Column("decoded", sa.Boolean, nullable=False, default=False),
    sa.Column("features_key", sa.Text),
    sa.Column("features", sa.LargeBinary),
    sa.Column("evidence", sa.LargeBinary),
    sa.Column("error", _JSON),
    sa.Column("deleted", sa.Boolean, nullable=False, default=False),
    sa.Index("ix_leaves_plant", "plant_id"),
    sa.Index("ix_leaves_digest", "client_id", "digest"),
    _partial_index("ix_leaves_chunk", "chunk", where="chunk IS NOT NULL"),
    _partial_index(
        "ix_leaves_backlog", "client_id", "id", where="stage IS NOT NULL AND chunk IS NULL"
    ),
    _partial_index("ix_leaves_suspect", "id", where="crashes > 0"),
    _partial_index("ix_leaves_deleted", "client_id", where="deleted = true"),
)

# The outbox. A row lasts until it is delivered or given up.
webhooks = sa.Table(
    "webhooks",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("client_id", sa.ForeignKey("clients.id"), nullable=False),
    # The body holds the plant's result, so it goes when the plant does.
    sa.Column("plant_id", sa.ForeignKey("plants.id", ondelete="CASCADE")),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("receiver", sa.Text, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False, default=0),
    sa.Column("lease", sa.Text),
    # When the lease runs out. With no lease, when the next attempt is due.
    sa.Column("due", sa.Double, nullable=False),
    sa.Index("ix_webhooks_due", "due"),
    sa.Index("ix_webhooks_plant", "plant_id"),
)

webhook_secrets = sa.Table(
    "webhook_secrets",
    metadata,
    sa.Column("client_id", sa.ForeignKey("clients.id"), primary_key=True),
    sa.Column("secret", sa.Text, nullable=False),
    sa.Column("previous", sa.Text),
    sa.Column("previous_until", sa.Double),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("service", sa.Text, nullable=False),
    sa.Column("alive_until", sa.Double, nullable=False),
)

tallies = sa.Table(
    "tallies",
    metadata,
    sa.Column("metric", sa.Text, primary_key=True),
    sa.Column("label", sa.Text, primary_key=True),
    sa.Column("bucket", sa.Integer, primary_key=True),
    sa.Column("observations", sa.BigInteger, nullable=False),
    sa.Column("total", sa.Double, nullable=False),
)

# Spelled as in the partial indexes, with no bound values, so that both databases use them.
QUEUED = plants.c.status == sa.literal_column("'queued'")
WAITING = leaves.c.stage.is_not(None) & leaves.c.chunk.is_(None)
RELEASED = leaves.c.chunk.is_not(None)
SUSPECT = leaves.c.crashes > sa.literal_column("0")
RUNNING_BATCH = batches.c.status == sa.literal_column("'running'")
UNSEALED = batches.c.sealed == sa.literal_column("false")
STALE_ARCHIVE = batches.c.archive_stale == sa.literal_column("true")
DELETED_PLANT = plants.c.deleted == sa.literal_column("true")
DELETED_LEAF = leaves.c.deleted == sa.literal_column("true")
