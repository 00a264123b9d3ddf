"""A Redis or a MinIO of one test's own, set up unlike the shared ones."""

import secrets
from contextlib import contextmanager, suppress

import httpx

from tests.support.processes import Process, eventually, free_port
from tests.support.servers import find_program


@contextmanager
def run_redis(folder, *options):
    """Listens only where `options` say."""
    command = [find_program("redis-server"), "--save", "", "--bind", "127.0.0.1", "--port", "0"]
    process = Process([*command, *map(str, options)], folder / "redis.log")
    with _running(process, lambda: "ready to accept" in process.log.read_text().lower()):
        yield


@contextmanager
def run_minio(folder, data, **environment):
    """Gives the settings that reach it."""
    address, secret = f"127.0.0.1:{free_port()}", secrets.token_hex(12)
    process = Process(
        [find_program("minio"), "server", data, "--certs-dir", "certs", "--address", address],
        folder / "minio.log",
        {
            "MINIO_ROOT_USER": "leafset",
            "MINIO_ROOT_PASSWORD": secret,
            **dict.fromkeys(("MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER"), "off"),
            **environment,
        },
    )

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{address}/minio/health/cluster", trust_env=False).is_success

    with _running(process, answers):
        yield {
            "LEAFSET_S3_ENDPOINT": f"http://{address}",
            "LEAFSET_S3_ACCESS_KEY": "leafset",
            "LEAFSET_S3_SECRET_KEY": secret,
        }


@contextmanager
def _running(process, is_ready):
    process.start()
    try:
        eventually(lambda: process.require_running() or is_ready(), "the server to start")
        yield
    finally:
        process.kill()
