"""Nothing calls home: neither Leafset nor a library that it uses."""

import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import httpx
import pytest

import leafset
from leafset.system import cache_directory
from tests.support.api import identify, leaf
from tests.support.processes import Process, eventually, free_port
from tests.support.receiver import serving
from tests.support.servers import find_program
from tests.support.service import LEAFSET


class Newcomer:
    """A user with an empty home and none of this shell's variables, whose network is watched."""

    def __init__(self, folder):
        self.home, self._trace = folder / "home", folder / "trace"
        self.home.mkdir()
        self.variables = {"HOME": self.home, "PATH": os.environ["PATH"]}

    def command(self, *arguments, **variables):
        assignments = (f"{name}={value}" for name, value in (self.variables | variables).items())
        return ["env", "-i", *assignments, *arguments]

    def watched(self, *arguments):
        """The command with the encoder at hand. Each connection is noted, and refused."""
        if sys.platform != "linux":
            pytest.skip("strace needs Linux")
        strace = [find_program("strace", "apt install strace"), "-f", "--seccomp-bpf"]
        calls = ["-e", "trace=connect,sendto,sendmmsg", "-e", "inject=connect:error=ENETUNREACH"]
        watcher = [*strace, *calls, "-o", self._trace]
        return self.command(*watcher, *arguments, LEAFSET_CACHE_DIR=cache_directory())

    @property
    def connections(self):
        return [line for line in self._trace.read_text().splitlines() if "=AF_INET" in line]

    @property
    def files(self):
        return [path for path in self.home.rglob("*") if path.is_file()]


@pytest.fixture
def newcomer(tmp_path):
    leafset.identify(leaf())
    (tmp_path / "leaf.jpg").write_bytes(leaf())
    return Newcomer(tmp_path)


def test_a_connection_would_be_seen(newcomer):
    with serving(BaseHTTPRequestHandler) as port:
        connect = f"import socket; socket.create_connection(('127.0.0.1', {port}))"
        run = subprocess.run(newcomer.watched(sys.executable, "-c", connect), capture_output=True)
    assert b"unreachable" in run.stderr
    assert len(newcomer.connections) == 1


@pytest.mark.parametrize(
    "program",
    [
        [LEAFSET, "identify", "leaf.jpg"],
        [sys.executable, "-c", "import leafset; leafset.identify('leaf.jpg')"],
    ],
    ids=["command", "python"],
)
def test_identifying_connects_nowhere_and_leaves_no_device_id(newcomer, program, tmp_path):
    subprocess.run(newcomer.watched(*program), cwd=tmp_path, check=True)
    assert (newcomer.connections, newcomer.files) == ([], [])


def test_the_service_connects_nowhere_and_leaves_no_device_id(newcomer, tmp_path):
    port = free_port()
    serve = Process(newcomer.watched(LEAFSET, "serve", "--port", str(port)), tmp_path / "log")
    serve.start()
    try:
        eventually(lambda: serve.require_running() or "Serving on" in serve.log.read_text())
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None) as api:
            identify(api, leaf())
    finally:
        serve.kill()
    assert (newcomer.connections, newcomer.files) == ([], [])


def test_the_first_run_asks_the_hub_for_the_encoder_and_tells_it_nothing(newcomer, tmp_path):
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["User-Agent"]))
            self.send_error(404)

        do_HEAD = do_GET

    with serving(Hub) as port:
        hub = f"http://127.0.0.1:{port}"
        command = newcomer.command(LEAFSET, "identify", "leaf.jpg", HF_ENDPOINT=hub)
        assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 2
    assert requests
    for path, user_agent in requests:
        assert path.endswith("/model.safetensors")
        assert {part.partition("/")[0] for part in user_agent.split("; ")} <= {
            "unknown",
            "hf_hub",
            "python",
        }
