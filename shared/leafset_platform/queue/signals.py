"""Tells waiting requests that a record changed. A signal may be lost, so they also poll, slowly."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import redis

Listener = Callable[[str], None]

_CHANNEL = "leafset.changed"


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


class RedisSignals:
    def __init__(self, client: redis.Redis) -> None:
        self._redis = client

    def announce(self, record_id: str) -> None:
        with suppress(redis.RedisError):
            self._redis.publish(_CHANNEL, record_id)

    def listen(self, listener: Listener) -> None:
        threading.Thread(target=self._relay, args=(listener,), daemon=True).start()

    def _relay(self, listener: Listener) -> None:
        while True:
            with suppress(redis.RedisError), self._redis.pubsub() as subscription:
                subscription.subscribe(_CHANNEL)
                while True:
                    if message := subscription.get_message(True, timeout=30):
                        listener(message["data"].decode())
            time.sleep(0.5)
