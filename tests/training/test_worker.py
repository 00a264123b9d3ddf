"""The worker and its child, one step at a time."""

import subprocess
import sys
import time

import psutil
import pytest
import sqlalchemy as sa

from leafset.errors import LeafsetError
from leafset.evaluation.comparison import compare_models
from leafset.model.file import model_to_bytes
from leafset.observations.observation import Observation
from leafset_aggregation.sweeper import Sweeper
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.db.tables import models, webhooks
from leafset_platform.db.tables.training_tables import trainings
from leafset_platform.queue.names import TRAININGS
from leafset_platform.trainings.erasure import erase_observer
from leafset_platform.trainings.lifecycle import (
    Product,
    cancel_training,
    complete_training,
    fail_training,
)
from leafset_platform.trainings.records import Usage, find_training
from leafset_platform.workers.child import Crash
from leafset_platform.workers.leases import Lease
from leafset_platform.workers.worker import Worker
from leafset_training.process import JobProcess
from leafset_training.worker import Trainer
from tests.support.jobs import describe_process, die
from tests.support.models import paper_model
from tests.support.plants import accept, configure
from tests.support.processes import eventually

ORPHANING = """
import time
from leafset_training.process import JobProcess
from tests.support.jobs import linger

with JobProcess(linger, 1, 1e9):
    time.sleep(600)
"""


def add_job(deployment, job_id="job", **columns):
    client_id = ensure_client(deployment.database, "herbarium")
    row = {"id": job_id, "client_id": client_id, "request_id": "test", "name": "learned", "due": 0}
    order = {"base_id": deployment.models.active_id(), "holdout": 0.2}
    deployment.database.write(trainings.insert().values(row | order | columns))
    return lambda: find_training(deployment.database, client_id, job_id)


def lease_of(deployment, job_id, token):
    rows = deployment.database.read(trainings.select().where(trainings.c.id == job_id))
    return Lease(trainings, token, rows)


def test_only_the_holder_of_the_lease_ends_a_job_and_only_once(deployment):
    model = paper_model()
    used = Usage(plants=1, images=1, held_out=0, images_read_again=0)
    product = Product(model_to_bytes(model), compare_models(model, model, []), used, [], {}, {})
    held = {"status": "running", "lease": "new", "callback_url": "http://127.0.0.1/hook"}
    job, cancelled = add_job(deployment, **held), add_job(deployment, "cancelled", **held)

    complete_training(deployment, lease_of(deployment, "job", "lost"), product)
    cancel_training(deployment, ensure_client(deployment.database, "herbarium"), "cancelled")
    complete_training(deployment, lease_of(deployment, "cancelled", "new"), product)
    assert (job().status, cancelled().status) == ("running", "cancelled")
    assert len(deployment.database.read(models.select())) == 1

    for _ in range(2):
        complete_training(deployment, lease_of(deployment, "job", "new"), product)
    fail_training(deployment, lease_of(deployment, "job", "new"), LeafsetError("late", "late"))
    Trainer(Worker(deployment, "training")).train("job")
    assert (job().status, job().model, job().model_name) == ("done", model.id, "learned")
    assert deployment.models.active_id() != model.id
    events = {row.id for row in deployment.database.read(sa.select(webhooks.c.id))}
    assert events == {"msg_job_done", "msg_cancelled_cancelled"}


def test_an_erasure_starts_a_running_job_again_since_it_may_have_read_their_plants(deployment):
    job = add_job(deployment, status="running", lease="worker")
    plant = accept(deployment, b"leaf", observation=Observation(observer="Ann"))
    erase_observer(deployment, plant.client_id, "Bob")
    assert job().status == "running"
    erase_observer(deployment, plant.client_id, "Ann")
    fail_training(deployment, lease_of(deployment, "job", "worker"), LeafsetError("late", "late"))
    assert (job().status, deployment.broker.depth(TRAININGS)) == ("queued", 1)


def test_an_abandoned_job_is_sent_again_and_fails_after_its_third_death(deployment):
    add_job(deployment, "alive", status="running", lease="worker", due=time.time() + 3600)
    job = add_job(deployment, status="running", lease="dead", crashes=2)
    Sweeper(deployment).resend_trainings()
    assert deployment.broker.depth(TRAININGS) == 1
    Trainer(Worker(deployment, "training")).train("job")
    assert (job().status, job().error.code) == ("failed", "training_crashed")


@pytest.mark.parametrize("deployment", ["sqlite"], indirect=True)
def test_a_job_fails_clearly_at_its_memory_limit_and_is_handed_back_at_a_stop(deployment):
    job, stopping = add_job(deployment), Worker(deployment, "training")
    stopping.stopping.set()
    Trainer(stopping).train("job")
    assert (job().status, lease_of(deployment, "job", "").rows[0].crashes) == ("queued", 0)

    configure(deployment, training_memory_mb=20)
    Trainer(Worker(deployment, "training")).train("job")
    assert (job().status, job().error.code) == ("failed", "training_out_of_memory")
    assert "LEAFSET_TRAINING_MEMORY_MB" in job().error.message


def result_of(process):
    with process:
        return eventually(process.poll)


def test_a_jobs_process_yields_keeps_to_its_threads_and_reports():
    process = JobProcess(describe_process, 1, 1e9)
    assert result_of(process) == (19, 1)
    assert process.step == ("Looking", 1, 2)
    with pytest.raises(Crash, match="code 9"):
        result_of(JobProcess(die, 1, 1e9))


def test_a_jobs_process_dies_with_its_worker(pytestconfig):
    command = [sys.executable, "-c", ORPHANING]
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, stdout=subprocess.PIPE) as worker:
        try:
            assert worker.stdout.readline() == b"lingering\n"
            children = psutil.Process(worker.pid).children()
        finally:
            worker.kill()
    assert children
    eventually(lambda: all(map(has_ended, children)), "the orphan to end")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
