"""What can be tried here of other systems. `make check-platforms` checks the rest by reading."""

import sys

import httpx

from tests.support.api import identify, leaf
from tests.support.processes import Process, eventually, free_port

# As Windows has it: no uvloop, and a registry that calls scripts plain text.
SERVE = """
import mimetypes, sys
sys.modules["uvloop"] = None
mimetypes.add_type("text/plain", ".js")
from leafset_cli.main import main
main()
"""


def test_serve_needs_neither_uvloop_nor_the_systems_media_types(tmp_path):
    port = free_port()
    serve = Process([sys.executable, "-c", SERVE, "serve", "--port", str(port)], tmp_path / "log")
    serve.start()
    try:
        eventually(lambda: serve.require_running() or "Serving on" in serve.log.read_text())
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None) as api:
            assert identify(api, leaf())["status"] == "done"
            assert api.get("/static/main.js").headers["Content-Type"].startswith("text/javascript")
        assert serve.stop() == 0
    finally:
        serve.kill()
