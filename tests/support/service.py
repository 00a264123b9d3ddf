"""A running Leafset in one line: `with run_embedded() as service`, or `run_stack(servers)`.

Keyword arguments are settings: `run_embedded(max_image_mb=1)` sets LEAFSET_MAX_IMAGE_MB.
`model` is a model file's bytes, to be active from the start. `gated` lets a `Gate` hold the work.
"""

import json
import os
import secrets
import ssl
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx

from leafset_platform.clients.lifecycle import create_key
from leafset_platform.clients.roles import Role
from leafset_platform.deployment import Deployment
from leafset_platform.provisioning import provision
from leafset_platform.queue.names import SERVICES
from leafset_platform.settings import Backends, Settings
from leafset_training.tracing import trace_pictures
from tests.support.processes import PATIENCE_SECONDS, Process, eventually, free_port
from tests.support.servers import Servers

LEAFSET = Path(sys.executable).with_name("leafset")

_FAULTS = Path(__file__).with_name("faults")
# Services under test speak plain HTTP, and loading the usual certificates is slow.
_NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Service:
    """`deployment` is the test's own way into the same database and storage."""

    def __init__(
        self, folder: Path, deployment: Deployment, environment: Mapping[str, str], gated: bool
    ) -> None:
        self.folder = folder
        self.deployment = deployment
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.processes: dict[str, Process] = {}
        paths = filter(None, [str(_FAULTS), os.environ.get("PYTHONPATH")])
        self.environment = {**environment, "PYTHONPATH": os.pathsep.join(paths)}
        if gated:
            self.environment["FAULT_GATES"] = str(folder)

    def add_process(self, name: str, *arguments: str | Path, **variables: str) -> Process:
        """For a second worker: `add_process("features-2", "worker", "features").start()`."""
        log = self.folder / f"{name}.log"
        self.processes[name] = Process([LEAFSET, *arguments], log, self.environment | variables)
        return self.processes[name]

    def start(self, until: str = "/readyz") -> None:
        """Starts whichever processes are not running, and waits until that route agrees."""
        for process in self.processes.values():
            process.start()
        with self.connect() as probe:
            eventually(lambda: self._answers(probe, until), until)

    def kill(self) -> None:
        for process in self.processes.values():
            process.kill()

    def connect(self, key: str | None = None) -> httpx.Client:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(
            base_url=self.url,
            headers=headers,
            timeout=2 * PATIENCE_SECONDS,
            verify=_NO_CERTIFICATES,
            trust_env=False,
        )

    def new_key(self, role: Role = "client", client: str | None = None) -> str:
        return create_key(self.deployment.database, client or secrets.token_hex(4), role)

    def new_client(self, role: Role = "client", client: str | None = None) -> httpx.Client:
        """By default a client of its own, so that tests which share a service stay apart."""
        return self.connect(self.new_key(role, client))

    def command(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        """Runs `leafset ...` against this deployment."""
        environment = {**os.environ, **self.environment}
        return subprocess.run(
            [LEAFSET, *arguments], env=environment, capture_output=True, text=True
        )

    def log_entries(self) -> list[dict[str, Any]]:
        texts = (process.log.read_text() for process in self.processes.values())
        lines = (line for text in texts for line in text.split("\n")[:-1])
        return [json.loads(line) for line in lines if line.startswith("{")]

    def _answers(self, probe: httpx.Client, route: str) -> bool:
        for process in self.processes.values():
            process.require_running()
        try:
            return probe.get(route).is_success
        except httpx.TransportError:
            return False


@contextmanager
def run_embedded(
    arguments: Sequence[str | Path] = (),
    *,
    data_dir: Path | None = None,
    model: bytes | None = None,
    gated: bool = False,
    **settings: object,
) -> Iterator[Service]:
    """`leafset serve`, as the process "serve". `connect()` needs no key."""
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="leafset-")))
        data = data_dir or folder / "data"
        deployment = Deployment.embedded(Settings.model_validate(settings), data)
        if model:
            _provision(deployment, model)
        service = Service(folder, deployment, _variables({**settings, "data_dir": data}), gated)
        cleanup.callback(service.kill)
        service.add_process("serve", "serve", "--port", str(service.port), *arguments)
        service.start()
        yield service


@contextmanager
def run_stack(
    servers: Servers,
    *,
    namespace: Mapping[str, str] | None = None,
    model: bytes | None = None,
    gated: bool = False,
    **settings: object,
) -> Iterator[Service]:
    """Five processes, named as their services, on a database and a bucket of their own."""
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="leafset-")))
        namespace = namespace or servers.new_namespace()
        deployment = connect_to(namespace, **settings)
        cleanup.callback(deployment.database.engine.dispose)
        _provision(deployment, model)
        service = Service(folder, deployment, {**namespace, **_variables(settings)}, gated)
        cleanup.callback(service.kill)
        service.add_process("gateway", "gateway", "--port", str(service.port))
        for name in SERVICES:
            service.add_process(name, "worker", name)
        service.start()
        yield service


def connect_to(namespace: Mapping[str, str], **settings: object) -> Deployment:
    """A deployment on `Servers.new_namespace()`, with no process running."""
    backends = {name.removeprefix("LEAFSET_").lower(): text for name, text in namespace.items()}
    return Deployment.distributed(
        Settings.model_validate(settings), Backends.model_validate(backends)
    )


def _provision(deployment: Deployment, model: bytes | None) -> None:
    provision(deployment)
    trace_pictures(deployment)
    if model:
        deployment.models.activate(deployment.models.add(model)[0])


def _variables(settings: Mapping[str, object]) -> dict[str, str]:
    return {f"LEAFSET_{name.upper()}": str(value) for name, value in settings.items()}
