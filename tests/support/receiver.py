"""Small HTTP servers on loopback, and one that receives webhooks."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.processes import eventually


@contextmanager
def serving(handler):
    """Gives the server's port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@dataclass
class Delivery:
    path: str
    headers: dict
    body: bytes

    @property
    def event(self):
        return json.loads(self.body)


class Receiver:
    """Gives its `answers` in turn, and then 204. One is a status, (status, headers) or "drip"."""

    def __init__(self, answers):
        self.answers = list(answers)
        self.deliveries = []
        self.closed = threading.Event()
        self.port = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/hook?token=hidden"

    def wait_for(self, count):
        return eventually(lambda: self.deliveries[count - 1 :], f"webhook {count}")[0]


@contextmanager
def run_receiver(*answers):
    receiver = Receiver(answers)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = receiver.answers.pop(0) if receiver.answers else 204
            receiver.deliveries.append(Delivery(self.path, dict(self.headers), body))
            if answer == "drip":
                with suppress(OSError):
                    self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Endless: ")
                    while not receiver.closed.wait(0.05):
                        self.wfile.write(b"x")
                return
            status, headers = answer if isinstance(answer, tuple) else (answer, {})
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

        do_GET = do_POST

    with serving(Handler) as receiver.port:
        try:
            yield receiver
        finally:
            receiver.closed.set()
