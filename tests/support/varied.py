"""Rows of plants in all sorts of states, for tests of queries."""

import random

from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.db.tables import batches, leaves, now, plants

BATCHES = ("batch-a", "batch-b")

_SPECIES = ("Quercus ilex", "Quercus robur", *["Olea europaea"] * 6)
_RESULT = {
    **{"confidence": 0.95, "set_probability": 1, "method": "ranked", "calibrated": True},
    **{"unfamiliar": False, "common_taxon": None, "leaves_used": 1, "model": "x"},
    "warnings": [{"code": "odd", "message": "a NUL: \0"}],
}


def store_batches(deployment, client_id, *ids, **columns):
    sent = {"client_id": client_id, "request_id": "x", "model_id": deployment.models.active_id()}
    row = {**sent, "filename": "x", "digest": "x", "size": 1, "sealed": True, **columns}
    deployment.database.write(batches.insert(), [{**row, "id": each} for each in ids])


def store_varied_plants(deployment, count):
    """Most are in the two `BATCHES`. Gives their client's id."""
    database, chance = deployment.database, random.Random(0)
    client_id = ensure_client(database, "herbarium")
    sent = {"client_id": client_id, "request_id": "x", "model_id": deployment.models.active_id()}
    file = {**sent, "filename": "x", "digest": "x", "size": 1}
    store_batches(deployment, client_id, *BATCHES)
    rows = []
    for number in range(count):
        is_accepted = chance.random() < 0.6
        first = {"species": chance.choice(_SPECIES), "probability": 1}
        own = {
            "id": f"{number:04}",
            "batch_id": BATCHES[2 * number // count] if number % 11 else None,
            "external_id": f"H-{number % 40}",
            "keywords": f"plant-{number}",
            "observation": {"observer": "Ann" if number % 13 == 0 else None},
            "status": chance.choice(["queued", "failed", *["done"] * 8]),
            "result": {**_RESULT, "confidence_set": [first]},
            "accepted": is_accepted,
            "accepted_rank": "species" if is_accepted else "none",
            "unfamiliar": chance.random() < 0.1,
            "audit_pending": chance.random() < 0.1,
            "deleted": number % 29 == 28,
            "determined_at": now() if number % 5 == 0 else None,
            "determined_species": chance.choice(_SPECIES),
            "label_probability": chance.choice([None, 0.1, 0.9, chance.random()]),
            "label_rank": chance.choice([None, number]),
            "group_number": chance.choice([None, 1, 1, 1, 2, 3]),
            "group_rank": 1 + number % 7,
            "margin_vote": chance.uniform(-1, 3),
        }
        rows.append(sent | own)
    database.write(plants.insert(), rows)
    leaf = {**file, "position": 0, "lane": "bulk"}
    its = (
        {"id": x["id"], "plant_id": x["id"], "filename": f"a/scan-É{n}.jpg"}
        for n, x in enumerate(rows)
    )
    database.write(leaves.insert(), [leaf | each for each in its])
    return client_id
