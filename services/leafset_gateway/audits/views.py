"""A drawn plant as the audit shows it. Until it is named, nothing here tells what it may be."""

from datetime import datetime

from pydantic import BaseModel, Field

from leafset.names.taxonomy import Taxonomy
from leafset.observations.observation import Organ
from leafset.results.renaming import rename_result
from leafset_gateway.identifications.blind import blind_urls
from leafset_gateway.identifications.views import ResultView
from leafset_platform.audits.group_names import GroupNameFigures
from leafset_platform.audits.records import AuditRecord, AuditStatus, Naming
from leafset_platform.plants.records import PlantRecord


class AuditState(BaseModel):
    enabled: bool
    share: float = Field(description="The chance that a new plant is drawn, while it is enabled.")
    waiting: int
    group_names: GroupNameFigures


class BlindLeaf(BaseModel):
    id: str
    organ: Organ | None
    image_url: str
    thumbnail_url: str


class AuditedPlant(BaseModel):
    id: str = Field(description="That of its identification.")
    status: AuditStatus = Field(description="skipped: the person gave no sure name.")
    drawn_at: datetime
    model: str = Field(description="The plant's model now. `answer` names its own.")
    latitude: float | None
    longitude: float | None
    date: str | None
    leaves: list[BlindLeaf]
    naming: Naming | None
    answer: ResultView | None = Field(description="The one that is scored. Null until named.")


def describe_audit(audit: AuditRecord, plant: PlantRecord, taxonomy: Taxonomy) -> AuditedPlant:
    return AuditedPlant(
        id=plant.id,
        status=audit.status,
        drawn_at=audit.drawn_at,
        model=plant.model_id,
        latitude=plant.observation.latitude,
        longitude=plant.observation.longitude,
        date=plant.observation.date,
        leaves=[
            BlindLeaf(id=leaf.id, organ=leaf.organ, **blind_urls(plant.id, leaf.id))
            for leaf in plant.leaves
            if not leaf.error
        ],
        naming=audit.naming,
        answer=rename_result(audit.answer, taxonomy, plant.options.language)
        if audit.naming
        else None,
    )
