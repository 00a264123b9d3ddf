import json

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.api import IDENTIFICATIONS, assert_problem, identify, images, leaf, post, url_of
from tests.support.receiver import run_receiver
from tests.support.service import run_embedded

SECRET = "/v1/webhook-secret"


def verified(delivery, secret):
    return Webhook(secret).verify(delivery.body, delivery.headers)


def secret_of(api):
    return api.get(SECRET).json()["secret"]


def test_each_result_is_sent_signed_until_the_receiver_takes_it(service, api):
    with run_receiver(500) as receiver:
        fields = {"external_id": "é-17", "metadata": json.dumps({"plot": 4})}
        plant = identify(api, leaf(), callback_url=receiver.url, **fields)
        refused, taken = receiver.wait_for(1), receiver.wait_for(2)
        revised = api.post(f"{url_of(plant)}/leaves?wait=120", files=images(leaf(1))).json()
        later = receiver.wait_for(3)

    for delivery, record in ((refused, plant), (taken, plant), (later, revised)):
        event = verified(delivery, secret_of(api))
        assert event["type"] == "identification.finished"
        assert event["data"] == {name: record[name] for name in event["data"]}
        assert event["data"]["result"]["leaves_used"] == record["revision"]
    assert taken.path == "/hook?token=hidden"
    assert refused.headers["webhook-id"] == taken.headers["webhook-id"]
    assert later.headers["webhook-id"] != taken.headers["webhook-id"]
    with service.new_client() as other, pytest.raises(WebhookVerificationError):
        verified(taken, secret_of(other))
    logs = json.dumps(service.log_entries())
    assert "webhook failed" in logs and "token=hidden" not in logs and "whsec_" not in logs


def test_a_replaced_secret_verifies_beside_the_new_one(api):
    oldest = secret_of(api)
    old, new = (api.post(f"{SECRET}/rotate").json()["secret"] for _ in range(2))
    assert secret_of(api) == new != old
    with run_receiver() as receiver:
        post(api, b"not an image", callback_url=receiver.url)
        delivery = receiver.wait_for(1)
    assert verified(delivery, old) == verified(delivery, new)
    assert delivery.event["data"]["error"]["code"] == "not_an_image"
    with pytest.raises(WebhookVerificationError):
        verified(delivery, oldest)


def test_a_callback_is_refused_for_an_unlisted_host_or_a_public_key(embedded):
    api, public = embedded.new_client(client="portal"), embedded.new_client("identify", "portal")
    with run_receiver() as receiver:
        unlisted = receiver.url.replace("127.0.0.1", "localhost")
        assert_problem(post(api, leaf(), callback_url=unlisted), 422, "callback_not_allowed")
        assert_problem(post(api, leaf(), callback_url="hook"), 422, "invalid_callback_url")
        assert_problem(post(public, leaf(), callback_url=receiver.url), 403, "role_forbidden")
    assert_problem(public.get(SECRET), 403, "role_forbidden")
    assert api.get(IDENTIFICATIONS).json()["items"] == receiver.deliveries == []


def test_a_webhook_outlives_a_killed_service():
    settings = {"webhook_retry_seconds": 0.1, "webhook_timeout_seconds": 2, "lease_seconds": 3}
    with (
        run_receiver(*[503] * 20) as receiver,
        run_embedded(webhook_hosts="127.0.0.1", sweep_seconds=0.2, **settings) as service,
    ):
        secret = secret_of(service.connect())
        post(service.connect(), b"not an image", callback_url=receiver.url)
        first = receiver.wait_for(1)
        service.kill()
        before = len(receiver.deliveries)
        receiver.answers.clear()
        service.start()
        again = receiver.wait_for(before + 1)
    assert verified(again, secret) == first.event
    assert again.headers["webhook-id"] == first.headers["webhook-id"]
