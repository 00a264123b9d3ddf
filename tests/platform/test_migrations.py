import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from leafset.model.file import load_model
from leafset_platform.provisioning import provision
from leafset_platform.tables import metadata
from leafset_platform.webhooks.tables import webhooks
from tests.support.models import starter_variant


def test_the_migrations_give_the_tables_that_the_code_declares(deployment):
    assert webhooks.metadata is metadata
    with deployment.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_partial_indexes_have_the_declared_conditions(deployment):
    def conditions(indexes):
        return {
            name: "".join(filter(str.isalnum, str(where).replace("::text", "")))
            for name, where in indexes
            if where is not None
        }

    option = f"{deployment.database.engine.dialect.name}_where"
    found = sa.inspect(deployment.database.engine).get_multi_indexes().values()
    migrated = conditions(
        (index["name"], index.get("dialect_options", {}).get(option))
        for table in found
        for index in table
    )
    declared = conditions(
        (index.name, index.kwargs.get(option))
        for table in metadata.tables.values()
        for index in table.indexes
    )
    assert migrated == declared != {}


def test_a_new_deployment_starts_with_the_starter_model_and_keeps_a_later_choice(deployment):
    assert deployment.models.active_id() == load_model().id
    chosen, _ = deployment.models.add(starter_variant("chosen"))
    deployment.models.activate(chosen)
    provision(deployment)
    assert deployment.models.active_id() == chosen
