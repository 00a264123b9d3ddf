"""PostgreSQL or SQLite behind one small interface.

Connections commit each statement by themselves, which saves two round trips wherever one
statement does the job. `transaction` is for the rest.
"""

import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import islice
from typing import Any, TypeAlias

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from leafset_platform.db.failures import outages
from leafset_platform.errors import Outage
from leafset_platform.pacing import database_step

Row: TypeAlias = sa.Row[*tuple[Any, ...]]
Parameters: TypeAlias = Mapping[str, object]

_KEYS_PER_QUERY = 1000
_WRITER_PATIENCE_SECONDS = 60
_NAMED_LOCK = sa.select(sa.func.pg_advisory_xact_lock(sa.bindparam("key", type_=sa.BigInteger)))
# With so little memory, these rows spill to a temporary file beside the tables.
_SPILL = ("SET LOCAL work_mem = '64kB'", "SELECT count(*) FROM generate_series(1, 20000)")


class Clock(FunctionElement[float]):
    """Seconds on the database's clock, so that leases need no agreement between hosts."""

    type = sa.Double()
    inherit_cache = True


compiles(Clock, "postgresql")(lambda *_, **__: "date_part('epoch', statement_timestamp())")
compiles(Clock, "sqlite")(lambda *_, **__: "((julianday('now') - 2440587.5) * 86400)")


class Database:
    def __init__(self, engine: sa.Engine) -> None:
        self.engine = engine
        self.is_sqlite = engine.dialect.name == "sqlite"
        self._writer = threading.Lock()

    def read(self, query: sa.Executable, parameters: Parameters | None = None) -> Sequence[Row]:
        try:
            return self.write(query, parameters)
        except Outage as outage:
            # The first use of a pooled connection after a server restart fails, and renews them.
            if getattr(outage.__cause__, "connection_invalidated", False):
                return self.write(query, parameters)
            raise

    def read_each(self, query: sa.Executable, keys: Iterable[str]) -> Iterator[Row]:
        """Gives the query any number of `keys`, as many at a time as a statement may have."""
        remaining = iter(keys)
        while some := list(islice(remaining, _KEYS_PER_QUERY)):
            yield from self.read(query, {"keys": some})

    def write(
        self, statement: sa.Executable, parameters: Parameters | Sequence[Parameters] | None = None
    ) -> Sequence[Row]:
        """Runs and commits one statement, and gives the rows that it returns."""
        turn = self._turn_to_write() if getattr(statement, "is_dml", False) else nullcontext()
        with self.connection() as connection, turn:
            result = connection.execute(statement, parameters)
            return result.all() if result.returns_rows else ()

    @contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        """For several statements that need no transaction."""
        with database_step(), outages(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def transaction(self, *, exclusive: str | None = None) -> Iterator[sa.Connection]:
        """Transactions that give the same `exclusive` name run one at a time."""
        with database_step(), outages(), self._turn_to_write(), self.engine.begin() as connection:
            # SQLite has no row locks. IMMEDIATE takes its one write lock, which covers them all.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            if exclusive and not self.is_sqlite:
                connection.execute(_NAMED_LOCK, {"key": zlib.crc32(exclusive.encode())})
            yield connection

    @contextmanager
    def alone(self, name: str) -> Iterator[None]:
        """A named lock with no transaction, for what only one thread of each process does."""
        if self.is_sqlite:
            yield
        else:
            with self.transaction(exclusive=name):
                yield

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """SQLite's own waiters poll, and seldom hit the gap between two steps of long work."""
        if not self.is_sqlite:
            yield
            return
        if not self._writer.acquire(timeout=_WRITER_PATIENCE_SECONDS):
            raise Outage("database")
        try:
            yield
        finally:
            self._writer.release()

    def upsert(self, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
        """An INSERT that takes ON CONFLICT."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def check_room(self) -> None:
        """Raises `DiskFull` if PostgreSQL has none. SQLite's disk is the `Reserve`'s to judge."""
        if not self.is_sqlite:
            with self.transaction() as connection:
                for statement in _SPILL:
                    connection.exec_driver_sql(statement)
