"""Clears what deleted rows leave in SQLite's files.

`secure_delete` overwrites a row, but not its copies in the write-ahead log, nor those that stayed
behind when it once moved to another page: about one row in a hundred. Only VACUUM removes these.
"""

import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from leafset_platform.deployment import Deployment
from leafset_platform.errors import Outage
from leafset_platform.pacing import traffic

# The file's `user_version` says whether a VACUUM is owed. A file that never had one holds 0.
_OWED, _CLEAN = 0, 1
# Writers wait for a VACUUM. So unless it is brief, it waits for a lull in proportion to its length,
# and ends when a caller comes.
_BRIEF_VACUUM_BYTES, _LARGEST_VACUUMED_BYTES = 16_000_000, 1_000_000_000
_BYTES_PER_QUIET_SECOND = 2_000_000
_PAUSE_PER_SECOND_OF_VACUUM = 50
_INSTRUCTIONS_PER_LOOK = 1000
# Writers also wait while a checkpoint waits for readers, such as a backup.
_CHECKPOINT_PATIENCE_MS = 10


def note_deletion(deployment: Deployment) -> None:
    """Call it once the rows are gone."""
    if deployment.database.is_sqlite:
        with deployment.database.transaction() as connection:
            connection.exec_driver_sql(f"PRAGMA user_version = {_OWED}")


class Scrubber:
    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._next_vacuum = 0.0

    def scrub(self) -> None:
        if time.monotonic() >= self._next_vacuum and self._read("user_version") == _OWED:
            with suppress(Outage):
                self._vacuum()
        _run(
            self._deployment,
            f"PRAGMA busy_timeout = {_CHECKPOINT_PATIENCE_MS}",
            # This one does the copying, and holds up nobody.
            "PRAGMA wal_checkpoint(PASSIVE)",
            "PRAGMA wal_checkpoint(TRUNCATE)",
        )

    def _vacuum(self) -> None:
        size = (self._read("page_count") - self._read("freelist_count")) * self._read("page_size")
        lull = size / _BYTES_PER_QUIET_SECOND if size > _BRIEF_VACUUM_BYTES else 0

        def is_needed() -> bool:
            return traffic.quiet_seconds() < lull

        if size > _LARGEST_VACUUMED_BYTES or is_needed():
            return
        self._deployment.require_room(2 * size)
        started = time.monotonic()
        try:
            # Marked first, so that a deletion which comes meanwhile is owed another.
            _run(self._deployment, f"PRAGMA user_version = {_CLEAN}", "VACUUM", until=is_needed)
        except Exception:
            note_deletion(self._deployment)
            raise
        finally:
            self._next_vacuum = started + _PAUSE_PER_SECOND_OF_VACUUM * (time.monotonic() - started)

    def _read(self, pragma: str) -> int:
        with self._deployment.database.connection() as connection:
            return int(connection.exec_driver_sql(f"PRAGMA {pragma}").scalar_one())


def _run(deployment: Deployment, *statements: str, until: Callable[[], bool] = bool) -> None:
    with deployment.database.connection() as connection:
        # Its settings must not go back into the pool.
        driver = cast(sqlite3.Connection, connection.connection.dbapi_connection)
        connection.detach()
        driver.set_progress_handler(until, _INSTRUCTIONS_PER_LOOK)
        for statement in statements:
            connection.exec_driver_sql(statement)
