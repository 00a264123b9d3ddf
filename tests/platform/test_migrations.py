import json
from datetime import datetime

import numpy as np
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from leafset.errors import OptionError
from leafset.files.packed import PackedEntry
from leafset.model.file import load_model
from leafset.observations.observation import Observation
from leafset.options import Options
from leafset_platform.db.database import Database
from leafset_platform.db.engines import sqlite_engine
from leafset_platform.db.tables import metadata, models, now, plants
from leafset_platform.ids import new_id
from leafset_platform.monitoring.records import commonest_determinations
from leafset_platform.plants.listing import Selection, read_plants
from leafset_platform.plants.records import load_plants
from leafset_platform.provisioning import add_starter, migrate, provision, starter_is_outdated
from tests.support.batches import batch_row
from tests.support.models import starter_variant
from tests.support.plants import leaf_rows

pytestmark = pytest.mark.filterwarnings("ignore:.*expression-based index")

AS_WRITTEN = {x.name for table in metadata.tables.values() for x in table.indexes if x.info}
RESULT = {
    "confidence_set": [{"species": "Olea europaea", "probability": 0.99}],
    **{"confidence": 0.95, "set_probability": 0.99, "method": "tree", "calibrated": True},
    **{"unfamiliar": False, "common_taxon": None, "leaves_used": 1, "model": "x"},
}


def test_the_migrations_give_the_tables_that_the_code_declares(deployment):
    options = {"include_object": lambda _, name, *rest: name not in AS_WRITTEN}
    with deployment.database.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []
        for name in AS_WRITTEN:
            connection.exec_driver_sql(f"DROP INDEX {name}")


def test_partial_indexes_have_the_declared_conditions(deployment):
    def conditions(indexes):
        return {
            name: "".join(filter(str.isalnum, str(where).replace("::text", "")))
            for name, where in indexes
            if where is not None and name not in AS_WRITTEN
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


def test_an_upgrade_keeps_the_earlier_starter_active_and_offers_its_own(deployment):
    assert not starter_is_outdated(deployment)
    deployment.database.write(models.delete())
    earlier, _ = deployment.models.add(starter_variant("earlier"), "starter")
    deployment.models.activate(earlier)
    provision(deployment)
    assert starter_is_outdated(deployment)
    assert add_starter(deployment) == add_starter(deployment) == load_model().id
    assert (deployment.models.active_id(), starter_is_outdated(deployment)) == (earlier, False)


def test_a_database_from_a_later_release_is_refused(deployment):
    deployment.database.write(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(OptionError, match="later release"):
        provision(deployment)


def test_stored_files_are_not_given_a_new_database(deployment, tmp_path):
    deployment.database = Database(sqlite_engine(tmp_path / "empty.sqlite3"))
    for _ in range(2):
        with pytest.raises(OptionError, match="restore the database first"):
            provision(deployment)


def test_rows_of_the_first_release_are_carried_over(deployment):
    with deployment.database.transaction() as connection:
        metadata.drop_all(connection)
        connection.execute(sa.text("DROP TABLE alembic_version"))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "leafset_platform.db:migrations")
        command.upgrade(config, "0003")
        old = sa.MetaData()
        old.reflect(connection)

        def insert(table, **values):
            blank = {str: "x", bool: False, int: 0, datetime: now()}
            needed = (each for each in old.tables[table].c if not each.nullable)
            filled = {each.name: blank.get(each.type.python_type) for each in needed}
            connection.execute(old.tables[table].insert().values(filled | values))

        options = {"confidence": 0.975, "method": "tree", "background": "plain"}
        insert("clients")
        insert("models")
        insert("batches", **options)
        insert("plants", **options, id="kept", status="queued")
        insert("plants", **options, id="unanswered", storing_since=1.0, idempotency_key="once")
        entry = {"batch_id": "x", "place": [7, 50, 9, True, 123]}
        insert("leaves", id="a", plant_id="kept", background="plain", entry=entry)
        insert("leaves", id="b", plant_id="unanswered", stage="features")
        vector = np.array([-0.5, 10.0], "<f4").tobytes()
        crowd = {"background": "plain", "warnings": [{"code": "several_leaves", "message": ""}]}
        columns = {"Recorded by": "Ann", "lat": "43,6", "Long": "3.9", "Date": "3/4/2024"}
        check = {"label": "Olea", "species": None, "status": "in_set", "probability": 1}
        insert(
            "plants",
            **options,
            id="first",
            label_probability=1,
            status="queued",
            passthrough=columns,
            name_check=check,
        )
        insert(
            "leaves",
            id="c",
            plant_id="first",
            background="auto",
            evidence=b'["hash", true, []]\n' + vector,
            features=json.dumps(crowd).encode() + b"\n" + vector,
            entry={"batch_id": "x", "place": [1, 2, 3, True, 4]},
        )
        judged = now()
        result = {**RESULT, "warnings": [{"code": "leaf_failed", "message": "left out b.jpg"}]}
        for name, leaf_id in (("judged", "0" * 32), ("changed", new_id())):
            answer = {"determined_at": judged, "determined_species": "Ficus carica", "revision": 2}
            insert("plants", **options, **answer, id=name, status="done", result=result)
            insert("leaves", id=leaf_id, plant_id=name, background="auto", filename=f"Été-{name}")
    migrate(deployment.database)
    [plant] = load_plants(deployment.database, ["kept", "unanswered"])
    assert (plant.id, plant.options) == ("kept", Options(**options, unknown_share=0.1))
    assert leaf_rows(deployment, plant)[0].options == {"background": "plain"}
    place = {"start": 7, "length": 50, "size": 9, "deflated": True, "crc": 123}
    assert leaf_rows(deployment, plant)[0].entry == {"batch_id": "x", "place": place}
    assert batch_row(deployment, "x").options == options | {"unknown_share": 0.1}
    assert not any(row.idempotency_key for row in deployment.database.read(plants.select()))
    [first] = load_plants(deployment.database, ["first"])
    [leaf], evidence = first.leaves, first.leaves[0].weighed().evidence
    assert (evidence.fingerprint, evidence.unfamiliar) == ("hash", True)
    assert evidence.log_probabilities.tolist() == [-0.5, 10]
    assert b'"crowded": true' in leaf.features
    assert PackedEntry(**leaf.entry["place"]) == PackedEntry(1, 2, 3, True, 4)
    assert first.observation == Observation(43.6, 3.9, observer="Ann")
    assert first.name_check.consistent

    def found(**filters):
        selection = Selection(client_id="x", **filters)
        return [plant.id for plant in read_plants(deployment.database, selection)]

    assert commonest_determinations(deployment.database, "x") == [("Ficus carica", 1)]
    assert found(determined=True) == found(q="ete-judged olea ficus") == ["judged"]
    assert found(needs_review=True) == found(reason="reopened") == ["changed"]
    assert found(reason="leaf_failed") == found(decision="review") == ["changed", "judged"]
    assert load_plants(deployment.database, ["judged"])[0].result.decision == "review"
