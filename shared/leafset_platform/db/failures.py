"""Turns the drivers' errors into outages that name their cause. Errors of our own pass through."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg import errors
from sqlalchemy import exc

from leafset_platform.errors import DiskFull, Outage

_NO_SPACE = ("No space left on device", "Disk quota exceeded")


@contextmanager
def outages() -> Iterator[None]:
    try:
        yield
    except exc.TimeoutError as error:
        raise Outage("database") from error
    except exc.DBAPIError as error:
        if isinstance(error.orig, psycopg.Error):
            connecting = error.statement is None and not error.connection_invalidated
            outage = _of_postgresql(error.orig, connecting=connecting)
        else:
            outage = _of_sqlite(error.orig) if isinstance(error.orig, sqlite3.Error) else None
        if outage is None:
            raise
        raise outage from error


def _of_postgresql(error: psycopg.Error, *, connecting: bool) -> Outage | None:
    # The driver puts the server's address before the reason, and callers need not learn it.
    first_line = str(error).partition("\n")[0]
    reason = error.diag.message_primary or first_line.rpartition("failed: ")[2]
    reason = " ".join(reason.removeprefix("FATAL:").removeprefix("ERROR:").split())
    if isinstance(error, errors.DiskFull) or reason.endswith(_NO_SPACE):
        return DiskFull("database")
    if isinstance(error, errors.UndefinedTable | errors.UndefinedColumn):
        return Outage("database", "run `leafset migrate`")
    if isinstance(error, errors.InsufficientPrivilege):
        advice = "the role needs CREATE on its schema to migrate, and must own the tables"
        return Outage("database", f"{reason}; {advice}")
    if isinstance(error, errors.InvalidSchemaName):
        return Outage(
            "database", f"{reason}; create the schema that search_path names, for this role"
        )
    if isinstance(error, errors.ReadOnlySqlTransaction):
        return Outage("database", "it is read-only; LEAFSET_DATABASE_URL must name the primary")
    if (connecting and error.sqlstate is None) or isinstance(error, errors.ProtocolViolation):
        return Outage("database", f"connecting to LEAFSET_DATABASE_URL failed: {reason}")
    if isinstance(error, psycopg.OperationalError | psycopg.InterfaceError):
        return Outage("database", f"{reason}; try again shortly")
    return None


def _of_sqlite(error: sqlite3.Error) -> Outage | None:
    name = getattr(error, "sqlite_errorname", "")
    # SHMSIZE: there was no room for the index that SQLite keeps beside its log.
    if name in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
        return DiskFull("database")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return Outage("database")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return Outage("database", f"its file is damaged ({error}); restore a backup")
    if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_IOERR", "SQLITE_PERM")):
        return Outage("database", f"{error}; check the data folder's owner, rights and disk")
    if isinstance(error, sqlite3.OperationalError | sqlite3.InterfaceError):
        return Outage("database", str(error))
    return None
