"""Batches to send, and the calls that tests of them make."""

import json
from zipfile import ZipFile

from leafset.options import Options
from leafset_ingestion.unpacking import Unpacker
from leafset_platform.batches.lifecycle import NewBatch, accept_batch
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.db.tables import batches
from leafset_platform.ids import new_id
from leafset_platform.storage.archives import StoredArchive
from leafset_platform.workers.worker import Worker
from tests.support.plants import MemoryFile
from tests.support.zips import zip_bytes

BATCHES = "/v1/batches"


def post_batch(api, archive, manifest=None, headers=None, **fields):
    """`archive` is a zip's bytes, or a mapping of its entries."""
    files = {
        "archive": ("leaves.zip", archive if isinstance(archive, bytes) else zip_bytes(archive))
    }
    if manifest is not None:
        files["manifest"] = ("manifest.csv", manifest)
    return api.post(BATCHES, files=files, data=fields, headers=headers)


def submit_batch(api, archive, manifest=None, **fields):
    """The new batch's URL."""
    response = post_batch(api, archive, manifest, **fields)
    assert response.status_code == 202, response.text
    return response.headers["Location"]


def results(api, url):
    """With the plants that wait for the audit."""
    lines = api.get(f"{url}/results", params={"blind": False}).content.splitlines()
    return [json.loads(line) for line in lines]


def counts(batch):
    return batch["status"], batch["total"], batch["done"], batch["failed"]


def old_id():
    """Of a record that was made two days ago."""
    fresh = new_id()
    return f"{int(fresh[:14], 16) - 2 * 86_400 * 10**6:014x}{fresh[14:]}"


def store_batch(deployment, entries, manifest=None, client="herbarium", **fields):
    """Accepts a batch with no gateway, for tests that drive the pipeline one step at a time."""
    batch = NewBatch(
        client_id=ensure_client(deployment.database, client),
        request_id="test",
        **{"model_id": deployment.models.active_id(), "options": Options(confidence=0.9), **fields},
    )
    archive = MemoryFile(
        entries if isinstance(entries, bytes) else zip_bytes(entries), "leaves.zip"
    )
    accept_batch(
        deployment,
        batch,
        len(ZipFile(archive.open()).namelist()),
        archive,
        manifest and MemoryFile(manifest, "manifest.csv"),
    )
    return batch


def archive_blob(batch_id):
    """The first part of a batch's zip, which is all of a small one."""
    return next(StoredArchive(batch_id).spans(0, 1)).blob


def unpack(deployment, batch):
    Unpacker(Worker(deployment, "ingestion")).unpack(batch.id)
    return batch_row(deployment, batch.id)


def batch_row(deployment, batch_id):
    return next(
        iter(deployment.database.read(batches.select().where(batches.c.id == batch_id))), None
    )


def set_batch(deployment, batch, **values):
    deployment.database.write(batches.update().where(batches.c.id == batch.id).values(values))
