"""Tiny encoders with two towers, and Hugging Face's file server on loopback."""

import hashlib
import re
import shutil
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

import numpy as np
import pytest

from tests.support.checkpoints import CHECKPOINTS
from tests.support.receiver import serving

# Written by scripts/reference_towers.py.
EXPECTED = np.load(CHECKPOINTS / "embeddings.npz")
TEXTS = EXPECTED["texts"].tolist()
_RESOLVE = re.compile(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


def towers(folder, name):
    return shutil.copytree(CHECKPOINTS / name, folder, dirs_exist_ok=True)


class Hub:
    """A large file is at another address, and its answer states its SHA-256."""

    def __init__(self):
        self.commits = {}
        self.heads = {}
        self.sent = 0
        """The bytes of weights."""
        self.ranges = True
        self.most = None
        """The bytes of weights after which it refuses to send more."""
        self.damage = lambda content: content

    def publish(self, repository, folder):
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        commit = hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()
        self.commits[repository, commit], self.heads[repository] = files, commit
        return commit

    def answer(self, method, path, asked):
        found = _RESOLVE.fullmatch(path.removeprefix("/storage"))
        repository, revision, name = found.groups() if found else ("", "", "")
        if repository not in self.heads:
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        commit = self.heads[repository] if revision == "main" else revision
        headers = {"X-Repo-Commit": commit}
        if (content := self.commits[repository, commit].get(name)) is None:
            return 404, headers | {"X-Error-Code": "EntryNotFound"}, b""
        if name.endswith(".json"):
            return 200, headers | {"ETag": hashlib.sha1(content).hexdigest()}, content
        if not path.startswith("/storage"):
            digest, size = hashlib.sha256(content).hexdigest(), len(content)
            linked = {"X-Linked-Etag": digest, "X-Linked-Size": size}
            return 302, headers | linked | {"Location": f"{self.storage}{path}"}, b""
        if self.most is not None and self.sent > self.most:
            return 403, {}, b""
        status, content = 200, self.damage(content)
        if self.ranges and (wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", asked or "")):
            status, content = 206, content[int(wanted[1]) : int(wanted[2]) + 1]
        self.sent += len(content) * (method == "GET")
        return status, {}, content


@contextmanager
def standing_in(home):
    """This process and its children find the hub there, and keep their downloads in `home`."""
    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, content = hub.answer(self.command, self.path, self.headers["Range"])
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(content if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with serving(Handler) as port, serving(Handler) as other, pytest.MonkeyPatch.context() as patch:
        url, hub.storage = f"http://127.0.0.1:{port}", f"http://localhost:{other}/storage"
        constants = {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(home),
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }
        for name, value in constants.items():
            patch.setattr(f"huggingface_hub.constants.{name}", value)
        patch.setenv("HF_ENDPOINT", url)
        patch.setenv("HF_HUB_CACHE", str(home))
        patch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        yield hub
