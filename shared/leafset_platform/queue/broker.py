"""Celery, used only to say that there is work. Messages carry ids, and may be lost or repeated.

A leaf passes four queues, so both ends leave out the bookkeeping for results, retries and
events, which nothing here uses.
"""

import json
import logging
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from queue import Queue
from typing import Any

from celery import Celery, Task
from kombu.exceptions import KombuError
from kombu.transport import memory, redis
from redis import RedisError

from leafset_platform.errors import Outage
from leafset_platform.ids import new_id
from leafset_platform.logs import log

IN_PROCESS = "memory://localhost/"


class _Line(Queue[Any]):
    def _put(self, message: Any) -> None:
        (self.queue.appendleft if message["headers"]["first"] else self.queue.append)(message)


class _BlockingChannel(memory.Channel):
    def _queue_for(self, queue: str) -> Queue[Any]:
        # In one step, as a consumer and a publisher may be the first at the same moment.
        messages: Queue[Any] = self.queues.setdefault(queue, _Line())
        return messages

    def _new_queue(self, queue: str, **_: object) -> None:
        self._queue_for(queue)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        return self._queue_for(queue).get(timeout=timeout or 1)


class BlockingTransport(memory.Transport):
    """`memory://` without its polling. It serves consumers of one queue each."""

    Channel = _BlockingChannel
    polling_interval = 0


class _OneClientChannel(redis.Channel):
    @contextmanager
    def conn_or_acquire(self, client: object = None) -> Iterator[object]:
        yield client or self._shared_client

    def _put(self, queue: str, message: Any, **_: object) -> None:
        # Consumers take from the right.
        client = self._shared_client
        (client.rpush if message["headers"].get("first") else client.lpush)(
            queue, json.dumps(message)
        )

    @cached_property
    def _shared_client(self) -> Any:
        return self._create_client()  # type: ignore[no-untyped-call]


class RedisTransport(redis.Transport):
    """`redis://` without a new client for every message."""

    Channel = _OneClientChannel


def run_directly(task: Task, *_: object) -> Callable[..., None]:
    """The task strategy: acknowledge, and call."""

    def handle(message: Any, *_: object) -> None:
        message.ack()
        task.run(*message.payload[0])

    return handle


class Broker:
    def __init__(self, url: str) -> None:
        self._url = url
        self._publisher = self.new_app()

    def new_app(self) -> Celery:
        transport = BlockingTransport if self._url == IN_PROCESS else RedisTransport
        app = Celery("leafset", broker=self._url, set_as_current=False, fixups=[])
        app.conf.update(
            broker_transport=f"{__name__}:{transport.__name__}",
            broker_transport_options={
                # The sweeper sends lost messages again, so Redis need not track them.
                "ack_emulation": False,
                "priority_steps": [0],
                "socket_connect_timeout": 1,
                "socket_timeout": 3,
                "max_retries": 0,
                "max_connections": 64,
            },
            # A named transport hides the URL's scheme from Celery.
            broker_use_ssl=self._url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            task_annotations={"*": {"Strategy": f"{__name__}:run_directly"}},
            task_ignore_result=True,
            worker_disable_rate_limits=True,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=1,
        )
        return app

    def send(self, queue: str, *ids: str, first: bool = False) -> None:
        """Call after the commit. It never fails: the work is in SQL, where the sweeper finds it."""
        try:
            with _outages():
                message = self._channel.prepare_message(
                    json.dumps([ids, {}, {}]),
                    content_type="application/json",
                    content_encoding="utf-8",
                    headers={"task": queue, "id": new_id(), "first": first},
                )
                self._channel.basic_publish(message, exchange="", routing_key=queue)
        except Outage:
            log("message not sent", logging.WARNING, queue=queue)

    def depth(self, queue: str) -> int:
        with _outages(), self._publisher.connection_for_read() as connection:
            return int(connection.default_channel.queue_declare(queue).message_count)

    @cached_property
    def _channel(self) -> Any:
        """Threads share it: each command takes a connection of its own from a pool."""
        return self._publisher.connection_for_write().default_channel


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except (KombuError, RedisError, OSError) as error:
        raise Outage("broker") from error
