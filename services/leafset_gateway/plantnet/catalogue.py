"""The protocol's read-only routes, which clients call before they identify."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from leafset.names.common_names import language_tag
from leafset_gateway.context import GatewayContext
from leafset_gateway.operations.health import Health, readiness
from leafset_gateway.plantnet.access import PlantNetCaller
from leafset_gateway.plantnet.errors import ERROR_RESPONSES, PREFIX
from leafset_gateway.plantnet.projects import ALL, Lang, ProjectId, all_projects, species_of
from leafset_gateway.plantnet.views import DailyQuota, ListedSpecies, Project, Quota, listed_species
from leafset_platform.deployment import Deployment
from leafset_platform.taxonomy.records import taxonomy_of

router = APIRouter(prefix=PREFIX, tags=["Pl@ntNet"], responses=ERROR_RESPONSES)


class SpeciesQuery:
    """Paging takes both `page` and `pageSize`, as it does at Pl@ntNet."""

    def __init__(
        self,
        prefix: Annotated[str, Query(max_length=255, description="Of the Latin name.")] = "",
        page: Annotated[int | None, Query(ge=1)] = None,
        size: Annotated[int | None, Query(alias="pageSize", ge=1)] = None,
        lang: Lang = "en",
    ) -> None:
        self._language = language_tag(lang)
        self._prefix = prefix.strip().casefold()
        self._page = slice((page - 1) * size, page * size) if page and size else slice(None)

    def select(self, deployment: Deployment, client_id: str, project: str) -> list[ListedSpecies]:
        taxonomy, language = taxonomy_of(deployment.database, client_id), self._language
        own = {taxonomy.spelling(x.name): x for x in species_of(deployment, client_id, project)}
        found = sorted(name for name in own if name.casefold().startswith(self._prefix))
        return [
            listed_species(
                taxonomy.rename_species(species),
                taxonomy.common_names(species, language).names if language else (),
            )
            for species in map(own.__getitem__, found[self._page])
        ]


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
    return query.select(gateway.deployment, caller.client_id, project)


@router.get("/species")
def list_all_species(
    gateway: GatewayContext, caller: PlantNetCaller, query: Annotated[SpeciesQuery, Depends()]
) -> list[ListedSpecies]:
    """The active model's species."""
    return query.select(gateway.deployment, caller.client_id, ALL)


@router.get("/languages")
def list_languages(gateway: GatewayContext, caller: PlantNetCaller) -> list[str]:
    """Those in which the active model or your taxonomy has common names."""
    deployment = gateway.deployment
    model = deployment.models.load(deployment.models.active_id(caller.client_id))
    taxonomy = taxonomy_of(deployment.database, caller.client_id)
    return sorted({"en", *map(str.lower, (*model.languages, *taxonomy.languages))})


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
