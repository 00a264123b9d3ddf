"""How connections to PostgreSQL and SQLite are made and set up."""

import sqlite3
from functools import partial
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy as sa

from leafset.errors import OptionError

_POOL_SIZE = 10
_SQLITE_BUSY_SECONDS = 60
# The first with RETURNING.
_OLDEST_SQLITE = (3, 35)
_CONNECTION_DEFAULTS = {"connect_timeout": "2", "tcp_user_timeout": "10000", "keepalives_idle": "5"}
# A batch fills a table faster than PostgreSQL's statistics follow, so the planner would scan tables
# that it takes for small. Every frequent query has an index, and these settings make it use that.
_PLANNER_SETTINGS = {"enable_seqscan": "off", "enable_bitmapscan": "off", "jit": "off"}
# Workers repeat a few statements that go by id. The gateway's go by client, and the plan that suits
# a large client can be a bad one for a small client.
_WORKER_SETTINGS = {"plan_cache_mode": "force_generic_plan", "synchronous_commit": "off"}
_SET_UNLESS_IN_URL = (
    "SELECT set_config(name, wanted, false) FROM pg_settings"
    " JOIN unnest(%s::text[], %s::text[]) AS ours (name, wanted) USING (name)"
    " WHERE source <> 'client'"
)


def postgresql_engine(url: str, *, durable: bool = True) -> sa.Engine:
    """Work that can be done again passes `durable=False` and does not wait for the disk."""
    try:
        address = _postgresql_address(url)
        engine = sa.create_engine(
            address.set(
                drivername="postgresql+psycopg", query={**_CONNECTION_DEFAULTS, **address.query}
            ),
            isolation_level="AUTOCOMMIT",
            pool_size=_POOL_SIZE,
            max_overflow=2 * _POOL_SIZE,
            pool_timeout=5,
            pool_use_lifo=True,
            hide_parameters=True,
        )
    except sa.exc.ArgumentError:
        raise _bad_url("must look like postgresql://USER:PASSWORD@HOST:PORT/NAME") from None
    settings = _PLANNER_SETTINGS | ({} if durable else _WORKER_SETTINGS)
    sa.event.listen(engine, "connect", partial(_configure_postgresql, settings))
    return engine


def sqlite_engine(path: Path) -> sa.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise OptionError(
            "old_sqlite",
            f"this Python has SQLite {sqlite3.sqlite_version}, and Leafset needs 3.35 or later; "
            "use a Python that brings its own (`uv python install`, or conda's), or PostgreSQL",
        )
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        isolation_level="AUTOCOMMIT",
        pool_size=_POOL_SIZE,
        max_overflow=-1,
        hide_parameters=True,
        connect_args={"timeout": _SQLITE_BUSY_SECONDS},
    )
    sa.event.listen(engine, "connect", _configure_sqlite)
    return engine


def _postgresql_address(url: str) -> sa.URL:
    # No message repeats the URL or a part of it, which could be a piece of the password.
    bad_port = _bad_url(
        "has a port that is not a number from 1 to 65535; "
        "in a password, write @ as %40, : as %3A and / as %2F"
    )
    try:
        address = sa.make_url(url)
    except ValueError:
        raise bad_port from None
    if address.port is not None and not 0 < address.port < 65536:
        raise bad_port
    if address.drivername not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise sa.exc.ArgumentError
    if "@" in (address.host or ""):
        raise _bad_url("has more than one @; in a password, write it as %40")
    return address


def _bad_url(fault: str) -> OptionError:
    return OptionError("invalid_setting", f"LEAFSET_DATABASE_URL {fault}")


def _configure_postgresql(
    settings: dict[str, str], connection: psycopg.Connection[Any], _: object
) -> None:
    # A pooler such as PgBouncer makes up the process id that it tells its clients. Behind one, each
    # transaction may meet another session, so no setting or prepared statement can be left in it.
    if connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,):
        connection.execute(_SET_UNLESS_IN_URL, ([*settings], [*settings.values()]))
    else:
        connection.prepare_threshold = None


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON"
    )
