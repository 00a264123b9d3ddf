"""A cache that clients share, in which none can crowd the others out."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

_Value = TypeVar("_Value")


class FairCache(Generic[_Value]):
    """When it is full, the owner that has the most entries loses its least recently used."""

    def __init__(self, size: int, *, each: int | None = None) -> None:
        self._size, self._each = size, each or size
        self._entries: OrderedDict[Hashable, tuple[Hashable, _Value]] = OrderedDict()
        self._lock = threading.Lock()
        self._making: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()

    def get(self, key: Hashable, make: Callable[[], tuple[Hashable, _Value]]) -> _Value:
        """`make` gives an owner and the value. Callers that come together wait for the first's."""
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key][1]
            making = self._making.setdefault(key, threading.Lock())
        with making:
            owner, value = self._entries.get(key) or make()
            with self._lock:
                self._entries[key] = owner, value
                evicted = self._evict(owner)
        # Freeing a large value takes time, for which nobody else should wait.
        del evicted
        return value

    def forget(self, owner: Hashable) -> None:
        with self._lock:
            own = [key for key, (its, _) in self._entries.items() if its == owner]
            evicted = [self._entries.pop(key) for key in own]
        del evicted

    def _evict(self, newcomer: Hashable) -> object:
        counts = Counter(owner for owner, _ in self._entries.values())
        most = max(counts.values())
        if counts[newcomer] > self._each:
            losers = {newcomer}
        elif len(self._entries) > self._size:
            losers = {owner for owner, count in counts.items() if count == most}
        else:
            return None
        oldest = next(key for key, (owner, _) in self._entries.items() if owner in losers)
        return self._entries.pop(oldest)
