"""Brings a new or older deployment up to this release. Safe to repeat."""

from pathlib import Path

from alembic import command
from alembic.config import Config

from leafset.model.file import starter_path
from leafset_platform.database import Database
from leafset_platform.deployment import Deployment

STARTER_NAME = "starter"


def provision(deployment: Deployment) -> None:
    migrate(deployment.database)
    deployment.blobs.create()
    registered = deployment.models.page()
    if not any(model.active for model in registered):
        model_id, _ = deployment.models.add(starter_path().read_bytes(), STARTER_NAME)
        deployment.models.activate(model_id)


def migrate(database: Database) -> None:
    with database.transaction(exclusive="migrate") as connection:
        config = Config(attributes={"connection": connection})
        folder = str(Path(__file__).with_name("migrations"))
        config.set_main_option("script_location", folder.replace("%", "%%"))
        command.upgrade(config, "head")
