"""Record ids: unguessable, and in order of creation, so that an id is also a list's cursor."""

import secrets
import threading
import time
from datetime import UTC, datetime


class _Microseconds:
    """Never the same twice, although Windows's clock moves only every 16 ms."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last = 0

    def __next__(self) -> int:
        with self._lock:
            self._last = max(self._last + 1, time.time_ns() // 1000)
            return self._last


_microseconds = _Microseconds()


def new_id() -> str:
    return f"{next(_microseconds):014x}{secrets.token_hex(9)}"


def member_id(owner_id: str, number: int) -> str:
    """The same id every time, so a member is never made twice. Members sort by number."""
    return f"{owner_id[:26]}{number:06x}"


def time_of(record_id: str) -> datetime:
    return datetime.fromtimestamp(int(record_id[:14], 16) / 1e6, UTC)


def made_before(record_id: str, moment: datetime) -> bool:
    return record_id < f"{round(moment.timestamp() * 1e6):014x}"
