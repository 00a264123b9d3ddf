"""Batches of simulated plants in a few looks, put through fusion and grouping with no worker."""

import csv
import io
from functools import cache

import numpy as np
import sqlalchemy as sa

from leafset.features.leaf import LeafFeatures
from leafset.model.file import load_model
from leafset.scoring.evidence import Evidence
from leafset_aggregation.grouping import group_small
from leafset_platform.db.tables import leaves
from leafset_platform.db.tables.likeness_tables import groupings
from leafset_platform.workers.worker import Worker
from tests.support.batches import BATCHES, store_batch, unpack
from tests.support.streams import give_evidence, settle_batches

LOOKS = {"a": "Planta alba", "b": "Herba bruna", "c": "Frutex canus"}
NAMES = [
    f"{look}{number}"
    for look, count in zip(LOOKS, (9, 7, 5), strict=True)
    for number in range(count)
]
"""A plant's first letter is its look."""


@cache
def starter():
    return load_model()


def features(name):
    def drawn(text):
        return np.random.default_rng(list(text.encode())).normal(size=starter().spec.dimensions)

    return LeafFeatures((drawn(name[0]) + 0.3 * drawn(name)).astype(np.float32), "plain")


def evidence(name, sure):
    """All but certain of the starter's first species, or else of nothing."""
    count = len(starter().species)
    log_probabilities = np.full(count, -60 if sure else -np.log(count), np.float32)
    log_probabilities[0] *= not sure
    return Evidence(log_probabilities, name, novelty=-10)


def identify_all(deployment, names=NAMES, sure=()):
    deployment.database.write(
        leaves.update().where(leaves.c.filename == sa.bindparam("name")),
        [{"name": f"{name}.jpg", "features": features(name).to_bytes()} for name in names],
    )
    give_evidence(deployment, {f"{name}.jpg": evidence(name, name in sure) for name in names})
    settle_batches(deployment)


def regroup(deployment):
    deployment.database.write(groupings.update().values(due=0))
    while group_small(Worker(deployment, "aggregation")):
        pass


def send_batch(deployment, names=NAMES, labels=None, sure=(), **fields):
    """Gives its address once its plants have their answers, and before they are grouped."""
    rows = (f"{name}.jpg,{name},{(labels or {}).get(name, '')}\n" for name in names)
    manifest = "path,plant_id,species\n" + "".join(rows)
    files = {f"{name}.jpg": name.encode() for name in names}
    batch = store_batch(deployment, files, manifest.encode(), **fields)
    unpack(deployment, batch)
    identify_all(deployment, names, sure)
    return f"{BATCHES}/{batch.id}"


def grouped_batch(deployment, *arguments, **fields):
    url = send_batch(deployment, *arguments, **fields)
    regroup(deployment)
    return url


def plants_by_name(api, **query):
    found = api.get("/v1/identifications", params={"limit": 200, **query}).json()["items"]
    return {plant["external_id"]: plant for plant in found}


def csv_rows(api, url):
    text = api.get(f"{url}/results?format=csv").content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def members(api, url, **query):
    groups = api.get(f"{url}/groups", params=query).json()["items"]
    return {x["number"]: [plant["external_id"] for plant in x["plants"]] for x in groups}
