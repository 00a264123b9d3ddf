"""Tells workers that there is work. Messages carry ids, and may be lost or repeated."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from queue import PriorityQueue
from typing import Protocol

from celery import Celery
from celery.worker import WorkController
from kombu.exceptions import KombuError
from redis import RedisError

from leafset_platform.errors import Outage
from leafset_platform.logs import log
from leafset_platform.queue.redis_url import RedisAddress

_FIRST, _IN_TURN = 0, 1


class Broker(Protocol):
    def send(self, queue: str, *ids: str, first: bool = False) -> None:
        """Call after the commit. It never fails: the work is in SQL, where the sweeper finds it."""

    def depth(self, queue: str) -> int: ...

    def consume(self, queue: str, task: Callable[..., None]) -> None:
        """Calls `task` with the ids of one message after another, in this thread."""


class LocalBroker:
    """For one process. Celery's `memory://` would poll its queues, and knows no priorities."""

    def __init__(self) -> None:
        self._queues: dict[str, PriorityQueue[tuple[int, int, tuple[str, ...]]]] = {}
        self._numbers = count()

    def send(self, queue: str, *ids: str, first: bool = False) -> None:
        self.messages(queue).put((_FIRST if first else _IN_TURN, next(self._numbers), ids))

    def depth(self, queue: str) -> int:
        return self.messages(queue).qsize()

    def consume(self, queue: str, task: Callable[..., None]) -> None:
        while True:
            *_, ids = self.messages(queue).get()
            task(*ids)

    def messages(self, queue: str) -> PriorityQueue[tuple[int, int, tuple[str, ...]]]:
        return self._queues.setdefault(queue, PriorityQueue())


class CeleryBroker:
    """Celery on Redis. A queue carries one task, of the same name."""

    def __init__(self, redis: RedisAddress) -> None:
        self._redis = redis
        self.publisher = self._new_app()

    def send(self, queue: str, *ids: str, first: bool = False) -> None:
        priority = _FIRST if first else _IN_TURN
        try:
            with _outages():
                self.publisher.send_task(
                    queue, ids, queue=queue, priority=priority, ignore_result=True, retry=False
                )
        except Outage as outage:
            log("message not sent", logging.WARNING, queue=queue, cause=outage.message)

    def depth(self, queue: str) -> int:
        with _outages(), self.publisher.connection_for_read() as connection:
            return int(connection.default_channel.queue_declare(queue).message_count)

    def consume(self, queue: str, task: Callable[..., None]) -> None:
        app = self._new_app()
        app.set_current()
        app.task(task, name=queue, shared=False, ignore_result=True)
        WorkController(
            app=app,
            queues=[queue],
            pool_cls="solo",
            concurrency=1,
            use_eventloop=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()

    def _new_app(self) -> Celery:
        app = Celery("leafset", broker=self._redis.celery_url, set_as_current=False, fixups=[])
        app.conf.update(
            broker_transport_options={
                # The sweeper sends lost messages again, so Redis need not track them.
                "ack_emulation": False,
                "priority_steps": [_FIRST, _IN_TURN],
                "max_retries": 0,
                **self._redis.celery_options,
            },
            broker_use_ssl=self._redis.celery_tls,
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            worker_disable_rate_limits=True,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=1,
        )
        return app


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except (KombuError, RedisError, OSError) as error:
        # The driver puts the server's address before the reason, and callers need not learn it.
        reason = re.sub(r"^Error.* connecting to \S+ ", "", str(error)).rstrip(".")
        raise Outage("broker", f"using LEAFSET_REDIS_URL failed: {reason}") from error
