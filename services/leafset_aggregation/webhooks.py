"""Delivers the outbox: at least once, to listed hosts only, with backoff."""

import asyncio
import logging
import random
import threading
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache

import httpx
import sqlalchemy as sa

from leafset.errors import OptionError
from leafset_platform.db.database import Clock, Row
from leafset_platform.db.tables import webhooks
from leafset_platform.hosts import allowed_url
from leafset_platform.logs import log
from leafset_platform.webhooks import lifecycle as outbox
from leafset_platform.webhooks.records import any_due, signing_secrets
from leafset_platform.webhooks.signing import signed_headers
from leafset_platform.workers.leases import Lease, claiming
from leafset_platform.workers.tallies import ERRORS
from leafset_platform.workers.worker import Worker

MAX_ATTEMPTS = 11

_BACKOFF = 3
_LONGEST_RETRY_AFTER = 3600
_SLOTS = 4
# A receiver that hangs must leave slots for the others.
_SLOTS_PER_RECEIVER = 2

_LONGEST_OVERDUE = (
    sa.select(webhooks.c.id)
    .where(webhooks.c.due <= Clock(), webhooks.c.receiver.not_in(sa.bindparam("busy")))
    .order_by(webhooks.c.due)
    .limit(1)
    .with_for_update(skip_locked=True)
    .correlate(None)
)
CLAIM = claiming(
    webhooks.update()
    .where(webhooks.c.id == _LONGEST_OVERDUE.scalar_subquery())
    .values(attempts=webhooks.c.attempts + 1)
    .returning(webhooks)
)

_tls_context = cache(httpx.create_ssl_context)


@dataclass(frozen=True)
class _Failure:
    cause: str
    final: bool = False
    retry_after: float = 0


def add_webhook_senders(worker: Worker) -> None:
    sender = Sender(worker)

    def drain() -> None:
        while not worker.stopping.is_set() and sender.send_next():
            pass

    # With no host listed, one slot still has to discard events queued under an earlier list.
    for _ in range(_SLOTS if worker.deployment.settings.webhook_hosts else 1):
        worker.add_slot(outbox.QUEUE, drain, urgent=True)
    worker.add_chore(worker.deployment.settings.sweep_seconds, sender.wake_if_due)


class Sender:
    def __init__(self, worker: Worker) -> None:
        self._leases = worker.leases
        self._deployment = worker.deployment
        self._database = worker.deployment.database
        self._lock = threading.Lock()

    def wake_if_due(self) -> None:
        """Starts retries, and whatever a restart or a lost message left behind."""
        if any_due(self._database) and not self._deployment.broker.depth(outbox.QUEUE):
            for _ in range(_SLOTS):
                outbox.wake_senders(self._deployment)

    def send_next(self) -> bool:
        """Makes one attempt, if any is due."""
        with ExitStack() as held:
            with self._lock:
                sending = Counter(event.receiver for event in self._leases.held_in(webhooks))
                busy = [name for name, count in sending.items() if count >= _SLOTS_PER_RECEIVER]
                lease = held.enter_context(self._leases.claim(CLAIM, busy=busy))
            for event in lease.rows:
                self._record(lease, self._attempt(event))
        return bool(lease.rows)

    def _attempt(self, event: Row) -> _Failure | None:
        settings = self._deployment.settings
        try:
            url = allowed_url(event.url, settings.webhook_hosts)
        except OptionError:
            return _Failure("the host is no longer listed", final=True)
        secrets = signing_secrets(self._database, event.client_id)
        headers = signed_headers(event.id, event.body, secrets)
        return asyncio.run(_post(url, event.body, headers, settings.webhook_timeout_seconds))

    def _record(self, lease: Lease, failure: _Failure | None) -> None:
        [event] = lease.rows
        fields = {"webhook": event.id, "receiver": event.receiver, "attempt": event.attempts}
        if failure is None:
            outbox.discard(self._database, event)
            log("webhook delivered", **fields)
        elif failure.final or event.attempts >= MAX_ATTEMPTS:
            outbox.discard(self._database, event)
            self._deployment.tallies.observe(ERRORS, "webhook_abandoned")
            log("webhook abandoned", logging.ERROR, **fields, cause=failure.cause)
        else:
            first = self._deployment.settings.webhook_retry_seconds
            # Jitter keeps the events of one outage from coming back all at once.
            backoff = first * _BACKOFF ** (event.attempts - 1) * random.uniform(1, 1.2)
            self._leases.commit(lease, {event.id: {}}, due_in=max(backoff, failure.retry_after))
            self._deployment.tallies.observe(ERRORS, "webhook_failed")
            log("webhook failed", logging.WARNING, **fields, cause=failure.cause)


async def _post(
    url: httpx.URL, body: str, headers: Mapping[str, str], seconds: float
) -> _Failure | None:
    """Async for its one deadline: a receiver that drips bytes would outlast a socket's timeout."""
    headers = {**headers, "Content-Type": "application/json", "User-Agent": "Leafset"}
    try:
        # A bare transport follows no redirect, takes no proxy, and leaves the answer's body unread.
        async with asyncio.timeout(seconds), httpx.AsyncHTTPTransport(_tls_context()) as transport:
            request = httpx.Request("POST", url, headers=headers, content=body)
            response = await transport.handle_async_request(request)
            await response.aclose()
    except TimeoutError:
        return _Failure(f"no answer within {seconds:g} s")
    except (httpx.HTTPError, OSError) as error:
        return _Failure(f"{type(error).__name__}: {error}"[:200])
    if response.is_success:
        return None
    asked = response.headers.get("Retry-After", "")
    return _Failure(
        f"status {response.status_code}",
        final=response.status_code == httpx.codes.GONE,
        retry_after=min(float(asked), _LONGEST_RETRY_AFTER) if asked.isdecimal() else 0,
    )
