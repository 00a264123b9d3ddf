import pytest

from leafset.results.review import PUBLIC_NAMES
from leafset_aggregation import grouping
from leafset_aggregation.fusion import fuse_plants
from leafset_platform.db.tables import plants
from leafset_platform.db.tables.likeness_tables import groupings, likenesses
from leafset_platform.groups import records
from leafset_platform.plants.likenesses import UNGROUPED
from leafset_platform.workers.worker import Worker
from tests.support.api import IDENTIFICATIONS, assert_problem, url_of
from tests.support.batches import results
from tests.support.look_alikes import (
    LOOKS,
    NAMES,
    csv_rows,
    grouped_batch,
    identify_all,
    members,
    plants_by_name,
    regroup,
    send_batch,
    starter,
)
from tests.support.streams import api_of

LABELS = {name: LOOKS[name[0]] for name in NAMES} | {"b3": LOOKS["a"]}


def looks(groups):
    return {number: "".join(sorted({name[0] for name in its})) for number, its in groups.items()}


def test_a_batch_is_done_only_once_every_interface_has_its_groups(deployment, api):
    url = send_batch(deployment, labels=LABELS)
    assert api.get(url).json()["status"] == "running"
    assert api.get(f"{url}/groups").json()["status"] == "pending"
    regroup(deployment)
    assert api.get(url).json()["status"] == "done"

    groups = api.get(f"{url}/groups").json()["items"]
    assert looks(members(api, url)) == {1: "a", 2: "b", 3: "c"}
    assert [x["suggestion"]["name"] for x in groups] == list(LOOKS.values())
    assert [(x["size"], x["typical"]["group_rank"]) for x in groups] == [(9, 1), (7, 1), (5, 1)]
    listed = plants_by_name(api)
    card = groups[0]["typical"]
    assert card["thumbnail_url"] == listed[card["external_id"]]["leaves"][0]["thumbnail_url"]
    assert (card["filename"], card["name"]) == (f"{card['external_id']}.jpg", LOOKS["a"])

    places = {name: (x["group"], x["label_rank"]) for name, x in listed.items()}
    assert places["b3"] == (2, 1)
    assert {x["plant_id"]: (x["group"], x["label_rank"]) for x in results(api, url)} == places
    rows = csv_rows(api, url)
    assert {(row["group"], row["group_name"]) for row in rows} == {
        (str(number), name) for number, name in enumerate(LOOKS.values(), 1)
    }
    assert list(plants_by_name(api, group=3, order="group")) == members(api, url)[3]
    first = api.get(IDENTIFICATIONS, params={"order": "label_rank", "limit": 2}).json()
    rest = plants_by_name(api, order="label_rank", cursor=first["next_cursor"])
    ranks = [plant["label_rank"] for plant in (*first["items"], *rest.values())]
    assert ranks == list(range(1, len(NAMES) + 1))
    assert_problem(api_of(deployment, "other").get(f"{url}/groups"), 404, "batch_not_found")


def test_pages_hold_every_plant_once(deployment, api, monkeypatch):
    url = grouped_batch(deployment)
    whole = members(api, url)
    monkeypatch.setattr(records, "PLANTS_PER_PAGE", 7)
    found, cursor = {}, "0"
    while cursor:
        page = api.get(f"{url}/groups", params={"cursor": cursor}).json()
        [group], cursor = page["items"], page["next_cursor"]
        cards, following = group["plants"], group["next_cursor"]
        while following:
            query = {"cursor": following, "limit": 1}
            more = api.get(f"{url}/groups/{group['number']}/plants", params=query).json()
            cards, following = cards + more["items"], more["next_cursor"]
        found[group["number"]] = [card["external_id"] for card in cards]
    assert found == whole
    assert_problem(api.get(f"{url}/groups/4/plants"), 404, "group_not_found")


def test_a_label_that_agrees_needs_no_review_in_plants_filters_counts_and_files(deployment, api):
    labels = LABELS | {"c0": starter().species[0].name, "c1": ""}
    url = grouped_batch(deployment, labels=labels, sure=["c0"])
    for query in ({}, {"max_error": 0.1}):
        listed, review = plants_by_name(api, **query), api.get(url, params=query).json()["review"]
        doubtful = {name for name, plant in listed.items() if plant["needs_review"]}
        assert {"b3", "c1"} <= doubtful
        assert not {name for name in doubtful if name[0] == "a" or name == "c0"}
        assert plants_by_name(api, needs_review=True, **query).keys() == doubtful
        assert plants_by_name(api, label_agrees=False, **query).keys() == doubtful
        assert review["needs_review"] == len(NAMES) - review["labels_to_confirm"] == len(doubtful)
        for reason in PUBLIC_NAMES:
            expected = {name for name, plant in listed.items() if reason in plant["reasons"]}
            assert plants_by_name(api, reason=reason, **query).keys() == expected
            assert review[reason] == len(expected)
    assert "a0" in plants_by_name(api, decision="review")
    rows = csv_rows(api, url)
    assert {row["plant_id"] for row in rows if row["needs_review"] == "true"} == doubtful


def test_groups_keep_their_numbers_as_plants_are_deleted_and_corrected(deployment, api):
    url = grouped_batch(deployment, labels=LABELS)
    listed, before = plants_by_name(api), api.get(f"{url}/groups").json()
    gone = ["b3", *members(api, url)[1][:5]]
    for name in gone:
        api.delete(url_of(listed.pop(name)))
    assert not set(gone) & {name for its in members(api, url).values() for name in its}
    assert api.get(f"{url}/groups").json()["updating"]
    api.patch(f"{url_of(listed['c0'])}?wait=0", json={"observer": "A"})
    fuse_plants(deployment, listed["c0"]["id"])
    regroup(deployment)
    after = api.get(f"{url}/groups").json()
    assert looks(members(api, url)) == {1: "a", 2: "b", 3: "c"}
    assert (after["version"], after["updating"]) == (before["version"], False)
    assert [plant["group_rank"] for plant in after["items"][0]["plants"]] == [1, 2, 3, 4]
    assert sorted(x["label_rank"] for x in plants_by_name(api).values()) == list(range(1, 16))

    # Its only image is replaced by one of another look.
    changed = url_of(listed["c1"])
    api.post(f"{changed}/leaves?wait=0", files={"images": ("b9.jpg", b"b9")})
    api.delete(f"{changed}/leaves/{listed['c1']['leaves'][0]['id']}?wait=0")
    identify_all(deployment, ["b9"])
    regroup(deployment)
    assert "c1" in members(api, url)[2]
    named = {"species": LOOKS["b"], "version": before["version"]}
    assert_problem(api.post(f"{url}/groups/2/determination", json=named), 409, "groups_changed")


def test_a_batch_that_is_identified_again_is_grouped_again(deployment, api):
    url = grouped_batch(deployment)
    api.put("/v1/checklists/few", json=[each.name for each in starter().species[:9]])
    assert api.post(f"{url}/reidentify", json={"checklist": "few"}).status_code == 202
    assert members(api, url) == {}
    assert {plant["group"] for plant in plants_by_name(api).values()} == {None}
    identify_all(deployment)
    regroup(deployment)
    assert api.get(url).json()["status"] == "done"
    assert looks(members(api, url)) == {1: "a", 2: "b", 3: "c"}


@pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)
def test_a_large_batch_of_an_earlier_release_is_grouped_in_a_child(deployment, api, monkeypatch):
    url = grouped_batch(deployment, labels=LABELS)
    expected, write = members(api, url), deployment.database.write
    write(plants.update().values(UNGROUPED))
    write(likenesses.update().values(extractor=None, cell=None, vector=None))
    write(groupings.update().values(status="pending", changes_seen=0, due=0))
    monkeypatch.setattr(grouping, "SMALL_BATCH", 10)
    worker = Worker(deployment, "aggregation")
    assert (grouping.group_small(worker), grouping.group_large(worker)) == (False, True)
    assert members(api, url) == expected


def test_a_batch_whose_grouping_keeps_failing_still_ends(deployment, api, monkeypatch):
    url = send_batch(deployment)
    monkeypatch.setattr(grouping, "sort_plants", lambda *_: 1 / 0)
    for _ in range(4):
        assert api.get(url).json()["status"] == "running"
        regroup(deployment)
    assert api.get(url).json()["status"] == "done"
    assert api.get(f"{url}/groups").json()["status"] == "failed"


def test_a_worker_that_has_lost_its_lease_writes_nothing(deployment, api, monkeypatch):
    send_batch(deployment)
    sort_plants = grouping.sort_plants

    def overtaken(*arguments):
        deployment.database.write(groupings.update().values(lease="another's"))
        return sort_plants(*arguments)

    monkeypatch.setattr(grouping, "sort_plants", overtaken)
    regroup(deployment)
    assert {plant["group"] for plant in plants_by_name(api).values()} == {None}
