"""All state, in one file per domain. A change here needs a migration; a test compares the two.

Every file is imported here, so that `metadata` is complete.
"""

from leafset_platform.db.tables import (
    audit_tables,
    count_tables,
    determination_tables,
    likeness_tables,
    taxonomy_tables,
    training_tables,
    volunteer_tables,
)
from leafset_platform.db.tables.base import Timestamp, metadata, now
from leafset_platform.db.tables.batch_tables import (
    CHANGING,
    LIVE_PLANT,
    RUNNING_BATCH,
    STALE_ARCHIVE,
    UNSEALED,
    batches,
)
from leafset_platform.db.tables.checklist_tables import checklist_copies, checklists
from leafset_platform.db.tables.client_tables import api_keys, clients
from leafset_platform.db.tables.model_tables import (
    activations,
    model_names,
    models,
    spare_files,
    switches,
)
from leafset_platform.db.tables.plant_tables import (
    DELETED_LEAF,
    DELETED_PLANT,
    PROVISIONAL,
    QUEUED,
    RELEASED,
    SUSPECT,
    WAITING,
    leaves,
    plants,
    recent_votes,
)
from leafset_platform.db.tables.webhook_tables import webhook_secrets, webhooks
from leafset_platform.db.tables.worker_tables import tallies, workers

__all__ = [
    "CHANGING",
    "DELETED_LEAF",
    "DELETED_PLANT",
    "LIVE_PLANT",
    "PROVISIONAL",
    "QUEUED",
    "RELEASED",
    "RUNNING_BATCH",
    "STALE_ARCHIVE",
    "SUSPECT",
    "UNSEALED",
    "WAITING",
    "Timestamp",
    "activations",
    "api_keys",
    "audit_tables",
    "batches",
    "checklist_copies",
    "checklists",
    "clients",
    "count_tables",
    "determination_tables",
    "leaves",
    "likeness_tables",
    "metadata",
    "model_names",
    "models",
    "now",
    "plants",
    "recent_votes",
    "spare_files",
    "switches",
    "tallies",
    "taxonomy_tables",
    "training_tables",
    "volunteer_tables",
    "webhook_secrets",
    "webhooks",
    "workers",
]
