"""Clears what deleted rows leave in SQLite's files.

`secure_delete` overwrites a row, but not its copies in the write-ahead log, nor those that stayed
behind when it once moved to another page: about one row in a hundred. Only VACUUM removes these.
"""

import time
from contextlib import suppress

from leafset_platform.deployment import Deployment
from leafset_platform.errors import DiskFull

# The file's `user_version` says whether a VACUUM is owed. A file that never had one holds 0.
_OWED, _CLEAN = 0, 1
# Writers wait for a VACUUM, which bounds both its length and its share of the time.
_LARGEST_VACUUMED_BYTES = 1_000_000_000
_PAUSE_PER_SECOND_OF_VACUUM = 50
# Writers also wait while a checkpoint waits for readers, such as a backup.
_CHECKPOINT_PATIENCE_MS = 200


def note_deletion(deployment: Deployment) -> None:
    """Call it once the rows are gone."""
    if deployment.database.is_sqlite:
        _run(deployment, f"PRAGMA user_version = {_OWED}")


class Scrubber:
    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._next_vacuum = 0.0

    def scrub(self) -> None:
        if time.monotonic() >= self._next_vacuum and self._read("user_version") == _OWED:
            with suppress(DiskFull):
                self._vacuum()
        _run(
            self._deployment,
            f"PRAGMA busy_timeout = {_CHECKPOINT_PATIENCE_MS}",
            "PRAGMA wal_checkpoint(TRUNCATE)",
        )

    def _vacuum(self) -> None:
        size = (self._read("page_count") - self._read("freelist_count")) * self._read("page_size")
        if size > _LARGEST_VACUUMED_BYTES:
            return
        self._deployment.require_room(2 * size)
        started = time.monotonic()
        try:
            # Marked first, so that a deletion which comes meanwhile is owed another.
            _run(self._deployment, f"PRAGMA user_version = {_CLEAN}", "VACUUM")
        except Exception:
            note_deletion(self._deployment)
            raise
        finally:
            self._next_vacuum = started + _PAUSE_PER_SECOND_OF_VACUUM * (time.monotonic() - started)

    def _read(self, pragma: str) -> int:
        with self._deployment.database.connection() as connection:
            return int(connection.exec_driver_sql(f"PRAGMA {pragma}").scalar_one())


def _run(deployment: Deployment, *statements: str) -> None:
    with deployment.database.connection() as connection:
        # Its settings must not go back into the pool.
        connection.detach()
        for statement in statements:
            connection.exec_driver_sql(statement)
