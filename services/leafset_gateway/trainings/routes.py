"""Starting a training, following it, and cancelling it."""

import hashlib
from typing import Annotated, Literal, Self

from fastapi import APIRouter, Query, Request, Response
from pydantic import ConfigDict, Field, model_validator

from leafset.errors import OptionError
from leafset.evaluation.comparison import DEFAULT_HOLDOUT
from leafset_gateway.context import GatewayContext
from leafset_gateway.http.access import AdminCaller, ClientCaller
from leafset_gateway.http.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from leafset_gateway.identifications.forms import IdempotencyKey, RecordId, StrictModel
from leafset_platform.clients.submissions import Text
from leafset_platform.deployment import Deployment
from leafset_platform.errors import NotFound
from leafset_platform.hosts import allowed_url
from leafset_platform.models.catalogue import NAME_PATTERN
from leafset_platform.models.lifecycle import ModelRegistry
from leafset_platform.trainings import lifecycle, records
from leafset_platform.trainings.audited import CalibrationNeeds, calibration_needs
from leafset_platform.trainings.lifecycle import NewTraining, accept_training
from leafset_platform.trainings.records import NameReader, Order, Training, find_training
from leafset_platform.trainings.selection import Preview, preview_training

PREFIX = "/v1/trainings"

router = APIRouter(prefix=PREFIX, tags=["trainings"])


class JobInput(StrictModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{}]})

    base: str | None = Field(
        default=None,
        pattern=NAME_PATTERN,
        description="The id or name of the model to start from. By default, the active one.",
    )
    name: str | None = Field(
        default=None,
        pattern=NAME_PATTERN,
        description="For the new model. By default, your client's name and the date.",
    )
    callback_url: str | None = Field(
        default=None,
        max_length=2000,
        description="Gets a signed webhook at the end, if its host is listed.",
    )

    def base_id(self, models: ModelRegistry, client_id: str) -> str:
        try:
            return models.find(self.base or models.active_id(client_id), client_id).id
        except NotFound as error:
            raise OptionError(error.code, f"base: {error.message}") from None


class TrainingInput(JobInput):
    batch_id: Text | None = Field(
        default=None,
        min_length=1,
        description="A finished batch whose labels count, where nobody has determined the plant.",
    )
    holdout: float = Field(
        default=DEFAULT_HOLDOUT,
        ge=0,
        le=0.5,
        description="The share of the new plants to keep out of the fit, for the comparison.",
    )
    confirmed_names: Literal["all"] | Annotated[tuple[Text, ...], Field(max_length=10_000)] = Field(
        default=(),
        description="The new names that are to become species. Those that the base or your "
        "taxonomy has need no confirming.",
    )
    group_names: bool = Field(
        default=True, description="False leaves out the plants that were named with their group."
    )
    names: Text | None = Field(
        default=None,
        min_length=1,
        description="A stored checklist. The model is then made from its names alone, and from no "
        "base. Extend that model afterwards to add your determined plants.",
    )
    encoder: NameReader | None = Field(
        default=None, description="With `names`. By default, siglip."
    )

    @model_validator(mode="after")
    def _names_stand_alone(self) -> Self:
        if self.names and (self.base or self.batch_id or self.confirmed_names):
            raise ValueError("names makes a model without a base, a batch or confirmed names")
        if self.encoder and not self.names:
            raise ValueError("a model keeps its base's encoder, so give encoder only with names")
        return self


@router.post("", status_code=202)
def create_training(
    request: Request,
    response: Response,
    gateway: GatewayContext,
    caller: AdminCaller,
    choice: TrainingInput | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Training:
    """Extend a model with this client's determined plants, or make one from a checklist's names.

    Only this client can use the result.

    A client may have three unfinished trainings. A determination comes before a label, and a plant
    that is reopened or "none of these" is not learned. Plants with unconfirmed new names are left
    out, with the warning `unconfirmed_names`. Up to about 500 plants are held out for the
    comparison, and each species keeps three to learn from.
    """
    choice = choice or TrainingInput()
    order = Order(
        client_id=caller.client_id,
        base_id=choice.base_id(gateway.deployment.models, caller.client_id),
        batch_id=choice.batch_id,
        kind="names" if choice.names else "extension",
        names=choice.names,
        encoder=choice.encoder,
        holdout=0 if choice.names else choice.holdout,
        confirmed_names=choice.confirmed_names,
        group_names=choice.group_names,
    )
    return _start(request, response, gateway.deployment, order, choice, idempotency_key)


@router.post("/calibration", status_code=202)
def create_calibration(
    request: Request,
    response: Response,
    gateway: GatewayContext,
    caller: AdminCaller,
    choice: JobInput | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Training:
    """Fit a model's guarantees on the plants that were named in this client's blind audit."""
    choice = choice or JobInput()
    base_id = choice.base_id(gateway.deployment.models, caller.client_id)
    order = Order(client_id=caller.client_id, base_id=base_id, kind="calibration")
    return _start(request, response, gateway.deployment, order, choice, idempotency_key)


@router.get("/calibration")
def get_calibration_needs(
    gateway: GatewayContext,
    caller: ClientCaller,
    base: Annotated[str | None, Query(pattern=NAME_PATTERN)] = None,
) -> CalibrationNeeds:
    """How many audited plants a calibration of `base` has, and how many more it needs."""
    base_id = JobInput(base=base).base_id(gateway.deployment.models, caller.client_id)
    return calibration_needs(gateway.deployment, caller.client_id, base_id)


def _start(
    request: Request,
    response: Response,
    deployment: Deployment,
    order: Order,
    choice: JobInput,
    idempotency_key: str | None,
) -> Training:
    url, asked = choice.callback_url, choice.model_dump_json(exclude_defaults=True)
    if order.kind != "extension":
        asked += order.kind
    training = NewTraining(
        **vars(order),
        request_id=request.state.request_id,
        name=choice.name,
        callback_url=url and str(allowed_url(url, deployment.settings.webhook_hosts)),
        idempotency_key=idempotency_key,
        fingerprint=hashlib.sha256(asked.encode()).hexdigest(),
    )
    training_id = accept_training(deployment, training)
    response.headers["Location"] = f"{PREFIX}/{training_id}"
    return find_training(deployment.database, order.client_id, training_id)


@router.get("")
def list_trainings(
    gateway: GatewayContext,
    caller: ClientCaller,
    model: Annotated[Text | None, Query(description="The id of the model that it made.")] = None,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[Training]:
    """List this client's trainings, newest first."""
    database = gateway.deployment.database
    found = records.list_trainings(database, caller.client_id, model, cursor, limit + 1)
    return Page(items=found[:limit], next_cursor=found[limit - 1].id if found[limit:] else None)


@router.get("/preview")
def get_training_preview(
    gateway: GatewayContext,
    caller: ClientCaller,
    base: Annotated[str | None, Query(pattern=NAME_PATTERN)] = None,
    batch_id: Annotated[Text | None, Query()] = None,
) -> Preview:
    """What a training with this `base` and `batch_id` would learn, and which names to confirm."""
    base_id = JobInput(base=base).base_id(gateway.deployment.models, caller.client_id)
    order = Order(client_id=caller.client_id, base_id=base_id, batch_id=batch_id or None)
    return preview_training(gateway.deployment, order)


@router.get("/{id}")
def get_training(id: RecordId, gateway: GatewayContext, caller: ClientCaller) -> Training:
    """Its status and progress and, when it is done, its model and what is known of that."""
    return find_training(gateway.deployment.database, caller.client_id, id)


@router.post("/{id}/cancel")
def cancel_training(id: RecordId, gateway: GatewayContext, caller: AdminCaller) -> Training:
    """Stop the work. It leaves no model."""
    lifecycle.cancel_training(gateway.deployment, caller.client_id, id)
    return find_training(gateway.deployment.database, caller.client_id, id)
