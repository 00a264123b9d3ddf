import pytest
import sqlalchemy as sa

from leafset_platform.batches.records import count_votes, find_batch_row, list_batches
from leafset_platform.db.tables import leaves, plants
from leafset_platform.db.tables.count_tables import answer_counts, name_counts, plant_counts
from leafset_platform.monitoring.records import commonest_determinations
from leafset_platform.plants.review import DETERMINED, Standing
from tests.support.varied import BATCHES, store_varied_plants


def assert_counted(deployment, client_id):
    def count(*conditions, what=sa.func.count):
        return deployment.database.read(sa.select(what()).where(~plants.c.deleted, *conditions))[0][
            0
        ]

    for batch in list_batches(deployment, client_id, None, None, 9):
        own = plants.c.batch_id == batch.id
        assert batch.total == count(own)
        assert batch.accepted == count(own, plants.c.accepted)
        assert batch.review.needs_review == count(own, Standing().needs_review)
        with deployment.database.connection() as connection:
            votes = count_votes(
                connection, find_batch_row(deployment.database, client_id, batch.id)
            )
        summed = count(own, what=lambda: sa.func.sum(plants.c.margin_vote))
        assert votes.total == pytest.approx(summed or 0, abs=1e-6)
    names = dict(commonest_determinations(deployment.database, client_id))
    assert names == {x: count(DETERMINED, plants.c.determined_species == x) for x in names}
    assert sum(names.values()) == count(DETERMINED)


def test_the_counts_follow_every_change_and_nothing_outlasts_the_plants(deployment):
    database, client_id = deployment.database, store_varied_plants(deployment, 60)
    assert_counted(deployment, client_id)
    for change in (
        {"accepted": ~plants.c.accepted, "margin_vote": plants.c.margin_vote / 3},
        {"determined_species": "Ficus carica", "batch_id": BATCHES[1]},
        {"reopened": plants.c.unfamiliar, "deleted": plants.c.accepted},
    ):
        database.write(plants.update().where(plants.c.id < "0040").values(change))
        assert_counted(deployment, client_id)
    for table in (leaves, plants):
        database.write(table.delete())
    assert not any(database.read(x.select()) for x in (plant_counts, answer_counts, name_counts))


@pytest.mark.parametrize("deployment", ["postgresql"], indirect=True)
def test_writers_of_one_count_do_not_wait_for_each_other(deployment):
    database, client_id = deployment.database, store_varied_plants(deployment, 60)
    changing = plants.update().values(accepted=~plants.c.accepted)
    with database.transaction() as first, database.transaction() as second:
        first.execute(changing.where(plants.c.id < "0015"))
        second.exec_driver_sql("SET LOCAL lock_timeout = 1")
        second.execute(changing.where(plants.c.id >= "0015"))
    assert_counted(deployment, client_id)
