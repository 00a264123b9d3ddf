"""Databases as other people have set them up, and what is said when one cannot be used."""

import secrets
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
import sqlalchemy as sa

from leafset.errors import OptionError
from leafset_platform.db.engines import postgresql_engine
from leafset_platform.db.tables import leaves
from leafset_platform.deployment import DATABASE_FILE, Deployment
from leafset_platform.errors import Outage
from leafset_platform.provisioning import provision
from leafset_platform.settings import Settings
from tests.support.api import finished, identify, leaf
from tests.support.batches import counts, submit_batch
from tests.support.command import leafset
from tests.support.processes import free_port
from tests.support.service import connect_to, run_stack

URL = "LEAFSET_DATABASE_URL"


@pytest.fixture
def namespace(servers):
    return servers.new_namespace()


def changed(namespace, **parts):
    return {**namespace, URL: sa.make_url(namespace[URL]).set(**parts).render_as_string(False)}


def ask(deployment, statement):
    rows = deployment.database.write(sa.text(statement))
    return rows[0][0] if rows else None


def refusal_to_migrate(namespace, monkeypatch):
    for name, value in namespace.items():
        monkeypatch.setenv(name, value)
    refused = leafset("migrate")
    assert refused.code == 2
    assert "try again shortly" not in refused.messages
    assert sa.make_url(namespace[URL]).password not in refused.messages
    return " ".join(refused.messages.split())


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"database": "herbarum"}, 'database "herbarum" does not exist'),
        ({"username": "curator"}, '"curator"'),
        ({"port": free_port()}, "Connection refused"),
        ({"query": {"colour": "green"}}, 'invalid connection option "colour"'),
        ({"query": {"sslmode": "require"}}, "does not support SSL"),
        ({"query": {"options": "-c search_path=absent"}}, "create the schema"),
        ({"query": {"options": "-c default_transaction_read_only=on"}}, "read-only"),
    ],
    ids=["name", "user", "closed port", "option", "tls", "schema", "replica"],
)
def test_a_database_that_cannot_be_used_says_why(namespace, monkeypatch, parts, cause):
    assert cause in refusal_to_migrate(changed(namespace, **parts), monkeypatch)


def test_a_role_that_may_not_create_tables_is_told_so(namespace, monkeypatch):
    owner, role = connect_to(namespace), f"guest_{secrets.token_hex(4)}"
    ask(owner, f"CREATE ROLE {role} LOGIN PASSWORD 'hidden'")
    ask(owner, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    message = refusal_to_migrate(changed(namespace, username=role, password="hidden"), monkeypatch)
    assert "permission denied for schema public; the role needs CREATE" in message


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://me:hidden@localhost:port/leaves", "port"),
        ("postgresql://me:hidden@localhost:543200/leaves", "port"),
        ("postgresql://me:my@hidden@localhost/leaves", "%40"),
        ("mysql://me:hidden@localhost/leaves", "must look like"),
        ("host=localhost password=hidden", "must look like"),
    ],
)
def test_a_malformed_url_is_refused_without_repeating_it(url, cause):
    with pytest.raises(OptionError, match=f"{URL}.*{cause}") as refused:
        postgresql_engine(url)
    assert "hidden" not in refused.value.message


def test_the_urls_own_options_hold_beside_the_planners(namespace):
    ask(connect_to(namespace), "CREATE SCHEMA herbarium")
    options = quote("-c search_path=herbarium -c jit=on")
    deployment = connect_to({**namespace, URL: f"{namespace[URL]}?options={options}"})
    assert [provision(deployment) for _ in range(2)] == [True, False]
    home = "SELECT string_agg(DISTINCT schemaname, ' ') FROM pg_stat_user_tables"
    assert ask(deployment, home) == "herbarium"
    assert [ask(deployment, f"SHOW {name}") for name in ("jit", "enable_seqscan")] == ["on", "off"]


def test_behind_pgbouncer_nothing_is_left_in_the_sessions_that_it_shares(servers, namespace):
    with servers.behind_pgbouncer(namespace, default_pool_size=2) as pooled:
        deployment = connect_to(pooled)
        provision(deployment)
        with ThreadPoolExecutor(6) as pool:
            read = pool.map(deployment.database.read, [sa.select(leaves.c.id)] * 120)
            assert list(read) == [[]] * 120
        assert ask(deployment, "SELECT count(*) FROM pg_prepared_statements") == 0
        assert ask(deployment, "SHOW enable_seqscan") == "on"
        deployment.database.check_room()


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"password": "mistyped"}, "authentication failed"),
        ({"database": "herbarum"}, "herbarum"),
        ({"query": {"options": "-c geqo=off"}}, "unsupported startup parameter"),
    ],
    ids=["password", "name", "options"],
)
def test_a_refusal_by_pgbouncer_is_passed_on(servers, namespace, monkeypatch, parts, cause):
    with servers.behind_pgbouncer(namespace) as pooled:
        assert cause in refusal_to_migrate(changed(pooled, **parts), monkeypatch)


def test_five_services_work_behind_pgbouncer(servers, namespace):
    with (
        servers.behind_pgbouncer(namespace, default_pool_size=4) as pooled,
        run_stack(servers, namespace=pooled, bulk_slots=1, chunk_size=1) as stack,
    ):
        api = stack.new_client()
        batch = submit_batch(api, {f"{number}.jpg": leaf(number) for number in range(8)})
        assert identify(api, leaf())["status"] == "done"
        assert counts(finished(api, batch)) == ("done", 8, 8, 0)
        assert [entry for entry in stack.log_entries() if entry["level"] != "info"] == []


def test_an_old_sqlite_is_named_with_a_way_out(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(OptionError, match=r"SQLite 3\.34\.1.*needs 3\.35.*uv python install"):
        Deployment.embedded(Settings(), tmp_path)


def test_a_damaged_or_unopenable_sqlite_file_is_named(tmp_path):
    file = tmp_path / DATABASE_FILE
    file.write_bytes(b"not a database at all" * 100)
    with pytest.raises(Outage, match="damaged"):
        provision(Deployment.embedded(Settings(), tmp_path))
    file.unlink()
    file.mkdir()
    with pytest.raises(Outage, match="check the data folder"):
        provision(Deployment.embedded(Settings(), tmp_path))
