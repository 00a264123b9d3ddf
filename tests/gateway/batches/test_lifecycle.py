"""Following, cancelling, retrying and deleting a batch, and who may."""

import csv
from io import BytesIO, TextIOWrapper
from zipfile import ZipFile

from leafset_platform.storage.blobs import read_blob
from tests.support.api import IDENTIFICATIONS, HeldLeaf, assert_problem, finished, leaf
from tests.support.batches import BATCHES, counts, post_batch, results, submit_batch
from tests.support.command import csv_rows
from tests.support.processes import eventually
from tests.support.receiver import run_receiver
from tests.support.zips import zip_bytes

BROKEN = {"broken.jpg": b"not an image"}


def stored(service, url):
    names = service.deployment.blobs.names("batches")
    return [name for name in names if url.rpartition("/")[2] in name]


def test_a_running_batch_has_partial_results_and_can_be_cancelled_and_resumed(api, tmp_path):
    held = HeldLeaf(tmp_path)
    manifest = "path,Art\ngone.jpg,Olea europaea\nheld.jpg,Acer opalus\nnext.jpg,Quercus ilex\n"
    files = {"held.jpg": held.data, "next.jpg": leaf(1)}
    url = submit_batch(api, files, manifest, columns='{"species": "Art"}')
    try:
        held.wait_until_held()
        eventually(lambda: counts(api.get(url).json()) == ("running", 3, 0, 1))
        assert [line["paths"] for line in results(api, url)] == [["gone.jpg"]]
        cancelled = api.post(f"{url}/cancel").json()
    finally:
        held.let_go()
    assert (counts(cancelled), cancelled["cancelled"]) == (("cancelled", 3, 0, 1), 2)
    codes = [line["error"]["code"] for line in results(api, url)]
    assert codes == ["missing_file", "cancelled", "cancelled"]
    rows = csv_rows(api.get(f"{url}/results", params={"format": "csv"}).content)
    assert [row["status"] for row in rows] == ["failed", "cancelled", "cancelled"]
    archive = ZipFile(BytesIO(api.get(f"{url}/results", params={"format": "dwca"}).content))
    published = csv.DictReader(TextIOWrapper(archive.open("occurrence.txt")), delimiter="\t")
    names = [row["scientificName"] for row in published]
    assert names == ["Olea europaea", "Acer opalus", "Quercus ilex"]

    assert api.post(f"{url}/retry").is_success
    assert counts(finished(api, url)) == ("done", 3, 2, 1)
    assert_problem(api.post(f"{url}/cancel"), 409, "batch_finished")


def test_a_deleted_plants_image_is_wiped_and_the_others_stay(service, api):
    url = submit_batch(api, {"doomed.jpg": b"doomed", "kept.jpg": leaf()})
    finished(api, url)
    doomed, kept = (f"{IDENTIFICATIONS}/{line['id']}" for line in results(api, url))
    api.delete(doomed)
    [archive] = stored(service, url)
    eventually(lambda: read_blob(service.deployment.blobs, archive).startswith(bytes(46)))
    assert api.get(api.get(kept).json()["leaves"][0]["image_url"]).content == leaf()
    assert counts(api.get(url).json()) == ("done", 1, 1, 0)


def test_deleting_a_batch_removes_its_plants_and_its_files(service, api):
    url = submit_batch(api, BROKEN, "path\nbroken.jpg\n")
    finished(api, url)
    assert len(stored(service, url)) == 2
    assert api.delete(url).status_code == 204
    assert_problem(api.get(url), 404, "batch_not_found")
    assert api.get(BATCHES).json()["items"] == api.get(IDENTIFICATIONS).json()["items"] == []
    eventually(lambda: not stored(service, url), "the archive to go")


def test_the_end_of_a_batch_is_one_webhook_with_its_counts(api):
    with run_receiver() as receiver:
        url = submit_batch(api, {**BROKEN, "empty.jpg": b""}, callback_url=receiver.url)
        event = receiver.wait_for(1).event
    batch = api.get(url).json()
    assert (event["type"], counts(event["data"])) == ("batch.finished", ("done", 2, 0, 2))
    assert event["data"] == {name: batch[name] for name in event["data"]}


def test_a_repeated_request_gives_the_same_batch(api):
    archive, headers = zip_bytes(BROKEN), {"Idempotency-Key": "part-1"}
    first, again = (submit_batch(api, archive, headers=headers) for _ in range(2))
    assert first == again
    changed = post_batch(api, archive, headers=headers, confidence=0.8)
    assert_problem(changed, 422, "idempotency_key_reused")
    api.delete(first)
    assert submit_batch(api, archive, headers=headers) != first


def test_batches_are_listed_newest_first(api):
    for name in "abc":
        submit_batch(api, BROKEN, external_id=name, metadata='{"site": 1}')
    first = api.get(BATCHES, params={"limit": 2}).json()
    rest = api.get(BATCHES, params={"cursor": first["next_cursor"]}).json()
    assert [batch["external_id"] for batch in first["items"] + rest["items"]] == ["c", "b", "a"]
    assert rest["next_cursor"] is None
    [found] = api.get(BATCHES, params={"external_id": "b"}).json()["items"]
    assert (found["filename"], found["metadata"]) == ("leaves.zip", {"site": 1})


def test_only_its_own_client_reaches_a_batch(service):
    url = submit_batch(service.new_client(client="batch-owner"), BROKEN)
    stranger, page = service.new_client("admin"), service.new_client("identify", "batch-owner")
    routes = [
        ("GET", ""),
        ("GET", "/results"),
        ("POST", "/cancel"),
        ("POST", "/retry"),
        ("DELETE", ""),
    ]
    for method, suffix in routes:
        assert_problem(stranger.request(method, url + suffix), 404, "batch_not_found")
        assert_problem(page.request(method, url + suffix), 403, "role_forbidden")
    assert stranger.get(BATCHES).json()["items"] == []
    assert_problem(post_batch(page, BROKEN), 403, "role_forbidden")
