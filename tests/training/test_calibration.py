"""Calibrating a client's model on its blind audit."""

import pytest

from leafset.errors import DatasetError
from leafset.workflows.progress import quietly
from leafset_platform.trainings.records import Order
from leafset_training.job import run_job
from tests.support.api import assert_problem, identify
from tests.support.herbarium import Herbarium
from tests.support.trained import (
    BASE,
    TRAININGS,
    audit,
    drawn_plant,
    teach,
    upload_base,
    wait_for_training,
)

CALIBRATION = f"{TRAININGS}/calibration"


def test_only_a_clients_blindly_named_plants_calibrate_its_new_model(embedded):
    base = upload_base(embedded)
    admin, other = embedded.new_client("admin"), embedded.new_client("admin")
    teach(admin, "ovate", "ovate", range(30, 33))
    audit(other, range(2))
    audit(admin, range(17))
    waiting = identify(admin, drawn_plant("ovate", 33), model=BASE)
    assert waiting["audit_pending"]
    needs = admin.get(CALIBRATION, params={"base": BASE}).json()
    assert needs == {"plants": 17, "unknown_plants": 0, "more_needed": 2, "more_advised": 83}
    assert_problem(admin.post(CALIBRATION, json={"base": BASE}), 409, "too_few_plants")

    audit(admin, range(17, 26))
    started = admin.post(CALIBRATION, json={"base": BASE, "name": "ours"})
    done = wait_for_training(admin, started.headers["Location"])
    assert (done["kind"], done["status"], done["base"]) == ("calibration", "done", base), done
    report = done["calibration"]
    assert report["changes"][0]["after"]["n"] >= report["plants"] >= 19
    assert not identify(admin, drawn_plant("ovate", 34), model=BASE)["result"]["calibrated"]

    assert other.get(f"/v1/models/{done['model']}").status_code == 404
    admin.post("/v1/models/ours/activate").raise_for_status()
    assert identify(admin, drawn_plant("ovate", 34))["result"]["calibrated"]
    card = admin.get("/v1/models/ours").json()["calibration"]["checked"]
    assert (card["plants"], card["model"]) == (report["plants"], base)
    assert card["source"].startswith("the blind audit of")


def test_audited_plants_that_a_model_has_learned_cannot_calibrate_it(embedded):
    herbarium = Herbarium(embedded)
    audit(herbarium.api, range(4))
    herbarium.train()
    needs = herbarium.api.get(CALIBRATION, params={"base": herbarium.base}).json()
    assert needs["plants"] == 0
    order = Order(client_id=herbarium.id, base_id=herbarium.base, kind="calibration")
    with pytest.raises(DatasetError, match="left out 4 plants that the model was trained on"):
        run_job(embedded.deployment, order, quietly)
