import numpy as np
import sqlalchemy as sa
from fastapi.testclient import TestClient

from leafset_gateway.app import create_app
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.clients.roles import Caller
from leafset_platform.db.tables.likeness_tables import likeness_indexes, likenesses
from leafset_platform.similar import cells, filing, search
from tests.support.api import assert_problem, url_of
from tests.support.audits import audit_all, name_blind
from tests.support.look_alikes import plants_by_name, send_batch
from tests.support.streams import api_of


def similar(api, plant, **query):
    response = api.get(f"{url_of(plant)}/similar", params=query)
    assert response.status_code == 200, response.text
    return response.json()


def nearest(api, plant, **query):
    return [each["external_id"] for each in similar(api, plant, **query)["items"]]


def test_look_alikes_are_the_clients_own_and_show_a_determination_at_once(deployment, api):
    send_batch(deployment, ["c7", "c8"], client="other")
    send_batch(deployment)
    listed = plants_by_name(api)
    plant, found = listed["c0"], similar(api, listed["c0"], limit=5)
    assert sorted(nearest(api, plant, limit=4)) == ["c1", "c2", "c3", "c4"]
    assert [each["similarity"] > 0.8 for each in found["items"]] == [True] * 4 + [False]
    assert found["names"] == []

    for name, species in {"a0": "Olea europaea", "c1": "Frutex canus", "c2": None}.items():
        api.put(f"{url_of(listed[name])}/determination", json={"species": species})
    names = [(x["name"], x["nearest"]["external_id"]) for x in similar(api, plant)["names"]]
    assert names == [("Frutex canus", "c1"), ("Olea europaea", "a0")]
    assert api.get(url_of(plant)).json()["result"] == plant["result"]

    api.delete(url_of(listed["c1"]))
    assert "c1" not in nearest(api, plant, limit=200)
    assert [each["name"] for each in similar(api, plant)["names"]] == ["Olea europaea"]
    assert not deployment.database.read(likenesses.select().filter_by(id=listed["c1"]["id"]))

    address = f"{url_of(plant)}/similar"
    assert_problem(api_of(deployment, "other").get(address), 404, "identification_not_found")
    public = Caller(ensure_client(deployment.database, "herbarium"), "identify")
    public_api = TestClient(create_app(deployment, public), "http://localhost")
    assert_problem(public_api.get(address), 403, "role_forbidden")


def test_nothing_is_shown_of_or_beside_a_plant_that_waits_for_the_audit(deployment, api):
    audit_all(api)
    send_batch(deployment, ["a0", "a1", "a2"])
    listed = plants_by_name(api)
    for name in ("a0", "a1"):
        name_blind(api, listed[name], "Olea europaea")
    assert nearest(api, listed["a0"]) == ["a1"]
    waiting = similar(api, listed["a2"])
    assert (waiting["withheld"], waiting["items"], waiting["names"]) == (True, [], [])
    assert len(nearest(api, listed["a2"], blind=False)) == 2


def test_plants_of_an_earlier_release_are_found(deployment, api, monkeypatch):
    send_batch(deployment)
    plant = plants_by_name(api)["b0"]
    expected = similar(api, plant)
    deployment.database.write(likenesses.update().values(extractor=None, cell=None, vector=None))
    monkeypatch.setattr(filing, "_SUPPLIED_AT_ONCE", 15)
    assert not similar(api, plant)["complete"]
    assert similar(api, plant) == expected


def test_the_index_finds_most_of_what_a_scan_finds(deployment, api, monkeypatch):
    url = send_batch(
        deployment, [f"{look}{number}" for look in "abcdefghij" for number in range(9)]
    )
    listed, read = plants_by_name(api), deployment.database.read
    api.put(f"{url_of(listed['a8'])}/determination", json={"species": "Olea europaea"})
    asked = [listed[name] for name in ("a0", "e3", "j8")]
    scanned = [similar(api, plant, limit=8) for plant in asked]
    for module, name, value in (
        *((filing, name, 15) for name in ("_FILED_AT_ONCE", "FULL_CELL")),
        (cells, "_NEW_CELL", 6),
        (cells, "_SMALLEST_CELL", 2),
        (search, "COMPARED", 25),
    ):
        monkeypatch.setattr(module, name, value)
    while filing.file_some(deployment.database):
        pass
    sizes = dict(read(sa.select(likenesses.c.cell, sa.func.count()).group_by(likenesses.c.cell)))
    assert 0 not in sizes
    assert max(sizes.values()) <= 15
    indexed = [similar(api, plant, limit=8) for plant in asked]
    found, wanted = (
        {x["id"] for each in both for x in each["items"]} for both in (indexed, scanned)
    )
    # Like any such index, it may miss a neighbour that lies in a further cell.
    assert len(found & wanted) >= 18
    assert [each["names"] for each in indexed] == [each["names"] for each in scanned]

    api.delete(url)
    filing.drop_unused_indexes(deployment.database)
    assert not read(likeness_indexes.select())


def test_copies_of_one_image_are_shared_out_among_cells():
    index = cells.Cells(8)
    numbers = index.split(0, np.ones((1000, 8), np.float16))
    assert np.bincount(numbers).max() < cells.FULL_CELL
    assert sorted(cells.Cells(8, index.to_bytes()).around(np.ones(8))) == sorted(set(numbers))
