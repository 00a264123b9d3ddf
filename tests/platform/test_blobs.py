import io
import random

import pytest

from leafset_platform.errors import NotFound, Outage
from leafset_platform.storage.blobs import read_blob, write_blob
from tests.support.service import connect_to


def test_a_blob_is_stored_listed_and_removed(deployment):
    store = deployment.blobs
    write_blob(store, "images/a/one", b"1")
    write_blob(store, "images/b/empty", b"")
    assert sorted(store.names("images")) == ["images/a/one", "images/b/empty"]
    assert read_blob(store, "images/b/empty") == b""
    store.remove("images/a/one")
    store.remove("images/a/one")
    with pytest.raises(NotFound):
        read_blob(store, "images/a/one")


@pytest.mark.parametrize("size", [1000, 11_000_000])
def test_put_takes_exactly_its_share_of_a_longer_stream(deployment, size):
    data = random.Random(0).randbytes(size + 20)
    stream = io.BytesIO(data)
    stream.seek(10)
    deployment.blobs.put("images/a/part", stream, size)
    assert read_blob(deployment.blobs, "images/a/part") == data[10:-10]


@pytest.mark.parametrize("size", [1000, 1_000_000])
def test_a_refused_put_is_an_outage(servers, size):
    with pytest.raises(Outage):
        write_blob(connect_to(servers.new_namespace()).blobs, "images/a/no-bucket", bytes(size))


def test_a_range_is_read_exactly(deployment):
    data = random.Random(0).randbytes(600_000)
    write_blob(deployment.blobs, "batches/a.zip", data)
    for start, length in ((0, 10), (100, 300_000), (599_990, 10)):
        pieces = deployment.blobs.stream("batches/a.zip", start, length)
        assert b"".join(pieces) == data[start : start + length]
