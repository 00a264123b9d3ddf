"""A project is a model, or one of the client's checklists with its active model."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import Path, Query

from leafset.names.species import Species
from leafset_gateway.plantnet.errors import PREFIX
from leafset_gateway.plantnet.views import Project
from leafset_platform.checklists.records import find_checklist, list_checklists
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound
from leafset_platform.models.records import ModelSummary

ALL = "all"
# Pl@ntNet's own name for all of its species, which many clients send in place of `all`.
_WORLD = "k-world-flora"

ProjectId = Annotated[str, Path(max_length=64, pattern=r"^[^\x00]*$", examples=[ALL])]
Lang = Annotated[str, Query(max_length=35, description="That of common names, such as fr.")]


@dataclass(frozen=True)
class Flora:
    model: ModelSummary
    checklist: str | None = None


def find_flora(deployment: Deployment, client_id: str, project: str) -> Flora:
    models = deployment.models
    if project != ALL:
        with suppress(NotFound):
            return Flora(models.find(project, client_id))
    active = models.find(models.active_id(client_id), client_id)
    if project != ALL:
        with suppress(NotFound):
            return Flora(active, find_checklist(deployment.database, client_id, project).name)
    if project in (ALL, _WORLD):
        return Flora(active)
    raise NotFound("project_not_found", f"Project not found: {project}; see {PREFIX}/projects")


def species_of(deployment: Deployment, client_id: str, project: str) -> list[Species]:
    """Those that an identification can name, as the model has them."""
    flora = find_flora(deployment, client_id, project)
    species = deployment.models.load(flora.model.id).species
    if flora.checklist is not None:
        known = set(deployment.shortlists.match(client_id, flora.checklist, flora.model.id).known)
        species = tuple(each for each in species if each.name in known)
    return list(species)


def all_projects(deployment: Deployment, client_id: str) -> list[Project]:
    models = deployment.models.page(client_id=client_id)
    active = [model for model in models if model.active]
    projects = [
        *(_of_model(ALL, model) for model in active),
        *(_of_model(model.name, model) for model in models if model.name != ALL),
    ]
    taken = {project.id for project in projects}
    projects += (
        Project(
            id=checklist.name,
            title=checklist.name,
            description=f"A checklist of {checklist.count:,} names, with the model {model.name}.",
            speciesCount=len(
                deployment.shortlists.match(client_id, checklist.name, model.id).known
            ),
        )
        for checklist in list_checklists(deployment.database, client_id)
        for model in active
        if checklist.name not in taken
    )
    return projects


def _of_model(name: str, model: ModelSummary) -> Project:
    return Project(
        id=name, title=model.name, description=model.description, speciesCount=model.species_count
    )
