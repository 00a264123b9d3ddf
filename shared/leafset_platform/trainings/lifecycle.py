"""Accepting a training, and ending it exactly once: done, failed or cancelled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from leafset.errors import LeafsetError
from leafset.evaluation.comparison import Comparison
from leafset.evaluation.recalibration import CalibrationReport
from leafset.evaluation.verdict import TrainingVerdict
from leafset.model.file import model_from_bytes
from leafset.results.result import Notice
from leafset.serialising import to_json
from leafset_platform.clients.records import client_name
from leafset_platform.clients.submissions import find_repeated
from leafset_platform.db.database import Clock
from leafset_platform.db.tables import now
from leafset_platform.db.tables.training_tables import UNFINISHED_TRAINING, trainings
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Conflict, TooManyRequests
from leafset_platform.ids import new_id
from leafset_platform.logs import log
from leafset_platform.models.lifecycle import LOCK
from leafset_platform.queue.names import TRAININGS
from leafset_platform.trainings.audited import check_calibration
from leafset_platform.trainings.pictures import record_pictures
from leafset_platform.trainings.records import Learned, Order, Usage, find_training, read_training
from leafset_platform.trainings.selection import check_names, check_order
from leafset_platform.webhooks.lifecycle import queue_event, wake_senders
from leafset_platform.workers.leases import Lease

# Jobs are taken in turn, so this bounds how long one client can make another wait.
MOST_UNFINISHED = 3
_CHECKS = {"extension": check_order, "calibration": check_calibration, "names": check_names}


@dataclass(frozen=True, kw_only=True)
class NewTraining(Order):
    id: str = field(default_factory=new_id)
    request_id: str
    name: str | None = None
    callback_url: str | None = None
    idempotency_key: str | None = None
    fingerprint: str | None = None


@dataclass(frozen=True)
class Product:
    """What a job that succeeds leaves behind."""

    model_file: bytes
    comparison: Comparison | None
    used: Usage | None
    warnings: Sequence[Notice]
    learned: Mapping[str, Learned]
    pictures: Mapping[str, str]
    """By the digest of each new picture, the leaf that it shows."""
    verdict: TrainingVerdict | None = None
    calibration: CalibrationReport | None = None


def accept_training(deployment: Deployment, training: NewTraining) -> str:
    """Makes the job durable and starts it. Gives its id, or that of the request it repeats."""
    database = deployment.database
    if earlier := find_repeated(database, trainings, training):
        return earlier
    deployment.require_room()
    _CHECKS[training.kind](deployment, training)
    if training.name:
        deployment.models.catalogue(training.client_id).require_free(training.name)
    name = training.name or f"{client_name(database, training.client_id):.40}-{now():%Y-%m-%d}"
    unfinished = sa.select(sa.func.count()).where(
        UNFINISHED_TRAINING, trainings.c.client_id == training.client_id
    )
    try:
        with database.transaction(exclusive=LOCK) as connection:
            connection.execute(
                trainings.insert().values({**to_json(training), "name": name, "due": Clock()})
            )
            if connection.execute(unfinished).scalar_one() > MOST_UNFINISHED:
                raise TooManyRequests(
                    "too_many_trainings",
                    f"this client has {MOST_UNFINISHED} unfinished trainings; wait, or cancel one",
                )
    except sa.exc.IntegrityError:
        if earlier := find_repeated(database, trainings, training):
            return earlier
        raise
    deployment.broker.send(TRAININGS, training.id)
    return training.id


def cancel_training(deployment: Deployment, client_id: str, training_id: str) -> None:
    """Its worker notices within a second, as it has lost its lease."""
    own = (trainings.c.id == training_id) & (trainings.c.client_id == client_id)
    with deployment.database.transaction() as connection:
        _end(connection, own, {"status": "cancelled"})
    wake_senders(deployment)
    status = find_training(deployment.database, client_id, training_id).status
    if status != "cancelled":
        raise Conflict("training_finished", f"the training is already {status}")


def fail_training(deployment: Deployment, lease: Lease, error: LeafsetError) -> None:
    reason = to_json(Notice(error.code, error.message))
    with deployment.database.transaction() as connection:
        _end(connection, lease.held, {"status": "failed", "error": reason})
    wake_senders(deployment)


def complete_training(deployment: Deployment, lease: Lease, product: Product) -> None:
    """The model and the job's end are one commit, so only a finished job leaves a model."""
    [training], model = lease.rows, model_from_bytes(product.model_file)
    reports = {
        name: to_json(report)
        for name in ("comparison", "used", "verdict", "calibration")
        if (report := getattr(product, name))
    }
    outcome = {
        "status": "done",
        "model_id": model.id,
        **reports,
        "warnings": list(map(to_json, product.warnings)),
        "learned": product.learned,
    }
    with deployment.database.transaction(exclusive=LOCK) as connection:
        if connection.scalar(sa.select(trainings.c.id).where(lease.held).with_for_update()):
            deployment.models.add_trained(
                connection, model, product.model_file, training.name, training.client_id
            )
            record_pictures(deployment.database, connection, product.pictures)
            _end(connection, lease.held, outcome)
    wake_senders(deployment)


def _end(
    connection: sa.Connection, which: sa.ColumnElement[bool], outcome: Mapping[str, object]
) -> None:
    """Does nothing to a job that has ended. After the commit, call `wake_senders`."""
    ended = connection.execute(
        trainings.update()
        .where(which, UNFINISHED_TRAINING)
        .values({**outcome, "progress": None, "lease": None, "updated_at": now()})
        .returning(*trainings.c["id", "client_id", "request_id", "callback_url", "status", "error"])
    ).first()
    if ended is None:
        return
    if ended.callback_url:
        queue_event(
            connection,
            client_id=ended.client_id,
            url=ended.callback_url,
            type="training.finished",
            data=read_training(connection, ended.id).model_dump(exclude={"progress"}),
            event_id=f"{ended.id}_{ended.status}",
        )
    log(
        "training ended",
        request_id=ended.request_id,
        training=ended.id,
        status=ended.status,
        error=ended.error,
    )
