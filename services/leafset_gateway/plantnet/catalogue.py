"""The protocol's read-only routes, which clients call before they identify."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from leafset.names.species import Species
from leafset_gateway.context import GatewayContext
from leafset_gateway.operations.health import Health, readiness
from leafset_gateway.plantnet.access import PlantNetCaller
from leafset_gateway.plantnet.errors import ERROR_RESPONSES, PREFIX
from leafset_gateway.plantnet.projects import ALL, ProjectId, all_projects, species_of
from leafset_gateway.plantnet.views import DailyQuota, ListedSpecies, Project, Quota, listed_species

router = APIRouter(prefix=PREFIX, tags=["Pl@ntNet"], responses=ERROR_RESPONSES)


class SpeciesQuery:
    """Paging takes both `page` and `pageSize`, as it does at Pl@ntNet."""

    def __init__(
        self,
        prefix: Annotated[str, Query(max_length=255, description="Of the Latin name.")] = "",
        page: Annotated[int | None, Query(ge=1)] = None,
        size: Annotated[int | None, Query(alias="pageSize", ge=1)] = None,
    ) -> None:
        self._prefix = prefix.strip().casefold()
        self._page = slice((page - 1) * size, page * size) if page and size else slice(None)

    def select(self, species: list[Species]) -> list[ListedSpecies]:
        found = (each for each in species if each.name.casefold().startswith(self._prefix))
        return list(map(listed_species, sorted(found, key=lambda each: each.name)[self._page]))


@router.get("/projects")
def list_projects(gateway: GatewayContext, caller: PlantNetCaller) -> list[Project]:
    """`all` is the active model. Each model and each checklist is a project under its own name."""
    return all_projects(gateway.deployment, caller.client_id)


@router.get("/projects/{project}/species")
def list_project_species(
    project: ProjectId,
    gateway: GatewayContext,
    caller: PlantNetCaller,
    query: Annotated[SpeciesQuery, Depends()],
) -> list[ListedSpecies]:
    """The species that an identification in this project can name."""
    return query.select(species_of(gateway.deployment, caller.client_id, project))


@router.get("/species")
def list_all_species(
    gateway: GatewayContext, caller: PlantNetCaller, query: Annotated[SpeciesQuery, Depends()]
) -> list[ListedSpecies]:
    """The active model's species."""
    return query.select(species_of(gateway.deployment, caller.client_id, ALL))


@router.get("/languages")
async def list_languages(_: PlantNetCaller) -> list[str]:
    """Any `lang` is accepted, but nothing is translated."""
    return ["en"]


@router.get("/status", response_model=Health, include_in_schema=False)
@router.get("/_status", response_model=Health)
async def get_status(gateway: GatewayContext) -> Health | Response:
    """Whether an image sent now would be identified. It needs no key."""
    return await readiness(gateway)


@router.get("/quota/daily")
async def get_daily_quota(gateway: GatewayContext, _: PlantNetCaller) -> DailyQuota:
    """Clients test their key here. There is no quota, so nothing is counted."""
    total = gateway.deployment.settings.max_client_backlog
    quota = Quota(count=0, total=total, remaining=total)
    return DailyQuota(day=datetime.now(UTC).date(), quota={"identify": quota})
