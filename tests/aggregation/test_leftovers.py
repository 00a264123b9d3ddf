import random
import re
from types import SimpleNamespace

import pytest

from leafset_aggregation import leftovers
from leafset_aggregation.collector import collect_deleted
from leafset_aggregation.leftovers import Scrubber, note_deletion
from leafset_platform.db.tables import plants
from leafset_platform.plants.lifecycle import delete_plants
from tests.support.plants import new_plant


@pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)
def test_no_copy_of_a_deleted_row_stays_in_the_file_or_its_log(deployment, tmp_path):
    database, rng, plant = deployment.database, random.Random(0), new_plant(deployment)
    Scrubber(deployment).scrub()
    ids = [f"{number:04}" for number in range(600)]
    shared = {"client_id": plant.client_id, "model_id": plant.model_id, "request_id": ""}
    rows = [{**shared, "id": each, "label": f"secret {each}"} for each in ids]
    with database.transaction() as connection:
        connection.execute(plants.insert(), rows)
        # Rows that grow move to other pages, as they do when they get their results.
        for each in ids:
            grown = plants.update().where(plants.c.id == each)
            connection.execute(grown.values(keywords="x" * rng.randint(600, 2500)))
        delete_plants(connection, plants.c.id.in_(deleted := rng.sample(ids, 300)))
    while collect_deleted(deployment):
        pass
    Scrubber(deployment).scrub()
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").glob("leafset.sqlite3*"))
    found = {each.decode() for each in re.findall(rb"secret (\d{4})", stored)}
    assert found == set(ids) - set(deleted)


@pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)
def test_a_long_vacuum_waits_for_a_lull_and_is_owed_again_if_a_caller_comes(
    deployment, monkeypatch
):
    def is_done_after(*quiet_seconds):
        looks = iter(quiet_seconds)
        traffic = SimpleNamespace(quiet_seconds=lambda: next(looks, quiet_seconds[-1]))
        monkeypatch.setattr(leftovers, "traffic", traffic)
        Scrubber(deployment).scrub()
        with deployment.database.connection() as connection:
            return bool(connection.exec_driver_sql("PRAGMA user_version").scalar())

    monkeypatch.setattr(leftovers, "_BRIEF_VACUUM_BYTES", 0)
    monkeypatch.setattr(leftovers, "_INSTRUCTIONS_PER_LOOK", 100)
    note_deletion(deployment)
    assert [is_done_after(0), is_done_after(60, 0), is_done_after(60)] == [False, False, True]
