"""Real Redis, PostgreSQL and MinIO: in containers where Docker runs, else from local programs.

LEAFSET_TEST_SERVERS=local or =containers makes the choice.
"""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal, Protocol

import httpx
import psycopg
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.processes import Process, eventually, free_port

Stop = Literal["stopped", "killed", "frozen"]

_TOOLS = Path(__file__).parents[2] / ".tools/conda/bin"
_USER = "leafset"
_SECRET = secrets.token_hex(12)
_MINIO_ENVIRONMENT = {
    "MINIO_ROOT_USER": _USER,
    "MINIO_ROOT_PASSWORD": _SECRET,
    "MINIO_UPDATE": "off",
    "MINIO_CALLHOME_ENABLE": "off",
    "MINIO_BROWSER": "off",
}
_REDIS_OPTIONS = ("--save", "", "--databases", "256", "--requirepass", _SECRET)
_numbers = count(1)


class ServersMissing(Exception):
    pass


class Server(Protocol):
    def start(self) -> None: ...

    def stop(self) -> object: ...

    def kill(self) -> object: ...

    def pause(self) -> None: ...

    def unpause(self) -> None: ...


@dataclass(frozen=True)
class Ports:
    redis: int
    postgres: int
    minio: int


@dataclass(frozen=True)
class Servers:
    """Redis comes back from a stop with its data wiped. The other two keep theirs."""

    redis: Server
    postgres: Server
    minio: Server
    ports: Ports

    def new_namespace(self) -> dict[str, str]:
        """Settings for an empty database, a Redis database and a bucket that nobody else uses."""
        number = next(_numbers)
        with psycopg.connect(self._database_url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE leafset_{number}")
        return {
            "LEAFSET_DATABASE_URL": self._database_url(f"leafset_{number}"),
            "LEAFSET_REDIS_URL": self._redis_url(number),
            "LEAFSET_S3_ENDPOINT": f"http://127.0.0.1:{self.ports.minio}",
            "LEAFSET_S3_ACCESS_KEY": _USER,
            "LEAFSET_S3_SECRET_KEY": _SECRET,
            "LEAFSET_S3_BUCKET": f"leafset-{number}",
        }

    @contextmanager
    def stopped(self, server: Server, how: Stop = "stopped") -> Iterator[None]:
        down, up = {
            "stopped": (server.stop, server.start),
            "killed": (server.kill, server.start),
            "frozen": (server.pause, server.unpause),
        }[how]
        down()
        try:
            yield
        finally:
            up()
            eventually(self.answer, "the servers to come back")

    def answer(self) -> bool:
        try:
            redis.Redis.from_url(self._redis_url(0), retry=Retry(NoBackoff(), 0)).ping()
            psycopg.connect(self._database_url("postgres"), connect_timeout=2).close()
            health = f"http://127.0.0.1:{self.ports.minio}/minio/health/cluster"
            return httpx.get(health, trust_env=False).is_success
        except (redis.RedisError, psycopg.OperationalError, httpx.TransportError):
            return False

    def _redis_url(self, number: int) -> str:
        return f"redis://:{_SECRET}@127.0.0.1:{self.ports.redis}/{number}"

    def _database_url(self, name: str) -> str:
        return f"postgresql://{_USER}:{_SECRET}@127.0.0.1:{self.ports.postgres}/{name}"


@contextmanager
def run_servers(*, fsync: bool = True) -> Iterator[Servers]:
    """Without `fsync`, PostgreSQL stops in a moment however many databases it holds."""
    options = ("-c", "max_connections=300", "-c", f"fsync={fsync}")
    choice = os.environ.get("LEAFSET_TEST_SERVERS") or ("containers" if _docker_runs() else "local")
    ports = Ports(free_port(), free_port(), free_port())
    with ExitStack() as cleanup:
        servers = (_containers if choice == "containers" else _programs)(ports, options, cleanup)
        eventually(servers.answer, "Redis, PostgreSQL and MinIO to start")
        yield servers


def programs_path() -> str:
    """PATH, with the places where the servers' programs are installed."""
    folders = [os.environ["PATH"], _TOOLS, *Path("/usr/lib/postgresql").glob("*/bin")]
    return os.pathsep.join(map(str, folders))


def _docker_runs() -> bool:
    sockets = (Path("/var/run/docker.sock"), Path.home() / ".docker/run/docker.sock")
    if not shutil.which("docker") or not (
        os.environ.get("DOCKER_HOST") or any(path.exists() for path in sockets)
    ):
        return False
    return subprocess.run(["docker", "info"], capture_output=True).returncode == 0


def _containers(ports: Ports, postgres_options: Sequence[str], cleanup: ExitStack) -> Servers:
    from testcontainers.core.container import DockerContainer

    def run(image: str, port: int, host_port: int, *command: str, **environment: str) -> Server:
        # A fixed host port, so that the address survives a restart.
        container = DockerContainer(image).with_bind_ports(port, host_port)
        container = container.with_command(list(command)).with_envs(**environment)
        server: Server = cleanup.enter_context(container).get_wrapped_container()
        return server

    storage = os.environ.get("LEAFSET_S3_IMAGE", "pgsty/silo:RELEASE.2026-11-12T00-00-00Z")
    account = {"POSTGRES_USER": _USER, "POSTGRES_PASSWORD": _SECRET}
    return Servers(
        run("redis:7.4-alpine", 6379, ports.redis, "redis-server", *_REDIS_OPTIONS),
        run("postgres:17-alpine", 5432, ports.postgres, "postgres", *postgres_options, **account),
        run(storage, 9000, ports.minio, "server", "/data", **_MINIO_ENVIRONMENT),
        ports,
    )


def _programs(ports: Ports, postgres_options: Sequence[str], cleanup: ExitStack) -> Servers:
    names = ("redis-server", "initdb", "postgres", "minio")
    programs = {name: shutil.which(name, path=programs_path()) or "" for name in names}
    if missing := [name for name, path in programs.items() if not path]:
        raise ServersMissing(
            f"start Docker, or install {', '.join(missing)}: `apt install redis-server postgresql` "
            "and `micromamba create -p .tools/conda -c conda-forge minio-server`"
        )
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="leafset-servers-")))
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    if user:
        shutil.chown(folder, user)
    initdb = [programs["initdb"], "-D", "postgres", "-U", _USER, "-E", "UTF8", "--no-sync"]
    subprocess.run(initdb, cwd=folder, user=user, check=True, capture_output=True)

    redis_server = [programs["redis-server"], "--bind", "127.0.0.1", "--port", str(ports.redis)]
    postgres = [programs["postgres"], "-D", "postgres", "-h", "127.0.0.1", "-k", ""]
    minio = [programs["minio"], "server", "minio", "--certs-dir", "certs"]
    processes = (
        Process([*redis_server, *_REDIS_OPTIONS], folder / "redis.log"),
        Process(
            [*postgres, "-p", str(ports.postgres), *postgres_options],
            folder / "postgres.log",
            user=user,
            stop_signal=signal.SIGINT,
        ),
        Process(
            [*minio, "--address", f"127.0.0.1:{ports.minio}"],
            folder / "minio.log",
            _MINIO_ENVIRONMENT,
        ),
    )
    for process in processes:
        cleanup.callback(process.stop)
        process.start()
    return Servers(*processes, ports)
