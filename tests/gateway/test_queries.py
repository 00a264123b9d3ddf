import re

from tests.support.api import IDENTIFICATIONS, assert_problem, identify, leaf, listed, url_of


def test_the_observer_filter_matches_exactly_and_within_the_client(service, api):
    observers = ("Anne Marie", "Anne", "anne marie", "", "Zoë 100%")
    ids = [identify(api, leaf(), observer=each)["id"] for each in observers]
    identify(service.new_client(), leaf(), observer="Anne")
    assert listed(api, observer="Anne") == [ids[1]]
    assert listed(api, observer=" Anne  Marie") == [ids[0]]
    assert listed(api, observer="Zoë 100%") == [ids[4]]
    for nobody in ("", "unknown", "%", "\0"):
        assert listed(api, observer=nobody) == []
    exported = api.get(IDENTIFICATIONS, params={"observer": "Anne", "format": "jsonl"})
    assert len(exported.text.splitlines()) == 1


def test_every_route_refuses_a_parameter_that_it_does_not_know(embedded):
    api = embedded.new_client("admin")
    paths = api.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths if path.startswith("/v1") for method in paths[path]]
    assert len(routes) > 40
    for method, path in routes:
        response = api.request(method, re.sub(r"{\w+}", "0", path), params={"obsrever": "x"})
        assert_problem(response, 422, "invalid_request", "obsrever: no such query parameter")


def test_a_refused_request_changes_nothing_and_is_told_what_it_may_ask(api):
    url = url_of(identify(api, leaf()))
    assert_problem(api.delete(url, params={"dry_run": True}), 422, "invalid_request", "takes none")
    assert api.get(url).status_code == 200
    assert_problem(api.get(IDENTIFICATIONS + "?user=x"), 422, "invalid_request", "observer")
    assert api.get("/v2/projects", params={"type": "kt"}).status_code == 200
