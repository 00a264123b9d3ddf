"""A network between a client and a running service, on which uploads can go wrong."""

from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

from tests.support.receiver import serving


@dataclass
class Relay:
    """Uploads meet their `fates` in turn: "pass", "cut" (half way), "unanswered" or "down"."""

    fates: list
    url: str = ""
    delivered: int = 0
    down: bool = False


@contextmanager
def run_relay(service, *fates):
    relay = Relay(list(fates))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            is_upload = (self.command, self.path) == ("POST", "/v1/batches")
            fate = relay.fates.pop(0) if is_upload and relay.fates else "pass"
            relay.down |= fate == "down"
            length = int(self.headers.get("Content-Length", 0))
            body = self.rfile.read(length // 2 if fate == "cut" else length)
            if relay.down or fate == "cut":
                return
            answer = client.request(
                self.command, self.path, headers=dict(self.headers), content=body
            )
            relay.delivered += is_upload
            if fate != "unanswered":
                self.send_response(answer.status_code)
                self.send_header("Content-Type", answer.headers["Content-Type"])
                self.send_header("Content-Length", str(len(answer.content)))
                self.end_headers()
                self.wfile.write(answer.content)

        do_GET = do_POST

        def log_message(self, *_):
            """The command under test owns standard error."""

    with service.connect() as client, serving(Handler) as port:
        relay.url = f"http://127.0.0.1:{port}"
        yield relay
