"""How often, and how much, a host may be asked."""

import threading
import time
from collections import deque
from collections.abc import Iterable

from leafset.files.limits import GB

_SLOWEST_INTERVAL = 5.0
# iNaturalist may block for good whoever takes over 5 GB of media in an hour, or 24 GB in a day.
_INATURALIST_BYTES = {3600: 4 * GB, 86_400: 20 * GB}


class Pace:
    """Spaces the requests of all threads to one host."""

    def __init__(self, per_second: float) -> None:
        self._lock = threading.Lock()
        self._least_interval = self._interval = 1 / per_second
        self._next_turn = self._held_until = 0.0

    def claim_turn(self) -> float:
        """0 if the caller may ask now, and otherwise the seconds until it should try again."""
        with self._lock:
            now = time.monotonic()
            if (delay := max(self._next_turn, self._held_until) - now) > 0:
                return delay
            self._next_turn = now + self._interval
            return 0

    def hold(self, seconds: float, *, slow_down: bool = False) -> bool:
        """Whether this starts a pause. Requests that were under way together start only one."""
        with self._lock:
            now = time.monotonic()
            is_new = now >= self._held_until
            self._held_until = max(self._held_until, now + seconds)
            if is_new and slow_down:
                self._interval = max(min(2 * self._interval, _SLOWEST_INTERVAL), self._interval)
            return is_new

    def speed_up(self) -> None:
        with self._lock:
            self._interval = max(self._least_interval, 0.9 * self._interval)


class Allowance:
    """The bytes that iNaturalist lets one take in any hour and in any day, less a margin."""

    def __init__(self, earlier: Iterable[tuple[float, int]] = ()) -> None:
        """`earlier` has the time and the size of each download of earlier runs."""
        self._lock = threading.Lock()
        self._spent = {span: deque[tuple[float, int]]() for span in _INATURALIST_BYTES}
        self._totals = dict.fromkeys(_INATURALIST_BYTES, 0)
        for moment, size in sorted(earlier):
            self.spend(size, moment)

    def spend(self, size: int, now: float) -> None:
        with self._lock:
            for span, spent in self._spent.items():
                spent.append((now, size))
                self._totals[span] += size

    def seconds_to_wait(self, now: float) -> float:
        with self._lock:
            wait = 0.0
            for span, spent in self._spent.items():
                while spent and spent[0][0] <= now - span:
                    self._totals[span] -= spent.popleft()[1]
                if self._totals[span] >= _INATURALIST_BYTES[span]:
                    wait = max(wait, spent[0][0] + span - now)
            return wait
