"""What requests for a plant and for a batch share, and how a repeated one is recognised."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Protocol

import sqlalchemy as sa
from pydantic import StringConstraints

from leafset.errors import OptionError
from leafset.observations.observation import NO_OBSERVATION, Observation
from leafset.options import Options
from leafset_platform.db.database import Database
from leafset_platform.ids import new_id

Text = Annotated[str, StringConstraints(max_length=255, pattern=r"^[^\x00]*$")]
"""A client's own label. PostgreSQL cannot store NUL."""


@dataclass(frozen=True, kw_only=True)
class Submission:
    """The columns of `plants` and of `batches` that the caller decides."""

    id: str = field(default_factory=new_id)
    client_id: str
    request_id: str
    model_id: str
    options: Options
    observation: Observation = NO_OBSERVATION
    licence: str | None = None
    checklist: str | None = None
    idempotency_key: str | None = None
    fingerprint: str | None = None
    external_id: str | None = None
    metadata: Mapping[str, Any] | None = None
    callback_url: str | None = None


class Repeatable(Protocol):
    @property
    def client_id(self) -> str: ...

    @property
    def idempotency_key(self) -> str | None: ...

    @property
    def fingerprint(self) -> str | None: ...


def find_repeated(database: Database, table: sa.Table, request: Repeatable) -> str | None:
    """The id of the record that the same request, with the same `Idempotency-Key`, made before."""
    if request.idempotency_key is None:
        return None
    query = sa.select(table.c.id, table.c.fingerprint).where(
        table.c.client_id == request.client_id, table.c.idempotency_key == request.idempotency_key
    )
    for earlier in database.read(query):
        check_same_request(earlier.fingerprint, request.fingerprint)
        return str(earlier.id)
    return None


def check_same_request(earlier_fingerprint: str, fingerprint: str | None) -> None:
    if fingerprint != earlier_fingerprint:
        raise OptionError(
            "idempotency_key_reused",
            "Idempotency-Key: it was already used for a request with other content",
        )
