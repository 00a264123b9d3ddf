"""Celery, used only to say that there is work. Messages carry ids, and may be lost or repeated."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Queue
from typing import Any

from celery import Celery
from kombu.exceptions import KombuError
from kombu.transport import memory
from redis import RedisError

from leafset_platform.errors import Outage
from leafset_platform.logs import log

IN_PROCESS = "memory://"


class _BlockingChannel(memory.Channel):
    def _queue_for(self, queue: str) -> Queue[Any]:
        # In one step, as a consumer and a publisher may be the first at the same moment.
        messages: Queue[Any] = self.queues.setdefault(queue, Queue())
        return messages

    def _new_queue(self, queue: str, **_: object) -> None:
        self._queue_for(queue)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        return self._queue_for(queue).get(timeout=timeout or 1)


class BlockingTransport(memory.Transport):
    """`memory://` without its polling. It serves consumers of one queue each."""

    Channel = _BlockingChannel
    polling_interval = 0


class Broker:
    def __init__(self, url: str) -> None:
        self._url = url
        self._publisher = self.new_app()

    def new_app(self) -> Celery:
        app = Celery("leafset", broker=self._url, set_as_current=False, fixups=[])
        app.conf.update(
            broker_transport=f"{__name__}:BlockingTransport" if self._url == IN_PROCESS else None,
            broker_transport_options={
                # The sweeper sends lost messages again, so Redis need not track them.
                "ack_emulation": False,
                "priority_steps": [0],
                "socket_connect_timeout": 1,
                "socket_timeout": 3,
                "max_retries": 0,
            },
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_disable_rate_limits=True,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=1,
        )
        return app

    def send(self, queue: str, *ids: str) -> None:
        """Call after the commit. It never fails: the work is in SQL, where the sweeper finds it."""
        try:
            with _outages():
                self._publisher.send_task(queue, ids, queue=queue, ignore_result=True)
        except Outage:
            log("message not sent", logging.WARNING, queue=queue)

    def depth(self, queue: str) -> int:
        with _outages(), self._publisher.connection_for_read() as connection:
            return int(connection.default_channel.queue_declare(queue).message_count)


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except (KombuError, RedisError, OSError) as error:
        raise Outage("broker") from error
