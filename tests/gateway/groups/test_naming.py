from tests.support.api import assert_problem, url_of
from tests.support.audits import AUDIT, audit_all, name_blind
from tests.support.batches import results
from tests.support.look_alikes import LOOKS, NAMES, csv_rows, grouped_batch, members, plants_by_name


def determinations(api):
    found = plants_by_name(api, determined=True).items()
    return {x: (its["determination"]["species"], its["determination"]["basis"]) for x, its in found}


def undo(api, named):
    return api.post(f"/v1/determinations/uploads/{named['upload_id']}/undo").json()


def test_one_request_names_a_group_less_some_plants_and_one_undoes_it(deployment, api):
    url = grouped_batch(deployment)
    listed, naming = plants_by_name(api), f"{url}/groups/3/determination"
    api.put(f"{url_of(listed['c0'])}/determination", json={"species": "Quercus ilex"})
    own = {"c0": ("Quercus ilex", None)}
    given = {"species": "Frutex canus", "without": [listed["c1"]["id"]], "determined_by": "A"}
    first = api.post(naming, json=given).json()
    assert (first["recorded"], first["kept"], first["warning"]["code"]) == (3, 1, "new_name")
    named = own | dict.fromkeys(("c2", "c3", "c4"), ("Frutex canus", "group"))
    assert determinations(api) == named
    assert api.post(naming, json=given).json()["upload_id"] is None

    group = api.get(f"{url}/groups").json()["items"][2]
    assert (group["determined"], group["needs_review"]) == (4, 1)
    assert group["suggestion"] == {"name": "Frutex canus", "source": "determinations", "plants": 3}
    lines = {line["plant_id"]: line for line in results(api, url)}
    assert lines["c2"]["determination"]["basis"] == "group"
    assert "basis" not in lines["c0"]["determination"]

    second = api.post(
        naming, json={"species": "Olea europaea", "only": [listed["c2"]["id"]]}
    ).json()
    assert determinations(api) == named | {"c2": ("Olea europaea", "group")}
    undo(api, second)
    assert determinations(api) == named
    api.put(f"{url_of(listed['c3'])}/determination", json={"species": "Frutex canus"})
    assert undo(api, first) == {"restored": 2, "kept": 1}
    assert determinations(api) == own | {"c3": ("Frutex canus", None)}


def test_a_faulty_request_names_nothing(deployment, api):
    url = grouped_batch(deployment)
    naming, stray = f"{url}/groups/1/determination", plants_by_name(api)["b0"]["id"]
    for given, code in (
        ({"species": "Olea", "without": [stray]}, "not_in_group"),
        ({"species": "Olea", "only": [stray]}, "not_in_group"),
        ({"species": "don't know"}, "not_a_name"),
        ({}, "invalid_request"),
    ):
        assert_problem(api.post(naming, json=given), 422, code)
    absent = api.post(f"{url}/groups/9/determination", json={"species": "Olea"})
    assert_problem(absent, 404, "group_not_found")
    assert determinations(api) == {}


def test_one_request_confirms_the_labels_that_agree(deployment, api):
    labels = {name: LOOKS[name[0]] for name in NAMES if name[0] != "c"} | {"b3": LOOKS["a"]}
    url = grouped_batch(deployment, labels=labels)
    choice = {"group": 1, "without": [plants_by_name(api)["a0"]["id"]]}
    assert api.post(f"{url}/labels/confirm", json=choice).json()["recorded"] == 8
    rest = api.post(f"{url}/labels/confirm").json()
    assert determinations(api) == {x: (its, "label") for x, its in labels.items() if x != "b3"}
    assert undo(api, rest)["restored"] == rest["recorded"] == 7


def test_the_audit_hides_its_plants_from_groups_and_checks_their_names(deployment, api):
    audit_all(api)
    url = grouped_batch(deployment)
    listed = plants_by_name(api)
    assert members(api, url) == {}
    assert {plant["group"] for plant in plants_by_name(api, blind=True).values()} == {None}
    assert plants_by_name(api, blind=True, group=3) == {}
    name_blind(api, listed["c0"], "Olea europaea")
    [group] = api.get(f"{url}/groups").json()["items"]
    assert (group["size"], group["withheld"]) == (1, 4)

    api.post(f"{url}/groups/3/determination", json={"species": "Olea europaea"})
    rows = csv_rows(api, url)
    assert [row["plant_id"] for row in rows if row["group"]] == ["c0"]
    for name, blind in {"c1": "Olea europaea", "c2": "Quercus ilex", "c3": "Olea"}.items():
        assert (
            name_blind(api, listed[name], blind).json()["naming"]["group_name"] == "Olea europaea"
        )
    assert api.get(AUDIT).json()["group_names"] == {"checked": 2, "wrong": 1}
    assert determinations(api)["c2"] == ("Quercus ilex", None)


def test_a_training_can_leave_out_group_names(deployment, api):
    url = grouped_batch(deployment)
    api.post(f"{url}/groups/1/determination", json={"species": "Olea europaea"})
    assert_problem(api.post("/v1/trainings", json={"group_names": False}), 409, "nothing_to_learn")
    assert api.post("/v1/trainings").json()["group_names"]
