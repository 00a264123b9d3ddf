"""A model from a stored checklist, with a tiny random encoder on a stand-in for the hub."""

import pytest

from tests.support.api import assert_problem, identify
from tests.support.checkpoints import CHECKPOINTS
from tests.support.service import run_embedded
from tests.support.towers import standing_in
from tests.support.trained import TRAININGS, drawn_plant, teach, wait_for_training

NAMES = ["Bellis perennis", "Papaver rhoeas", "Poa annua"]


@pytest.fixture
def own_service(tmp_path):
    with standing_in(tmp_path) as hub, run_embedded() as service:
        hub.publish("imageomics/bioclip", CHECKPOINTS / "openclip")
        yield service


def test_one_request_makes_a_model_of_a_checklist_and_determinations_extend_it(own_service):
    admin = own_service.new_client("admin")
    admin.put("/v1/checklists/valley", json={"species": NAMES}).raise_for_status()
    order = {"names": "valley", "encoder": "bioclip", "name": "valley"}
    done = wait_for_training(admin, admin.post(TRAININGS, json=order).headers["Location"])
    assert (done["status"], done["kind"], done["names"]) == ("done", "names", "valley"), done
    assert done["verdict"]["grade"] == "shortlists"
    card = admin.get("/v1/models/valley").json()
    assert [x["leaves"] for x in card["species"]] == [0, 0, 0] and card["extendable"]
    assert "flower" in card["organs"]
    needs = admin.get(f"{TRAININGS}/calibration", params={"base": "valley"}).json()
    assert (needs["more_needed"], needs["more_advised"]) == (80, 100)
    result = identify(admin, drawn_plant("ovate", 1), model="valley")["result"]
    assert (result["calibrated"], result["decision"]) == (False, "review")

    teach(admin, "Poa annua", "lanceolate", [2], model="valley")
    started = admin.post(TRAININGS, json={"base": "valley"})
    done = wait_for_training(admin, started.headers["Location"])
    assert done["status"] == "done", done
    species = admin.get(f"/v1/models/{done['model']}").json()["species"]
    assert [(x["name"], x["plants"]) for x in species] == list(zip(NAMES, (0, 0, 1), strict=True))


def test_what_cannot_become_a_model_is_refused_at_once(service):
    admin, other = service.new_client("admin"), service.new_client("admin")
    other.put("/v1/checklists/valley", json={"species": NAMES}).raise_for_status()
    admin.put("/v1/checklists/one", json={"species": NAMES[:1]}).raise_for_status()
    assert_problem(admin.post(TRAININGS, json={"names": "valley"}), 422, "checklist_not_found")
    assert_problem(admin.post(TRAININGS, json={"names": "one"}), 409, "too_few_species")
    for more in (
        {"base": "starter"},
        {"encoder": "hf:some/where"},
        {"names": None, "encoder": "siglip"},
    ):
        assert other.post(TRAININGS, json={"names": "valley"} | more).status_code == 422
