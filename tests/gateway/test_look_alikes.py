from tests.support.api import finished, identify, leaf, url_of
from tests.support.batches import results, submit_batch


def test_running_services_group_a_batch_and_find_its_plants_for_the_next_one(api):
    shapes = {f"{shape}{n}.jpg": leaf(n, shape) for shape in ("ovate", "round") for n in range(3)}
    url = submit_batch(api, shapes)
    finished(api, url)
    groups = {line["paths"][0][:5]: line["group"] for line in results(api, url)}
    assert groups["ovate"] != groups["round"]
    naming = f"{url}/groups/{groups['round']}/determination"
    assert api.post(naming, json={"species": "Cotinus coggygria"}).json()["recorded"]

    found = api.get(f"{url_of(identify(api, leaf(3, 'round')))}/similar").json()
    assert [each["filename"][:5] for each in found["items"]] == ["round"] * 3 + ["ovate"] * 3
    assert [each["name"] for each in found["names"]] == ["Cotinus coggygria"]
    assert api.get(found["items"][0]["thumbnail_url"]).status_code == 200
