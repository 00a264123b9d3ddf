"""More clients and more work than the service takes, and one client's large batch."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZIP_STORED

import pytest

from tests.support.api import IDENTIFICATIONS, finished, identify, leaf, post
from tests.support.batches import BATCHES, counts, post_batch, results, submit_batch
from tests.support.drill import LEAVES_PER_PLANT, collection, manifest_of, ungrouped
from tests.support.gates import Gate
from tests.support.processes import eventually
from tests.support.service import run_stack
from tests.support.zips import zip_bytes

CLIENTS = 100
CLIENT_BACKLOG, BACKLOG = 24, 240


@pytest.fixture(scope="module")
def crowded(servers, setup):
    with run_stack(
        servers, **setup, max_client_backlog=CLIENT_BACKLOG, max_backlog=BACKLOG
    ) as stack:
        yield stack


@pytest.fixture
def report(crowded, tables):
    def add(load, responses):
        kinds = Counter(map(kind_of, responses))
        tables["Overload"].append(
            {
                "load": load,
                "answers": "; ".join(f"{n} × {kind}" for kind, n in sorted(kinds.items())),
                "gateway's peak, MB": f"{crowded.processes['gateway'].peak_megabytes:.0f}",
            }
        )
        return kinds

    return add


def kind_of(response):
    if response.is_success:
        return "accepted"
    assert response.status_code in (429, 503), response.text
    assert int(response.headers["Retry-After"]) > 0
    return f"{response.status_code} `{response.json()['code']}`"


def species(result):
    return [entry["species"] for entry in result["confidence_set"]]


@pytest.mark.thorough
def test_a_hundred_clients_upload_at_once(crowded, report, undisturbed):
    large = leaf() + bytes(20_000_000)
    archive = zip_bytes({"large.jpg": large}, ZIP_STORED)
    uploads = [[leaf()]] * 5 + [[large]] * 3 + [[leaf() + bytes(230_000)] * 20, archive]
    clients = [(crowded.new_client(), uploads[n % len(uploads)]) for n in range(CLIENTS)]
    responses = []

    def insist(api, upload):
        while True:
            response = post_batch(api, upload) if upload is archive else post(api, *upload, wait=0)
            responses.append(response)
            if kind_of(response) == "accepted":
                return response.headers["Location"]
            time.sleep(int(response.headers["Retry-After"]))

    with ThreadPoolExecutor(CLIENTS) as pool:
        # Storage stalls until the uploads have piled up, however fast this machine is.
        with Gate(crowded, "gateway"):
            sent = [pool.submit(insist, *client) for client in clients]
            eventually(lambda: any(each.is_error for each in responses), "a refusal")
            # It is alive, and says that no thread is free to store a leaf.
            assert crowded.connect().get("/healthz").is_success
            assert crowded.connect().get("/readyz").json()["down"] == ["gateway"]
        urls = [each.result() for each in sent]

    for (api, upload), url in zip(clients, urls, strict=True):
        assert finished(api, url)["status"] == "done"
        [plant] = api.get(IDENTIFICATIONS).json()["items"]
        assert species(plant["result"]) == species(undisturbed.single)
        image = api.get(plant["leaves"][0]["image_url"]).content
        assert image == (large if upload is archive else upload[0])
    kinds = report(f"{CLIENTS} clients, 40 of them with 20 MB", responses)
    assert kinds["503 `too_many_uploads`"]


@pytest.mark.thorough
def test_a_full_backlog_refuses_more_and_finishes_what_it_took(crowded, report, undisturbed):
    files = collection(2)
    archive, manifest = zip_bytes(files), manifest_of(files)
    greedy, others = crowded.new_client(), [crowded.new_client() for _ in range(CLIENTS)]

    def flood(clients):
        with ThreadPoolExecutor(CLIENTS) as pool:
            return list(pool.map(lambda api: (api, post_batch(api, archive, manifest)), clients))

    with Gate(crowded, "features"):
        own, rest = flood([greedy] * 20), flood(others)
    accepted = [(api, each.headers["Location"]) for api, each in own + rest if each.is_success]
    for api, url in accepted:
        assert counts(finished(api, url)) == ("done", 2, 2, 0)
        for line in results(api, url):
            assert ungrouped({**line, "id": None}) == ungrouped(undisturbed.lines[line["plant_id"]])
    listed = sum(len(api.get(BATCHES).json()["items"]) for api in (greedy, *others))
    load = f"120 batches of {len(files)} leaves, with room for {BACKLOG} leaves"
    kinds = report(load, [response for _, response in own + rest])
    assert sum(response.is_success for _, response in own) == CLIENT_BACKLOG // len(files)
    assert listed == len(accepted) == BACKLOG // len(files)
    assert kinds["429 `client_backlog_full`"] and kinds["503 `backlog_full`"]


def test_a_large_batch_starves_neither_a_small_one_nor_a_single_leaf(drill, plants, tables):
    settings = drill.service.deployment.settings
    large, small, other = collection(3 * plants), collection(1), drill.service.new_client()
    with Gate(drill.service, "features", "p") as gate:
        large_url = submit_batch(drill.api, large, manifest_of(large))
        gate.wait_for(settings.bulk_slots)
        assert identify(other, ("a.jpg", leaf()))["result"] == drill.expected.single
        small_url = submit_batch(other, small, manifest_of(small), unknown_share=0.1)
        eventually(lambda: other.get(small_url).json()["total"], "the small batch's rows")
    # At a given share a plant is concluded once, before its batch is grouped and ends.
    own = {"batch_id": finished(other, small_url)["id"]}
    ended = other.get(IDENTIFICATIONS, params=own).json()["items"][0]["updated_at"]
    drill.api.post(f"{large_url}/cancel")
    query = {"status": "done", "limit": 200}
    done = drill.api.get(IDENTIFICATIONS, params=query).json()["items"]
    ahead = LEAVES_PER_PLANT * sum(plant["updated_at"] < ended for plant in done)
    tables["Turns"].append(
        {"one client's leaves": len(large), "done before another's later batch of 3": ahead}
    )
    assert ahead <= 2 * settings.bulk_window * settings.chunk_size + 2 * LEAVES_PER_PLANT
