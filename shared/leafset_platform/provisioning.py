"""Brings a new or older deployment up to this release. Safe to repeat."""

from collections.abc import Callable
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from leafset.errors import OptionError
from leafset.model.file import load_model, starter_path
from leafset_platform.clients.revocations import reconcile_revocations
from leafset_platform.db.database import Database
from leafset_platform.db.tables import models
from leafset_platform.deployment import Deployment
from leafset_platform.models import lifecycle as registry
from leafset_platform.models.records import STARTER_NAME
from leafset_platform.storage import archives, images
from leafset_platform.taxonomy.lifecycle import index_earlier_taxonomies


def provision(deployment: Deployment) -> bool:
    """True if the deployment is new."""
    deployment.blobs.create()
    _refuse_blobs_without_records(deployment)
    is_new = not _has_tables(deployment.database)
    migrate(deployment.database)
    if not any(model.active for model in deployment.models.page()):
        deployment.models.activate(add_starter(deployment))
    reconcile_revocations(deployment)
    return is_new


def add_starter(deployment: Deployment) -> str:
    """Stores this release's starter model, beside any earlier one, and gives its id."""
    taken = any(model.name == STARTER_NAME for model in deployment.models.page())
    name = f"{STARTER_NAME}-{load_model().id[:8]}" if taken else STARTER_NAME
    return deployment.models.add(starter_path().read_bytes(), name)[0]


def starter_is_outdated(deployment: Deployment) -> bool:
    """An earlier release's starter model is active, and this release's was never added."""
    registered = deployment.models.page()
    return any(
        model.active and model.named_as_starter for model in registered
    ) and load_model().id not in {model.id for model in registered}


def migrate(database: Database) -> None:
    with database.transaction(exclusive="migrate") as connection:
        config = Config(attributes={"connection": connection})
        folder = str(Path(__file__).parent / "db" / "migrations")
        config.set_main_option("script_location", folder.replace("%", "%%"))
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise OptionError(
                "newer_database",
                "the database is from a later release; install that, or restore an earlier backup",
            ) from error
    index_earlier_taxonomies(database)


def _refuse_blobs_without_records(deployment: Deployment) -> None:
    """On an empty database, the collector would take some for leftovers and remove them."""
    is_ours: dict[str, Callable[[str], object]] = {
        registry.FOLDER: registry.is_model_blob,
        images.FOLDER: images.StoredImage.of_blob,
        archives.BATCH_FOLDER: archives.StoredArchive.of_blob,
    }
    # Blobs first: another process that is provisioning makes its tables before its first blob.
    has_blobs = any(any(map(is_ours[each], deployment.blobs.names(each))) for each in is_ours)
    if has_blobs and not _has_tables(deployment.database):
        raise OptionError(
            "storage_in_use",
            "the database is empty, but storage holds another deployment's files; "
            "restore the database first, or start with empty storage",
        )


def _has_tables(database: Database) -> bool:
    with database.connection() as connection:
        return sa.inspect(connection).has_table(models.name)
