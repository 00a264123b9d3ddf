"""Uploads that stop in mid-body, with their connections open."""

import json
import socket
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from tests.support.api import IDENTIFICATIONS, identify, leaf
from tests.support.processes import PATIENCE_SECONDS
from tests.support.service import run_embedded

SLOTS = 64
FORM = "multipart/form-data; boundary=b"
START = b'--b\r\nContent-Disposition: form-data; name="images"; filename="a.jpg"\r\n\r\n'


@pytest.fixture(scope="module")
def service(setup, thorough):
    with run_embedded(**setup, **({} if thorough else {"upload_stall_seconds": 4})) as service:
        yield service


@pytest.fixture
def begin(service):
    """Sends a request's head. Gives the connection, and the status of the first answer."""
    with ExitStack() as connections:

        def send(key, length=1_000_000, route=f"POST {IDENTIFICATIONS}", media_type=FORM):
            address = ("127.0.0.1", service.port)
            line = connections.enter_context(socket.create_connection(address, PATIENCE_SECONDS))
            line.sendall(
                f"{route} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
                f"Content-Type: {media_type}\r\nContent-Length: {length}\r\n"
                "Expect: 100-continue\r\n\r\n".encode()
            )
            return line, status_from(line)

        yield send


def status_from(line):
    return int(line.recv(4096).split()[1])


def last_words(line):
    """The answer after which the gateway hangs up."""
    with line.makefile("rb") as answer:
        return json.loads(answer.read().partition(b"\r\n\r\n")[2])


def test_stalled_uploads_leave_room_for_others_and_are_ended(service, begin, tables):
    careless, other = service.new_key(), service.new_client()
    attempts = [begin(careless) for _ in range(SLOTS)]
    assert Counter(status for _, status in attempts) == {100: 48, 429: 16}
    stalled = [line for line, status in attempts if status == 100]
    for line in stalled:
        line.sendall(START + b"half a leaf")
    stopped = time.monotonic()
    assert identify(other, leaf())["status"] == "done"

    for problem in map(last_words, stalled):
        assert (problem["status"], problem["code"]) == (408, "upload_stalled")
    tables["Stalled uploads"].append(
        {
            "one client's uploads": SLOTS,
            "given a slot": len(stalled),
            "ended after, s": f"{time.monotonic() - stopped:.0f}",
        }
    )
    again = service.connect(careless)
    assert again.get(IDENTIFICATIONS).json()["items"] == []
    assert identify(again, leaf())["status"] == "done"


def test_only_a_pause_ends_a_body_however_long_it_takes(service, begin):
    key, body = service.new_key(), START + leaf() + b"\r\n--b--\r\n"
    route = f"PUT {IDENTIFICATIONS}/any/determination"
    stalled, _ = begin(key, 100, route, "application/json")
    slow, _ = begin(key, len(body), f"POST {IDENTIFICATIONS}?wait=0")
    for byte in body[:5]:
        slow.sendall(bytes([byte]))
        time.sleep(service.deployment.settings.upload_stall_seconds / 4)
    slow.sendall(body[5:])
    assert status_from(slow) == 202
    assert last_words(stalled)["code"] == "upload_stalled"
