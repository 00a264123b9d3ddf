import pytest

from leafset_platform.clients.lifecycle import revoke_key
from leafset_platform.clients.records import list_keys
from tests.support.api import IDENTIFICATIONS, assert_problem, identify, images, leaf, post, url_of


def test_the_gateway_requires_a_known_key(stack):
    assert_problem(post(stack.connect(), leaf()), 401, "key_required")
    response = stack.connect("leafset_0_0").get("/v1/models")
    assert_problem(response, 401, "invalid_key")
    assert response.headers["WWW-Authenticate"] == "Bearer"


def test_a_client_reaches_only_its_own_records(service, api):
    plant = identify(api, leaf())
    url, view = url_of(plant), plant["leaves"][0]
    stranger = service.new_client("admin")
    for response in (
        stranger.get(url),
        stranger.get(view["image_url"]),
        stranger.get(view["thumbnail_url"]),
        stranger.post(f"{url}/leaves", files=images(leaf(1))),
        stranger.patch(f"{url}/leaves/{view['id']}", json={"marks": None}),
        stranger.delete(f"{url}/leaves/{view['id']}"),
        stranger.put(f"{url}/determination", json={"species": None}),
        stranger.delete(url),
    ):
        assert_problem(response, 404, "identification_not_found")
    assert stranger.get(IDENTIFICATIONS).json()["items"] == []
    assert api.get(url).json() == plant


def test_records_outlive_a_revoked_key_and_keys_are_stored_hashed(stack):
    old, new = (stack.new_key(client="rotating") for _ in range(2))
    url = url_of(identify(stack.connect(old), leaf()))
    revoke_key(stack.deployment.database, old.split("_")[1])
    assert_problem(stack.connect(old).get(url), 401, "invalid_key")
    assert stack.connect(new).get(url).status_code == 200
    assert new.split("_")[2] not in repr(list_keys(stack.deployment.database))


def test_an_identify_key_only_identifies(stack):
    owner = stack.new_client("client", "site")
    browser = stack.new_client("identify", "site")
    private, public = identify(owner, leaf()), identify(browser, leaf())
    assert browser.get(url_of(public)).json() == owner.get(url_of(public)).json()
    assert_problem(browser.get(url_of(private)), 404, "identification_not_found")
    for response in (
        browser.get(IDENTIFICATIONS),
        browser.delete(url_of(public)),
        browser.get(public["leaves"][0]["image_url"]),
        owner.post("/v1/models/starter/activate"),
    ):
        assert_problem(response, 403, "role_forbidden")


def test_on_loopback_no_key_is_needed(embedded):
    response = embedded.connect().get("/v1/models", headers={"Origin": embedded.url})
    assert response.status_code == 200


@pytest.mark.parametrize(
    "header",
    [
        ("Host", "leaves.example"),
        ("Host", "localhost.leaves.example"),
        ("Origin", "https://leaves.example"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
        ("X-Forwarded-For", "192.0.2.1"),
        ("Forwarded", "for=192.0.2.1"),
    ],
)
def test_without_keys_foreign_requests_are_refused(embedded, header):
    response = embedded.connect().get("/v1/models", headers=[header])
    assert_problem(response, 403, "not_local", "--require-keys")


def test_a_key_can_ask_whose_it_is(service):
    for role in ("admin", "client", "identify"):
        key = service.new_key(role, "herbarium")
        expected = {"client": "herbarium", "role": role, "key_id": key.split("_")[1]}
        assert service.connect(key).get("/v1/me").json() == expected
    assert_problem(service.connect("leafset_no_such").get("/v1/me"), 401, "invalid_key")
