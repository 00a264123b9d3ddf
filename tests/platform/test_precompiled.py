import pytest
import sqlalchemy as sa

from leafset_platform.db.precompiled import Precompiled
from leafset_platform.db.tables import clients, leaves, plants
from tests.support.plants import accept


@pytest.mark.parametrize("table", [plants, leaves], ids=lambda table: table.name)
def test_rows_are_those_that_sqlalchemy_gives(deployment, table):
    plant = accept(deployment, b"\x00\xff", metadata={"lieu": ["Sète", None, 0.1]})
    query = table.select().where(table.c.client_id == sa.bindparam("owner"))
    [ours], [theirs] = (
        deployment.database.read(each, {"owner": plant.client_id})
        for each in (Precompiled(query), query)
    )
    assert repr(ours._asdict()) == repr(theirs._asdict())


def test_errors_are_those_that_sqlalchemy_raises_and_spoil_nothing(deployment):
    insert = Precompiled(clients.insert().returning(clients.c.turn))
    deployment.database.write(insert, {"id": "1", "name": "herbarium"})
    with pytest.raises(sa.exc.IntegrityError):
        deployment.database.write(insert, {"id": "2", "name": "herbarium"})
    assert deployment.database.write(insert, {"id": "2", "name": "garden"}) == [(0,)]
