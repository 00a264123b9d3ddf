"""What a release stored in its data folder, moved into PostgreSQL and S3."""

from datetime import UTC, datetime
from importlib.resources import files

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from leafset_platform.storage.blobs import write_blob


def load_as_released(data, deployment):
    """Copies a data folder's rows and blobs, into the tables of the migration that it had."""
    source = sa.create_engine(f"sqlite:///{data / 'leafset.sqlite3'}", poolclass=sa.NullPool)
    with source.connect() as sqlite, deployment.database.engine.begin() as postgresql:
        config = Config(attributes={"connection": postgresql})
        config.set_main_option("script_location", str(files("leafset_platform.db") / "migrations"))
        command.upgrade(config, sqlite.scalar(sa.text("SELECT * FROM alembic_version")))
        tables = sa.MetaData()
        tables.reflect(sqlite, only=lambda name, _: name != "alembic_version")
        for table in tables.sorted_tables:
            target = sa.Table(table.name, sa.MetaData(), autoload_with=postgresql)
            for row in sqlite.execute(table.select()).mappings():
                values = {
                    name: value.replace(tzinfo=UTC) if isinstance(value, datetime) else value
                    for name, value in row.items()
                    if value is not None
                }
                postgresql.execute(target.insert().values(values))
            if "number" in table.primary_key.columns and len(table.primary_key) == 1:
                counted_on = f"SELECT setval('{table.name}_number_seq', max(number))"
                postgresql.execute(sa.text(f"{counted_on} FROM {table.name}"))
    deployment.database.engine.dispose()
    deployment.blobs.create()
    for file in filter(lambda path: path.is_file(), (data / "blobs").rglob("*")):
        write_blob(deployment.blobs, file.relative_to(data / "blobs").as_posix(), file.read_bytes())
