"""Tells waiting requests that a record changed. A signal may be lost, so they also poll, slowly."""

from collections.abc import Callable
from typing import Protocol

Listener = Callable[[str], None]


class Signals(Protocol):
    def announce(self, record_id: str) -> None: ...

    def listen(self, listener: Listener) -> None:
        """`listener` is called from another thread for as long as the process lives."""


class LocalSignals:
    def __init__(self) -> None:
        self._listeners: list[Listener] = []

    def announce(self, record_id: str) -> None:
        for listener in self._listeners:
            listener(record_id)

    def listen(self, listener: Listener) -> None:
        self._listeners.append(listener)
