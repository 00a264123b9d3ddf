"""Keeps what a release wrote and answered, for the tests beside this file.

On the commit of each release: `.venv/bin/python -m tests.released.record VERSION`.
Commit the new folder, and never change an earlier one.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from leafset.imaging.drawing import draw_leaf
from tests.released.questions import MARKS, RECIPES, ask_model, read, send
from tests.support.api import IDENTIFICATIONS, finished, identify, url_of
from tests.support.batches import BATCHES, post_batch
from tests.support.command import leafset
from tests.support.gates import Gate
from tests.support.receiver import run_receiver
from tests.support.service import run_embedded
from tests.support.trained import TRAININGS, determine, start_training, wait_for_training
from tests.support.zips import zip_bytes

# No model can tell the two elms apart, so some sets have several species.
SPECIES = {
    "Quercus picta": "lobed",
    "Salix picta": "lanceolate",
    "Ulmus picta": "ovate",
    "Ulmus similis": "ovate",
}
PLANTS_PER_SPECIES = 6
SIZE = (180, 240)
MANIFEST = """path,plant_id,species,Standort
lobed-0.jpg,oak,Quercus picta,Allée
lobed-1.jpg,oak,Quercus picta,Allée
ovate-0.jpg,elm,Ulmus picta,=1+1
lanceolate-0.jpg,mislabelled,Quercus picta,
broken.jpg,broken,Salix picta,
"""


def record(release):
    release.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        write_leaves(release / "leaves")
        train_models(release, Path(scratch, "garden"))
        keep(release / "models.json", {recipe: ask_model(release, recipe) for recipe in RECIPES})
        record_service(release, Path(scratch, "data"))


def write_leaves(folder):
    folder.mkdir()
    for shape, leaf in (("lobed", 0), ("lobed", 1), ("ovate", 0), ("lanceolate", 0)):
        drawn = draw_leaf(shape, plant=99, leaf=leaf, size=SIZE, angle=0)
        (folder / f"{shape}-{leaf}.jpg").write_bytes(drawn.encode())
    (folder / "broken.jpg").write_text("This is no image.")
    images = {path.name: path.read_bytes() for path in sorted(folder.iterdir())}
    (folder / "leaves.zip").write_bytes(zip_bytes(images))
    (folder / "manifest.csv").write_text(MANIFEST, "utf-8")


def train_models(release, garden):
    for number, (species, shape) in enumerate(SPECIES.items()):
        for plant in range(number * PLANTS_PER_SPECIES, (number + 1) * PLANTS_PER_SPECIES):
            path = garden / species / str(plant) / "leaf.jpg"
            path.parent.mkdir(parents=True)
            path.write_bytes(draw_leaf(shape, plant=plant, size=SIZE).encode())
    for recipe in RECIPES:
        pictures = "--pictures" if recipe == "default" else "--no-pictures"
        about = ["--description", f"Drawn leaves, {recipe} recipe", "--credit", "Leafset"]
        file = release / f"{recipe}.leafset"
        assert leafset("train", garden, "-o", file, "--recipe", recipe, pictures, *about).code == 0


def record_service(release, data):
    # The starter model is large, and has the format of the default recipe's.
    for arguments in (
        ["upload", release / "paper.leafset", "--name", "paper", "--activate", "--yes"],
        ["upload", release / "default.leafset", "--name", "garden", "--activate", "--yes"],
        ["remove", "starter"],
    ):
        assert leafset("models", *arguments, "--data-dir", data).code == 0
    with (
        run_receiver() as receiver,
        run_embedded(["--require-keys"], data_dir=data, gated=True, webhook_hosts="127.0.0.1") as (
            service
        ),
    ):
        keys = {role: service.new_key(role, "herbarium") for role in ("admin", "identify")}
        keys["revoked"] = service.new_key("client", "garden club")
        listed = leafset("keys", "list", "--data-dir", data).text.splitlines()
        [revoked] = [line.split()[0] for line in listed if "garden club" in line]
        assert leafset("keys", "revoke", revoked, "--data-dir", data).code == 0

        club = record_second_client(service)
        with service.connect(keys["admin"]) as api:
            requests = finished_requests(receiver.url)
            for request in requests.values():
                request["record"] = submit(api, release, request)
                finished(api, request["record"])
            receiver.wait_for(2)
            review(api, requests)
            stored = {url: read(api, url) for url in stored_urls(api, requests)}
            unfinished = hold_work(service, api, release)
            service.kill()
            models = club["stored"]["/v1/models"]["items"]
            copy_data(data, release / "data", {model["id"] for model in models})

            for gate in service.folder.glob("*.gate"):
                gate.unlink()
            service.start()
            for request in unfinished.values():
                finished(api, request["record"])
            resumed = {url: read(api, url) for r in unfinished.values() for url in views(r)}
    kept = {"keys": keys, "requests": requests | unfinished, "stored": stored, "resumed": resumed}
    keep(release / "service.json", kept)
    keep(release / "second-client.json", club)


def record_second_client(service):
    """It trains a model of its own on volunteers' photos, and then deletes one of their plants.

    The limes have a licence and a credit, and the maples have neither.
    """
    keys = {role: service.new_key(role, "garden club") for role in ("admin", "identify")}
    with service.connect(keys["admin"]) as api:
        maples = []
        for plant in range(3):
            photo = draw_leaf("palmate", plant=plant, size=SIZE).encode()
            about = {"observer": f"volunteer {plant}", "latitude": "43.61", "longitude": "3.88"}
            maples.append(url_of(determine(api, identify(api, photo, **about), "Acer pictum")))
        limes = {f"{n}.jpg": draw_leaf("cordate", plant=n, size=SIZE).encode() for n in range(3)}
        rows = [f"{n}.jpg,Tilia picta,volunteer {n},CC BY 4.0,volunteer {n}" for n in range(3)]
        manifest = "\n".join(["path,species,observer,licence,credit", *rows]).encode()
        batch = post_batch(api, {**limes, "manifest.csv": manifest}).headers["Location"]
        choices = {"name": "ours", "batch_id": finished(api, batch)["id"], "holdout": 0}
        training = wait_for_training(api, start_training(api, **choices))
        api.post(f"/v1/models/{training['model']}/activate").raise_for_status()
        own = url_of(identify(api, draw_leaf("palmate", plant=99, size=SIZE).encode()))

        species = read(api, "/v1/models/ours")["species"]
        pictures = {each["name"]: {x: read(api, x) for x in each["pictures"]} for each in species}
        api.delete(maples.pop(0)).raise_for_status()
        urls = ("/v1/models", TRAININGS, batch, own, *maples)
        return {"keys": keys, "pictures": pictures, "stored": {url: read(api, url) for url in urls}}


def plant_request(name, *files, **fields):
    return {
        "url": f"{IDENTIFICATIONS}?wait=0",
        "idempotency_key": name,
        "files": [["images", file] for file in files],
        "fields": fields,
    }


def batch_request(name, *, manifest=True, **fields):
    files = [["archive", "leaves.zip"], *([["manifest", "manifest.csv"]] if manifest else [])]
    return {"url": BATCHES, "idempotency_key": name, "files": files, "fields": fields}


def finished_requests(callback_url):
    options = {
        "confidence": "0.8",
        "method": "tree",
        "background": "plain",
        "model": "paper",
        "external_id": "Blatt ä 7",
        "metadata": '{"sheet": 7, "by": ["é", null]}',
        "callback_url": callback_url,
    }
    marks = json.dumps([None, MARKS])
    requests = [
        plant_request("plant", "ovate-0.jpg"),
        plant_request("plant-options", "lobed-0.jpg", "lobed-1.jpg", marks=marks, **options),
        plant_request("plant-spelt-out", "lobed-0.jpg", confidence="0.95", method="ranked"),
        plant_request("plant-failed-leaf", "lanceolate-0.jpg", "broken.jpg"),
        plant_request("plant-failed", "broken.jpg"),
        batch_request("batch"),
        batch_request("batch-options", columns='{"plant_id": "species"}', **options),
    ]
    return {request["idempotency_key"]: request for request in requests}


def submit(api, release, request):
    return send(api, release, request).headers["Location"]


def review(api, requests):
    """Determines two plants, marks a leaf that lies in a batch's zip, and rotates the secret."""
    determination = {"species": "Ulmus similis", "confidence": 0.9}
    api.put(f"{requests['plant']['record']}/determination", json=determination).raise_for_status()
    oak, elm, *_ = plants_of(api, requests["batch"])
    api.put(f"{oak}/determination", json={"species": None}).raise_for_status()
    [leaf] = read(api, elm)["leaves"]
    api.patch(f"{elm}/leaves/{leaf['id']}", json={"marks": MARKS}).raise_for_status()
    finished(api, requests["batch"]["record"])
    api.get("/v1/webhook-secret").raise_for_status()
    api.post("/v1/webhook-secret/rotate").raise_for_status()


def plants_of(api, batch):
    query = f"batch_id={batch['record'].rpartition('/')[2]}&order=oldest"
    listed = read(api, f"{IDENTIFICATIONS}?{query}")["items"]
    return [f"{IDENTIFICATIONS}/{plant['id']}" for plant in listed]


def views(request):
    url = request["record"]
    if request["url"] == BATCHES:
        return [url, f"{url}/results?format=csv", f"{url}/results?format=jsonl"]
    return [url, f"{url}?confidence=0.6&method=tree"]


def stored_urls(api, requests):
    yield from ("/v1/webhook-secret", "/v1/models", "/v1/models/garden", "/v1/models/paper")
    yield read(api, "/v1/models/garden")["species"][0]["pictures"][0]
    for request in requests.values():
        yield from views(request)
    batch = requests["batch"]["record"].rpartition("/")[2]
    for query in ("reason=several_species", "reason=label_disagrees", "order=label_probability"):
        yield f"{IDENTIFICATIONS}?batch_id={batch}&{query}"
    yield f"{IDENTIFICATIONS}?determined=true&format=csv"
    yield from plants_of(api, requests["batch"])
    for plant in read(api, IDENTIFICATIONS)["items"]:
        yield from (leaf["image_url"] for leaf in plant["leaves"] if leaf["image_url"])


def hold_work(service, api, release):
    """Leaves a request waiting at each step, the last step first."""
    held = {
        "aggregation": plant_request("held-in-aggregation", "lobed-0.jpg", confidence="0.7"),
        "inference": plant_request("held-in-inference", "lanceolate-0.jpg", method="tree"),
        "features": batch_request("held-in-features", model="paper", confidence="0.9"),
        "unpacking": batch_request("held-in-unpacking", manifest=False),
    }
    for point, request in held.items():
        gate = Gate(service, point)
        request["record"] = submit(api, release, request)
        gate.wait_for()
    return {request["idempotency_key"]: request for request in held.values()}


def copy_data(data, copy, model_ids):
    shutil.copytree(data / "blobs", copy / "blobs")
    for file in (copy / "blobs/models").iterdir():
        if file.name not in model_ids:
            file.unlink()
    with closing(sqlite3.connect(data / "leafset.sqlite3")) as database:
        database.execute("VACUUM INTO ?", [str(copy / "leafset.sqlite3")])


def keep(path, content):
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    record(Path(__file__).resolve().with_name(sys.argv[1]))
