"""Erasing a person."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_platform.trainings import erasure

router = APIRouter(prefix="/v1/observers", tags=["identifications"])


# A name may hold a slash.
@router.delete("/{observer:path}")
def erase_observer(
    observer: Annotated[str, Path(min_length=1, description="As in the filter of the same name.")],
    gateway: GatewayContext,
    caller: ClientCaller,
    dry_run: Annotated[bool, Query(description="Only tells what it would do.")] = False,
) -> erasure.Erasure:
    """Delete all of an observer's plants. The next training drops what models learned from them.

    The name must match exactly. While a batch is being unpacked, the answer is 409 and nothing is
    erased. A running training starts again. If you get no answer or a 503, ask again: some of
    their plants may be left.
    """
    return erasure.erase_observer(gateway.deployment, caller.client_id, observer, dry_run=dry_run)
