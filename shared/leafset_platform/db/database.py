"""PostgreSQL or SQLite behind one small interface.

Connections commit each statement by themselves, which saves two round trips wherever one
statement does the job. `transaction` is for the rest.
"""

import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import psycopg
import sqlalchemy as sa
from sqlalchemy import exc
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from leafset.errors import OptionError
from leafset_platform.errors import Outage

Row: TypeAlias = sa.Row[*tuple[Any, ...]]
Parameters: TypeAlias = Mapping[str, object]

_POOL_SIZE = 10
_SQLITE_BUSY_SECONDS = 60
# A batch fills a table faster than PostgreSQL's statistics follow, so the planner would scan tables
# that it takes for small. Every frequent query has an index, and these settings make it use that.
_PLANNER_OPTIONS = (
    "-c enable_seqscan=off -c enable_bitmapscan=off -c jit=off"
    " -c plan_cache_mode=force_generic_plan"
)


class Clock(FunctionElement[float]):
    """Seconds on the database's clock, so that leases need no agreement between hosts."""

    type = sa.Double()
    inherit_cache = True


compiles(Clock, "postgresql")(lambda *_, **__: "date_part('epoch', statement_timestamp())")
compiles(Clock, "sqlite")(lambda *_, **__: "((julianday('now') - 2440587.5) * 86400)")


class Database:
    def __init__(self, engine: sa.Engine) -> None:
        self.engine = engine
        self._is_sqlite = engine.dialect.name == "sqlite"

    @classmethod
    def on_postgresql(cls, url: str, *, durable: bool = True) -> "Database":
        """Work that can be done again passes `durable=False` and does not wait for the disk."""
        if not url.startswith(("postgres://", "postgresql://", "postgresql+psycopg://")):
            raise OptionError(
                "invalid_setting",
                "LEAFSET_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME",
            )
        engine = sa.create_engine(
            sa.make_url(url).set(drivername="postgresql+psycopg"),
            isolation_level="AUTOCOMMIT",
            pool_size=_POOL_SIZE,
            max_overflow=2 * _POOL_SIZE,
            pool_timeout=5,
            pool_use_lifo=True,
            hide_parameters=True,
            connect_args={
                "connect_timeout": 2,
                "tcp_user_timeout": 10_000,
                "keepalives_idle": 5,
                "options": _PLANNER_OPTIONS + ("" if durable else " -c synchronous_commit=off"),
            },
        )
        return cls(engine)

    @classmethod
    def on_sqlite(cls, path: Path) -> "Database":
        engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            isolation_level="AUTOCOMMIT",
            pool_size=_POOL_SIZE,
            max_overflow=-1,
            hide_parameters=True,
            connect_args={"timeout": _SQLITE_BUSY_SECONDS},
        )
        sa.event.listen(engine, "connect", _configure_sqlite)
        return cls(engine)

    def read(self, query: sa.Executable, parameters: Parameters | None = None) -> Sequence[Row]:
        try:
            return self.write(query, parameters)
        except Outage as outage:
            # The first use of a pooled connection after a server restart fails, and renews them.
            if getattr(outage.__cause__, "connection_invalidated", False):
                return self.write(query, parameters)
            raise

    def write(
        self, statement: sa.Executable, parameters: Parameters | Sequence[Parameters] | None = None
    ) -> Sequence[Row]:
        """Runs and commits one statement, and gives the rows that it returns."""
        with self.connection() as connection:
            result = connection.execute(statement, parameters)
            return result.all() if result.returns_rows else ()

    @contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        """For several statements that need no transaction."""
        with _outages(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def transaction(self, *, exclusive: str | None = None) -> Iterator[sa.Connection]:
        """Transactions that give the same `exclusive` name run one at a time."""
        with _outages(), self.engine.begin() as connection:
            # SQLite has no row locks. IMMEDIATE takes its one write lock, which covers them all.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self._is_sqlite else "BEGIN")
            if exclusive and not self._is_sqlite:
                key = sa.literal(zlib.crc32(exclusive.encode()), sa.BigInteger)
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(key)))
            yield connection

    def upsert(self, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
        """An INSERT that takes ON CONFLICT."""
        return sqlite.insert(table) if self._is_sqlite else postgresql.insert(table)


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON")


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
        raise Outage("database") from error
    except exc.ProgrammingError as error:
        if isinstance(error.orig, psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn):
            raise Outage("database", "run `leafset migrate`") from error
        raise
