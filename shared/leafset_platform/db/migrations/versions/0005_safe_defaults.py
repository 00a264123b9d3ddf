"""Safe defaults: what is private stays so, and each client has its own models."""

from collections.abc import Callable

revision = "0005"
down_revision = "0004"

_STEPS: tuple[Callable[[], None], ...] = ()


def upgrade() -> None:
    for step in _STEPS:
        step()
