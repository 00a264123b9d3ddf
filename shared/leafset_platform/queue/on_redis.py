"""The broker and the signals of separate services. `leafset serve` does not load them."""

import logging
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from celery import Celery
from celery.worker import WorkController
from kombu.exceptions import KombuError
from redis import Redis, RedisError

from leafset_platform.errors import Outage
from leafset_platform.logs import log
from leafset_platform.queue.broker import FIRST, IN_TURN
from leafset_platform.queue.redis_url import RedisAddress
from leafset_platform.queue.signals import Listener

_CHANNEL = "leafset.changed"


class CeleryBroker:
    """Celery on Redis. A queue carries one task, of the same name."""

    def __init__(self, redis: RedisAddress) -> None:
        self._redis = redis
        self.publisher = self._new_app()

    def send(self, queue: str, *ids: str, first: bool = False) -> None:
        priority = FIRST if first else IN_TURN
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
                "priority_steps": [FIRST, IN_TURN],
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


class RedisSignals:
    def __init__(self, client: Redis) -> None:
        self._redis = client

    def announce(self, record_id: str) -> None:
        with suppress(RedisError):
            self._redis.publish(_CHANNEL, record_id)

    def listen(self, listener: Listener) -> None:
        threading.Thread(target=self._relay, args=(listener,), daemon=True).start()

    def _relay(self, listener: Listener) -> None:
        while True:
            with suppress(RedisError), self._redis.pubsub() as subscription:
                subscription.subscribe(_CHANNEL)
                while True:
                    if message := subscription.get_message(True, timeout=30):
                        listener(message["data"].decode())
            time.sleep(0.5)


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except (KombuError, RedisError, OSError) as error:
        # The driver puts the server's address before the reason, and callers need not learn it.
        reason = re.sub(r"^Error.* connecting to \S+ ", "", str(error)).rstrip(".")
        raise Outage("broker", f"using LEAFSET_REDIS_URL failed: {reason}") from error
