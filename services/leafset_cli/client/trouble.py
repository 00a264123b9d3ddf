"""Failures that end a submission, and those that are waited out."""

from dataclasses import dataclass
from typing import cast

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from leafset.errors import LeafsetError
from leafset_cli.terminal.messages import say

_BACKOFF = wait_exponential(multiplier=0.5, max=30)


class ServiceError(LeafsetError):
    """The service refused a request, or stayed out of reach."""


@dataclass
class Trouble(Exception):
    """A failure that may pass."""

    cause: str
    retry_after: float = 0


def patiently(patience_seconds: float) -> Retrying:
    """Tries again after `Trouble`, until the pauses would add up to more than the patience."""
    return Retrying(
        retry=retry_if_exception_type(Trouble),
        wait=lambda state: max(_BACKOFF(state), _trouble(state).retry_after),
        stop=lambda state: state.idle_for + state.upcoming_sleep > patience_seconds,
        before_sleep=lambda state: say(
            f"{_trouble(state).cause}. Trying again in {state.upcoming_sleep:g} s.", "yellow"
        ),
        retry_error_callback=_give_up,
    )


def _trouble(state: RetryCallState) -> Trouble:
    return cast(Trouble, state.outcome and state.outcome.exception())


def _give_up(state: RetryCallState) -> None:
    raise ServiceError("service_unreachable", _trouble(state).cause)
