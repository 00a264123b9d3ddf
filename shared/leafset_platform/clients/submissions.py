"""What a request for one plant and a request for a batch have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from leafset.options import Background, Method
from leafset_platform.ids import new_id


@dataclass(frozen=True, kw_only=True)
class Submission:
    """The columns of `plants` and of `batches` that the caller decides."""

    id: str = field(default_factory=new_id)
    client_id: str
    request_id: str
    model_id: str
    confidence: float
    method: Method
    background: Background
    idempotency_key: str | None = None
    fingerprint: str | None = None
    external_id: str | None = None
    metadata: Mapping[str, Any] | None = None
    callback_url: str | None = None
