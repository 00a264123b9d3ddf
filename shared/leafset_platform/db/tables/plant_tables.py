"""Plants and their leaves."""

import sqlalchemy as sa

from leafset_platform.db.tables.base import (
    JSON,
    Timestamp,
    metadata,
    now,
    partial_index,
    submission_columns,
    written_index,
)
from leafset_platform.db.tables.indexed import FILE_NAME, FIRST_SPECIES, OBSERVER, RANKS, STATE

_IN_BATCH = "batch_id IS NOT NULL"

# One row is one identification.
plants = sa.Table(
    "plants",
    metadata,
    *submission_columns(),
    sa.Column("key_id", sa.Text),
    sa.Column("batch_id", sa.Text),
    sa.Column("label", sa.Text),
    sa.Column("label_warnings", JSON),
    sa.Column("passthrough", JSON),
    # "running" is never stored. It is worked out from the leaves, which saves a write.
    sa.Column("status", sa.Text, nullable=False, default="queued"),
    sa.Column("revision", sa.Integer, nullable=False, default=1),
    sa.Column("result", JSON),
    sa.Column("error", JSON),
    sa.Column("used_leaves", JSON),
    # By leaf id: why it was not used, and what became of its parts.
    sa.Column("leaf_verdicts", JSON),
    sa.Column("name_check", JSON),
    # These repeat what the result says, so that a review need not parse every one.
    sa.Column("several_species", sa.Boolean, nullable=False, default=False),
    sa.Column("unfamiliar", sa.Boolean, nullable=False, default=False),
    sa.Column("label_disagrees", sa.Boolean, nullable=False, default=False),
    sa.Column("accepted", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("other_species", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("conflicting_labels", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("leaf_failed", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("leaves_disagree", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("unlisted_species", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("label_probability", sa.Double),
    sa.Column("accepted_rank", sa.Text, nullable=False, server_default="none"),
    # The fields of `Margins`.
    sa.Column("margin_leaf_group", sa.Integer),
    sa.Column("margin_odds", sa.Double),
    sa.Column("margin_first", sa.Double),
    sa.Column("margin_runner_up", sa.Double),
    sa.Column("margin_other", sa.Double),
    sa.Column("margin_vote", sa.Double),
    sa.Column("margin_label", sa.Double),
    sa.Column("margin_genus", sa.Double),
    sa.Column("margin_genus_kin", sa.Double),
    sa.Column("margin_family", sa.Double),
    sa.Column("margin_family_kin", sa.Double),
    # Where it stands among the plants of its batch. A deleted plant is in no group.
    sa.Column("group_number", sa.Integer),
    sa.Column("group_rank", sa.Integer),
    sa.Column("label_rank", sa.Integer),
    sa.Column("label_fits_group", sa.Boolean, nullable=False, server_default=sa.false()),
    # What a search looks in.
    sa.Column("keywords", sa.Text, nullable=False, server_default=""),
    sa.Column("determined_at", Timestamp),
    sa.Column("determined_species", sa.Text),
    sa.Column("determined_in_set", sa.Boolean),
    sa.Column("determined_as_typed", sa.Text),
    sa.Column("determined_taxon_id", sa.Text),
    sa.Column("determined_by", sa.Text),
    sa.Column("determined_basis", sa.Text),
    sa.Column("shown_result", JSON),
    # Its first answer is the one that is monitored. Plants from before monitoring have False.
    sa.Column(
        "never_answered", sa.Boolean, nullable=False, default=True, server_default=sa.false()
    ),
    # When its first answer was counted, for as long as that is provisional.
    sa.Column("provisional_since", Timestamp),
    # It repeats what `audits` says, so that reading a plant needs no join.
    sa.Column("audit_pending", sa.Boolean, nullable=False, server_default=sa.false()),
    # Of the client's taxonomy when the label check, review flags and keywords were written.
    sa.Column("taxonomy_version", sa.Text),
    # The leaves have changed since the determination, so it no longer holds.
    sa.Column("reopened", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("created_at", Timestamp, nullable=False, default=now),
    sa.Column("updated_at", Timestamp, nullable=False, default=now),
    sa.Column("deleted", sa.Boolean, nullable=False, default=False),
    sa.UniqueConstraint("client_id", "idempotency_key"),
    # In SQLite these two end in `keywords`, so that a search need not read a page for each plant.
    written_index("ix_plants_client", "client_id", "id"),
    written_index("ix_plants_batch", "batch_id", "id", where=_IN_BATCH),
    *(written_index(f"ix_plants_by_{x}", "client_id", RANKS[x], "id") for x in RANKS),
    *(
        written_index(f"ix_plants_batch_by_{x}", "batch_id", RANKS[x], "id", where=_IN_BATCH)
        for x in RANKS
    ),
    written_index("ix_plants_state", "client_id", STATE, "id"),
    written_index("ix_plants_species", "client_id", FIRST_SPECIES, "id"),
    written_index("ix_plants_observer", "client_id", OBSERVER, "id"),
    written_index(
        "ix_plants_any_case",
        *("client_id", sa.text("lower(external_id)")),
        where="external_id IS NOT NULL",
    ),
    partial_index(
        "ix_plants_group_number",
        *("client_id", "group_number", "id"),
        where="group_number IS NOT NULL",
    ),
    sa.Index("ix_plants_model", "model_id"),
    partial_index(
        "ix_plants_external", "client_id", "external_id", "id", where="external_id IS NOT NULL"
    ),
    partial_index(
        "ix_plants_group",
        "batch_id",
        "group_number",
        "group_rank",
        where="group_number IS NOT NULL",
    ),
    partial_index("ix_plants_checklist", "checklist_id", where="checklist_id IS NOT NULL"),
    partial_index("ix_plants_queued", "batch_id", "id", where="status = 'queued'"),
    partial_index("ix_plants_provisional", "batch_id", "id", where="share_basis = 'provisional'"),
    partial_index("ix_plants_determined", "client_id", "id", where="determined_at IS NOT NULL"),
    partial_index("ix_plants_unbatched", "updated_at", where="batch_id IS NULL"),
    partial_index("ix_plants_deleted", "id", where="deleted = true"),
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
    sa.Column("entry", JSON),
    # The leaf failed because of its manifest row or zip entry, so a retry would not help.
    sa.Column("refused", sa.Boolean, nullable=False, default=False),
    sa.Column("marks", JSON),
    sa.Column("organ", sa.Text),
    # The positions, from 0, of the parts that a person left out.
    sa.Column("left_out", JSON),
    # The place and date that its camera wrote, if any.
    sa.Column("taken", JSON),
    # Copied from the plant, so that the statement that claims a leaf returns all that it needs.
    sa.Column("model_id", sa.Text, nullable=False),
    sa.Column("options", JSON, nullable=False, server_default="{}"),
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
    sa.Column("error", JSON),
    sa.Column("deleted", sa.Boolean, nullable=False, default=False),
    sa.Index("ix_leaves_plant", "plant_id"),
    sa.Index("ix_leaves_digest", "client_id", "digest"),
    written_index("ix_leaves_file_name", "client_id", sa.func.lower(FILE_NAME)),
    partial_index("ix_leaves_chunk", "chunk", where="chunk IS NOT NULL"),
    partial_index(
        "ix_leaves_backlog", "client_id", "id", where="stage IS NOT NULL AND chunk IS NULL"
    ),
    partial_index("ix_leaves_suspect", "id", where="crashes > 0"),
    partial_index("ix_leaves_deleted", "client_id", where="deleted = true"),
)

# The latest votes of plants that were sent singly. They name no plant and outlast it, as a client
# may delete each plant once it has the answer, or just the strangers.
recent_votes = sa.Table(
    "recent_votes",
    metadata,
    sa.Column("client_id", sa.Text, primary_key=True),
    sa.Column("model_id", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("checklist_id", sa.Text),
    # Enough of its image's digest to notice a repeat, and too little to identify the image.
    sa.Column("image_mark", sa.Text, nullable=False),
    sa.Column("vote", sa.Double, nullable=False),
)

# Spelled as in the partial indexes, with no bound values, so that both databases use them.
QUEUED = plants.c.status == sa.literal_column("'queued'")
PROVISIONAL = (plants.c.share_basis == sa.literal_column("'provisional'")) & (
    plants.c.status == "done"
)
WAITING = leaves.c.stage.is_not(None) & leaves.c.chunk.is_(None)
RELEASED = leaves.c.chunk.is_not(None)
SUSPECT = leaves.c.crashes > sa.literal_column("0")
DELETED_PLANT = plants.c.deleted == sa.literal_column("true")
DELETED_LEAF = leaves.c.deleted == sa.literal_column("true")
