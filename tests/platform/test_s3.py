"""Regions, credentials and a busy store, on MinIO. A role's source is a stand-in on loopback."""

import json
import os
import secrets
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler

import httpx
import pytest
from minio.credentials import AssumeRoleProvider

from leafset.errors import OptionError
from leafset_platform.errors import Outage
from leafset_platform.storage.blobs import read_blob, write_blob
from tests.support.extra_servers import run_minio
from tests.support.receiver import serving
from tests.support.service import connect_to

SMALL, STREAMED = b"leaf", bytes(range(256)) * 4000
KEYS = ("LEAFSET_S3_ACCESS_KEY", "LEAFSET_S3_SECRET_KEY")


@pytest.fixture(autouse=True)
def no_credentials_of_this_machine(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AWS_", "LEAFSET_S3_"))]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def namespace(servers):
    namespace = servers.new_namespace()
    connect_to(namespace).blobs.create()
    return namespace


def store_of(namespace, *, keys=True, **settings):
    kept = {name: value for name, value in namespace.items() if keys or name not in KEYS}
    given = {f"LEAFSET_S3_{name.upper()}": value for name, value in settings.items()}
    return connect_to(kept | given).blobs


def assert_works(store):
    for data in (SMALL, STREAMED):
        name = f"images/a/{secrets.token_hex(4)}"
        write_blob(store, name, data)
        assert read_blob(store, name) == data
        assert name in store.names("images")
        store.remove(name)


def temporary_credentials(namespace, policy=None):
    access_key, secret_key = (namespace[name] for name in KEYS)
    return AssumeRoleProvider(
        sts_endpoint=namespace["LEAFSET_S3_ENDPOINT"],
        access_key=access_key,
        secret_key=secret_key,
        policy=policy and json.dumps({"Version": "2012-10-17", "Statement": [policy]}),
    ).retrieve()


def store_with(namespace, given):
    return store_of(
        namespace,
        access_key=given.access_key,
        secret_key=given.secret_key,
        session_token=given.session_token,
    )


class Quiet(BaseHTTPRequestHandler):
    def answer(self, status, body, headers=()):
        self.send_response(status)
        for header in {"content-length": str(len(body)), **dict(headers)}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def busy_relay(namespace, refusals):
    """Passes requests on to MinIO, but answers the first `refusals` of each with an error."""
    seen = []

    class Handler(Quiet):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            seen.append(request := (self.command, self.path.partition("X-Amz")[0]))
            if seen.count(request) <= len(refusals):
                status, code = refusals[seen.count(request) - 1]
                error = f"<Error><Code>{code}</Code></Error>".encode()
                return self.answer(status, error, {"content-type": "application/xml"})
            real = minio.request(self.command, self.path, headers=dict(self.headers), content=body)
            kept = {name: real.headers.get(name, "") for name in ("content-type", "etag")}
            return self.answer(real.status_code, real.content, kept)

        do_PUT = do_DELETE = do_GET

    minio = httpx.Client(base_url=namespace["LEAFSET_S3_ENDPOINT"], trust_env=False)
    with minio, serving(Handler) as port:
        yield store_of(namespace, endpoint=f"http://127.0.0.1:{port}", region="us-east-1")


@contextmanager
def role_source(*answers):
    """Speaks like a cloud machine's metadata service. Gives its URL, and the answers not taken."""
    left = list(answers)

    class Handler(Quiet):
        def do_PUT(self):
            self.answer(200, b"token")

        def do_GET(self):
            if self.path.endswith("/"):
                self.answer(200, b"leafset-role")
            else:
                self.answer(200, json.dumps(left.pop(0)).encode())

        def do_POST(self):
            self.answer(403, b"")

    with serving(Handler) as port:
        yield f"http://127.0.0.1:{port}", left


def test_the_region_is_the_servers_unless_one_is_set(namespace, tmp_path):
    with run_minio(tmp_path, tmp_path / "data", MINIO_SITE_REGION="eu-west-3") as regional:
        store = store_of(namespace | regional)
        store.create()
        assert_works(store)
        assert_works(store_of(namespace | regional))
        with pytest.raises(Outage, match="LEAFSET_S3_REGION"):
            write_blob(store_of(namespace | regional, region="us-east-1"), "images/a/b", SMALL)


def test_credentials_that_may_not_ask_for_the_region_still_work(namespace):
    actions = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:ListBucket"]
    policy = {"Effect": "Allow", "Action": actions, "Resource": ["arn:aws:s3:::*"]}
    assert_works(store_with(namespace, temporary_credentials(namespace, policy)))


def test_a_busy_store_is_asked_again(namespace):
    with busy_relay(namespace, [(500, "InternalError"), (503, "SlowDown")]) as store:
        assert_works(store)


@pytest.mark.parametrize("data", [SMALL, STREAMED], ids=["small", "streamed"])
def test_a_store_that_stays_busy_is_an_outage(namespace, data):
    with (
        busy_relay(namespace, [(503, "SlowDown")] * 4) as store,
        pytest.raises(Outage, match="SlowDown"),
    ):
        write_blob(store, "images/a/b", data)


def test_temporary_credentials_come_from_settings_variables_or_a_file(
    namespace, monkeypatch, tmp_path
):
    given = temporary_credentials(namespace)
    assert_works(store_with(namespace, given))

    standard = {
        "aws_access_key_id": given.access_key,
        "aws_secret_access_key": given.secret_key,
        "aws_session_token": given.session_token,
    }
    file = tmp_path / "credentials"
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(file))
    store = store_of(namespace, keys=False, credentials="file")
    with pytest.raises(Outage, match="credentials file"):
        store.check()
    file.write_text("[default]\n" + "".join(f"{name}={text}\n" for name, text in standard.items()))
    assert_works(store)

    for name, text in standard.items():
        monkeypatch.setenv(name.upper(), text)
    assert_works(store_of(namespace, keys=False))


def test_a_roles_credentials_are_fetched_and_renewed_when_they_run_out(namespace):
    given = temporary_credentials(namespace)

    def lasting(seconds):
        return {
            "AccessKeyId": given.access_key,
            "SecretAccessKey": given.secret_key,
            "Token": given.session_token,
            "Expiration": f"{datetime.now(UTC) + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}",
        }

    with role_source(lasting(0), lasting(3000), lasting(3000)) as (url, left):
        assert_works(store_of(namespace, keys=False, credentials="role", role_endpoint=url))
    assert len(left) == 1


def test_a_role_that_is_refused_keeps_its_identity_token_secret(namespace, monkeypatch, tmp_path):
    (tmp_path / "token").write_text("hidden")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
    with role_source() as (url, _), pytest.raises(Outage, match="role") as refused:
        store_of(namespace, keys=False, credentials="role", role_endpoint=url).check()
    assert "hidden" not in f"{refused.value} {refused.value.__cause__}"


def test_without_keys_no_role_is_looked_for(namespace):
    with pytest.raises(OptionError, match="LEAFSET_S3_ACCESS_KEY is not set"):
        store_of(namespace, keys=False)


def test_an_endpoint_with_no_scheme_works_and_warns(namespace, caplog):
    store_of(namespace).check()
    assert not caplog.records
    store_of(namespace, endpoint=namespace["LEAFSET_S3_ENDPOINT"].removeprefix("http://")).check()
    assert "plain HTTP" in caplog.text


def test_mistaken_settings_are_named(namespace):
    endpoint = namespace["LEAFSET_S3_ENDPOINT"]
    for settings, cause in (
        ({"secret_key": "mistyped"}, "LEAFSET_S3_SECRET_KEY"),
        ({"access_key": "mistyped"}, "LEAFSET_S3_ACCESS_KEY"),
        ({"bucket": "Herbarium"}, "LEAFSET_S3_BUCKET"),
        ({"endpoint": endpoint.replace("http", "HTTPS")}, "TLS"),
        ({"endpoint": endpoint.replace("http", "s3")}, "must begin"),
        ({"endpoint": f"{endpoint}x"}, "port"),
    ):
        with pytest.raises((Outage, OptionError), match=cause):
            store_of(namespace, **settings).create()
