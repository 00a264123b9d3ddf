"""The names by which services reach one another."""

from typing import Literal, get_args

Service = Literal["ingestion", "features", "inference", "aggregation", "training"]
Stage = Literal["ingestion", "features", "inference"]
Lane = Literal["interactive", "bulk"]

ALL_SERVICES: tuple[Service, ...] = get_args(Service)
SERVICES: tuple[Service, ...] = tuple(name for name in ALL_SERVICES if name != "training")
"""Those that an identification needs, and readiness with it."""
LANES: tuple[Lane, ...] = get_args(Lane)

NEXT_STAGE: dict[Stage, Stage | None] = {
    "ingestion": "features",
    "features": "inference",
    "inference": None,
}


def queue_of(service: Service, lane: Lane) -> str:
    return f"{service}.{lane}"


THUMBNAILS = "ingestion.thumbnails"
UNPACKING = "ingestion.unpacking"
SETTLING = "aggregation.settling"
TRAININGS = "training.jobs"
