from leafset_platform.blobs import read_blob
from leafset_platform.images import StoredImage
from tests.support.plants import MemoryFile, accept, leaf_rows


def test_a_repeated_request_stores_the_file_that_the_first_did_not_live_to_store(deployment):
    plant = accept(deployment, b"leaf", idempotency_key="once", fingerprint="same")
    original = StoredImage(plant.client_id, MemoryFile(b"leaf").digest).original
    deployment.blobs.remove(original)
    accept(deployment, b"leaf", idempotency_key="once", fingerprint="same")
    assert [leaf.plant_id for leaf in leaf_rows(deployment)] == [plant.id]
    assert read_blob(deployment.blobs, original) == b"leaf"
