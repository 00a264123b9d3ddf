"""Record ids: unguessable, and in order of creation, so that an id is also a list's cursor."""

import secrets
import time
from datetime import datetime


def new_id() -> str:
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


def member_id(owner_id: str, number: int) -> str:
    """The same id every time, so a member is never made twice. Members sort by number."""
    return f"{owner_id[:26]}{number:06x}"


def made_before(record_id: str, moment: datetime) -> bool:
    return record_id < f"{round(moment.timestamp() * 1e6):014x}"
