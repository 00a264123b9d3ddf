"""A client's figures, its warnings, and the names that its model lacks."""

from collections import Counter
from datetime import datetime
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field, computed_field

from leafset.evaluation.alarm import Promise
from leafset.evaluation.findings import Finding
from leafset.names.resolver import resolver_for
from leafset_gateway.audits.routes import get_audit
from leafset_gateway.audits.views import AuditState
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import ClientCaller
from leafset_gateway.monitoring.figures import Figures, figures_of, findings_of
from leafset_gateway.monitoring.prometheus import PromiseCollector
from leafset_platform.deployment import Deployment
from leafset_platform.monitoring import records
from leafset_platform.monitoring.records import read_tallies
from leafset_platform.monitoring.sums import month_before
from leafset_platform.taxonomy.records import taxonomy_of

router = APIRouter(prefix="/v1/monitoring", tags=["audit"])

_MISSING_NAMES = 25
_BROKEN: dict[Promise, str] = {
    "coverage": "The sets of the model {} miss the species more often than their level allows, "
    "beyond chance.",
    "accept_error": "The accepted answers of the model {} are wrong more often than their error "
    "rate allows, beyond chance.",
    "taxon_accept_error": "The species, genera and families that the model {} accepts are wrong "
    "more often than their error rate allows, beyond chance.",
}


class ModelFigures(Figures):
    model: str
    model_name: str | None = Field(description="Null once the model has been removed.")


class ModelTotals(ModelFigures):
    @computed_field(description="What they show of each promise, and how sure that is.")  # type: ignore[prop-decorator]
    @property
    def findings(self) -> list[Finding]:
        return findings_of(self)


class MonthFigures(ModelFigures):
    month: str = Field(examples=["2026-05"], description="In UTC.")


class BrokenPromise(BaseModel):
    code: str = "promise_broken"
    message: str
    promise: Promise
    model: str
    since: datetime


class MissingName(BaseModel):
    name: str
    taxon_id: str | None
    plants: int


class Monitoring(BaseModel):
    audit: AuditState
    warnings: list[BrokenPromise]
    models: list[ModelTotals] = Field(description="Over all of the months.")
    months: list[MonthFigures] = Field(description="One for each month and model, oldest first.")
    missing_names: list[MissingName] = Field(
        description="The commonest determinations of species that the active model lacks."
    )


@router.get("")
def get_monitoring(
    gateway: GatewayContext,
    caller: ClientCaller,
    months: Annotated[int, Query(ge=1, le=120, description="This one and those before.")] = 12,
) -> Monitoring:
    """Coverage and accepted errors from the blind audit, with 95% intervals, and any warnings.

    Each plant counts once, by its first answer, so deleting or identifying again changes no past
    month. Someone who looks often will see a false `broken` among the findings in the end, so alert
    on `warnings`. Those are for the active model, and any that answered in the last week.
    """
    deployment, client_id = gateway.deployment, caller.client_id
    tallies = partial(
        read_tallies, deployment.database, client_id, first_month=month_before(months - 1)
    )
    names = deployment.models.catalogue(client_id).names
    return Monitoring(
        audit=get_audit(gateway, caller),
        warnings=[
            BrokenPromise(
                message=_BROKEN[alarm.promise].format(names.get(alarm.model_id, alarm.model_id)),
                promise=alarm.promise,
                model=alarm.model_id,
                since=alarm.raised_at,
            )
            for alarm in records.raised_alarms(deployment, client_id)
        ],
        models=[
            ModelTotals(
                **vars(figures_of(deployment.models, model, tally)),
                model=model,
                model_name=names.get(model),
            )
            for model, tally in tallies(lambda period: period.model_id).items()
        ],
        months=[
            MonthFigures(
                **vars(figures_of(deployment.models, model, tally)),
                model=model,
                model_name=names.get(model),
                month=month,
            )
            for (month, model), tally in tallies(lambda period: period).items()
        ],
        missing_names=_missing_names(deployment, client_id),
    )


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_own_metrics(gateway: GatewayContext, caller: ClientCaller) -> Response:
    """The audit's Prometheus metrics, as at `/metrics` but for your client alone."""
    collector = PromiseCollector(gateway.deployment, caller.client_id)
    return Response(generate_latest(collector), media_type=CONTENT_TYPE_LATEST)


def _missing_names(deployment: Deployment, client_id: str) -> list[MissingName]:
    taxonomy = taxonomy_of(deployment.database, client_id)
    model = deployment.models.load(deployment.models.active_id(client_id))
    resolver = resolver_for(model.species, taxonomy)
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for label, plants in records.commonest_determinations(deployment.database, client_id):
        meaning = resolver.resolve(label)
        if meaning.is_sure_species and not meaning.known_as:
            counts[spellings.setdefault(meaning.name.key, taxonomy.spelling(label))] += plants
    commonest = (
        (name, taxonomy.find(name), count) for name, count in counts.most_common(_MISSING_NAMES)
    )
    return [
        MissingName(name=name, taxon_id=taxon.taxon_id if taxon else None, plants=count)
        for name, taxon, count in commonest
    ]
