"""Failures that end a submission, and those that are waited out."""

import time

from leafset.errors import LeafsetError
from leafset_cli.terminal import say

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30


class ServiceError(LeafsetError):
    """The service refused a request, or stayed out of reach."""


class Trouble(Exception):
    """A failure that may pass."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        self.cause = cause
        self.retry_after = retry_after


class Waiting:
    """The growing pauses between the attempts at one thing."""

    def __init__(self, patience_seconds: float) -> None:
        self._remaining = patience_seconds
        self._backoff = _FIRST_PAUSE_SECONDS

    def pause(self, trouble: Trouble) -> None:
        seconds = max(self._backoff, trouble.retry_after)
        if seconds > self._remaining:
            raise ServiceError("service_unreachable", trouble.cause) from None
        say(f"{trouble.cause}. Trying again in {seconds:g} s.", "yellow")
        time.sleep(seconds)
        self._remaining -= seconds
        self._backoff = min(2 * self._backoff, _LONGEST_PAUSE_SECONDS)
