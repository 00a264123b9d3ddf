"""Record ids: unguessable, and in order of creation, so that an id is also a list's cursor."""

import secrets
import time


def new_id() -> str:
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"
