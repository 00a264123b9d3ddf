"""Liveness and readiness."""

import asyncio
from collections.abc import Awaitable
from typing import Literal, TypeVar

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import DEADLINE_SECONDS
from leafset_gateway.http.problems import problem
from leafset_gateway.http.spool import check_temporary_room
from leafset_platform.errors import Outage
from leafset_platform.queue.names import SERVICES, THUMBNAILS
from leafset_platform.workers.presence import count_workers

router = APIRouter(tags=["operations"])

_Found = TypeVar("_Found")


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def liveness() -> Health:
    """The gateway's process answers."""
    return Health()


@router.get("/readyz", response_model=Health)
async def readiness(gateway: GatewayContext) -> Health | Response:
    """A leaf sent now would be identified. If not, `down` names what is missing or full."""
    deployment = gateway.deployment

    def absent_workers() -> list[str]:
        deployment.require_room()
        deployment.database.check_room()
        deployment.models.active_id()
        present = count_workers(deployment.database)
        return [service for service in SERVICES if service not in present]

    def check_storage() -> None:
        deployment.blobs.check()
        deployment.blobs.check_room()
        check_temporary_room()

    async def find_threads() -> None:
        await run_in_threadpool(bool)
        await asyncio.wrap_future(gateway.storing_threads.pool.submit(bool))

    faults: dict[str, str] = {}
    absent, *_ = await asyncio.gather(
        _probe("database", asyncio.to_thread(absent_workers), faults),
        _probe("storage", asyncio.to_thread(check_storage), faults),
        _probe("broker", asyncio.to_thread(deployment.broker.depth, THUMBNAILS), faults),
        _probe("gateway", find_threads(), faults),
    )
    if faults.keys() - {"gateway"}:
        # Its threads are then waiting for the part that is down.
        faults.pop("gateway", None)
    faults |= {service: f"no {service} worker is running" for service in absent or ()}
    if faults:
        return problem(503, "not_ready", "; ".join(faults.values()), extensions={"down": [*faults]})
    return Health()


async def _probe(part: str, check: Awaitable[_Found], faults: dict[str, str]) -> _Found | None:
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            return await check
    except Outage as outage:
        faults[outage.part] = outage.message
    except TimeoutError:
        faults[part] = Outage(part, f"it gave no answer within {DEADLINE_SECONDS} s").message
    return None
