"""A client of a shared service, whose trainings run in the test's own process."""

import secrets

from leafset.model.file import model_from_bytes
from leafset.workflows.progress import quietly
from leafset_platform.clients.lifecycle import ensure_client
from leafset_platform.db.tables.training_tables import trainings
from leafset_platform.ids import new_id
from leafset_platform.trainings.pictures import record_pictures
from leafset_platform.trainings.records import Order
from leafset_training.job import run_job
from tests.support.trained import add_trained, features_of, upload_base


class Herbarium:
    def __init__(self, service):
        self.name = secrets.token_hex(4)
        self.api = service.new_client("admin", self.name)
        self.base = upload_base(service)
        self.id = ensure_client(service.deployment.database, self.name)
        self._deployment = service.deployment

    def train(self, batch_id=None, confirmed_names="all"):
        """Extends its last model with every plant. Gives the new one's plants by species."""
        order = Order(
            client_id=self.id,
            base_id=self.base,
            batch_id=batch_id,
            holdout=0,
            confirmed_names=confirmed_names,
        )
        self.product = product = run_job(self._deployment, order, quietly)
        self.model = model_from_bytes(product.model_file)
        self.base = add_trained(self._deployment, product.model_file, self.name, self.name)
        row = {"id": new_id(), "request_id": "test", "name": self.name, "due": 0, **vars(order)}
        ended = {"status": "done", "model_id": self.base, "learned": product.learned}
        with self._deployment.database.transaction() as connection:
            connection.execute(trainings.insert().values(row | ended))
            record_pictures(self._deployment.database, connection, product.pictures)
        return {each.name: each.plants for each in self.model.species if " " in each.name}

    def knows(self, image):
        return self.model.sample.holds(features_of(image))

    @property
    def warnings(self):
        return {notice.code for notice in self.product.warnings}
