"""One client's long calls take few threads, end with their callers, and are limited."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import repeat
from types import SimpleNamespace

import httpx
import pytest
import uvicorn
from fastapi.responses import JSONResponse

from leafset_gateway.app import create_app
from leafset_gateway.context import DOWNLOADS_PER_CLIENT
from leafset_gateway.http import downloads
from leafset_gateway.identifications import exporting, listing
from leafset_gateway.operations import health
from leafset_platform.clients.lifecycle import create_key
from leafset_platform.pacing import give_way, traffic
from leafset_platform.queue.names import SERVICES
from leafset_platform.workers.presence import report_alive
from tests.support.api import IDENTIFICATIONS, assert_problem
from tests.support.processes import PATIENCE_SECONDS, eventually

pytestmark = pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)


@pytest.fixture
def served(deployment):
    """A real server, as a test client cannot hang up."""
    app = create_app(deployment)
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_config=None))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    eventually(lambda: server.started)
    url = "http://{}:{}".format(*server.servers[0].sockets[0].getsockname())

    def client(name):
        key = {"Authorization": f"Bearer {create_key(deployment.database, name, 'client')}"}
        return httpx.Client(base_url=url, headers=key, timeout=PATIENCE_SECONDS, trust_env=False)

    with client("busy") as busy, client("other") as other:
        yield SimpleNamespace(busy=busy, other=other, gateway=app.state.gateway)
    server.should_exit = True
    thread.join()


class Endless:
    def __init__(self):
        self.begun, self.ended = [], []

    def work(self, *_):
        self.begun.append(1)
        try:
            while True:
                give_way()
                time.sleep(0.01)
        finally:
            self.ended.append(1)

    def file(self, *_):
        yield b"first"
        self.work()


def test_downloads_begin_at_once_are_limited_and_stop_with_their_callers(served, monkeypatch):
    endless, address = Endless(), f"{IDENTIFICATIONS}?format=xlsx"
    monkeypatch.setattr(downloads, "_PATIENCE_SECONDS", 0.01)
    with ExitStack() as open_downloads:
        with monkeypatch.context() as patch:
            patch.setattr(exporting, "export", endless.file)
            for _ in range(DOWNLOADS_PER_CLIENT):
                answer = open_downloads.enter_context(served.busy.stream("GET", address))
                assert answer.status_code == 200
        assert_problem(served.busy.get(address), 429, "too_many_downloads")
        assert served.other.get(address).content.startswith(b"PK")
        eventually(lambda: endless.begun)
    eventually(lambda: endless.ended == endless.begun and served.busy.get(address).is_success)


def test_slow_reads_leave_threads_to_others_and_stop_with_their_callers(served, monkeypatch):
    endless = Endless()
    monkeypatch.setattr(listing, "read_page", endless.work)
    with ThreadPoolExecutor(48) as pool:
        reads = [pool.submit(served.busy.get, IDENTIFICATIONS, timeout=1) for _ in range(48)]
        eventually(lambda: endless.begun)
        assert served.other.get("/v1/me").is_success
        assert len(endless.begun) - len(endless.ended) <= 4
    assert {type(read.exception()) for read in reads} == {httpx.ReadTimeout}
    eventually(lambda: endless.ended == endless.begun and served.busy.get("/v1/me").is_success)


def test_a_page_gives_way_plant_by_plant_beside_another_call_of_its_client(served, monkeypatch):
    endless, rests = Endless(), []

    def work_a_little(*_):
        ends = time.thread_time() + 0.01
        while time.thread_time() < ends:
            pass

    def rest_after(seconds, _):
        rests.append(threading.get_ident())
        return 0

    def page(**_):
        return JSONResponse(rests.count(threading.get_ident()))

    monkeypatch.setattr(listing, "_with_names_resolved", endless.work)
    monkeypatch.setattr(listing, "read_page", lambda *_: ([None] * 10, None))
    monkeypatch.setattr(listing.Reading, "of", work_a_little)
    monkeypatch.setattr(listing, "summarise", work_a_little)
    monkeypatch.setattr(listing, "Page", page)
    monkeypatch.setattr(traffic, "rest_after", rest_after)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(served.busy.get, f"{IDENTIFICATIONS}?q=a", timeout=0.5)
        eventually(lambda: endless.begun)
        assert served.busy.get(IDENTIFICATIONS).json() >= 7


def test_a_stopping_gateway_cuts_downloads_off_and_answers_short_calls(served, monkeypatch):
    monkeypatch.setattr(exporting, "export", lambda *_: repeat(b"row"))
    address = f"{IDENTIFICATIONS}?format=csv"
    with served.busy.stream("GET", address) as answer, pytest.raises(httpx.RemoteProtocolError):
        monkeypatch.setattr(traffic, "is_closing", True)
        answer.read()
    assert_problem(served.busy.get(address), 503, "stopping")
    assert served.other.get("/v1/me").is_success


def test_a_gateway_with_no_free_thread_is_not_ready(served, deployment, monkeypatch):
    for service in SERVICES:
        report_alive(deployment.database, service, service, PATIENCE_SECONDS)
    assert served.other.get("/readyz").is_success
    monkeypatch.setattr(health, "DEADLINE_SECONDS", 0.2)
    served.gateway.storing_threads.pool = ThreadPoolExecutor(1)
    served.gateway.storing_threads.pool.submit((freed := threading.Event()).wait, PATIENCE_SECONDS)
    eventually(lambda: served.other.get("/readyz").json().get("down") == ["gateway"])
    freed.set()
