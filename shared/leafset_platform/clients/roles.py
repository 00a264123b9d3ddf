"""Who a request acts for."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["admin", "client", "identify"]

DEFAULT_CLIENT = "default"


@dataclass(frozen=True)
class Caller:
    client_id: str
    role: Role
    key_id: str | None = None
    language: str | None = None
    """That of common names, where no option names one."""
