"""Trainings through the API, from the request to the activated model."""

from dataclasses import replace

import pytest

from leafset.model.file import model_from_bytes, model_to_bytes
from leafset_platform.errors import Conflict
from tests.support.api import assert_problem, identify, post
from tests.support.receiver import run_receiver
from tests.support.trained import (
    BASE,
    TRAININGS,
    base_model,
    determine,
    drawn_plant,
    first_species,
    start_training,
    teach,
    upload_base,
    wait_for_training,
)


@pytest.fixture
def training_worker(stack):
    """Not started. The shared stack is without one again afterwards."""
    yield stack.add_process("training", "worker", "training")
    stack.processes.pop("training").stop()


def test_a_determined_species_is_learned_compared_and_used_once_it_is_activated(embedded):
    base = upload_base(embedded)
    admin = embedded.new_client("admin")
    before = identify(admin, drawn_plant("palmate", 20))["model"]
    teach(admin, "Acer pictum", "palmate", range(10))

    training = wait_for_training(admin, start_training(admin, base=BASE))
    assert (training["status"], training["base"], training["error"]) == ("done", base, None)
    assert training["used"] == {"plants": 8, "images": 8, "held_out": 2, "images_read_again": 0}
    comparison = training["comparison"]
    assert (comparison["species_gained"], comparison["species_lost"]) == (["Acer pictum"], [])
    assert [comparison[each]["first_choice"]["count"] for each in ("old", "new")] == [0, 2]
    assert (comparison["verdict"], comparison["new"]["model"]) == ("unclear", training["model"])
    assert identify(admin, drawn_plant("palmate", 20))["model"] == before

    admin.post(f"/v1/models/{training['model_name']}/activate").raise_for_status()
    answers = [identify(admin, drawn_plant(shape, 20)) for shape in ("palmate", "lanceolate")]
    assert list(map(first_species, answers)) == ["Acer pictum", "lanceolate"]
    model = model_from_bytes(admin.get(f"/v1/models/{training['model']}/file").content)
    assert (model.id, len(model.pictures["Acer pictum"])) == (training["model"], 3)
    assert_problem(admin.post(f"{TRAININGS}/{training['id']}/cancel"), 409, "training_finished")


def test_trainings_wait_for_a_worker_say_so_and_can_be_cancelled(stack, training_worker):
    upload_base(stack)
    admin = stack.new_client("admin")
    teach(admin, "Acer pictum", "palmate", range(2))
    with run_receiver() as receiver:
        choices = {"base": BASE, "callback_url": receiver.url, "confirmed_names": ["Acer pictum"]}
        urls = [start_training(admin, **choices) for _ in range(2)]
        once = {"json": choices, "headers": {"Idempotency-Key": "once"}}
        kept = admin.post(TRAININGS, **once).json()
        assert admin.post(TRAININGS, **once).json()["id"] == kept["id"]
        assert_problem(admin.post(TRAININGS, json=choices), 429, "too_many_trainings")
        assert [each["code"] for each in kept["warnings"]] == ["no_training_worker"]
        assert admin.get("/readyz").status_code == 200
        with pytest.raises(Conflict, match=BASE):
            stack.deployment.models.remove(BASE)
        for url in (*urls, urls[0]):
            assert admin.post(f"{url}/cancel").json()["status"] == "cancelled"

        training_worker.start()
        done = wait_for_training(admin, f"{TRAININGS}/{kept['id']}")
        receiver.wait_for(3)
    events = [delivery.event for delivery in receiver.deliveries]
    assert {event["type"] for event in events} == {"training.finished"}
    assert sorted(event["data"]["status"] for event in events) == ["cancelled", "cancelled", "done"]
    # Two plants are too few to spare one, and are enough to learn from.
    assert (done["comparison"]["verdict"], done["used"]["plants"]) == ("untested", 2)
    answer = identify(admin, drawn_plant("palmate", 20), model=done["model"])
    assert first_species(answer) == "Acer pictum"
    first = admin.get(TRAININGS, params={"limit": 1}).json()
    rest = admin.get(TRAININGS, params={"cursor": first["next_cursor"]}).json()
    assert [each["model"] for each in first["items"] + rest["items"]] == [done["model"], None, None]

    other = stack.new_client("admin")
    assert other.get(TRAININGS).json()["items"] == []
    assert_problem(other.get(urls[0]), 404, "training_not_found")
    assert_problem(other.post(f"{urls[0]}/cancel"), 404, "training_not_found")


def test_what_is_sure_to_fail_is_refused_at_once(embedded):
    upload_base(embedded)
    bare = model_to_bytes(replace(base_model(), sample=None))
    embedded.deployment.models.add(bare, "no-features")
    admin = embedded.new_client("admin")

    def ask(**choices):
        return admin.post(
            TRAININGS, json={"base": BASE, "confirmed_names": ["Acer pictum"], **choices}
        )

    assert_problem(admin.post(TRAININGS), 409, "nothing_to_learn")
    determine(admin, post(admin, b"text").json()["identification"], "Acer pictum")
    [plant] = teach(admin, None, "palmate", [0])
    assert_problem(ask(), 409, "nothing_to_learn", "usable image")
    determine(admin, plant, "Acer cf. pictum")
    assert_problem(ask(), 409, "nothing_to_learn", "Acer cf. pictum")

    determine(admin, plant, "Acer pictum")
    assert_problem(ask(confirmed_names=[]), 409, "unconfirmed_names", "Acer pictum")
    assert_problem(ask(base="no-features"), 409, "base_not_extendable", "no-features")
    assert_problem(ask(base="nowhere"), 422, "model_not_found", "base")
    assert_problem(ask(batch_id="nothing"), 422, "batch_not_found")
    assert_problem(ask(name="starter"), 409, "model_name_taken")
    assert_problem(ask(holdout=0.9), 422, "invalid_request", "holdout")
    assert_problem(ask(activate=True), 422, "invalid_request", "activate")
    assert_problem(embedded.new_client().post(TRAININGS, json={}), 403, "role_forbidden")
    assert admin.get(TRAININGS).json()["items"] == []
