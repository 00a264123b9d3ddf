"""Each way of writing LEAFSET_REDIS_URL reaches the same server, for messages and for signals."""

import subprocess
import tempfile
from pathlib import Path
from queue import SimpleQueue

import pytest
import redis

from leafset.errors import OptionError
from leafset_platform.errors import Outage
from leafset_platform.queue.on_redis import CeleryBroker, RedisSignals
from leafset_platform.queue.redis_url import RedisAddress
from tests.support.extra_servers import run_redis
from tests.support.processes import eventually, free_port
from tests.support.servers import find_program

PASSWORD, LOGIN = "p@ss/word", ":p%40ss%2Fword@"


@pytest.fixture(scope="module")
def places():
    # Not pytest's folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as name:
        folder, plain, tls = Path(name), free_port(), free_port()
        socket, certificate, key = (folder / name for name in ("redis.sock", "own.crt", "own.key"))
        subprocess.run(
            [
                *(find_program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes"),
                *("-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"),
                *("-out", certificate, "-keyout", key),
            ],
            check=True,
            capture_output=True,
        )
        with run_redis(
            folder,
            *("--port", plain, "--unixsocket", socket, "--requirepass", PASSWORD),
            *("--tls-port", tls, "--tls-auth-clients", "no"),
            *("--tls-cert-file", certificate, "--tls-key-file", key),
        ):
            yield {
                "plain": f"127.0.0.1:{plain}",
                "tls": f"127.0.0.1:{tls}",
                "socket": socket,
                "certificate": certificate,
                "login": LOGIN,
            }


@pytest.mark.parametrize(
    "url",
    [
        "redis://{login}{plain}/3",
        "redis://default{login}{plain}?db=3",
        "redis://{login}{plain}/3?socket_timeout=5&health_check_interval=30&socket_keepalive=true",
        "redis://{login}{plain}/3?protocol=3&client_name=leafset&decode_responses=true",
        "unix://{login}{socket}?db=3",
        "unix://{socket}?db=3&password=p%40ss%2Fword",
        "redis+socket://{login}{socket}?virtual_host=3",
        "rediss://{login}{tls}/3?ssl_ca_certs={certificate}",
        "rediss://{login}{tls}/3?ssl_cert_reqs=none",
        "rediss://{login}{tls}/3?ssl_cert_reqs=CERT_NONE",
    ],
)
def test_messages_and_signals_arrive(places, url):
    third = redis.Redis(unix_socket_path=str(places["socket"]), password=PASSWORD, db=3)
    third.flushall()
    address = RedisAddress(url.format(**places))
    broker = CeleryBroker(address)
    broker.send("features.bulk", "chunk", first=True)
    assert broker.depth("features.bulk") == third.llen("features.bulk") == 1

    signals, heard = RedisSignals(address.client), SimpleQueue()
    signals.listen(heard.put)
    eventually(lambda: signals.announce("plant") or not heard.empty(), "the signal")
    assert heard.get() == "plant"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis://:hidden@{plain}", "password"),
        ("redis://{login}{plain}/99", "DB index"),
        ("rediss://{login}{tls}", "certificate verify failed"),
        ("unix://{socket}.gone", "No such file"),
    ],
)
def test_a_server_that_refuses_says_why(places, url, cause):
    with pytest.raises(Outage, match=f"LEAFSET_REDIS_URL.*{cause}"):
        CeleryBroker(RedisAddress(url.format(**places))).depth("features.bulk")


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("localhost:6379", "schemes"),
        ("redis://localhost:six/0", "port"),
        ("redis://:hidden/word@localhost/0", "%2F"),
        ("redis://localhost/0?colour=green", "colour"),
        ("redis://localhost/0?socket_timeout=soon", "socket_timeout"),
    ],
)
def test_a_malformed_url_is_refused_at_once(url, cause):
    with pytest.raises(OptionError, match=f"LEAFSET_REDIS_URL.*{cause}") as refused:
        RedisAddress(url)
    assert "hidden" not in refused.value.message
